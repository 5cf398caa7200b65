import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

/** @typedef {typeof import('../native/index.d.ts')} Native */

const require = createRequire(import.meta.url)

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const ABI = { win32: '-msvc', linux: '-gnu' }

/** This platform as napi-rs names it. */
export const platform = `${process.platform}-${process.arch}${ABI[process.platform] ?? ''}`

/** A checkout or an offline tarball has it here. From the registry it comes as a package of its own. */
const BUNDLED = fileURLToPath(new URL(`../native/dsh-safekeep.${platform}.node`, import.meta.url))

export class AddonError extends Error {}

/**
 * Loads the addon. At import time a failure would stop DSH from starting.
 * @returns {Native}
 */
export function loadNative() {
  try {
    return require(existsSync(BUNDLED) ? BUNDLED : `dsh-safekeep-${platform}`)
  } catch (cause) {
    throw new AddonError('the addon did not load', { cause })
  }
}
