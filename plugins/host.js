// Everything that differs between DSH 0.1.0-rc.8 and 0.2.x. Features are detected; versions are never compared.

import { randomUUID } from 'node:crypto'
import { causeOf } from './messages.js'

/** @import { Agent, Context, Dynamic, Execution, Session, ToolResult, UserMessage } from './dsh.d.ts' */

const SUMMARY_LENGTH = 120

/** rc.8's `current` takes the event log, and throws on a session. Throwing on every call would be slow. */
let presetsTakeEvents = false

/** @type {WeakMap<Session, number>} */
const turns = new WeakMap()

/** @param {Context} ctx */
export const countTurns = (ctx) =>
  ctx.on('session/event', (session, { type, data }) => void (type === 'turn/start' && turns.set(session, data.turn)))

/**
 * Who is calling, and where. From 0.2 on a session can leave its project, so ask on every call.
 * @param {Context} ctx
 * @param {Session} session
 */
export function callerOf(ctx, session) {
  const root = rootSession(ctx, session)
  const workspace = session.header.cwd ?? process.cwd()
  /** @type {string} */
  const cwd = ctx.get('workingDirectory')?.get(session) ?? workspace
  return { session: session.id, rootSession: root.id, turn: turns.get(root), workspace, cwd }
}

/** @param {Session} session */
export const isSubagent = ({ header }) => header.origin === 'subagent' || (header.delegationDepth ?? 0) > 0

/**
 * The session of the person behind a subagent. A forked session also has a parent, but is its own root.
 * @param {Context} ctx
 * @param {Session} session
 * @returns {Session}
 */
export function rootSession(ctx, session) {
  if (!isSubagent(session)) return session
  const parent = ctx.get('sessions')?.get(session.header.parentSession)
  return parent ? rootSession(ctx, parent) : session
}

/**
 * @param {Context} ctx
 * @param {Session} root
 */
export function hasRunningSubagent(ctx, root) {
  /** @type {Agent[]} */
  const agents = ctx.get('agents')?.list() ?? []
  return agents.some(
    ({ session, status }) => status === 'running' && session !== root && rootSession(ctx, session) === root,
  )
}

/**
 * The key of the root session's permission preset, since subagents lose a custom one.
 * @param {Context} ctx
 * @param {Session} session
 * @returns {string | undefined}
 */
export function currentPreset(ctx, session) {
  const presets = ctx.get('permissionPresets')
  const root = rootSession(ctx, session)
  try {
    if (!presetsTakeEvents) return presets?.current(root)
  } catch {}
  const key = presets?.current(root.events)
  presetsTakeEvents = true
  return key
}

/**
 * A call without a session has no sandbox to go by, and is confined to the host's directory.
 * @param {Context} ctx
 * @param {Session | undefined} session
 * @returns {import('../native/index.d.ts').SessionSandbox}
 */
export function sandboxOf(ctx, session) {
  const policy = session && ctx.get('sandboxPolicy')?.resolve({ session })
  return { additionalWritableRoots: [], ...policy, cwd: session ? callerOf(ctx, session).cwd : process.cwd() }
}

/**
 * What a shell started by this call would be like. A persistent shell has the stock tool's name and no `workdir`.
 * @param {Context} ctx
 * @param {Execution} exec
 */
export function shellLaunch(ctx, exec) {
  const tool = /^(bash|pwsh)$/.test(exec.name) && ctx.get('tools')?.get(exec.name, exec.agent)
  const persistent = Boolean(tool) && !tool.parameters?.properties?.workdir
  const variables = (!persistent && ctx.get('shellEnv')?.collect(exec)) || {}
  // 0.2, which has this service, leaves `..` in a path to the file system.
  const followsLinksFirst = Boolean(ctx.get('workingDirectory'))
  return { variables, pwshPath: ctx.get('shell')?.pwshPath, persistent, followsLinksFirst }
}

/**
 * What a persistent shell or a terminal printed, or the id of a terminal that was opened.
 * @param {ToolResult | undefined} result
 * @returns {string | undefined}
 */
export function shellOutput(result) {
  const value = result?.value
  return [value, value?.viewport, value?.sessionId].find((text) => typeof text === 'string')
}

/**
 * Runs a call's tool once more. A second `next()` would skip the wrapper that enforces the tool's time limit, and
 * throws in newer hosts.
 * @param {Context} ctx
 * @param {Execution} exec
 * @param {AbortSignal} signal
 * @returns {Promise<ToolResult>}
 */
export async function runToolAgain(ctx, exec, signal) {
  try {
    const tool = ctx.get('tools')?.get(exec.name, exec.agent)
    if (!tool) throw new Error(`this DSH cannot run ${exec.name} a second time`)
    const limited = tool.timeoutMs ? AbortSignal.any([signal, AbortSignal.timeout(tool.timeoutMs)]) : signal
    // The host knows a running call by its object, and freezes that when the call has ended.
    const again = Object.isFrozen(exec) ? { ...exec } : exec
    const upstream = again.signal
    again.signal = limited
    const running = (async () => tool.execute(exec.arguments, again))()
    return { isError: false, value: await running.finally(() => Object.assign(again, { signal: upstream })) }
  } catch (error) {
    return failedResult(causeOf(error))
  }
}

/** @type {(message: string, info?: { name: string, code: string }) => ToolResult} */
export const failedResult = (message, info) => ({
  isError: true,
  error: { message, ...(info && { info }) },
  content: [{ type: 'text', text: `Error: ${message}` }],
})

/**
 * A user-role message in the form that both generations store and load again.
 * @param {string} text
 * @param {{ kind?: string, summary?: string }} [source]
 * @returns {UserMessage}
 */
export function noticeMessage(text, { kind = 'dsh-safekeep', summary = text } = {}) {
  const cut = summary.replaceAll('\n', ' ').slice(0, SUMMARY_LENGTH).toWellFormed()
  return {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { kind, form: 'notice', summary: cut },
  }
}

/**
 * Calls `listener` with each background job that ends.
 * @param {Context} ctx
 * @param {(job: { id: string }) => void} listener
 */
export function onJobDone(ctx, listener) {
  const onEvent = (/** @type {Dynamic} */ event) => event.type === 'settled' && listener(event.job)
  ctx.inject(['jobs'], (scope) => {
    const { jobs } = scope
    scope.effect(() => (jobs.events ? jobs.events.subscribe({ owners: 'all' }, onEvent) : jobs.onJobDone(listener)))
  })
}

/**
 * @param {Context} ctx
 * @param {string} jobId
 * @param {Agent} agent
 * @param {string} reason
 */
export function killJob(ctx, jobId, agent, reason) {
  const jobs = ctx.get('jobs')
  return jobs.kill(jobId, jobs.events ? agent.session.id : agent, reason)
}

/**
 * Records files that we changed as seen by the caller's session, or the stock `edit` tool refuses them as stale.
 * @param {Context} ctx
 * @param {Pick<Execution, 'agent'>} exec
 * @param {string[]} paths absolute
 */
export async function observeFiles(ctx, exec, paths) {
  const fs = exec.agent?.ctx.get('fs') ?? ctx.get('fs')
  if (!fs) return
  const observe = async (/** @type {string} */ path) => {
    const target = await fs.resolve(path)
    const stat = await fs.stat(target)
    ctx.emit('fs/observed', target, stat ? { kind: 'present', version: stat.version } : { kind: 'absent' }, exec)
  }
  // A file that cannot be observed only costs the agent a read.
  await Promise.allSettled(paths.map(observe))
}
