// `/undo` and `/checkpoints` for the person, and `safekeep_undo` for the agent.

import { callerOf, unwatchedIn } from '../calls.js'
import { registerCommand } from '../commands.js'
import { observeFiles, sandboxOf } from '../host.js'
import { registerTool } from '../row.js'

/** @import { Agent, Context, Tool } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */
/** @import { UndoTexts } from '../../native/index.d.ts' */

/**
 * With the vault off, a person can still undo what it holds from before.
 * @param {Context} ctx
 * @param {Native} native
 * @param {UndoTexts} texts
 */
export function registerUndo(ctx, native, texts) {
  const undo = { name: 'undo', hint: '[ID] [PATH…] [--force] [--yes]', description: texts.undoCommand }
  registerCommand(ctx, undo, ({ agent, rawInput }) =>
    holdingTurns(ctx, native, agent, (isIdle) => native.undoCommand(callerOf(ctx, agent.session), rawInput, isIdle)),
  )
  registerCommand(ctx, { name: 'checkpoints', description: texts.checkpointsCommand }, ({ agent }) =>
    native.checkpointsCommand(callerOf(ctx, agent.session)),
  )
  if (texts.enabled) ctx.inject(['tools'], (scope) => registerTool(scope, undoTool(ctx, native, texts)))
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
 * @param {UndoTexts} texts
 * @returns {Tool}
 */
function undoTool(ctx, native, texts) {
  const properties = {
    id: { type: 'integer', description: texts.toolId },
    paths: { type: 'array', items: { type: 'string' }, description: texts.toolPaths },
    apply: { type: 'boolean', description: texts.toolApply },
  }
  return {
    name: 'safekeep_undo',
    description: texts.tool,
    parameters: { type: 'object', properties, additionalProperties: false },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute(args, exec) {
      if (!exec.agent) throw new Error('safekeep_undo needs a session')
      const { session } = exec.agent
      const caller = { ...callerOf(ctx, session), callId: exec.callId }
      const sandbox = { ...sandboxOf(ctx, session), cwd: caller.cwd }
      const { text, changed } = await native.undoTool(caller, sandbox, JSON.stringify(args ?? {}))
      await observeFiles(ctx, exec, changed)
      return text
    },
  }
}
