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
 * @param {{ reason: string, displayReason?: Message }} question
 * @returns {Promise<ApprovalOutcome>}
 */
export async function askPerson(ctx, { agent: caller, name, callId, signal }, question) {
  const approval = ctx.get('approval')
  if (!caller || !approval) return 'unavailable'
  const root = rootSession(ctx, caller.session)
  /** @type {Agent | undefined} */
  const agent = root === caller.session ? caller : ctx.get('agents')?.get(root.id)
  if (!agent || neverAsks(ctx, root)) return 'unavailable'
  const request = { agent, toolName: name, ...(agent === caller && { callId }), ...question }
  /** @param {AbortSignal} [turnSignal] */
  const ask = (turnSignal) =>
    approval.request({ ...request, signal: AbortSignal.any([signal, turnSignal].filter((one) => one !== undefined)) })
  // DSH throws unless the agent has a turn open.
  return ask()
    .catch(() => inNewTurn(ctx, agent, ask))
    .catch(() => 'unavailable')
}

/**
 * Wakes an idle agent with a message, asks as its turn begins, and takes the message out again. A turn that has nothing
 * else to say then ends without a call to the model.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {(signal: AbortSignal) => Promise<ApprovalOutcome>} ask
 */
async function inNewTurn(ctx, agent, ask) {
  const wake = noticeMessage(shown(message('question_waits')))
  const answer = Promise.withResolvers()
  const isWake = (/** @type {UserMessage} */ { id }) => id === wake.id
  const stop = ctx.on('agent/pre-step', async ({ messages, signal }, next) => {
    const decision = await next()
    if (!messages.some(isWake)) return decision
    await ask(signal).then(answer.resolve, answer.reject)
    return { ...decision, messages: decision.messages?.filter((/** @type {UserMessage} */ one) => !isWake(one)) }
  })
  try {
    agent.steer(wake)
    return await Promise.race([answer.promise, agent.whenIdle().then(() => 'unavailable')])
  } finally {
    stop()
  }
}
