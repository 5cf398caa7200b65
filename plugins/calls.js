// The calls that may change files. The rows `safekeep` and `destructive-command-review` both go through here, so a
// call is analysed and checkpointed once, whichever of them is loaded.

import { callerOf, failedResult, isSubagent, noticeMessage, onJobDone, shellLaunch, shellOutput } from './host.js'
import { causeOf } from './messages.js'
import { forUser, print } from './notices.js'
import { isRunning } from './row.js'

/** @import { Agent, Context, Execution, ToolResult } from './dsh.d.ts' */
/** @import { Native } from './native.js' */
/** @import { ShellState, ToolCall } from '../native/index.d.ts' */

/**
 * @typedef {object} Call
 * @property {ToolCall} native
 * @property {Execution} exec
 * @property {Agent} agent
 * @property {string} cwd where the session stood
 * @property {(error: unknown) => undefined} onFault
 * @property {(next: () => Promise<ToolResult>) => Promise<ToolResult>} [runGuarded] set if the breaker is to watch it
 * @property {Call} [outer] the `run_code` call that it is made from
 * @property {string[]} [notes] lines for the end of the tool result, until that is sent
 * @property {Promise<void>} [recorded] set once it has begun; settles when it has ended and has its receipt
 */

/** A job can end before its call has returned, so its end is remembered for a while. */
const JOB_MEMORY_MS = 60_000

/** @type {WeakMap<Execution, Call | undefined>} */
const calls = new WeakMap()
/** @type {Map<unknown, Call>} */
const runningByToken = new Map()
/** @type {WeakMap<Agent, ShellState>} */
const shells = new WeakMap()
/** @type {Map<string, PromiseWithResolvers<void>>} */
const jobs = new Map()
/** @type {unknown} */
let lastEvent

/**
 * Both rows call this. Whichever listener comes first does the work.
 * @param {Context} ctx
 * @param {Native} native
 */
export function followCalls(ctx, native) {
  ctx.on('session/event', (session, event) => {
    if (event === lastEvent || isSubagent(session)) return
    lastEvent = event
    // If this fails, the watcher is checked when it is released.
    if (event.type === 'turn/start') native.beginTurn(session.id, callerOf(ctx, session).workspace).catch(() => {})
    if (event.type === 'turn/end') native.endTurn(session.id)
  })
  onJobDone(ctx, ({ id }) => {
    endOf(id).resolve()
    setTimeout(() => jobs.delete(id), JOB_MEMORY_MS).unref()
  })
  /** @type {Parameters<Context['on']>[1]} */
  const aroundCall = async (exec, next) => {
    const call = await callOf(ctx, native, exec, native.describeCall).catch(warnIn(ctx))
    if (!call || call.recorded) return next()
    return call.runGuarded ? call.runGuarded(next) : runCall(call, next)
  }
  ctx.on('tools/execute', aroundCall, { prepend: true })
  ctx.on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    const call = calls.get(exec)
    const text = call?.notes?.join('\n')
    if (call) call.notes = undefined
    if (call && !call.recorded) await call.native.abandon().catch(call.onFault)
    if (!text) return decision
    if (decision.kind !== 'accept' || 'value' in decision)
      return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), noticeMessage(text)] }
    return {
      ...decision,
      content: [...(decision.content ?? result.content ?? []), { type: 'text', text: `\n${text}` }],
    }
  })
}

/** @type {(ctx: Context) => Call['onFault']} */
const warnIn = (ctx) => (error) => void ctx.logger.warn(`safekeep: ${causeOf(error)}`)

/** @param {string} jobId */
function endOf(jobId) {
  const end = jobs.get(jobId) ?? Promise.withResolvers()
  jobs.set(jobId, end)
  return end
}

export const jobEnded = (/** @type {string} */ jobId) => endOf(jobId).promise

/** Whether review has proven that a call changes nothing. */
export const isInert = (/** @type {Execution} */ exec) => calls.get(exec)?.native.inert ?? false

/**
 * Undefined for a call without a session, and for a tool that is known to need no guard.
 * @param {Context} ctx
 * @param {Native} native
 * @param {Execution} exec
 * @param {Native['describeCall']} describe
 */
export async function callOf(ctx, native, exec, describe) {
  const { agent, name: tool, callId, signal } = exec
  if (!agent || calls.has(exec)) return calls.get(exec)
  // In 0.2 a tool whose directory has vanished runs in the project instead. It reports a failure of that itself.
  const directory = ctx.get('workingDirectory')
  const hasLeftProject = directory && directory.get(agent.session) !== agent.session.header.cwd
  if (hasLeftProject) await Promise.allSettled([directory.ensure(agent, signal)])
  const { cwd, ...caller } = { ...callerOf(ctx, agent.session), callId }
  const given = Object.entries(exec.arguments ?? {}).filter(([, value]) => value !== null && value !== undefined)
  const texts = given.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)])
  const input = { caller, cwd, tool, arguments: Object.fromEntries(texts), hasVault: isRunning('safekeep') }
  if (!shells.has(agent)) shells.set(agent, new native.ShellState())
  const described = describe({ ...input, ...shellLaunch(ctx, exec) }, shells.get(agent))
  const call = { exec, agent, cwd, outer: runningByToken.get(exec.parent), notes: [], onFault: warnIn(ctx) }
  return calls.set(exec, described ? { ...call, native: described } : undefined).get(exec)
}

/**
 * Tells the agent something about a call: in its result if that is still to come, or else before its next step.
 * @param {Call} call
 * @param {string} text
 */
export function tell(call, text) {
  // A program receives a nested call's value, and never its text.
  if (call.outer) tell(call.outer, text)
  else if (call.notes) call.notes.push(text)
  else call.agent.inject(noticeMessage(text))
}

/**
 * Runs work of our own that deletes with consent. The workspace's breakers look away from it.
 * @type {<T>(native: Native, workspace: string | undefined, work: () => Promise<T>) => Promise<T>}
 */
export async function unwatchedIn(native, workspace, work) {
  const pause = await native.pauseBreakers(workspace ?? process.cwd())
  return work().finally(() => pause.end())
}

/**
 * Runs a call between its checkpoint and its receipt. No fault in either keeps it from running.
 * @param {Call} call
 * @param {() => Promise<ToolResult>} run
 */
export async function runCall(call, run) {
  if (call.native.inert) {
    call.recorded = Promise.resolve()
    return run()
  }
  const ran = Promise.withResolvers()
  call.recorded = ran.promise.then((result) => end(call, result)).catch(call.onFault)
  const refusal = await call.native.begin().catch(call.onFault)
  const unprotected = call.native.unprotected()
  if (unprotected) {
    print(unprotected)
    call.agent.inject(forUser(unprotected))
  }
  runningByToken.set(call.exec.token, call)
  /** @type {ToolResult | undefined} */
  let result
  try {
    result = refusal ? failedResult(refusal) : await run()
    return result
  } finally {
    runningByToken.delete(call.exec.token)
    ran.resolve(result)
    if (!result?.value?.jobId) await call.recorded
  }
}

/**
 * A shell call may start a job, or become one when it times out.
 * @param {Call} call
 * @param {ToolResult | undefined} result
 */
async function end(call, result) {
  const jobId = result?.value?.jobId
  if (jobId) await Promise.all([call.native.detach(), jobEnded(jobId)])
  const note = await call.native.end(shellOutput(result))
  if (note) tell(call, note)
}
