// The row `safekeep`: shared settings, the vault and the web pages.

import { setLanguage } from './plugins/messages.js'
import { notify } from './plugins/notices.js'
import { configSchema, defineRow } from './plugins/row.js'

/** @import { Context, Dynamic } from './plugins/dsh.d.ts' */

export const name = 'safekeep'
export const Config = configSchema((native) => native.settingsSchema())

const start = defineRow(name, async (ctx, native, config) => {
  for (const notice of native.applySettings(config)) notify(ctx, notice)
  await native.saveSettings(config)
})

/**
 * @param {Context} ctx
 * @param {Dynamic} config
 */
export function apply(ctx, config) {
  setLanguage(config?.language)
  return start(ctx, config)
}
