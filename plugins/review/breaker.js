// Runs a call under the deletion breaker: abort, ask, and then run it again or give back.

import { setTimeout as sleep } from 'node:timers/promises'
import { askPerson } from '../ask.js'
import { jobEnded, jobOf, runCall, tell } from '../calls.js'
import { killJob, noticeMessage, observeFiles, placeOf, runToolAgain } from '../host.js'
import { unwatched, unwatchedIn, Watcher } from './watchers.js'

/** @import { Context, Dynamic, ToolResult, UserMessage } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */
/** @import { MassDeletion, Reviewer } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */

/**
 * @typedef {object} Guard
 * @property {Context} ctx
 * @property {Native} native
 * @property {Reviewer} reviewer
 * @property {Call} call
 * @property {(error: Dynamic) => undefined} onFault
 */

/** Later on, a mass deletion beside a job may well be the user's own. */
const JOB_ABORT_WINDOW_MS = 60_000
/** By then nothing is aborted, so a server that runs all day is spared the frequent polls. */
const OLD_JOB_INTERVAL_MS = 5000
const ABORT_INFO = { name: 'DeletionBreakerError', code: 'DELETION_BREAKER' }

/**
 * Questions about jobs, by the id of the message that announces each.
 * @type {Map<string, (signal: AbortSignal) => Promise<string | undefined>>}
 */
const jobQuestions = new Map()

/**
 * DSH allows a question only within a turn, and a job can trip at any time. So its trip is announced to the agent,
 * and the person is asked when that message is about to enter a step.
 * @param {Context} ctx
 */
export function askAboutJobs(ctx) {
  ctx.on('agent/pre-step', async (/** @type {{ signal: AbortSignal }} */ { signal }, next) => {
    const decision = await next()
    if (jobQuestions.size === 0 || decision.kind !== 'enter') return decision
    /** @type {UserMessage[]} */
    const messages = []
    for (const message of decision.messages) {
      const ask = jobQuestions.get(message.id)
      jobQuestions.delete(message.id)
      const report = await ask?.(signal)
      messages.push(message, ...(report ? [noticeMessage(report)] : []))
    }
    return { ...decision, messages }
  })
}

/**
 * @param {Guard} guard
 * @param {() => Promise<ToolResult>} next
 * @returns {Promise<ToolResult>}
 */
export function runGuarded(guard, next) {
  const { call, onFault } = guard
  const isOuter = (/** @type {Call} */ other) => other === call.outer
  return unwatched(isOuter, async () => {
    /** @type {MassDeletion | undefined} */
    let deletion
    let aborted = false
    const run = async (/** @type {boolean} */ mayWrite) => {
      const watcher = mayWrite ? await arm(guard).catch(onFault) : undefined
      if (!watcher) return call.native.approved ? runAgreed(call, next) : next()
      const { result, tripped } = await runWatched(guard, watcher, next)
      const jobId = jobOf(result)
      if (jobId) {
        watchJob(guard, watcher, jobId).catch(onFault)
        return result
      }
      watcher.stop()
      aborted = tripped && result.isError
      const abortMoment = call.persistent ? 'reset' : 'aborted'
      if (tripped || (await watcher.look().catch(onFault)))
        deletion = await watcher.breaker.trip(aborted ? abortMoment : 'finished').catch(onFault)
      return result
    }
    const result = await runCall(call, run, onFault)
    return (deletion && (await settleCall(guard, deletion, aborted).catch(onFault))) ?? result
  })
}

/** @param {Guard} guard */
async function arm({ native, reviewer, call }) {
  const breaker = await native.armBreaker(reviewer, call.native)
  const watcher = breaker ? new Watcher(call, breaker, reviewer.options.guardIntervalMs) : undefined
  await watcher?.start()
  return watcher
}

/**
 * @param {Guard} guard
 * @param {Watcher} watcher
 * @param {() => Promise<ToolResult>} next
 */
async function runWatched({ call: { exec }, onFault }, watcher, next) {
  const [trip, ended, upstream] = [new AbortController(), new AbortController(), exec.signal]
  exec.signal = AbortSignal.any([upstream, trip.signal])
  watcher.tripsBefore(ended.signal).then((trips) => trips && trip.abort(), onFault)
  try {
    return { result: await next(), tripped: trip.signal.aborted }
  } catch (error) {
    watcher.stop()
    throw error
  } finally {
    ended.abort()
    exec.signal = upstream
  }
}

/**
 * Asks the person, and gives back what was deleted if they refuse.
 * @param {Guard} guard
 * @param {MassDeletion} deletion
 * @param {{ callId?: string, signal: AbortSignal }} from
 */
async function settle({ ctx, call }, deletion, from) {
  const question = await deletion.question()
  const ask = question && { reason: question.text, displayReason: question.display }
  const outcome = ask ? await askPerson(ctx, { agent: call.agent, name: call.exec.name, ...from }, ask) : 'unavailable'
  const { text, changed } = await deletion.conclude(outcome)
  await observeFiles(ctx, call.exec, changed)
  return { allowed: outcome === 'allowed-once', gaveBack: changed.length > 0, text }
}

/**
 * @param {Guard} guard
 * @param {MassDeletion} deletion
 * @param {boolean} aborted
 * @returns {Promise<ToolResult | undefined>} the result to return in place of the tool's own
 */
async function settleCall(guard, deletion, aborted) {
  const { call } = guard
  const { callId, signal } = call.exec
  const { allowed, gaveBack, text } = await settle(guard, deletion, { callId, signal })
  // The report says what has become of the loss, so the receipt's line would be out of date.
  if (gaveBack) call.notes = []
  const runsAgain = aborted && allowed && !call.persistent
  if (!aborted || runsAgain || call.outer) tell(call, text)
  if (!aborted) return undefined
  if (runsAgain) return rerun(guard, signal)
  return {
    isError: true,
    error: { message: text, info: ABORT_INFO },
    content: [{ type: 'text', text: `Error: ${text}` }],
  }
}

/**
 * @param {Guard} guard
 * @param {AbortSignal} signal
 */
const rerun = ({ ctx, call, onFault }, signal) =>
  runAgreed(call, () => runCall(call, () => runToolAgain(ctx, call.exec, signal), onFault))

/**
 * Runs a call that may delete what it likes. Other breakers look away until it ends, or its job's first minute does.
 * @param {Call} call
 * @param {() => Promise<ToolResult>} run
 */
const runAgreed = (call, run) =>
  unwatchedIn(call.workspace, async () => {
    const result = await run()
    const jobId = jobOf(result)
    const minute = () => sleep(JOB_ABORT_WINDOW_MS, undefined, { ref: false })
    if (jobId) unwatchedIn(call.workspace, () => Promise.race([jobEnded(jobId), minute()]))
    return result
  })

/**
 * @param {Guard} guard
 * @param {Watcher} watcher
 * @param {string} jobId
 */
async function watchJob(guard, watcher, jobId) {
  const { ctx, call, onFault } = guard
  const startedAt = Date.now()
  const ended = new AbortController()
  jobEnded(jobId).then(() => ended.abort())
  setTimeout(() => watcher.slowTo(OLD_JOB_INTERVAL_MS), JOB_ABORT_WINDOW_MS).unref()
  try {
    while ((await watcher.tripsBefore(ended.signal)) || (await watcher.look())) {
      if (Date.now() - startedAt < JOB_ABORT_WINDOW_MS) {
        const aborted = killJob(ctx, jobId, call.agent, ABORT_INFO.code) !== 'already-finished'
        await call.recorded
        const deletion = await watcher.breaker.trip(aborted ? 'aborted' : 'finished')
        const message = noticeMessage(deletion.aboutJob(jobId))
        jobQuestions.set(message.id, (signal) => settleJob(guard, deletion, aborted, signal).catch(onFault))
        return call.agent.steer(message)
      }
      const deletion = await watcher.breaker.trip('running')
      tell(call, `${deletion.aboutJob(jobId)}\n${(await deletion.conclude('unavailable')).text}`)
    }
  } finally {
    watcher.stop()
  }
}

/**
 * @param {Guard} guard
 * @param {MassDeletion} deletion
 * @param {boolean} aborted
 * @param {AbortSignal} signal
 */
async function settleJob(guard, deletion, aborted, signal) {
  const { ctx, call } = guard
  // A job would start again wherever the session stands now, and nobody could agree to that.
  if (aborted && placeOf(ctx, call.agent.session).cwd !== call.cwd) return (await deletion.conclude('unavailable')).text
  const { allowed, text } = await settle(guard, deletion, { signal })
  if (!allowed || !aborted) return text
  const result = await rerun(guard, signal)
  const jobId = jobOf(result)
  return `${text}\n${jobId ? deletion.jobRestarted(jobId) : (result.error?.message ?? '')}`
}
