// The vault inside DSH, as part of the row `safekeep`: a checkpoint and a receipt around each call, and undo.

import { callOf, followCalls, runCall } from '../calls.js'
import { isSubagent, noticeMessage, settleCwd } from '../host.js'
import { causeOf, message, shown } from '../messages.js'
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
  introduce(ctx, native)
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
 * Says what the vault copies, once ever, before it copies anything.
 * @param {Context} ctx
 * @param {Native} native
 */
function introduce(ctx, native) {
  let due = true
  ctx.on('agent/pre-step', async (/** @type {{ agent: Agent }} */ { agent }, next) => {
    const decision = await next()
    if (!due || decision.kind !== 'enter' || decision.messages.length === 0 || isSubagent(agent.session))
      return decision
    due = false
    const notice = await native.introduceVault().catch(() => null)
    if (!notice) return decision
    console.error(`[dsh-safekeep] ${shown(notice)}`)
    const told = noticeMessage(`${shown(message('relay'))}\n${shown(notice)}`, { summary: shown(notice) })
    return { ...decision, messages: [...decision.messages, told] }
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
