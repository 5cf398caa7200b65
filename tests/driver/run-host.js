// Runs one task in a real, throwaway DSH installation against the scripted model.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { cp, mkdir, mkdtemp, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DSH } from '../../scripts/dsh.js'
import { startScriptedModel } from './scripted-model.js'

const PROFILE = 'headless'
const LOG = 'observed.jsonl'
const POLL_MS = 20
const TEST_PLUGIN = new URL('./test-plugin.js', import.meta.url).href
const INHERITED_ENV = ['PATH', 'LANG', 'SystemRoot', 'ProgramFiles', 'ComSpec', 'PATHEXT']
const PICKER_MEND = join(import.meta.dirname, 'wheel-picker.cjs')

/** A scripted call of the stock `bash` tool, which refuses calls that lack a description. */
export const bash = (command, extra) => ({ tool: 'bash', args: { command, description: 'scripted command', ...extra } })

/** The same for the shell that DSH has on this system. */
export const shell = (command, extra) => ({
  ...bash(command, extra),
  tool: process.platform === 'win32' ? 'pwsh' : 'bash',
})

/** The environment of a DSH whose home folders are all inside `root`. */
export function hostEnvironment(root, overrides = {}) {
  const home = join(root, 'home')
  const temp = join(root, 'tmp')
  return {
    ...Object.fromEntries(
      INHERITED_ENV.filter((key) => key in process.env).map((key) => [key, overrides[key] ?? process.env[key]]),
    ),
    HOME: home,
    USERPROFILE: home,
    TMPDIR: temp,
    ...(process.platform === 'win32' && { TEMP: temp, TMP: temp }),
    DSH_HOME: join(root, 'dsh-home'),
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_API_KEY: 'dummy-key',
  }
}

/** The tarball that install.js packed. */
export function installedTarball() {
  const folder = process.env.SAFEKEEP_INSTALLED
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  )
}

/** Gives `dshHome` the profile that install.js made. Its packages are shared, so a test must not change them. */
export async function copyInstalledProfile(dshHome, profile) {
  const source = join(process.env.SAFEKEEP_INSTALLED, 'dsh-home', 'profiles', profile)
  const target = join(dshHome, 'profiles', profile)
  if (existsSync(join(target, 'node_modules'))) return
  await cp(source, target, { recursive: true, filter: (path) => path !== join(source, 'node_modules') })
  await symlink(join(source, 'node_modules'), join(target, 'node_modules'), 'junction')
}

/** Starts `dsh web` on a free port. It prints its address as `dsh web: URL`. */
export function spawnWebApp({ host: [program, ...words] = [DSH], env, ...options }) {
  const mend = program === DSH && { NODE_OPTIONS: `--require ${JSON.stringify(PICKER_MEND)}` }
  return spawn(program, [...words, 'web', '--no-open', '--port', '0'], { ...options, env: { ...env, ...mend } })
}

/** {@link runHost} for a test: the run must end well, and its folder goes when the test does. */
export async function runInTest(t, options) {
  const run = await runHost(options)
  t.after(run.cleanup)
  assert.equal(run.exitCode, 0, run.stderr)
  return run
}

/**
 * @param {object} options
 * @param {string[]} [options.host] the words that start DSH; by default 0.2.1
 * @param {string|string[]|false} [options.plugin] arguments for `dsh plugin add`, or false for no plugin;
 *   by default the tarball that install.js installed
 * @param {(paths: {root, home, dshHome, workspace, profileDir, env}) => unknown} [options.prepare] runs before DSH starts
 * @param {object[]} [options.rows] further test-only rows to insert
 * @param {object[]|string} [options.patch] profile patch entries, or the same as YAML text
 * @param {boolean} [options.reloadsConfig] whether a saved patch applies at once, as it does in the web app
 * @param {string} [options.preset] permission preset selected before the first turn
 * @param {string} [options.task] the first prompt
 * @param {string[]} [options.inputs] typed one by one whenever the agent goes idle: "/command" or a prompt
 * @param {Array} [options.steps] agent replies (see scripted-model.js), one list across all turns
 * @param {Array} [options.subagentSteps] subagent replies
 * @param {Array} [options.reviewer] replies to the plugin's own model requests
 * @param {string[]} [options.approvals] 'allowed-once' | 'rejected' | 'cancelled', in order
 * @param {Record<string, string>} [options.files] files to create in the workspace first
 * @param {Record<string, string>} [options.env] extra environment for install and run
 * @param {Record<string, string>} [options.endpoint] the `DEEPSEEK_*` variables of a real model, for the demo
 * @param {string} [options.root] folder to use, or to reuse from an earlier run; default: a new temp folder
 * @param {number} [options.timeoutMs] limit for the install, and again for the run
 */
export async function runHost({
  host: [program, ...words] = [DSH],
  plugin,
  prepare,
  rows = [],
  patch = [],
  reloadsConfig = false,
  preset,
  task = 'scripted task',
  inputs,
  steps,
  subagentSteps,
  reviewer,
  approvals,
  files = {},
  env: extraEnv,
  endpoint,
  root,
  timeoutMs = 120_000,
}) {
  if (root) await mkdir(root, { recursive: true })
  root = await realpath(root ?? (await mkdtemp(join(tmpdir(), 'dsh-run-'))))
  const [home, dshHome, workspace, temp] = ['home', 'dsh-home', 'workspace', 'tmp'].map((name) => join(root, name))
  const profileDir = join(dshHome, 'profiles', PROFILE)
  const logFile = join(root, LOG)
  const overlay = join(root, 'test-overlay.yml')

  for (const dir of [home, profileDir, workspace, temp]) await mkdir(dir, { recursive: true })
  if (plugin === undefined) await copyInstalledProfile(dshHome, PROFILE)
  for (const [name, content] of Object.entries(files)) await put(join(workspace, name), content)
  await put(logFile, '')
  // JSON is valid YAML. The test plugin has an overlay to itself, so a test may rewrite the profile patch mid-run.
  await put(join(profileDir, 'cordis.patch.yml'), typeof patch === 'string' ? patch : JSON.stringify(patch, null, 2))
  const row = { id: 'test-plugin', name: TEST_PLUGIN, config: { logFile, preset, approvals, inputs } }
  const reloading = reloadsConfig ? [{ id: 'hmr', disabled: false }] : []
  await put(
    overlay,
    JSON.stringify([{ id: 'tool-web', disabled: true }, ...reloading, { insert: [row, ...rows] }], null, 2),
  )

  const model = await startScriptedModel({ steps, subagentSteps, reviewer })
  const env = { ...extraEnv, ...hostEnvironment(root, extraEnv), DEEPSEEK_BASE_URL: model.url, ...endpoint }
  const call = (args, cwd) => execute(program, [...words, ...args], { cwd, env, timeoutMs })

  let run
  try {
    if (plugin) {
      const install = await call(['plugin', '--profile', PROFILE, 'add', ...[plugin].flat()], process.cwd())
      if (install.exitCode !== 0) throw new Error(`dsh plugin add failed:\n${install.stdout}${install.stderr}`)
    }
    await prepare?.({ root, home, dshHome, workspace, profileDir, env })
    run = await call(['--profile', PROFILE, '--patch', overlay, task], workspace)
  } finally {
    await model.close()
  }

  const observed = (await readFile(logFile, 'utf8'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
  const only = (wanted) => observed.filter(({ type }) => type === wanted).map(({ type, ...rest }) => rest)
  return {
    ...run,
    bootMs: model.requests[0] && model.requests[0].at - run.startedAt,
    toolResults: only('tool'),
    /** Only the approvals that reached the user; policy `never` shows up in `events` alone. */
    approvals: only('approval'),
    commands: only('command'),
    events: only('event').map(({ sessionId, event }) => ({ sessionId, ...event })),
    requests: model.requests,
    root,
    home,
    dshHome,
    profileDir,
    workspace,
    exists: (name) => existsSync(join(workspace, name)),
    read: (name) => readFile(join(workspace, name), 'utf8'),
    cleanup: () => rm(root, { recursive: true, force: true }),
  }
}

/** Lets a scripted reply wait until a session of the run in `root` has had an event of this type. */
export async function untilEvent(root, type) {
  while (!(await readFile(join(root, LOG), 'utf8')).includes(`"event":{"type":"${type}"`)) await sleep(POLL_MS)
}

async function put(path, content) {
  await mkdir(dirname(path), { recursive: true })
  await writeFile(path, content)
}

async function execute(command, args, { cwd, env, timeoutMs }) {
  const startedAt = Date.now()
  const child = spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] })
  const output = { stdout: '', stderr: '' }
  for (const name of Object.keys(output))
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })

  // DSH stops its own commands on SIGTERM and then exits with 0, so a timeout is reported separately.
  let timedOut = false
  const timers = [
    setTimeout(() => {
      timedOut = true
      child.kill('SIGTERM')
    }, timeoutMs),
    setTimeout(() => {
      child.kill('SIGKILL')
      child.stdout.destroy()
      child.stderr.destroy()
    }, timeoutMs + 10_000),
  ]
  try {
    const [code, signal] = await once(child, 'close')
    return { exitCode: timedOut ? null : code, signal, timedOut, ...output, startedAt, wallMs: Date.now() - startedAt }
  } finally {
    timers.forEach(clearTimeout)
  }
}
