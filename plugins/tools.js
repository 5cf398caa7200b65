// Offers the addon's tools to the agent.

import { callerOf, sandboxOf } from './host.js'
import { causeOf, message } from './messages.js'
import { notify } from './notices.js'
import { isRunning } from './row.js'

/** @import { Context, Dynamic, Execution } from './dsh.d.ts' */
/** @import { Native } from './native.js' */
/** @import { ToolOffer } from '../native/index.d.ts' */

/**
 * A call as the addon takes it, with the sandbox as it is at this moment.
 * @param {Context} ctx
 * @param {Execution} exec
 */
export const toolCallOf = (ctx, { name, callId, agent, arguments: args }) => ({
  ...(agent && callerOf(ctx, agent.session)),
  tool: name,
  callId,
  arguments: JSON.stringify(args ?? {}),
  sandbox: sandboxOf(ctx, agent?.session),
  vaultRowRuns: isRunning('safekeep'),
})

/**
 * The wording is chosen when DSH asks for it, since the row that sets the language may load after this one.
 * @param {Context} ctx
 * @param {Native} native
 * @param {{ offer: () => ToolOffer, run: (exec: Execution) => Promise<unknown>, render?: (result: Dynamic) => string }} tool
 */
export function registerTool(ctx, native, { offer, run, render = String }) {
  /** @type {Record<string, ToolOffer>} */
  const byLanguage = {}
  function worded() {
    const language = native.currentLanguage()
    byLanguage[language] ??= offer()
    return byLanguage[language]
  }
  const { name, result: schema = { type: 'string' } } = worded()
  ctx.inject(['tools'], (scope) => {
    try {
      scope.tools.register({
        name,
        get description() {
          return worded().description
        },
        get parameters() {
          return worded().parameters
        },
        output: {
          schema,
          render: (/** @type {unknown} */ _, /** @type {unknown} */ result) => [{ type: 'text', text: render(result) }],
        },
        execute: (/** @type {unknown} */ _, /** @type {Execution} */ exec) => run(exec),
      })
    } catch (error) {
      notify(scope, message('tool_taken', { name, cause: causeOf(error) }))
    }
  })
}
