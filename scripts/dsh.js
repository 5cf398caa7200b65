// The two releases of DSH that the demo, the tests and the benchmarks run, and how each is fetched.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { install, root, run } from './run.js'

const WINDOWS = process.platform === 'win32'
const REQUIREMENTS = join(root, 'tests', 'dsh', 'requirements.txt')
const CACHE = join(root, 'node_modules', '.cache')

const pin = createHash('sha256').update(readFileSync(REQUIREMENTS)).digest('hex').slice(0, 12)
const unpacked = join(CACHE, `dsh-${pin}`)
/** @type {Partial<Record<NodeJS.Platform, string>>} */
const SYSTEMS = { win32: 'win', darwin: 'macos' }
const executable = `deepseek-harness-sdk-runtime-${SYSTEMS[process.platform] ?? 'linux'}-${process.arch}`

/** The executable of DSH 0.2.1, once {@link fetchDsh} has run. */
export const DSH = join(unpacked, 'deepseek_harness_runtime', 'runtime', WINDOWS ? `${executable}.exe` : executable)

/** DeepSeek ships it in a wheel. pip picks the one for this system, from the index that this machine is set to use. */
export function fetchDsh() {
  if (existsSync(DSH)) return
  console.error('Fetching DSH with pip, which needs Python 3 (about 95 MB, once).')
  mkdirSync(CACHE, { recursive: true })
  const partial = mkdtempSync(`${unpacked}-`)
  process.on('exit', () => rmSync(partial, { recursive: true, force: true }))
  // Only the executable is used, so the version of Python does not matter.
  const flags = ['--quiet', '--no-deps', '--no-compile', '--no-user', '--ignore-requires-python', '--require-hashes']
  run(WINDOWS ? 'python' : 'python3', ['-m', 'pip', 'install', ...flags, '--target', partial, '-r', REQUIREMENTS], {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, PIP_ROOT_USER_ACTION: 'ignore' },
  })
  // Another run may have finished first.
  if (!existsSync(DSH)) renameSync(partial, unpacked)
}

/**
 * Installs DSH 0.1.0-rc.8, the oldest supported release.
 * @returns {string[]} the words that start it
 */
export function fetchOldestDsh() {
  install('tests/dsh', 'pnpm', ['install', '--frozen-lockfile', '--config.confirmModulesPurge=false'])
  return [process.execPath, join(root, 'tests', 'dsh', 'node_modules', '@deepseek-ai', 'dsh', 'lib', 'bin.js')]
}
