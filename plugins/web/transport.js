// Mounts one handler behind DSH's own checks of host, origin and login. A bare route would have none.

/** @import { Context, Dynamic } from '../dsh.d.ts' */

/** client/connection.js tries both. */
const FETCH_ROUTE = '/api/safekeep/call'
const CHANNEL = '/safekeep'

/**
 * @param {Context} ctx a context that injects `connection`
 * @param {(request: Dynamic) => Promise<object>} answer never rejects
 */
export function mount(ctx, answer) {
  const { connection } = ctx
  const handle = async (/** @type {unknown} */ payload) => ({ ok: true, value: await answer(payload) })
  // Hosts that have fetch routes throw on `rpc.handle`.
  if (!connection.fetch) {
    const onCall = (/** @type {string} */ _, /** @type {unknown} */ payload) => handle(payload)
    return void connection.rpc.handle(CHANNEL, onCall, { authority: 'loopback' })
  }

  /** @param {Request} request */
  async function fetch(request) {
    const type = request.headers.get('content-type')?.split(';')[0].trim().toLowerCase()
    if (type !== 'application/json') return new Response(null, { status: 415 })
    const envelope = await request.json().catch(() => undefined)
    if (typeof envelope?.rpcId !== 'string') return new Response(null, { status: 400 })
    return Response.json({ type: 'server-response', rpcId: envelope.rpcId, result: await handle(envelope.payload) })
  }
  ctx.effect(() => connection.fetch.register({ path: FETCH_ROUTE, methods: ['POST'], requestBody: 'buffered', fetch }))
}
