// The row `safekeep`: shared settings, the vault and the web pages.

import { causeOf, setLanguage } from './plugins/messages.js'
import { notify } from './plugins/notices.js'
import { configSchema, defineRow } from './plugins/row.js'
import { mountVault } from './plugins/vault.js'
import { serveWeb } from './plugins/web/index.js'

/** @import { Context, Dynamic } from './plugins/dsh.d.ts' */

export const name = 'safekeep'
export const Config = configSchema((native) => native.settingsSchema())

const start = defineRow(name, async (ctx, native, config, written) => {
  for (const notice of native.applySettings(config)) notify(ctx, notice)
  setLanguage(ctx, native.currentLanguage())
  mountVault(ctx, native)
  for (const problem of await native.rulePackProblems()) notify(ctx, problem)
  // Only the command line needs this, so a full disk must not turn the vault off.
  await native.saveSettings(written).catch((error) => ctx.logger.warn(`safekeep: ${causeOf(error)}`))
})

/**
 * @param {Context} ctx
 * @param {Dynamic} config
 */
export function apply(ctx, config) {
  setLanguage(ctx, config?.language)
  // Outside the row's own start, so that the pages can say why that failed.
  serveWeb(ctx)
  return start(ctx, config)
}
