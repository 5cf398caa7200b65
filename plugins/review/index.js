// The row `destructive-command-review`: review before a shell call, and the breaker around it.

import { askPerson, neverAsks } from '../ask.js'
import { callerOf, callOf, followCalls, runCall, tell, unwatchedIn } from '../calls.js'
import { registerCommand } from '../commands.js'
import { currentPreset, rootSession, settleCwd } from '../host.js'
import { causeOf, message, shown } from '../messages.js'
import { notify } from '../notices.js'
import { configSchema, defineRow, isRunning } from '../row.js'
import { askAboutJobs, runGuarded } from './breaker.js'
import { consult } from './model.js'

/** @import { Context, Execution } from '../dsh.d.ts' */
/** @import { Native } from '../native.js' */
/** @import { Reviewer } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */

const DENIAL_INFO = { name: 'DestructiveCommandReviewError', code: 'DESTRUCTIVE_COMMAND_REVIEW' }
const REVERSIBLE_TOOLS = ['fsx_delete', 'fsx_move']
/** Our own tools that delete. They see to consent themselves, so no breaker counts their work. */
const SELF_GUARDED_TOOLS = [...REVERSIBLE_TOOLS, 'safekeep_undo']
const SAVE_COUNTERS_MS = 5000

/**
 * Outlives the row, which may be applied anew while a call waits for the person.
 * @type {WeakMap<Execution, { call: Call, acts: boolean }>}
 */
const seen = new WeakMap()

export const name = 'destructive-command-review'
export const inject = ['tools']
export const Config = configSchema((native) => native.reviewSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const reviewer = new native.Reviewer(config)
  for (const notice of reviewer.notices) notify(ctx, notice)
  if (reviewer.options.enabled) listen(ctx, native, reviewer)

  ctx.inject(['permissionPresets'], (scope) => {
    const { names } = scope.permissionPresets
    const notice = Array.isArray(names) && reviewer.checkPresets(names)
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
 */
function listen(ctx, native, reviewer) {
  followCalls(ctx, native)
  askAboutJobs(ctx)
  keepCounters(ctx, native)
  registerCommand(ctx, { name: 'allow', hint: '[ID]', description: reviewer.options.allowDescription }, (input) =>
    native.allowCommand(rootSession(ctx, input.agent.session).id, input.rawInput),
  )

  /** @type {(tag: string, exec: Execution, asked?: boolean) => (error: unknown) => undefined} */
  const logFault = (tag, exec, asked) => (error) => {
    ctx.logger.warn(`${name}: ${tag}: ${causeOf(error)}`)
    reviewer.logFault(tag, exec.agent?.session.id ?? '', exec.name, causeOf(error), asked).catch(() => {})
    return undefined
  }

  const beforeCall = async (/** @type {Execution} */ exec, /** @type {() => Promise<{ kind: string }>} */ next) => {
    const decision = await next()
    if (['deny', 'cancel'].includes(decision.kind)) return decision
    /** @type {Call | undefined} */
    let call
    try {
      await settleCwd(ctx, exec)
      call = callOf(ctx, native, exec, (input, shells) => reviewer.describe(input, shells))
      if (!call) return decision
      const acts = reviewer.actsUnder(currentPreset(ctx, call.agent.session))
      seen.set(exec, { call, acts })
      return (acts && (await review(ctx, reviewer, call))) || decision
    } catch (error) {
      logFault('internal-error', exec, Boolean(call))(error)
      const question = message('review_fault', { cause: causeOf(error) })
      return call ? { kind: 'ask', reason: shown(question), displayReason: question } : decision
    }
  }
  ctx.on('tools/pre-execute', beforeCall, { prepend: true })

  /** @type {Parameters<Context['on']>[1]} */
  const aroundCall = (/** @type {Execution} */ exec, next) => {
    if (exec.agent && SELF_GUARDED_TOOLS.includes(exec.name))
      return unwatchedIn(native, callerOf(ctx, exec.agent.session).workspace, next)
    const { call, acts } = seen.get(exec) ?? {}
    if (!call) return next()
    const onFault = logFault('guard-error', exec)
    if (!acts || call.native.inert) return runCall(call, next, onFault)
    const breaker = new native.Breaker(reviewer, call.native, call.outer?.native)
    return runGuarded({ ctx, call, breaker, onFault }, next)
  }
  ctx.on('tools/execute', aroundCall, { prepend: true })
}

/**
 * Returns a denial, or nothing if the call may run.
 * @param {Context} ctx
 * @param {Reviewer} reviewer
 * @param {Call} call
 */
async function review(ctx, reviewer, call) {
  const { native, exec, agent } = call
  const tools = REVERSIBLE_TOOLS.filter((tool) => (exec.parent ? isRunning('fs-extra') : ctx.tools.get(tool, agent)))
  const review = reviewer.review(native, neverAsks(ctx, agent.session), tools)
  let step = await review.open()
  if (step.type === 'Consult') {
    const { reply, error } = await consult(ctx, reviewer.options, {
      ...step,
      session: agent.session,
      signal: exec.signal,
    })
    // DSH runs no call that was cancelled, and the review has not failed.
    if (exec.signal.aborted) return undefined
    step = await review.judged(reply, error)
  }
  // An `ask` decision would hide our reason from the agent after a refusal.
  if (step.type === 'Ask')
    step = await review.answered(await askPerson(ctx, exec, { reason: step.text, displayReason: step.display }))
  if (step.type === 'Pass' && step.note) tell(call, step.note)
  if (step.type !== 'Deny') return undefined
  return { kind: 'deny', reason: step.text, info: { ...DENIAL_INFO, reason: step.reason } }
}

/**
 * @param {Context} ctx
 * @param {Native} native
 */
function keepCounters(ctx, native) {
  // What cannot be saved stays in memory for the next time.
  const save = () => native.saveCounters().catch(() => {})
  ctx.effect(() => {
    const timer = setInterval(save, SAVE_COUNTERS_MS).unref()
    return () => {
      clearInterval(timer)
      return save()
    }
  })
}
