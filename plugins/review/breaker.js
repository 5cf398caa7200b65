// Runs a call under the deletion breaker, and does in DSH what each of its steps asks for.

import { askPerson } from '../ask.js'
import { jobEnded, jobOf, runCall, tell } from '../calls.js'
import { killJob, noticeMessage, observeFiles, placeOf, runToolAgain } from '../host.js'

/** @import { Context, Dynamic, ToolResult, UserMessage } from '../dsh.d.ts' */
/** @import { Breaker, BreakerStep } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */
/** @typedef {{ ctx: Context, call: Call, breaker: Breaker, onFault: (error: Dynamic) => undefined }} Guard */

const ABORT_INFO = { name: 'DeletionBreakerError', code: 'DELETION_BREAKER' }

/**
 * What is due when the message with this id enters a step. It returns a report to follow that message.
 * @type {Map<string, (signal: AbortSignal) => Promise<string | undefined>>}
 */
const announced = new Map()

/**
 * DSH allows a question only within a turn, and a job can trip at any time.
 * @param {Context} ctx
 */
export function askAboutJobs(ctx) {
  ctx.on('agent/pre-step', async (/** @type {{ signal: AbortSignal }} */ { signal }, next) => {
    const decision = await next()
    if (announced.size === 0 || decision.kind !== 'enter') return decision
    /** @type {UserMessage[]} */
    const messages = []
    for (const message of decision.messages) {
      const due = announced.get(message.id)
      announced.delete(message.id)
      const report = await due?.(signal)
      messages.push(message, ...(report ? [noticeMessage(report)] : []))
    }
    return { ...decision, messages }
  })
}

/** @type {(guard: Guard, next: () => Promise<ToolResult>) => Promise<ToolResult>} */
export async function runGuarded(guard, next) {
  const { call, breaker, onFault } = guard
  const { exec } = call
  const upstream = exec.signal
  const trip = new AbortController()
  const giveUp = (/** @type {unknown} */ error) => onFault(error) ?? void breaker.abandon()
  const runWatched = async () => {
    exec.signal = AbortSignal.any([upstream, trip.signal])
    const abortIfRunning = () => void (exec.signal !== upstream && trip.abort())
    await breaker
      .open()
      .then(() => breaker.watch(abortIfRunning))
      .catch(onFault)
    return next().finally(async () => {
      exec.signal = upstream
      if (trip.signal.aborted) await breaker.awaitCalm().catch(onFault)
      breaker.unwatch()
    })
  }
  const result = await runCall(call, runWatched, onFault).catch((error) => {
    breaker.abandon()
    throw error
  })
  const jobId = jobOf(result)
  if (jobId) followJob(guard, jobId).catch(giveUp)
  const ran = jobId ? undefined : breaker.ran(trip.signal.aborted && result.isError)
  const report = await ran?.then((step) => settle(guard, step, exec)).catch(giveUp)
  if (!report) return result
  const { text, changed, isError, rerun } = report
  // The report says what has become of the loss, so the receipt's line would be out of date.
  if (changed.length > 0) call.notes = []
  if (!isError || call.outer) tell(call, text)
  if (!isError) return rerun ?? result
  return { isError, error: { message: text, info: ABORT_INFO }, content: [{ type: 'text', text: `Error: ${text}` }] }
}

/**
 * Takes the steps from the question to the report.
 * @param {Guard} guard
 * @param {BreakerStep} step
 * @param {{ callId?: string, signal: AbortSignal }} from
 */
async function settle({ ctx, call, breaker, onFault }, step, { callId, signal }) {
  if (step.type === 'Ask') {
    const asker = { agent: call.agent, name: call.exec.name, callId, signal }
    step = await breaker.answered(await askPerson(ctx, asker, { reason: step.text, displayReason: step.display }))
  }
  const rerun =
    step.type === 'RunAgain' ? await runCall(call, () => runToolAgain(ctx, call.exec, signal), onFault) : undefined
  if (rerun) step = await breaker.ranAgain(jobOf(rerun), rerun.error?.message)
  const jobId = jobOf(rerun)
  if (jobId) jobEnded(jobId).then(() => breaker.jobStirred(true, 0).catch(onFault))
  if (step.type !== 'Report') return undefined
  await observeFiles(ctx, call.exec, step.changed)
  return { ...step, rerun }
}

/** @type {(guard: Guard, jobId: string) => Promise<void>} */
async function followJob(guard, jobId) {
  const { ctx, call, breaker, onFault } = guard
  const startedAt = Date.now()
  const end = jobEnded(jobId).then(() => true)
  await breaker.jobStarted(jobId)
  for (let ended = false; !ended; ) {
    ended = await Promise.race([end, new Promise((resolve) => breaker.watch(() => resolve(false)))])
    const step = await breaker.jobStirred(ended, Date.now() - startedAt)
    if (step.type === 'Report') tell(call, step.text)
    if (step.type !== 'KillJob') continue
    const wasRunning = killJob(ctx, jobId, call.agent, ABORT_INFO.code) !== 'already-finished'
    await call.recorded
    const announcement = await breaker.jobKilled(wasRunning)
    if (announcement.type !== 'Announce') return
    const message = noticeMessage(announcement.text)
    const ask = async (/** @type {AbortSignal} */ signal) => {
      const hasMoved = placeOf(ctx, call.agent.session).cwd !== call.cwd
      return (await settle(guard, await breaker.announced(hasMoved), { signal }))?.text
    }
    announced.set(message.id, (signal) => ask(signal).catch(onFault))
    return call.agent.steer(message)
  }
}
