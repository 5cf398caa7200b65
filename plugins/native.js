import { createRequire } from 'node:module'

/** @typedef {typeof import('../native/index.d.ts')} Native */

const require = createRequire(import.meta.url)

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const ABI = { win32: '-msvc', linux: '-gnu' }

/** This platform as napi-rs names it. */
export const platform = `${process.platform}-${process.arch}${ABI[process.platform] ?? ''}`

export class AddonError extends Error {}

/**
 * Loads the addon. At import time a failure would stop DSH from starting.
 * @returns {Native}
 */
export function loadNative() {
  try {
    return require(`../native/dsh-safekeep.${platform}.node`)
  } catch (cause) {
    throw new AddonError('the addon did not load', { cause })
  }
}
