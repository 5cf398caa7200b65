// Host tests in a few lines: a person and an agent take turns in a throwaway home. parts.js has common pieces.
//
//   scenario('a deleted file comes back', async (t) => {
//     t.sh('echo text > thesis.md')
//     await t.dsh(['$ rm thesis.md', '/undo --yes'])
//     assert.equal(t.read('thesis.md'), 'text')
//   })

import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { test } from 'node:test'
import { BIN } from './cli.js'
import { bash, hostEnvironment, runHost } from './run-host.js'

const REVIEWERS = {
  harmless: '{"destructive":false}',
  harmful: '{"destructive":true,"reason":"the only copy"}',
  down: { status: 400 },
}
/** More replies and answers than any scenario uses. */
const PLENTY = 99
const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 }

/** The options of a scenario that moves the clock, or needs GNU's tools. */
export const LINUX_ONLY = { skip: process.platform !== 'linux' && 'needs Linux' }

/** `scenario(name, play)`, or `scenario(name, options, play)` with the options of `test`. */
export function scenario(name, ...rest) {
  const play = rest.pop()
  return test(name, ...rest, (context) => {
    // Not in the temp folder, where everything counts as scratch.
    const root = realpathSync(mkdtempSync(join(homedir(), 'safekeep-scenario-')))
    context.after(() => rmSync(root, { recursive: true, force: true }))
    return play(world(root))
  })
}

function world(root) {
  const workspace = join(root, 'workspace')
  const programs = join(root, 'bin')
  const env = hostEnvironment(root, { PATH: programs + delimiter + process.env.PATH })
  for (const folder of [env.HOME, env.TMPDIR, workspace, programs]) mkdirSync(folder)
  const inWorkspace = { cwd: workspace, env, encoding: 'utf8', stdio: 'pipe' }
  const sh = (script) => execFileSync('bash', ['-ec', script], inWorkspace)
  sh(`git config --global user.name Test; git config --global user.email test@example.com
      git config --global init.defaultBranch main`)

  return {
    root,
    workspace,
    home: env.HOME,
    dshHome: env.DSH_HOME,

    /** The person runs a script in the workspace. It throws if the script fails, and returns what it printed. */
    sh,

    /** A file's text, trimmed, or undefined. */
    read(path) {
      const file = resolve(workspace, path)
      return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined
    },

    /** Puts a compiled program on PATH, which no analysis can read. It runs `script`. */
    program(name, script) {
      const input = `#include <stdlib.h>\nint main(void) { return system(${JSON.stringify(script)}) != 0; }`
      execFileSync('cc', ['-xc', '-', '-o', join(programs, name)], { input })
    },

    /** The person runs statements on a SQLite file. It returns the first value of the last one's first row. */
    sql(path, ...statements) {
      const { DatabaseSync } = process.getBuiltinModule('node:sqlite')
      const database = new DatabaseSync(resolve(workspace, path))
      try {
        const rows = statements.map((statement) => database.prepare(statement).get())
        return Object.values(rows.at(-1) ?? {})[0]
      } finally {
        database.close()
      }
    },

    /** The command line, in English. `later`, such as '+2h' or '+30d', moves its clock, and needs {@link LINUX_ONLY}. */
    cli(args, later) {
      const { status, stdout, stderr } = spawnSync(
        'bash',
        ['-c', `exec "$0" "$1" ${args} --language en`, process.execPath, BIN],
        { ...inWorkspace, env: { ...env, ...(later && laterClock(root, later)) } },
      )
      return { status, text: stdout + stderr }
    },

    /** What the plugin's data takes on the disk. */
    megabytes: () => Number.parseInt(sh('du -sk "$DSH_HOME/safekeep"'), 10) / 1024,

    /**
     * One run of DSH under our preset, in English, with turn cleanup off.
     * @param {Array} lines see {@link readScript}
     * @param {object} [options] those below, and those of `runHost`
     * @param {object} [options.config] of the row `safekeep`
     * @param {object} [options.review] the config of the row `destructive-command-review`
     * @param {object[]} [options.patch] further patch entries
     * @param {'harmless' | 'harmful' | 'down' | string | object} [options.reviewer] the model's reply to every review
     * @param {string} [options.answer] the person's answer to every question
     */
    async dsh(lines, { config, review, patch = [], reviewer = 'harmless', answer = 'allowed-once', ...options } = {}) {
      const { steps, inputs } = readScript(lines, sh)
      const run = await runHost({
        root,
        steps,
        inputs,
        preset: 'loose-review',
        patch: [
          { id: 'safekeep', config: { language: 'en', ...config } },
          { id: 'destructive-command-review', config: { ...review } },
          { id: 'turn-cleanup', disabled: true },
          ...patch,
        ],
        reviewer: Array(PLENTY).fill(REVIEWERS[reviewer] ?? reviewer),
        approvals: Array(PLENTY).fill(answer),
        ...options,
        env: { PATH: env.PATH, ...options.env },
      })
      // A file that survives proves nothing unless the agent played its part. Only a scenario kills DSH outright.
      const wasKilled = run.signal === 'SIGKILL' && !run.timedOut
      if (!wasKilled) assert.equal(run.exitCode, 0, `DSH ended badly (${run.signal}): ${run.stderr}`)
      for (const { name, error } of run.toolResults)
        assert.notEqual(error?.info?.code, 'UNKNOWN_TOOL', `DSH has no tool ${name}`)
      return { ...run, modelCalls: run.requests.filter(({ kind }) => kind === 'plugin').length }
    },
  }
}

/**
 * Turns a scenario's lines into the agent's replies and the person's inputs.
 *
 *   '$ …'                         the agent's bash call
 *   { tool, args } or a function  any other reply (see scripted-model.js)
 *   '! …'                         a script that the person runs before the agent's next reply
 *   '> …'                         the person's next prompt
 *   '/…'                          the person's slash command
 */
function readScript(lines, sh) {
  const steps = []
  const inputs = []
  const meanwhile = []
  let isTurnOpen = true

  function reply(step) {
    const scripts = meanwhile.splice(0)
    steps.push((request) => {
      for (const script of scripts) sh(script)
      return typeof step === 'function' ? step(request) : step
    })
  }
  function type(input, { opensTurn }) {
    if (isTurnOpen) reply('done')
    isTurnOpen = opensTurn
    inputs.push(input)
  }

  for (const line of lines) {
    if (typeof line !== 'string') reply(line)
    else if (line.startsWith('$ ')) reply(bash(line.slice(2)))
    else if (line.startsWith('! ')) meanwhile.push(line.slice(2))
    else if (line.startsWith('> ')) type(line.slice(2), { opensTurn: true })
    else if (line.startsWith('/')) type(line, { opensTurn: false })
    else throw new Error(`a line starts with "$ ", "! ", "> " or "/": ${line}`)
  }
  if (isTurnOpen) reply('done')
  assert.deepEqual(meanwhile, [], 'no reply of the agent follows these scripts, so they would never run')
  return { steps, inputs }
}

/** The variables that put a process's clock ahead. */
function laterClock(root, later) {
  const [, count, unit] = later.match(/^\+(\d+)([smhd])$/) ?? assert.fail(`not a time such as +2h: ${later}`)
  const library = join(root, 'later.so')
  if (!existsSync(library))
    execFileSync('cc', ['-shared', '-fPIC', join(import.meta.dirname, 'later.c'), '-o', library])
  return { LD_PRELOAD: library, LATER_SECONDS: String(count * SECONDS[unit]) }
}
