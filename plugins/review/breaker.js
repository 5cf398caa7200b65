// Runs a call under the deletion breaker, and does in DSH what each of its steps asks for.

import { askPerson, beforeNextStep } from '../ask.js'
import { jobEnded, runCall, tell } from '../calls.js'
import { callerOf, failedResult, killJob, observeFiles, runToolAgain } from '../host.js'

/** @import { Context, ToolResult } from '../dsh.d.ts' */
/** @import { Breaker, BreakerStep } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */
/** @typedef {{ ctx: Context, call: Call, breaker: Breaker }} Guard */

const ABORT_INFO = { name: 'DeletionBreakerError', code: 'DELETION_BREAKER' }

/** @type {(guard: Guard, next: () => Promise<ToolResult>) => Promise<ToolResult>} */
export async function runGuarded(guard, next) {
  const { call, breaker } = guard
  const { exec, onFault } = call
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
  const result = await runCall(call, runWatched).catch((error) => {
    breaker.abandon()
    throw error
  })
  const jobId = result.value?.jobId
  if (jobId) followJob(guard, jobId).catch(giveUp)
  const ran = jobId ? undefined : breaker.ran(trip.signal.aborted && result.isError)
  const report = await ran?.then((step) => settle(guard, step, exec)).catch(giveUp)
  if (!report) return result
  const { text, changed, isError, rerun } = report
  // The report says what has become of the loss, so the receipt's line would be out of date.
  if (changed.length > 0) call.notes = []
  if (!isError || call.outer) tell(call, text)
  return isError ? failedResult(text, ABORT_INFO) : (rerun ?? result)
}

/**
 * Takes the steps from the question to the report.
 * @param {Guard} guard
 * @param {BreakerStep} step
 * @param {{ callId?: string, signal: AbortSignal }} from
 */
async function settle({ ctx, call, breaker }, step, { callId, signal }) {
  if (step.type === 'Ask') {
    const asker = { agent: call.agent, name: call.exec.name, callId, signal }
    step = await breaker.answered(await askPerson(ctx, asker, step.question))
  }
  const rerun = step.type === 'RunAgain' ? await runCall(call, () => runToolAgain(ctx, call.exec, signal)) : undefined
  const jobId = rerun?.value?.jobId
  if (rerun) step = await breaker.ranAgain(jobId, rerun.error?.message)
  if (jobId) jobEnded(jobId).then(() => breaker.jobStirred(true, 0).catch(call.onFault))
  if (step.type !== 'Report') return undefined
  await observeFiles(ctx, call.exec, step.changed)
  return { ...step, rerun }
}

/** @type {(guard: Guard, jobId: string) => Promise<void>} */
async function followJob(guard, jobId) {
  const { ctx, call, breaker } = guard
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
    // The agent must not go on among missing files while the person decides.
    await beforeNextStep(ctx, call.agent, announcement.text, async (signal) => {
      const asking = breaker.announced(callerOf(ctx, call.agent.session).cwd !== call.cwd)
      const report = await asking.then((step) => settle(guard, step, { signal })).catch(call.onFault)
      return report ? [announcement.text, report.text] : [announcement.text]
    })
    return void (await breaker.answered('unavailable'))
  }
}
