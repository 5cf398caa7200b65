// The calls that may change files. The rows `safekeep` and `destructive-command-review` both go through here, so a
// call is analysed and checkpointed once, whichever of them is loaded.

import {
  injectNotice,
  isSubagent,
  noticeMessage,
  onJobDone,
  placeOf,
  rootSession,
  shellLaunch,
  shellOutput,
} from './host.js'
import { relayed } from './messages.js'
import { isRunning } from './row.js'

/** @import { Agent, Context, Dynamic, Execution, Session, ToolResult } from './dsh.d.ts' */
/** @import { Native } from './native.js' */
/** @import { CallInput, ShellState, ToolCall } from '../native/index.d.ts' */

/**
 * @typedef {object} Call
 * @property {ToolCall} native
 * @property {Execution} exec
 * @property {Agent} agent
 * @property {string} workspace
 * @property {string} cwd where the session stood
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
/** @type {WeakMap<Session, number>} */
const turns = new WeakMap()
/** @type {WeakMap<Agent, ShellState>} */
const shells = new WeakMap()
/** @type {Map<string, PromiseWithResolvers<void>>} */
const jobs = new Map()

/**
 * Listens for what calls need. It does no harm that both rows do.
 * @param {Context} ctx
 * @param {Native} native
 */
export function followCalls(ctx, native) {
  ctx.on('session/event', (/** @type {Session} */ session, { type, data }) => {
    if (type === 'turn/end') native.endTurn(session.id)
    if (type !== 'turn/start' || turns.get(session) === data.turn) return
    turns.set(session, data.turn)
    // If this fails, the watcher is checked when it is released.
    if (!isSubagent(session)) native.beginTurn(session.id, placeOf(ctx, session).workspace).catch(() => {})
  })
  onJobDone(ctx, (jobId) => {
    endOf(jobId).resolve()
    setTimeout(() => jobs.delete(jobId), JOB_MEMORY_MS).unref()
  })
  ctx.on('tools/post-execute', async (/** @type {Execution} */ exec, /** @type {ToolResult} */ result, next) => {
    const decision = await next()
    const call = calls.get(exec)
    const notes = call?.notes ?? []
    if (call) call.notes = undefined
    // Retention drops a checkpoint that stays behind.
    if (call && !call.recorded) await call.native.abandon().catch(() => {})
    if (notes.length === 0) return decision
    const text = notes.join('\n')
    if (decision.kind !== 'accept' || 'value' in decision)
      return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), noticeMessage(text)] }
    return {
      ...decision,
      content: [...(decision.content ?? result.content ?? []), { type: 'text', text: `\n${text}` }],
    }
  })
}

/** @param {string} jobId */
function endOf(jobId) {
  const end = jobs.get(jobId) ?? Promise.withResolvers()
  jobs.set(jobId, end)
  return end
}

/** @param {string} jobId */
export const jobEnded = (jobId) => endOf(jobId).promise

/**
 * The job that a shell call started, or that it became when it timed out.
 * @param {ToolResult | undefined} result
 * @returns {string | undefined}
 */
export const jobOf = (result) => result?.value?.jobId

/**
 * Who is calling, as the vault records it.
 * @param {Context} ctx
 * @param {Session} session
 */
export function callerOf(ctx, session) {
  const root = rootSession(ctx, session)
  return { session: session.id, rootSession: root.id, turn: turns.get(root), ...placeOf(ctx, session) }
}

/**
 * Undefined for a call without a session, and for a tool that is known to need no guard.
 * @param {Context} ctx
 * @param {Native} native
 * @param {Execution} exec
 * @param {(input: CallInput, shell?: ShellState) => ToolCall | null} describe
 * @returns {Call | undefined}
 */
export function callOf(ctx, native, exec, describe) {
  const { agent, name: tool, callId } = exec
  if (!agent || calls.has(exec)) return calls.get(exec)
  const launch = shellLaunch(ctx, exec)
  const given = Object.entries(exec.arguments ?? {}).filter(([, value]) => value !== null && value !== undefined)
  const texts = given.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)])
  const caller = { ...callerOf(ctx, agent.session), callId }
  const { workspace, cwd } = caller
  const input = { ...launch, caller, cwd, tool, arguments: Object.fromEntries(texts), hasVault: isRunning('safekeep') }
  if (!shells.has(agent)) shells.set(agent, new native.ShellState())
  const described = describe(input, shells.get(agent))
  const outer = runningByToken.get(exec.parent)
  calls.set(exec, described ? { native: described, exec, agent, workspace, cwd, outer, notes: [] } : undefined)
  return calls.get(exec)
}

/**
 * Whether review has proven that a call changes nothing.
 * @param {Execution} exec
 */
export const isInert = (exec) => calls.get(exec)?.native.inert ?? false

/**
 * Tells the agent something about a call: in its result if that is still to come, or else before its next step.
 * @param {Call} call
 * @param {string} text
 */
export function tell(call, text) {
  // A program receives a nested call's value, and never its text.
  if (call.outer) tell(call.outer, text)
  else if (call.notes) call.notes.push(text)
  else injectNotice(call.agent, text)
}

/**
 * Runs work of our own that deletes with consent. The workspace's breakers look away from it.
 * @type {<T>(native: Native, workspace: string, work: () => Promise<T>) => Promise<T>}
 */
export async function unwatchedIn(native, workspace, work) {
  const pause = await native.pauseBreakers(workspace)
  return work().finally(() => pause.end())
}

/**
 * Runs a call between its checkpoint and its receipt. No fault in either keeps it from running.
 * @param {Call} call
 * @param {() => Promise<ToolResult>} run
 * @param {(error: Dynamic) => void} onFault
 * @returns {Promise<ToolResult>}
 */
export async function runCall(call, run, onFault) {
  if (call.native.inert) {
    call.recorded = Promise.resolve()
    return run()
  }
  const { promise, resolve } = /** @type {PromiseWithResolvers<ToolResult | undefined>} */ (Promise.withResolvers())
  call.recorded = promise.then((result) => end(call, result)).catch(onFault)
  await call.native.begin().catch(onFault)
  const unprotected = call.native.unprotected()
  if (unprotected) injectNotice(call.agent, relayed(unprotected), unprotected)
  runningByToken.set(call.exec.token, call)
  /** @type {ToolResult | undefined} */
  let result
  try {
    result = await run()
    return result
  } finally {
    runningByToken.delete(call.exec.token)
    resolve(result)
    if (!jobOf(result)) await call.recorded
  }
}

/**
 * @param {Call} call
 * @param {ToolResult | undefined} result
 */
async function end(call, result) {
  const jobId = jobOf(result)
  if (jobId) await Promise.all([call.native.detach(), jobEnded(jobId)])
  const note = await call.native.end(shellOutput(result))
  if (note) tell(call, note)
}
