// Passes the pages' requests to the addon, with the facts that only DSH knows.

import { tellAgent } from '../commands.js'
import { callerOf } from '../host.js'
import { describeFailure, message } from '../messages.js'
import { AddonError, loadNative } from '../native.js'
import { notify, standingNotices } from '../notices.js'
import { refreshRows, runningRows } from '../row.js'
import { holdingTurns } from '../vault.js'
import { mount } from './transport.js'

/** @import { Agent, Context, Dynamic } from '../dsh.d.ts' */
/** @import { CommandReply } from '../../native/index.d.ts' */

/**
 * Undos in sessions whose agent was not in memory, for it to hear when it is.
 * @type {Map<string, CommandReply[]>}
 */
const untold = new Map()

/**
 * An agent that is being disposed takes no message, but the undo stands.
 * @type {typeof tellAgent}
 */
const tell = (ctx, agent, undone) => tellAgent(ctx, agent, undone).catch(() => {})

/** @param {Context} ctx */
export function serveWeb(ctx) {
  ctx.inject(['connection'], (scope) => {
    try {
      mount(scope, (request) => answer(scope, request ?? {}).catch((error) => failure(error, request)))
    } catch (error) {
      notify(scope, message('row_failed', { row: 'safekeep (web)', cause: describeFailure(error) }))
    }
    scope.on('agent/created', (/** @type {{ agent: Agent }} */ { agent }) => {
      for (const undone of untold.get(agent.session.id) ?? []) tell(scope, agent, undone)
      untold.delete(agent.session.id)
    })
  })
}

/**
 * @param {Context} ctx
 * @param {Dynamic} request
 */
async function answer(ctx, request) {
  const native = loadNative()
  const { method, session } = request
  const workspace = method === 'explain' ? await workspaceOf(ctx, session) : undefined
  /** @type {Agent | undefined} */
  const agent = method === 'confirm-undo' ? ctx.get('agents')?.get(session) : undefined

  /** @param {boolean} isIdle */
  async function dispatch(isIdle) {
    const host = { rows: runningRows(), notices: standingNotices(), workspace, agentIsBusy: !isIdle }
    const reply = await native.answerWeb(request, host)
    if (reply.refreshRows) await refreshRows()
    if (reply.undone && agent) await tell(ctx, agent, reply.undone)
    else if (reply.undone) untold.set(session, [...(untold.get(session) ?? []), reply.undone])
    return reply.body
  }
  return agent ? holdingTurns(ctx, native, agent, dispatch) : dispatch(true)
}

/**
 * @param {unknown} error
 * @param {Dynamic} request
 */
const failure = (error, request) => ({
  error: describeFailure(error)[request?.language === 'en' ? 'en' : 'zh'],
  unprotected: error instanceof AddonError,
})

/**
 * A session that is only being read is not in memory.
 * @param {Context} ctx
 * @param {unknown} id
 * @returns {Promise<string | undefined>}
 */
async function workspaceOf(ctx, id) {
  if (typeof id !== 'string') return undefined
  const live = ctx.get('sessions')?.get(id)
  if (live) return callerOf(ctx, live).cwd
  /** @type {{ header: { id: string, cwd?: string } }[]} */
  const stored = (await ctx.get('sessionQuery')?.listSessions()) ?? []
  return stored.find(({ header }) => header.id === id)?.header.cwd
}
