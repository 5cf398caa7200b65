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

const SCRIPT = fileURLToPath(new URL('../bin/dsh-safekeep.js', import.meta.url))
/** Starts the command line from any folder. Only cmd needs double quotes, in which the others would expand `$`. */
export const cli = /[$`!"]/.test(SCRIPT) ? `node '${SCRIPT}'` : `node "${SCRIPT}"`

/** @type {{ version: string }} */
export const { version } = require('../package.json')

export class AddonError extends Error {}
/** Left by an upgrade that was cut short, or by a build that is out of date. Its message is the addon's version. */
export class VersionError extends AddonError {}

/**
 * Loads the addon. At import time a failure would stop DSH from starting.
 * @returns {Native}
 */
export function loadNative() {
  /** @type {Native} */
  let native
  try {
    native = require(existsSync(BUNDLED) ? BUNDLED : `dsh-safekeep-${platform}`)
  } catch (cause) {
    throw new AddonError('the addon did not load', { cause })
  }
  if (native.VERSION !== version) throw new VersionError(native.VERSION ?? '?')
  native.setCli(cli)
  return native
}
