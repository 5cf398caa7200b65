// Puts a question to the person behind a call, also for a subagent or a job that has outlived their turn.

import { noticeMessage, rootSession } from './host.js'
import { message, shown } from './messages.js'

/** @import { Agent, ApprovalOutcome, Context, Execution, Session, UserMessage } from './dsh.d.ts' */
/** @import { Message } from '../native/index.d.ts' */

/**
 * Whether the person behind a session has chosen never to be asked.
 * @param {Context} ctx
 * @param {Session} session
 * @returns {boolean}
 */
export function neverAsks(ctx, session) {
  const approval = ctx.get('approval')
  return (approval?.overrideOf(rootSession(ctx, session)) ?? approval?.config?.policy) === 'never'
}

/**
 * Under policy `never` DSH would report a refusal that nobody gave, so that is `unavailable` here.
 * @param {Context} ctx
 * @param {Pick<Execution, 'agent' | 'name'> & { callId?: string, signal?: AbortSignal }} exec
 * @param {Message} question
 * @returns {Promise<ApprovalOutcome>}
 */
export async function askPerson(ctx, { agent: caller, name, callId, signal }, question) {
  const approval = ctx.get('approval')
  if (!caller || !approval) return 'unavailable'
  const root = rootSession(ctx, caller.session)
  /** @type {Agent | undefined} */
  const agent = root === caller.session ? caller : ctx.get('agents')?.get(root.id)
  if (!agent || neverAsks(ctx, root)) return 'unavailable'
  const request = {
    agent,
    toolName: name,
    ...(agent === caller && { callId }),
    reason: shown(question),
    displayReason: question,
  }
  /** @param {AbortSignal} [turnSignal] */
  const ask = (turnSignal) =>
    approval.request({ ...request, signal: AbortSignal.any([signal, turnSignal].filter((one) => one !== undefined)) })
  /** @type {ApprovalOutcome} */
  let outcome = 'unavailable'
  try {
    return await ask()
  } catch {
    // DSH throws unless a turn is open. One whose only message is taken out again ends without a call to the model.
    const askAndSayNothing = async (/** @type {AbortSignal} */ turnSignal) => {
      outcome = await ask(turnSignal).catch(() => outcome)
      return []
    }
    await beforeNextStep(ctx, agent, shown(message('question_waits')), askAndSayNothing)
    return outcome
  }
}

/**
 * Wakes the agent with a notice, and runs `work` as that is about to enter a step. The step waits for it, and gets the
 * notices that it returns instead. Nothing is run if the person cancels the turn first.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {string} text
 * @param {(signal: AbortSignal) => Promise<string[]>} work
 */
export async function beforeNextStep(ctx, agent, text, work) {
  const wake = noticeMessage(text)
  const done = Promise.withResolvers()
  const isWake = (/** @type {UserMessage} */ { id }) => id === wake.id
  const stop = ctx.on('agent/pre-step', async ({ signal }, next) => {
    const decision = await next()
    if (!decision.messages?.some(isWake)) return decision
    const notices = (await work(signal).finally(() => done.resolve(null))).map((notice) => noticeMessage(notice))
    const messages = decision.messages.flatMap((/** @type {UserMessage} */ one) => (isWake(one) ? notices : one))
    return { ...decision, messages }
  })
  agent.steer(wake)
  await Promise.race([done.promise, agent.whenIdle()]).finally(stop)
}
