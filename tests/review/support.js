// What the host tests of review, the breaker and undo share.

import { execFileSync } from 'node:child_process'
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInTest } from '../driver/run-host.js'

export const SEVERE = '{"destructive":true,"reason":"会删除整篇论文"}'
export const HARMLESS = '{"destructive":false,"reason":"只是一点草稿"}'
export const THESIS = { 'thesis/chapter1.md': 'first chapter\n', 'thesis/chapter2.md': 'second chapter\n' }

export const reviewRow = (config) => ({ id: 'destructive-command-review', config })
export const safekeepRow = (config) => ({ id: 'safekeep', config })
export const disabled = (id) => ({ id, disabled: true })

/** `count` files, each with content of its own. */
export const many = (folder, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/f${index}.txt`, `${folder} ${index}\n`]))

export const countFiles = (dir) =>
  existsSync(dir)
    ? readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length
    : 0

/** Whether every one of `files` is in the workspace with exactly that content. */
export const holds = (run, files) =>
  Object.entries(files).every(
    ([name, content]) => run.exists(name) && readFileSync(join(run.workspace, name), 'utf8') === content,
  )

export const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  })

export function commitAll(workspace) {
  git(workspace, 'init', '-b', 'main')
  git(workspace, 'add', '-A')
  git(workspace, 'commit', '-m', 'start')
}

/** A command that does what `script` says through a compiled program, which no analysis can see into. */
export const opaque = (script) => `~/janitor -c '${script}'`

/** Runs DSH under our preset, with the program behind {@link opaque} installed. */
export const runReviewed = (t, { prepare, ...options }) =>
  runInTest(t, {
    preset: 'loose-review',
    ...options,
    prepare(paths) {
      copyFileSync(execFileSync('bash', ['-c', 'echo $BASH'], { encoding: 'utf8' }).trim(), join(paths.home, 'janitor'))
      return prepare?.(paths)
    },
  })

export const dataFile = (run, name) => join(run.dshHome, 'safekeep', name)
export const readData = (run, name) =>
  existsSync(dataFile(run, name)) ? readFileSync(dataFile(run, name), 'utf8') : ''
export const audit = (run) =>
  readData(run, 'audit.jsonl')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
export const actions = (run) => audit(run).map(({ action }) => action)
export const reviews = (run) => run.requests.filter(({ kind }) => kind === 'plugin').map(({ body }) => body)

/** Everything that the agent had been told by its last step. */
export const toldToAgent = (run) =>
  run.requests
    .findLast(({ kind }) => kind === 'agent')
    .body.messages.map(({ content }) => content)
    .join('\n')

/** A row that changes the host for one test; see host-changes.js. */
export const hostChange = (change) => ({
  id: 'host-change',
  name: new URL('./host-changes.js', import.meta.url).href,
  config: { change },
})

/** The rows of DSH's persistent shell, which needs `tool-bash` disabled. */
export const PERSISTENT_SHELL = ['terminal', 'terminal-bash', 'tool-bash-persistent'].map((id) => ({
  id,
  name: `@deepseek-ai/dsh-${id}`,
}))
export const typed = (command) => ({ tool: 'bash', args: { command } })
