// What the five Cordis rows have in common: none of them may stop DSH from starting.

import { causeOf, describeFailure, message } from './messages.js'
import { AddonError, loadNative } from './native.js'
import { notify } from './notices.js'

/** @import { Context, Dynamic, Tool } from './dsh.d.ts' */
/** @import { Native } from './native.js' */

/** @type {Set<{ row: string }>} */
const running = new Set()

/**
 * Whether a row is enabled and has started. Without `safekeep` there is no vault, whatever the addon's settings say.
 * @param {string} row
 */
export const isRunning = (row) => [...running].some((entry) => entry.row === row)

/**
 * Makes a row's `apply`. A failure in `start` becomes a notice.
 * @param {string} row
 * @param {(ctx: Context, native: Native, config: Dynamic) => void | Promise<void>} start
 * @returns {(ctx: Context, config: unknown) => Promise<void>}
 */
export function defineRow(row, start) {
  return async (ctx, config) => {
    try {
      const native = loadNative()
      const dataDir = ctx.get('dshHomePath')?.('safekeep')
      if (dataDir) native.useDataDir(dataDir)
      await start(ctx, native, JSON.parse(JSON.stringify(config ?? {})))
      ctx.effect(() => {
        const entry = { row }
        running.add(entry)
        return () => running.delete(entry)
      })
    } catch (error) {
      const failure = describeFailure(error)
      notify(ctx, error instanceof AddonError ? failure : message('row_failed', { row, cause: failure }))
    }
  }
}

/**
 * A Standard Schema that accepts anything, because DSH refuses to start on invalid config. The addon checks the
 * values and describes them.
 * @param {(native: Native) => object} describe returns the row's JSON Schema
 */
export function configSchema(describe) {
  const jsonSchema = () => describe(loadNative())
  return {
    '~standard': {
      version: 1,
      vendor: 'dsh-safekeep',
      validate: (/** @type {unknown} */ value) => ({ value }),
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  }
}

/**
 * @param {Context} ctx a context that injects `tools`
 * @param {Tool} tool
 */
export function registerTool(ctx, tool) {
  try {
    ctx.tools.register(tool)
  } catch (error) {
    notify(ctx, message('tool_taken', { name: tool.name, cause: causeOf(error) }))
  }
}
