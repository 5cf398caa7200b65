// Runs the programs that the other scripts need.

import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

export const root = resolve(import.meta.dirname, '..')
export const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target')

/**
 * Ends this process if the program fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  // On Windows npm and pnpm are batch files, which only a shell can start.
  const shell = process.platform === 'win32' && /^p?npm$/.test(program)
  const words = shell ? args.map((arg) => `"${arg}"`) : args
  const { status, error } = spawnSync(program, words, { cwd: root, stdio: 'inherit', shell, ...options })
  if (status === 0) return
  console.error(`${program} ${args.join(' ')}: ${error?.message ?? `exit status ${status}`}`)
  process.exit(status ?? 1)
}

/**
 * Installs a folder's packages, unless its lock file is unchanged since the last time.
 * @param {string} folder relative to the project
 * @param {'npm' | 'pnpm'} manager
 * @param {string[]} args
 */
export function install(folder, manager, args) {
  const cwd = join(root, folder)
  const lock = readFileSync(join(cwd, manager === 'npm' ? 'package-lock.json' : 'pnpm-lock.yaml'), 'utf8')
  const stamp = join(cwd, 'node_modules', '.installed-lock')
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return
  // Progress goes to stderr, which leaves stdout to the command that asked for the install.
  run(manager, args, { cwd, stdio: ['ignore', 2, 2] })
  writeFileSync(stamp, lock)
}
