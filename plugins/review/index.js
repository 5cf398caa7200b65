// The row `destructive-command-review`: review before a call, and the breaker around it.

import { askPerson, neverAsks } from '../ask.js'
import { callOf, followCalls, tell } from '../calls.js'
import { registerCommand } from '../commands.js'
import { currentPreset, rootSession } from '../host.js'
import { causeOf, message, shown } from '../messages.js'
import { notify } from '../notices.js'
import { configSchema, defineRow, isRunning } from '../row.js'
import { runGuarded } from './breaker.js'
import { consult } from './model.js'

/** @import { Context, Execution } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */
/** @import { Reviewer } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */

const DENIAL_INFO = { name: 'DestructiveCommandReviewError', code: 'DESTRUCTIVE_COMMAND_REVIEW' }

export const name = 'destructive-command-review'
export const inject = ['tools']
export const Config = configSchema((native) => native.reviewSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const reviewer = new native.Reviewer(config)
  for (const notice of reviewer.notices) notify(ctx, notice)
  if (reviewer.options.enabled) {
    followCalls(ctx, native)
    ctx.on('tools/pre-execute', (exec, next) => beforeCall(ctx, native, reviewer, exec, next), { prepend: true })
    registerCommand(ctx, reviewer.options.allowCommand, (agent, input) =>
      native.allowCommand(rootSession(ctx, agent.session).id, input),
    )
    // What cannot be saved stays in memory for the next time.
    const saveCounters = () => native.saveCounters().catch(() => {})
    ctx.on('session/event', (_, { type }) => void (type === 'turn/end' && saveCounters()))
    ctx.effect(() => saveCounters)
  }

  ctx.inject(['permissionPresets'], (scope) => {
    const notice = reviewer.checkPresets(scope.permissionPresets.names)
    if (notice) notify(scope, notice)
  })

  const announce = async () => {
    const notice = await reviewer.announce(Boolean(ctx.get('llm')), Boolean(ctx.get('approval')))
    if (notice) notify(ctx, notice)
  }
  await announce()
  // Rows load in no fixed order, so these may only come later.
  const missing = ['llm', 'approval'].filter((service) => !ctx.get(service))
  for (const service of missing) ctx.inject([service], () => announce().catch(() => {}))
})

/**
 * @param {Context} ctx
 * @param {Native} native
 * @param {Reviewer} reviewer
 * @param {Execution} exec
 * @param {() => Promise<{ kind: string }>} next
 */
async function beforeCall(ctx, native, reviewer, exec, next) {
  const decision = await next()
  if (['deny', 'cancel'].includes(decision.kind)) return decision
  /** @type {(tag: string, error: unknown, asked?: boolean) => undefined} */
  const logFault = (tag, error, asked) =>
    void reviewer.logFault(tag, exec.agent?.session.id ?? '', exec.name, causeOf(error), asked).catch(() => {})
  const describe = reviewer.describe.bind(reviewer)
  const call = await callOf(ctx, native, exec, describe).catch((error) => logFault('internal-error', error))
  if (!call) return decision
  call.onFault = (error) => logFault('guard-error', error)
  try {
    if (!reviewer.actsUnder(currentPreset(ctx, call.agent.session))) return decision
    const denial = await review(ctx, reviewer, call)
    const arm = () => new native.Breaker(reviewer, call.native, call.outer?.native)
    if (!call.native.inert) call.runGuarded = (run) => runGuarded({ ctx, call, breaker: arm() }, run)
    return denial ?? decision
  } catch (error) {
    logFault('internal-error', error, true)
    const question = message('review_fault', { cause: causeOf(error) })
    return { kind: 'ask', reason: shown(question), displayReason: question }
  }
}

/**
 * Returns a denial, or nothing if the call may run.
 * @param {Context} ctx
 * @param {Reviewer} reviewer
 * @param {Call} call
 */
async function review(ctx, reviewer, call) {
  const { native, exec, agent } = call
  const agentHas = (/** @type {string} */ tool) => (exec.parent ? isRunning('fs-extra') : ctx.tools.get(tool, agent))
  const review = reviewer.review(native, neverAsks(ctx, agent.session), ['fsx_delete', 'fsx_move'].filter(agentHas))
  let step = await review.open()
  if (step.type === 'Consult') {
    const { reply, error } = await consult(ctx, reviewer.options, step, agent.session, exec.signal)
    // DSH runs no call that was cancelled, and the review has not failed.
    if (exec.signal.aborted) return undefined
    step = await review.judged(reply, error)
  }
  // An `ask` decision would hide our reason from the agent after a refusal.
  if (step.type === 'Ask') step = await review.answered(await askPerson(ctx, exec, step.question))
  if (step.type === 'Pass' && step.note) tell(call, step.note)
  if (step.type !== 'Deny') return undefined
  return { kind: 'deny', reason: step.text, info: { ...DENIAL_INFO, reason: step.reason } }
}
