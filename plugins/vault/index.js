// The vault inside DSH, as part of the row `safekeep`: a checkpoint and a receipt around each call, and undo.

import { callOf, followCalls, runCall } from '../calls.js'
import { isSubagent, noticeMessage, placeOf, settleCwd } from '../host.js'
import { causeOf, relayed, shown } from '../messages.js'
import { registerUndo } from './undo.js'

/** @import { Agent, Context, Execution, Session } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */

const RETAIN_EVERY_MS = 3_600_000

/**
 * @param {Context} ctx
 * @param {Native} native
 */
export function mountVault(ctx, native) {
  const texts = native.undoTexts()
  registerUndo(ctx, native, texts)
  retainWhenIdle(ctx, native)
  if (!texts.enabled) return
  followCalls(ctx, native)
  recordCalls(ctx, native)
  greetPrompts(ctx, native)
}

/**
 * @param {Context} ctx
 * @param {Native} native
 */
function recordCalls(ctx, native) {
  const onFault = (/** @type {unknown} */ error) => void ctx.logger.warn(`safekeep: ${causeOf(error)}`)
  /** @param {Execution} exec */
  const find = async (exec) => {
    try {
      await settleCwd(ctx, exec)
      return callOf(ctx, native, exec, native.describeCall)
    } catch (error) {
      return onFault(error)
    }
  }
  ctx.on('tools/execute', async (/** @type {Execution} */ exec, next) => {
    const call = await find(exec)
    // The review row, when it is loaded, comes first and has begun the call already.
    return call && !call.recorded ? runCall(call, () => next(), onFault) : next()
  })
}

/**
 * At a prompt: says once ever what the vault copies, then starts the copying and passes on the vault's notices.
 * @param {Context} ctx
 * @param {Native} native
 */
function greetPrompts(ctx, native) {
  let isFirst = true
  ctx.on('agent/pre-step', async (/** @type {{ agent: Agent }} */ { agent: { session } }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter' || decision.messages.length === 0 || isSubagent(session)) return decision
    const introduction = isFirst ? await native.introduceVault().catch(() => null) : null
    isFirst = false
    // A vault that cannot be opened is reported by the first call that needs it.
    const others = await native.vaultOnPrompt(session.id, placeOf(ctx, session).workspace).catch(() => [])
    const notices = [introduction, ...others].filter((notice) => notice !== null).map(shown)
    const told = notices.map((notice) => noticeMessage(relayed(notice), { summary: notice }))
    return told.length > 0 ? { ...decision, messages: [...decision.messages, ...told] } : decision
  })
}

/**
 * @param {Context} ctx
 * @param {Native} native
 */
function retainWhenIdle(ctx, native) {
  let running = Promise.resolve()
  const retain = () => {
    // It is tried again after the next turn.
    running = running.then(native.retainVault).catch(() => {})
  }
  ctx.on('session/event', (/** @type {Session} */ session, { type }) => {
    if (type === 'turn/end' && !isSubagent(session)) retain()
  })
  ctx.effect(() => {
    const timer = setInterval(retain, RETAIN_EVERY_MS).unref()
    return () => {
      clearInterval(timer)
      return running
    }
  })
}
