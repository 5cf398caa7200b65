// The person's commands and the agent's tools for undo and history, from the addon's table of them.

import { callerOf, unwatchedIn } from '../calls.js'
import { registerCommand } from '../commands.js'
import { observeFiles, sandboxOf } from '../host.js'
import { registerTool } from '../row.js'

/** @import { Agent, Context, Tool } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */
/** @import { UndoOffer, UndoTool } from '../../native/index.d.ts' */

/**
 * With the vault off, a person can still undo what it holds from before.
 * @param {Context} ctx
 * @param {Native} native
 * @param {UndoOffer} offer
 */
export function registerUndo(ctx, native, { commands, tools }) {
  for (const command of commands)
    registerCommand(ctx, command, ({ agent, rawInput }) => {
      const run = (isIdle = false) => native.undoCommand(command.name, callerOf(ctx, agent.session), rawInput, isIdle)
      return command.holdsTurns ? holdingTurns(ctx, native, agent, run) : run()
    })
  for (const tool of tools) ctx.inject(['tools'], (scope) => registerTool(scope, agentTool(ctx, native, tool)))
}

/**
 * Runs a person's undo. If the agent is idle, no turn starts meanwhile and no breaker counts what is removed.
 * @template T
 * @param {Context} ctx
 * @param {Native} native
 * @param {Agent} agent
 * @param {(isIdle: boolean) => Promise<T>} work
 * @returns {Promise<T>}
 */
export function holdingTurns(ctx, native, agent, work) {
  try {
    return agent.runMaintenance(() => unwatchedIn(native, callerOf(ctx, agent.session).workspace, () => work(true)))
  } catch {
    // DSH throws at once while the agent is busy.
    return work(false)
  }
}

/**
 * @param {Context} ctx
 * @param {Native} native
 * @param {UndoTool} tool
 * @returns {Tool}
 */
function agentTool(ctx, native, tool) {
  return {
    ...tool,
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute(args, exec) {
      if (!exec.agent) throw new Error(`${tool.name} needs a session`)
      const { session } = exec.agent
      const caller = { ...callerOf(ctx, session), callId: exec.callId }
      const sandbox = { ...sandboxOf(ctx, session), cwd: caller.cwd }
      const { text, changed } = await native.undoTool(tool.name, caller, sandbox, JSON.stringify(args ?? {}))
      await observeFiles(ctx, exec, changed)
      return text
    },
  }
}
