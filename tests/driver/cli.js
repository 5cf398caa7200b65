// Runs the command line in a throwaway home.

import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { hostEnvironment } from './run-host.js'

export const BIN = resolve(import.meta.dirname, '../../bin/dsh-safekeep.js')

/** `files` are relative to the workspace. The folder goes when the test does. */
export function throwawayHome(t, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'safekeep-cli-')))
  t.after(() => rmSync(root, { recursive: true, force: true }))
  const [env, workspace] = [hostEnvironment(root), join(root, 'workspace')]
  for (const dir of [env.HOME, env.TMPDIR, workspace]) mkdirSync(dir)
  const write = (name, content) => {
    mkdirSync(dirname(resolve(workspace, name)), { recursive: true })
    writeFileSync(resolve(workspace, name), content)
  }
  for (const [name, content] of Object.entries(files)) write(name, content)
  const cli = (args, input) => {
    const done = spawnSync(process.execPath, [BIN, ...args], { cwd: workspace, env, input, encoding: 'utf8' })
    return {
      ...done,
      lines: () =>
        done.stdout
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line)),
    }
  }
  return { root, env, workspace, dshHome: env.DSH_HOME, write, cli }
}
