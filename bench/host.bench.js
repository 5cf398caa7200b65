// What the plugin costs inside the real DSH, with and without it in turns. `node bench/host.bench.js [FILES]`

import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { bash, runHost } from '../tests/driver/run-host.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = Number(process.argv[2] ?? 100_000)
const FEW_FILES = 1000
const STARTS = 11
const ROUNDS = 3
const CALLS = 40
/** A full walk is slow, and is far from the figures that are close. */
const WALKED_CALLS = 10
/** Lets the host that has just finished a call go quiet. */
const PAUSE_MS = 15

const scratch = scratchRoot()
process.env.SAFEKEEP_INSTALLED = scratch
await import('../tests/driver/install.js')

function repository(name, files, plugin) {
  const root = join(scratch, name)
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', '-c', 'gc.auto=0', ...args], {
      cwd: join(root, 'workspace'),
    })
  writeTree(join(root, 'workspace'), files)
  mkdirSync(join(root, 'home'))
  // Under another name, a shell is a program that the analysis cannot read.
  copyFileSync('/bin/sh', join(root, 'home', 'program'))
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Start'],
    ['gc', '-q'],
  ])
    git(...args)
  return { root, git, plugin, startUp: [], read: [], write: [] }
}

const large = repository('large', FILES)
const small = repository('small', FEW_FILES)
const alone = repository('alone', FEW_FILES, false)
const walked = { ...large, patch: [{ id: 'safekeep', config: { watch: false } }], read: [], write: [] }

async function run({ root, plugin, patch }, steps) {
  const ran = await runHost({ root, plugin, patch, preset: 'danger-full-access', steps, timeoutMs: 300_000 })
  if (ran.exitCode !== 0 || ran.toolResults.some(({ isError }) => isError)) throw new Error(ran.stderr)
  return ran
}

// A machine's speed drifts by more than the difference sought, so the hosts run at once and take turns call by call.
const waiting = []
let running = 0
async function awaitTurn() {
  const turn = Promise.withResolvers()
  waiting.push(turn)
  if (waiting.length === running) waiting.shift().resolve()
  await turn.promise
  await sleep(PAUSE_MS)
}

function leaveTurns() {
  running -= 1
  waiting.shift()?.resolve()
}

/** From the model's reply to the next request is one whole call, with all that DSH does around it. */
function timedSteps(side, calls) {
  let stopClock
  const step = (times, command) => async () => {
    stopClock?.()
    await awaitTurn()
    const start = performance.now()
    stopClock = () => times.push(performance.now() - start)
    return bash(command)
  }
  const repeat = (times, command) => Array.from({ length: calls }, (_, index) => step(times, command(index)))
  const finish = () => {
    stopClock()
    leaveTurns()
    return 'done'
  }
  return [
    ...repeat(side.read, (index) => `ls part0 | head -${index + 1}`),
    ...repeat(side.write, (index) => `~/program -c 'echo ${index} >> part0/dir${index}/file${index * 20}.txt'`),
    finish,
  ]
}

function inTurns(sides, calls) {
  running = sides.length
  return Promise.all(sides.map((side) => run(side, timedSteps(side, calls))))
}

// The first checkpoint is vault.bench.js's subject.
for (const side of [large, small]) await run(side, [bash('~/program -c :'), bash('~/program -c :')])
for (let round = 0; round < ROUNDS; round += 1) await inTurns([large, small, alone], CALLS)
await inTurns([walked], WALKED_CALLS)
for (let round = 0; round < STARTS; round += 1)
  for (const side of [small, alone]) side.startUp.push((await run(side, [])).bootMs)

const median = (times) => quantile(times, 0.5)
const added = (side) => median(side.write) - median(alone.write)
const gitStatus = await medianMs(11, () => large.git('status', '--porcelain'))
report('start-up', { ours: median(small.startUp), baseline: median(alone.startUp), target: '1.05' })
report(`a read-only call, ${FILES} files`, { ours: median(large.read), baseline: median(alone.read), target: '1.05' })
report(`added to a writing call, ${FILES} files, against one git status`, {
  ours: added(large),
  baseline: gitStatus,
  target: '0.1',
})
report('the same with a full walk in place of the watcher', { ours: added(walked), baseline: gitStatus })
report(`added to a writing call, ${FILES} files against ${FEW_FILES}`, {
  ours: added(large),
  baseline: added(small),
  target: '1.5',
})
