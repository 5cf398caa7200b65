// Passes the pages' requests to the addon, with the facts that only DSH knows.

import { tellAgent } from '../commands.js'
import { callerOf } from '../host.js'
import { describeFailure, message, setLanguage } from '../messages.js'
import { AddonError, loadNative } from '../native.js'
import { notify, standingNotices } from '../notices.js'
import { refreshRows, runningRows } from '../row.js'
import { holdingTurns } from '../vault.js'
import { mount } from './transport.js'

/** @import { Agent, Context, Dynamic } from '../dsh.d.ts' */
/** @import { CommandReply, WebHost } from '../../native/index.d.ts' */

/** @type {Map<string, CommandReply[]>} The undos that each session's agent has yet to hear of. */
const untold = new Map()

/** @type {(ctx: Context, agent: Agent) => Promise<unknown>} */
function tell(ctx, agent) {
  const undos = untold.get(agent.session.id)?.splice(0) ?? []
  // An agent that is being disposed takes no message, but the undo stands.
  return Promise.allSettled(undos.map((undone) => tellAgent(ctx, agent, undone)))
}

/** @param {Context} ctx */
export function serveWeb(ctx) {
  ctx.inject(['connection'], (scope) => {
    try {
      mount(scope, (request) => answer(scope, request ?? {}).catch((error) => failure(error, request)))
    } catch (error) {
      notify(scope, message('row_failed', { row: 'safekeep (web)', cause: describeFailure(error) }))
    }
    scope.on('agent/created', (/** @type {{ agent: Agent }} */ { agent }) => void tell(scope, agent))
  })
}

/** @type {(ctx: Context, request: Dynamic) => Promise<object>} */
async function answer(ctx, request) {
  const native = loadNative()
  const { method, session } = request
  const facts = typeof session === 'string' ? await describeSession(ctx, session) : {}
  /** @type {Agent[]} */
  const agents = ctx.get('agents')?.list() ?? []
  const busyIn = agents.filter(({ status }) => status === 'running').map((one) => callerOf(ctx, one.session).workspace)
  const agent = agents.find((one) => method === 'confirm-undo' && one.session.id === session)

  /** @param {boolean} isIdle */
  async function dispatch(isIdle) {
    const host = { rows: runningRows(), notices: standingNotices(), ...facts, busyIn, agentIsBusy: !isIdle }
    const reply = await native.answerWeb(request, host)
    if (method === 'app-language') setLanguage(ctx, native.currentLanguage())
    if (reply.refreshRows) await refreshRows()
    if (reply.undone) untold.set(session, [...(untold.get(session) ?? []), reply.undone])
    if (agent) await tell(ctx, agent)
    return reply.body
  }
  return agent ? holdingTurns(ctx, native, agent, dispatch) : dispatch(true)
}

/** @type {(error: unknown, request: Dynamic) => object} */
const failure = (error, request) => ({
  error: describeFailure(error)[request?.language === 'en' ? 'en' : 'zh'],
  unprotected: error instanceof AddonError,
})

/**
 * Where a session works, and the turns that it inherited if it is a branch. It need not be in memory, or exist.
 * @type {(ctx: Context, id: string) => Promise<Pick<WebHost, 'workspace' | 'inherited'>>}
 */
async function describeSession(ctx, id) {
  const live = ctx.get('sessions')?.get(id)
  // Open pages ask every few seconds, and a long log is slow to read.
  if (live && !live.header.parentSession) return { workspace: callerOf(ctx, live).cwd }
  const query = ctx.get('sessionQuery')
  const log = await (query?.observeSession ?? query?.readSession)?.call(query, id).catch(() => undefined)
  const { cwd, parentSession: session, seedLength = log?.inheritedEventCount } = log?.header ?? log?.session ?? {}
  const seed = seedLength ? log.events.slice(0, seedLength) : []
  log?.[Symbol.dispose]?.()
  const workspace = live ? callerOf(ctx, live).cwd : cwd
  const through = seed.findLast((/** @type {Dynamic} */ { type }) => type === 'turn/start')?.data.turn
  if (!through || !session) return { workspace }
  const { inherited = [] } = await describeSession(ctx, session)
  return { workspace, inherited: [{ session, through }, ...inherited] }
}
