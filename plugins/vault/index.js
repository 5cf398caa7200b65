// The vault inside DSH, as part of the row `safekeep`: a checkpoint and a receipt around each call, and undo.

import { callerOf, callOf, followCalls, runCall } from '../calls.js'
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
  const offer = native.undoOffer()
  registerUndo(ctx, native, offer)
  followTurns(ctx, native)
  if (!offer.enabled) return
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
 * Notes each turn's prompt, says at its end what it lost, and then runs retention.
 * @param {Context} ctx
 * @param {Native} native
 */
function followTurns(ctx, native) {
  let running = Promise.resolve()
  const retain = () => {
    // It is tried again after the next turn.
    running = running.then(native.retainVault).catch(() => {})
  }
  ctx.on('session/event', (/** @type {Session} */ session, { type, data }) => {
    if (isSubagent(session)) return
    if (type === 'user/message' && data.source?.kind === 'user') {
      const typed = data.content.map((/** @type {{ text?: string }} */ block) => block.text ?? '').join(' ')
      native.notePrompt(session.id, callerOf(ctx, session).turn ?? 0, typed)
    }
    if (type !== 'turn/end') return
    // A vault that cannot be read has been reported with the call that needed it.
    const summary = native.turnSummary(callerOf(ctx, session)).catch(() => null)
    running = running.then(() => summary).then((text) => void (text && console.error(`[dsh-safekeep] ${text}`)))
    retain()
  })
  ctx.effect(() => {
    const timer = setInterval(retain, RETAIN_EVERY_MS).unref()
    return () => {
      clearInterval(timer)
      return running
    }
  })
}
