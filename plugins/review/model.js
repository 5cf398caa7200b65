// One short request to the reviewing model.

import { once } from 'node:events'
import { causeOf } from '../messages.js'

/** @import { Context, Session } from '../dsh.d.ts' */
/** @import { ReviewOptions } from '../../native/index.d.ts' */

const MAX_TOKENS = 200
/** For a model whose thinking cannot be turned off, and counts as output. */
const MAX_TOKENS_WITH_THINKING = 4000

/**
 * Never rejects, and returns within `timeoutMs` even if the adapter ignores the signal.
 * @param {Context} ctx
 * @param {ReviewOptions} options
 * @param {{ system: string, prompt: string }} question
 * @param {Session} session
 * @param {AbortSignal} cancelled
 * @returns {Promise<{ reply?: string, error?: string }>}
 */
export function consult(ctx, options, { system, prompt }, session, cancelled) {
  const deadline = AbortSignal.timeout(options.timeoutMs)

  async function stream() {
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
      signal: AbortSignal.any([cancelled, deadline]),
    })
    let reply = ''
    for await (const chunk of chunks) {
      if (chunk.type === 'text-delta') reply += chunk.text
      const failure = chunk.type === 'finish' && chunk.reason.failure
      if (failure) throw new Error(`${failure.code}: ${failure.message}`)
    }
    return { reply }
  }

  const late = once(deadline, 'abort').then(() => ({ error: `timeout after ${options.timeoutMs} ms` }))
  return Promise.race([late, stream().catch((error) => ({ error: causeOf(error) }))])
}
