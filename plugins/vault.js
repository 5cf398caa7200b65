// The vault inside DSH, as part of the row `safekeep`: checkpoints and receipts, and the commands and tools of undo.

import { followCalls, unwatchedIn } from './calls.js'
import { registerCommand } from './commands.js'
import { callerOf, isSubagent, observeFiles } from './host.js'
import { shown } from './messages.js'
import { addAtPrompts, print } from './notices.js'
import { registerTool, toolCallOf } from './tools.js'

/** @import { Agent, Context, Execution, TextBlock } from './dsh.d.ts' */
/** @import { Native } from './native.js' */

const RETAIN_EVERY_MS = 3_600_000

/** A vault that cannot be read is reported by the call that needs it, and its upkeep is tried again after each turn. */
const letBe = () => undefined

/**
 * With the vault off, a person can still undo what it holds from before.
 * @param {Context} ctx
 * @param {Native} native
 */
export function mountVault(ctx, native) {
  const { enabled, commands, tools } = native.undoOffer()
  for (const command of commands)
    registerCommand(ctx, command, (agent, input) => {
      const run = (isIdle = false) => native.undoCommand(command.name, callerOf(ctx, agent.session), input, isIdle)
      return command.holdsTurns ? holdingTurns(ctx, native, agent, run) : run()
    })
  followTurns(ctx, native)
  if (!enabled) return

  followCalls(ctx, native)
  addAtPrompts(ctx, async ({ session }) => {
    const due = await native.vaultOnPrompt(session.id, callerOf(ctx, session).workspace).catch(letBe)
    const notices = due?.map(shown) ?? []
    notices.forEach(print)
    return notices
  })
  /** @param {Execution} exec */
  async function run(exec) {
    const call = toolCallOf(ctx, exec)
    const { text, changed } = await unwatchedIn(native, call.workspace, () => native.undoTool(call))
    await observeFiles(ctx, exec, changed)
    return text
  }
  for (const tool of tools) registerTool(ctx, native, { offer: () => tool, run })
}

/**
 * Runs a person's undo. If the agent is idle, no turn starts meanwhile and no breaker counts what is removed.
 * @type {<T>(ctx: Context, native: Native, agent: Agent, work: (isIdle: boolean) => Promise<T>) => Promise<T>}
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
 * Notes each turn's prompt, says at its end what it lost, and then runs retention.
 * @param {Context} ctx
 * @param {Native} native
 */
function followTurns(ctx, native) {
  let upkeep = Promise.resolve()
  const queue = (/** @type {() => Promise<void>} */ work) => {
    upkeep = upkeep.then(work).catch(letBe)
  }
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'user/message' && data.source?.kind === 'user' && !isSubagent(session)) {
      const typed = data.content.map((/** @type {TextBlock} */ block) => block.text ?? '').join(' ')
      native.notePrompt(session.id, callerOf(ctx, session).turn ?? 0, typed)
    }
    if (type !== 'turn/end' || isSubagent(session)) return
    const summary = native.turnSummary(callerOf(ctx, session)).catch(letBe)
    queue(() => summary.then((text) => void (text && print(text))))
    queue(native.retainVault)
  })
  const timer = setInterval(queue, RETAIN_EVERY_MS, native.retainVault).unref()
  ctx.effect(() => () => {
    clearInterval(timer)
    return upkeep
  })
}
