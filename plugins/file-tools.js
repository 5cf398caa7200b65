// What the rows `fs-extra` and `brain-kit` have in common.

import { rootSession, sandboxOf, sessionCwd } from './host.js'
import { isRunning, registerTool } from './row.js'

/** @import { Context, Execution, Session, Tool } from './dsh.d.ts' */
/** @import { Native } from './native.js' */
/** @import { FileTool, FileToolCall, SessionSandbox } from '../native/index.d.ts' */

/**
 * A call without a session has no sandbox to go by, and is confined to the host's directory.
 * @param {Context} ctx
 * @param {Session | undefined} session
 * @returns {SessionSandbox}
 */
export function sessionSandbox(ctx, session) {
  if (!session) return { cwd: process.cwd(), additionalWritableRoots: [] }
  const sandbox = sandboxOf(ctx, session)
  return { ...sandbox, cwd: sessionCwd(ctx, session) ?? sandbox.workspaceRoot ?? process.cwd() }
}

/**
 * Returns a function that describes a call to the addon, with the sandbox as it is at that moment.
 * @param {Context} ctx
 * @returns {(args: unknown, exec: Execution) => FileToolCall}
 */
export function callDescriber(ctx) {
  /** @type {WeakMap<Session, number>} */
  const turns = new WeakMap()
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'turn/start') turns.set(session, data.turn)
  })
  return (args, { name, callId, agent }) => {
    const root = agent && rootSession(ctx, agent.session)
    return {
      tool: name,
      arguments: JSON.stringify(args ?? {}),
      sandbox: sessionSandbox(ctx, agent?.session),
      vaultRowRuns: isRunning('safekeep'),
      session: agent?.session.id,
      rootSession: root?.id,
      turn: root && turns.get(root),
      callId,
    }
  }
}

/**
 * The wording is chosen when DSH asks for it, which it does before every step, since the row that sets the language
 * may load after ours.
 * @param {Context} ctx
 * @param {Native} native
 * @param {() => FileTool} describe
 * @param {Pick<Tool, 'output' | 'execute'>} behaviour
 */
export function registerFileTool(ctx, native, describe, behaviour) {
  /** @type {Partial<Record<string, FileTool>>} */
  const byLanguage = {}
  function worded() {
    const language = native.currentLanguage()
    byLanguage[language] ??= describe()
    return byLanguage[language]
  }
  registerTool(ctx, {
    name: worded().name,
    get description() {
      return worded().description
    },
    get parameters() {
      return worded().parameters
    },
    ...behaviour,
  })
}
