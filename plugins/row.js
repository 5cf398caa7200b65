// What the five Cordis rows have in common: none of them may stop DSH from starting.

import { isDeepStrictEqual } from 'node:util'
import { countTurns } from './host.js'
import { describeFailure, message } from './messages.js'
import { AddonError, loadNative } from './native.js'
import { notify } from './notices.js'

/** @import { Context, Dynamic } from './dsh.d.ts' */
/** @import { Native } from './native.js' */

/**
 * @typedef {object} LoadedRow
 * @property {string} row
 * @property {Dynamic} written its YAML config
 * @property {boolean} started
 * @property {() => Promise<void>} refresh
 */

/** @type {Set<LoadedRow>} */
const loaded = new Set()

/** The rows that are enabled and have started, each with its YAML config. */
export const runningRows = () =>
  Object.fromEntries([...loaded].filter(({ started }) => started).map(({ row, written }) => [row, written]))

/**
 * Without `safekeep` there is no vault, whatever the addon's settings say.
 * @param {string} row
 */
export const isRunning = (row) => row in runningRows()

/** Starts each row anew whose values in the web form have changed. */
export const refreshRows = () => Promise.all([...loaded].map(({ refresh }) => refresh()))

/**
 * Makes a row's `apply`. `start` gets the YAML config with the values of the web form on top, and runs again, in a
 * fresh context, when they change. A failure in it becomes a notice.
 * @param {string} row
 * @param {(ctx: Context, native: Native, config: Dynamic, written: Dynamic) => void | Promise<void>} start
 * @returns {(ctx: Context, config: unknown) => Promise<void>}
 */
export function defineRow(row, start) {
  /** @param {Context} ctx */
  const reportIn = (ctx) => (/** @type {unknown} */ error) => {
    const failure = describeFailure(error)
    const text = error instanceof AddonError ? failure : message('row_failed', { row, cause: failure })
    // A row that DSH has unloaded meanwhile can hold no notice, and needs none.
    if (ctx.fiber.uid !== null) notify(ctx, text)
  }

  return (ctx, config) => {
    /** @type {{ dispose(): Promise<void> } | undefined} */
    let fiber
    /** @type {unknown} */
    let inForce
    let queue = Promise.resolve()

    async function load() {
      entry.written = JSON.parse(JSON.stringify(config ?? {}))
      const native = loadNative()
      const dataDir = ctx.get('dshHomePath')?.('safekeep')
      if (dataDir) native.useDataDir(dataDir)
      const next = await native.configInForce(row, entry.written)
      if (isDeepStrictEqual(next, inForce)) return
      inForce = next
      await fiber?.dispose()
      const apply = async (/** @type {Context} */ scope) => {
        try {
          if (next.notice) notify(scope, next.notice)
          await start(scope, native, structuredClone(next.config), entry.written)
          entry.started = true
        } catch (error) {
          entry.started = false
          reportIn(scope)(error)
        }
      }
      fiber = ctx.plugin({ name: row, apply })
      await fiber
    }

    /** @type {LoadedRow} */
    const entry = {
      row,
      written: {},
      started: false,
      refresh() {
        queue = queue.then(load).catch(reportIn(ctx))
        return queue
      },
    }
    countTurns(ctx)
    ctx.effect(() => {
      loaded.add(entry)
      return () => loaded.delete(entry)
    })
    return entry.refresh()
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
