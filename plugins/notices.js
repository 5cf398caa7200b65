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
  if (notice.holders === 0) setTimeout(() => print(shown(text)), PRINT_DELAY_MS)
  ctx.effect(() => {
    standing.set(text.en, notice)
    notice.holders += 1
    return () => --notice.holders === 0 && standing.delete(text.en)
  })
  addAtPrompts(ctx, (agent) => {
    if (notice.told.has(agent)) return []
    notice.told.add(agent)
    return [shown(text)]
  })
}

/**
 * Adds the notices that are `due` to each step of a person's session that begins with a message.
 * @param {Context} ctx
 * @param {(agent: Agent) => string[] | Promise<string[]>} due
 */
export function addAtPrompts(ctx, due) {
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter' || decision.messages.length === 0 || isSubagent(agent.session)) return decision
    return { ...decision, messages: [...decision.messages, ...(await due(agent)).map(forUser)] }
  })
}

/** A message that has the agent pass a notice on. */
export const forUser = (/** @type {string} */ notice) =>
  noticeMessage(`${shown(message('relay'))}\n${notice}`, { summary: notice })

export const print = (/** @type {string} */ notice) => console.error(`[dsh-safekeep] ${notice}`)
