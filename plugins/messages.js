// The few messages that must be available when the addon is not.

import { createRequire } from 'node:module'
import { AddonError, cli, platform, VersionError, version } from './native.js'

/** @import { Message } from '../native/index.d.ts' */

/** @type {Record<string, Message>} */
const catalogue = createRequire(import.meta.url)('../locales/shim.json')

/** @type {keyof Message} */
let language = 'zh'

/** @type {(ctx: import('./dsh.d.ts').Context, value: unknown) => void} */
export function setLanguage(ctx, value) {
  const before = language
  language = String(value).trim().toLowerCase() === 'en' ? 'en' : 'zh'
  if (language !== before) ctx.emit('safekeep/language')
}

/** @param {Message} text */
export const shown = (text) => text[language]

/**
 * @param {string} key an entry of `locales/shim.json`
 * @param {Record<string, string | Message>} [values]
 * @returns {Message}
 */
export function message(key, values = {}) {
  /** @param {keyof Message} code */
  const fill = (code) =>
    catalogue[key][code].replace(/\{(\w+)\}/g, (_, name) => {
      const value = name === 'cli' ? cli : values[name]
      return typeof value === 'string' ? value : value[code]
    })
  return { zh: fill('zh'), en: fill('en') }
}

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error))

/**
 * @param {unknown} error
 * @returns {Message}
 */
export function describeFailure(error) {
  if (!(error instanceof AddonError)) return { zh: causeOf(error), en: causeOf(error) }
  if (error instanceof VersionError) {
    const cause = message('version_mismatch', { addon: error.message, plugin: version })
    return message('addon_missing', { platform, cause })
  }
  const absent = /** @type {NodeJS.ErrnoException} */ (error.cause).code === 'MODULE_NOT_FOUND'
  return message('addon_missing', { platform, cause: absent ? message('no_prebuilt') : causeOf(error.cause) })
}
