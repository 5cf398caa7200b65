// The row `turn-cleanup`: tells the addon about calls and turns, and delivers its notice.

import { isInert } from './calls.js'
import { callerOf, hasRunningSubagent, isSubagent, noticeMessage, rootSession, sandboxOf } from './host.js'
import { notify } from './notices.js'
import { configSchema, defineRow, isRunning } from './row.js'
import { registerTool } from './tools.js'

/** @import { Agent, Context, Execution, UserMessage } from './dsh.d.ts' */
/** @import { TurnCleanup } from '../native/index.d.ts' */

const SOURCE = 'dsh-turn-cleanup'
/** After the host's own guidance on policy and tools. */
const GUIDANCE_ORDER = 3200

/** Tidiness is not worth a failed turn, so whatever the addon rejects with is dropped. */
const letBe = () => undefined
const isOurs = (/** @type {UserMessage} */ message) => message.source?.kind === SOURCE

export const name = 'turn-cleanup'
export const Config = configSchema((native) => native.cleanupSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const cleanup = new native.TurnCleanup(config)
  ctx.effect(() => () => cleanup.stop())
  for (const notice of cleanup.notices) notify(ctx, notice)
  if (cleanup.enabled) {
    watchCalls(ctx, cleanup)
    watchTurns(ctx, cleanup)
    const run = (/** @type {Execution} */ { agent, arguments: args }) =>
      cleanup.report(agent && ownerOf(ctx, agent), (agent && callerOf(ctx, agent.session).turn) ?? 0, args ?? {})
    registerTool(ctx, native, { offer: () => cleanup.tool(), run, render: (report) => cleanup.describeReport(report) })
    ctx.inject(['systemPrompt'], (scope) => {
      scope.systemPrompt.section({ name: 'safekeep:scratch', order: GUIDANCE_ORDER, text: () => cleanup.guidance() })
    })
  }
  await cleanup.logStart()
})

/**
 * The person's session behind an agent.
 * @param {Context} ctx
 * @param {Agent} agent
 */
function ownerOf(ctx, agent) {
  const root = rootSession(ctx, agent.session)
  return { id: root.id, cwd: callerOf(ctx, root).cwd }
}

/**
 * @param {Context} ctx
 * @param {TurnCleanup} cleanup
 */
function watchCalls(ctx, cleanup) {
  ctx.on('tools/execute', async (/** @type {Execution} */ exec, next) => {
    if (!exec.agent || !cleanup.watches(exec.name) || isInert(exec)) return next()
    const owner = ownerOf(ctx, exec.agent)
    // Tools such as `brain_write` announce no write intent.
    await cleanup.beginCall(owner, typeof exec.arguments?.path === 'string' ? [exec.arguments.path] : []).catch(letBe)
    return next().finally(() => cleanup.endCall(owner).catch(letBe))
  })
  /** @type {Parameters<Context['on']>[1]} */
  const onIntent = async (target, exec, next) => {
    if (exec?.agent) await cleanup.intendWrite(ownerOf(ctx, exec.agent), target.displayPath).catch(letBe)
    return next()
  }
  // The host's own listener ends the chain.
  for (const event of ['fs/write-intent', 'fs/edit-intent']) ctx.on(event, onIntent, { prepend: true })
}

/**
 * @param {Context} ctx
 * @param {TurnCleanup} cleanup
 */
function watchTurns(ctx, cleanup) {
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'turn/start') cleanup.beginTurn(session.id)
    if (type === 'user/message' && isOurs(data)) cleanup.noticeArrived(session.id)
    if (type === 'turn/end' && ['aborted', 'error'].includes(data.reason?.kind))
      cleanup.abandonTurn(session.id).catch(letBe)
  })
  ctx.on('session/disposed', (session) => cleanup.forget(session.id).catch(letBe))

  ctx.on('agent/turn-stopping', async ({ agent, turn, signal }) => {
    // A subagent in the background still needs its files. Its report will start another turn.
    if (isSubagent(agent.session) || signal.aborted || hasRunningSubagent(ctx, agent.session)) return
    const ending = {
      turn,
      sandbox: sandboxOf(ctx, agent.session),
      noticeQueued: agent.inbox?.nextTurn?.some(isOurs) ?? false,
      headless: ctx.get('headlessStartup') !== undefined,
      vaultRowRuns: isRunning('safekeep'),
    }
    const notice = await cleanup.finishTurn(ownerOf(ctx, agent), ending).catch(letBe)
    // After a cancellation, any message would wake the agent that the user just stopped.
    if (!notice || signal.aborted) return
    const message = noticeMessage(notice.text, { kind: SOURCE, summary: notice.summary })
    if (notice.followUp) agent.followup(message)
    else agent.steer(message)
  })
}
