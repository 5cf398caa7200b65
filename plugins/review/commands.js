// Slash commands whose answer comes from the addon.

import { noticeMessage } from '../host.js'
import { causeOf, message } from '../messages.js'
import { notify } from '../notices.js'

/** @import { CommandInput, Context } from '../dsh.d.ts' */
/** @import { CommandReply } from '../../native/index.d.ts' */

/**
 * @param {Context} ctx
 * @param {{ name: string, description: string, hint?: string }} command
 * @param {(input: CommandInput) => CommandReply | Promise<CommandReply>} answer
 */
export function registerCommand(ctx, { name, description, hint }, answer) {
  const handler = async (/** @type {CommandInput} */ input) => {
    try {
      const { ok, toUser, toAgent } = await answer(input)
      if (toAgent) input.agent.inject(noticeMessage(toAgent))
      return { kind: ok ? 'success' : 'error', text: toUser }
    } catch (error) {
      return { kind: 'error', text: causeOf(error) }
    }
  }
  ctx.inject(['commands'], (scope) => {
    try {
      scope.commands.register({ name, description, ...(hint && { input: { hint } }), handler })
    } catch (error) {
      notify(ctx, message('tool_taken', { name: `/${name}`, cause: causeOf(error) }))
    }
  })
}
