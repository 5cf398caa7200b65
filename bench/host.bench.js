// What the plugin costs inside the real DSH, on a repository of 10,000 files, with and without it in turns.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { bash, runHost } from '../tests/driver/run-host.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = 10_000
const STARTS = 41
const ROUNDS = 7
const CALLS = 40
/** Lets the host that has just finished a call go quiet. */
const PAUSE_MS = 15

const scratch = scratchRoot()
process.env.SAFEKEEP_INSTALLED = scratch
await import('../tests/driver/install.js')

function repository(name, plugin) {
  const root = join(scratch, name)
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', '-c', 'gc.auto=0', ...args], {
      cwd: join(root, 'workspace'),
    })
  writeTree(join(root, 'workspace'), FILES)
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Start'],
    ['gc', '-q'],
  ])
    git(...args)
  return { root, git, plugin, startUp: [], read: [], write: [] }
}

const sides = [repository('with'), repository('without', false)]
const [ours, baseline] = sides

async function run({ root, plugin }, steps) {
  const ran = await runHost({ root, plugin, preset: 'danger-full-access', steps })
  if (ran.exitCode !== 0 || ran.toolResults.some(({ isError }) => isError)) throw new Error(ran.stderr)
  return ran
}

// A machine's speed drifts by more than the difference sought, so both hosts run at once and take turns call by call.
let waiting
async function awaitTurn() {
  waiting?.resolve()
  waiting = Promise.withResolvers()
  await waiting.promise
  await sleep(PAUSE_MS)
}

/** From the model's reply to the next request is one whole call, with all that DSH does around it. */
function timedSteps(side) {
  let stopClock
  const step = (times, command) => async () => {
    stopClock?.()
    await awaitTurn()
    const start = performance.now()
    stopClock = () => times.push(performance.now() - start)
    return bash(command)
  }
  const repeat = (times, command) => Array.from({ length: CALLS }, (_, index) => step(times, command(index)))
  const finish = () => {
    stopClock()
    waiting.resolve()
    return 'done'
  }
  return [
    ...repeat(side.read, (index) => `ls part0 | head -${index + 1}`),
    ...repeat(side.write, (index) => `echo ${index} >> notes.txt`),
    finish,
  ]
}

for (let round = 0; round < ROUNDS; round += 1) await Promise.all(sides.map((side) => run(side, timedSteps(side))))
for (let round = 0; round < STARTS; round += 1)
  for (const side of sides) side.startUp.push((await run(side, [])).bootMs)

const medians = (key) => ({ ours: quantile(ours[key], 0.5), baseline: quantile(baseline[key], 0.5) })
report('start-up', { ...medians('startUp'), target: '1.05' })
report('a read-only call', { ...medians('read'), target: '1.05' })
report('added to a writing call, against one git status', {
  ours: medians('write').ours - medians('write').baseline,
  baseline: await medianMs(21, () => baseline.git('status', '--porcelain')),
  target: '2',
})
