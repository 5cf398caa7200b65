// Slash commands whose answer comes from the addon.

import { noticeMessage, observeFiles } from './host.js'
import { causeOf, message, shown } from './messages.js'
import { notify } from './notices.js'

/** @import { Agent, Context } from './dsh.d.ts' */
/** @import { CommandReply, SlashCommand } from '../native/index.d.ts' */

/**
 * The agent sees nothing of what the person does outside the chat, and the stock `edit` tool would refuse the files.
 * @type {(ctx: Context, agent: Agent, reply: CommandReply) => Promise<void>}
 */
export async function tellAgent(ctx, agent, { toAgent, changed }) {
  if (toAgent) agent.inject(noticeMessage(toAgent))
  await observeFiles(ctx, { agent }, changed)
}

/**
 * @param {Context} ctx
 * @param {SlashCommand} command
 * @param {(agent: Agent, input: string) => CommandReply | Promise<CommandReply>} answer
 */
export function registerCommand(ctx, { name, description, hint }, answer) {
  const handler = async (/** @type {{ agent: Agent, rawInput: string }} */ { agent, rawInput }) => {
    try {
      const reply = await answer(agent, rawInput)
      await tellAgent(ctx, agent, reply)
      return { kind: reply.ok ? 'success' : 'error', text: reply.toUser }
    } catch (error) {
      return { kind: 'error', text: causeOf(error) }
    }
  }
  const registration = ctx.inject(['commands'], (scope) => {
    try {
      scope.commands.register({ name, description: shown(description), ...(hint && { input: { hint } }), handler })
    } catch (error) {
      notify(ctx, message('tool_taken', { name: `/${name}`, cause: causeOf(error) }))
    }
  })
  ctx.on('safekeep/language', () => registration.restart())
}
