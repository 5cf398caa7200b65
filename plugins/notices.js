// Tells the user about problems. `ctx.logger` prints nothing in a headless run, so they go to the terminal and the chat.

import { isSubagent, noticeMessage } from './host.js'
import { message, shown } from './messages.js'

/** @import { Agent, Context } from './dsh.d.ts' */
/** @import { Message } from '../native/index.d.ts' */

/** Lets every row load first, since one of them sets the language. */
const PRINT_DELAY_MS = 200

/** @type {Map<string, { text: Message, holders: number, told: WeakSet<Agent> }>} */
const standing = new Map()

/** The notices of all rows that are loaded now. */
export const standingNotices = () => [...standing.values()].map(({ text }) => text)

/**
 * Shows `text` once in the terminal, and once in each session for as long as the calling row stays loaded.
 * @param {Context} ctx
 * @param {Message} text
 */
export function notify(ctx, text) {
  const notice = standing.get(text.en) ?? { text, holders: 0, told: new WeakSet() }
  if (notice.holders === 0) setTimeout(() => console.error(`[dsh-safekeep] ${shown(text)}`), PRINT_DELAY_MS)
  ctx.effect(() => {
    standing.set(text.en, notice)
    notice.holders += 1
    return () => --notice.holders === 0 && standing.delete(text.en)
  })
  ctx.on('agent/pre-step', async (/** @type {{ agent: Agent }} */ { agent }, next) => {
    const decision = await next()
    const stepFollows = decision.kind === 'enter' && decision.messages.length > 0
    if (!stepFollows || isSubagent(agent.session) || notice.told.has(agent)) return decision
    notice.told.add(agent)
    const told = noticeMessage(`${shown(message('relay'))}\n${shown(text)}`, { summary: shown(text) })
    return { ...decision, messages: [...decision.messages, told] }
  })
}
