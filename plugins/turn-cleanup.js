// The row `turn-cleanup`: tells the addon about calls and turns, and delivers its notice.

import { isInert } from './calls.js'
import { isSubagent, noticeMessage, rootSession, sandboxOf, sessionCwd } from './host.js'
import { notify } from './notices.js'
import { configSchema, defineRow, isRunning, registerTool } from './row.js'

/** @import { Agent, Context, Dynamic, Execution, Session, Tool } from './dsh.d.ts' */
/** @import { CleanupSession, TurnCleanup } from '../native/index.d.ts' */

/**
 * @typedef {object} SessionState
 * @property {number} turn
 * @property {number} since when it was last checked, or gave up a turn
 * @property {number} [noticeTurn] the last turn in which a notice reached the model
 * @property {Set<Agent>} subagents
 * @property {Promise<unknown>} queue
 */

const SOURCE = 'dsh-turn-cleanup'
/** After the host's own guidance on policy and tools. */
const GUIDANCE_ORDER = 3200
const WRITE_INTENTS = ['fs/write-intent', 'fs/edit-intent']
/** Tools that write nothing themselves. What appears while they wait is not the agent's doing. */
const PASSIVE_TOOLS =
  /^(read(_image)?|glob|grep|todo_write|ask_user_question|exit_plan_mode|wait_agent|list_agents|send_message|web_\w+|subagent\w*|report_temp_cleanup)$/

/**
 * Outlives the row, which DSH applies anew whenever its config is saved.
 * @type {WeakMap<Session, SessionState>}
 */
const states = new WeakMap()

export const name = 'turn-cleanup'
export const Config = configSchema((native) => native.cleanupSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const cleanup = new native.TurnCleanup(config)
  ctx.effect(() => () => cleanup.stop())
  for (const notice of cleanup.notices) notify(ctx, notice)
  if (cleanup.enabled) {
    watchCalls(ctx, cleanup)
    watchTurns(ctx, cleanup)
    ctx.inject(['tools'], (scope) => registerTool(scope, reportTool(ctx, cleanup)))
    ctx.inject(['systemPrompt'], (scope) => {
      scope.systemPrompt.section({ name: 'safekeep:scratch', order: GUIDANCE_ORDER, text: () => cleanup.guidance() })
    })
  }
  await cleanup.logStart()
})

/** @param {Session} session */
function stateOf(session) {
  const state = states.get(session) ?? { turn: 0, since: Date.now(), subagents: new Set(), queue: Promise.resolve() }
  states.set(session, state)
  return state
}

/**
 * Runs `work` after the session's earlier work. A failure gives undefined: tidiness is not worth a failed turn.
 * @template T
 * @param {Session} session
 * @param {() => Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
function inOrder(session, work) {
  const state = stateOf(session)
  const result = state.queue.then(work).catch(() => undefined)
  state.queue = result
  return result
}

/**
 * The person's session behind an agent, if it has a working directory.
 * @param {Context} ctx
 * @param {Agent | undefined} agent
 * @returns {{ root: Session, session: CleanupSession } | undefined}
 */
function ownerOf(ctx, agent) {
  const root = agent && rootSession(ctx, agent.session)
  const cwd = root && sessionCwd(ctx, root)
  return root && cwd ? { root, session: { id: root.id, cwd } } : undefined
}

/**
 * @param {Context} ctx
 * @param {TurnCleanup} cleanup
 */
function watchCalls(ctx, cleanup) {
  ctx.on('tools/execute', async (/** @type {Execution} */ exec, next) => {
    const owner = ownerOf(ctx, exec.agent)
    if (!exec.agent || !owner || PASSIVE_TOOLS.test(exec.name) || isInert(exec)) return next()
    const { root, session } = owner
    if (isSubagent(exec.agent.session)) stateOf(root).subagents.add(exec.agent)
    // Tools such as `brain_write` announce no write intent.
    const named = typeof exec.arguments?.path === 'string' ? [exec.arguments.path] : []
    await inOrder(root, () => cleanup.beginCall(session, named))
    try {
      return await next()
    } finally {
      await inOrder(root, () => cleanup.endCall(session))
    }
  })

  /**
   * @param {{ displayPath: string }} target
   * @param {Execution | undefined} exec
   * @param {() => unknown} next
   */
  const onIntent = async (target, exec, next) => {
    const owner = ownerOf(ctx, exec?.agent)
    if (owner) await inOrder(owner.root, () => cleanup.intendWrite(owner.session, target.displayPath))
    return next()
  }
  // The host's own listener ends the chain.
  for (const event of WRITE_INTENTS) ctx.on(event, onIntent, { prepend: true })
}

/**
 * @param {Context} ctx
 * @param {TurnCleanup} cleanup
 */
function watchTurns(ctx, cleanup) {
  ctx.on('session/event', (/** @type {Session} */ session, { type, data }) => {
    if (type === 'turn/start') stateOf(session).turn = data.turn
    else if (type === 'user/message' && isOurs(data)) stateOf(session).noticeTurn = stateOf(session).turn
    else if (type === 'turn/end' && ['aborted', 'error'].includes(data.reason?.kind)) {
      stateOf(session).since = Date.now()
      inOrder(session, () => cleanup.abandonTurn(session.id))
    }
  })
  ctx.on('session/disposed', (/** @type {Session} */ session) => inOrder(session, () => cleanup.forget(session.id)))

  ctx.on('agent/turn-stopping', async (/** @type {{ agent: Agent, turn: number, signal: AbortSignal }} */ stop) => {
    const { agent, turn, signal } = stop
    const owner = ownerOf(ctx, agent)
    if (!owner || isSubagent(agent.session) || signal.aborted) return
    const state = stateOf(agent.session)
    await inOrder(agent.session, async () => {
      for (const subagent of state.subagents) if (subagent.status !== 'running') state.subagents.delete(subagent)
      // A subagent in the background still needs its files. Its report will start another turn.
      if (state.subagents.size > 0) return
      const notice = await cleanup.finishTurn(owner.session, {
        turn,
        since: state.since,
        sandbox: { ...sandboxOf(ctx, agent.session), cwd: owner.session.cwd },
        hadNotice: state.noticeTurn === turn,
        noticeQueued: /** @type {Dynamic} */ (agent).inbox?.nextTurn?.some(isOurs) ?? false,
        canFollowUp: typeof agent.followup === 'function',
        headless: ctx.get('headlessStartup') !== undefined,
        vaultRowRuns: isRunning('safekeep'),
      })
      state.since = Date.now()
      // After a cancellation, any message would wake the agent that the user just stopped.
      if (!notice || signal.aborted) return
      const message = noticeMessage(notice.text, { kind: SOURCE, summary: notice.summary })
      if (notice.followUp) agent.followup?.(message)
      else agent.steer(message)
    })
  })
}

/** @param {{ source?: { kind: string } }} message */
const isOurs = (message) => message.source?.kind === SOURCE

/**
 * @param {Context} ctx
 * @param {TurnCleanup} cleanup
 * @returns {Tool}
 */
function reportTool(ctx, cleanup) {
  const texts = cleanup.toolTexts()
  const count = { type: 'number' }
  const file = {
    type: 'object',
    properties: { path: { type: 'string', description: texts.path }, bytes: { ...count, description: texts.bytes } },
    required: ['path'],
  }
  return {
    name: 'report_temp_cleanup',
    description: texts.description,
    parameters: { type: 'object', properties: { files: { type: 'array', items: file } }, required: ['files'] },
    output: {
      schema: { type: 'object', properties: { accepted: count, ignored: count, bytes: count } },
      render: (_, report) => [{ type: 'text', text: cleanup.describeReport(report) }],
    },
    execute(args, exec) {
      const owner = ownerOf(ctx, exec.agent)
      return cleanup.report(owner?.session, owner ? stateOf(owner.root).turn : 0, args ?? {})
    },
  }
}
