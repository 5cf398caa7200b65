// One short request to the reviewing model.

import { causeOf } from '../messages.js'

/** @import { Context, Session } from '../dsh.d.ts' */
/** @import { ReviewOptions } from '../../native/index.d.ts' */

const MAX_TOKENS = 200
/** For a model whose thinking cannot be turned off, and counts as output. */
const MAX_TOKENS_WITH_THINKING = 4000

/**
 * @typedef {{ session: Session, system: string, prompt: string, signal: AbortSignal }} Request
 */

/**
 * Never rejects, and returns within `timeoutMs` even if the adapter ignores the signal.
 * @param {Context} ctx
 * @param {ReviewOptions} options
 * @param {Request} request
 * @returns {Promise<{ reply?: string, error?: string }>}
 */
export async function consult(ctx, options, request) {
  const deadline = new AbortController()
  const { promise: late, resolve } = Promise.withResolvers()
  const timer = setTimeout(() => {
    resolve({ error: `timeout after ${options.timeoutMs} ms` })
    deadline.abort()
  }, options.timeoutMs)
  const signal = AbortSignal.any([request.signal, deadline.signal])
  const answer = stream(ctx, options, { ...request, signal }).then(
    (reply) => ({ reply }),
    (error) => ({ error: causeOf(error) }),
  )
  return Promise.race([late, answer]).finally(() => clearTimeout(timer))
}

/**
 * @param {Context} ctx
 * @param {ReviewOptions} options
 * @param {Request} request
 */
async function stream(ctx, options, { session, system, prompt, signal }) {
  const llm = ctx.get('llm')
  const { provider, model } = options.provider ? options : (session.requestHeader()?.config ?? {})
  if (!llm || !provider || !model) throw new Error('no model route')
  const { reasoning } = await llm.resolveModelInfo(provider, model)
  const canStopThinking = reasoning?.efforts.some((/** @type {{ id: string }} */ effort) => effort.id === 'off')
  const chunks = llm.stream({
    provider,
    model,
    system,
    messages: [{ role: 'user', content: [{ type: 'text', text: prompt }] }],
    temperature: 0,
    maxTokens: reasoning && !canStopThinking ? MAX_TOKENS_WITH_THINKING : MAX_TOKENS,
    ...(canStopThinking && { reasoningEffort: 'off' }),
    signal,
  })
  let reply = ''
  for await (const chunk of chunks) {
    if (chunk.type === 'text-delta') reply += chunk.text
    const failure = chunk.type === 'finish' && chunk.reason.failure
    if (failure) throw new Error(`${failure.code}: ${failure.message}`)
  }
  return reply
}
