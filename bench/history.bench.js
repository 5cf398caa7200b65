// A file's history and the plan of a rewind, against one `git status`. `node bench/history.bench.js [CALLS] [FILES]`

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { loadNative } from '../plugins/native.js'
import { medianMs, report, scratchRoot, writeTree } from './measure.js'

const [calls = 10_000, files = 100_000] = process.argv.slice(2).map(Number)
const TURN_CALLS = 100
const ROUNDS = 9

const root = scratchRoot()
const workspace = join(root, 'project')
const native = loadNative()
native.useDataDir(join(root, 'data'))
native.applySettings({ vaultBudgetMs: 3_600_000 })

/** @param {string[]} args */
function git(...args) {
  const config = ['user.name=Dev', 'user.email=dev@example.com', 'gc.auto=0', 'core.bigFileThreshold=1']
  execFileSync('git', [...config.flatMap((setting) => ['-c', setting]), ...args], { cwd: workspace, stdio: 'pipe' })
}

/** @param {number} index as `writeTree` counts them */
const fileAt = (index) => join(`part${Math.floor(index / 1000)}`, `dir${Math.floor(index / 20)}`, `file${index}.txt`)

/** @param {number} turn */
const callerIn = (turn) => ({ session: 'bench', rootSession: 'bench', turn, workspace })

/**
 * Records a call that adds a line to `file`.
 * @param {number} turn
 * @param {'bash' | 'edit'} tool
 * @param {string} file
 */
async function record(turn, tool, file) {
  const args = { command: 'unknown-program', file_path: file }
  const call = native.describeCall({ caller: callerIn(turn), tool, arguments: args, variables: {}, hasVault: true })
  assert.ok(call)
  await call.begin()
  appendFileSync(join(workspace, file), `turn ${turn}\n`)
  await call.end()
}

writeTree(workspace, files)
git('init')
git('add', '-A')
git('commit', '-qm', 'all')
// Git reads a file again if it was written in the second that its index was.
await setTimeout(1100)
git('status')

// Every call changes the one file, which is the worst case for its history.
for (let index = 0; index < calls; index += 1) await record(Math.ceil((index + 1) / TURN_CALLS), 'edit', fileAt(0))
const last = Math.ceil(calls / TURN_CALLS) + 1
for (let index = 0; index < TURN_CALLS; index += 1)
  await record(last, 'bash', fileAt(Math.floor((index * files) / TURN_CALLS)))

const history = () => native.undoCommand('history', callerIn(last), fileAt(0), false)
const plan = () => native.undoCommand('rewind', callerIn(last), '', false)
assert.match((await history()).toUser, new RegExp(`#${calls}\\b`))
assert.match((await plan()).toUser, /\/rewind --yes.*file0\.txt/s)
const baseline = await medianMs(ROUNDS, () => git('status'))
report(`history of a file among ${calls} calls`, { ours: await medianMs(ROUNDS, history), baseline, target: '1' })
const label = `plan for a turn of ${TURN_CALLS} calls among ${files} files`
report(label, { ours: await medianMs(ROUNDS, plan), baseline, target: '1' })
