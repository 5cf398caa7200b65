// What the plugin costs inside the real DSH, on a repository of 10,000 files. Runs with and without it alternate.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { bash, runHost } from '../tests/driver/run-host.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = 10_000
const ROUNDS = 9
const CALLS = 30

const scratch = scratchRoot()
process.env.SAFEKEEP_INSTALLED = scratch
await import('../tests/driver/install.js')

function repository(name) {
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
  return { root, git, startUp: [], read: [], write: [] }
}

const [ours, baseline] = [repository('with'), repository('without')]
const repeat = (command) => Array.from({ length: CALLS }, (_, index) => bash(command(index)))
const steps = [...repeat(() => 'ls part0 | head -3'), ...repeat((index) => `echo ${index} >> notes.txt`)]

// The first round fills the caches, DSH's and the vault's alike.
for (let round = 0; round <= ROUNDS; round += 1) {
  for (const side of [ours, baseline]) {
    const run = await runHost({
      root: side.root,
      plugin: side === ours && undefined,
      preset: 'danger-full-access',
      steps,
    })
    if (run.exitCode !== 0 || run.toolResults.some(({ isError }) => isError)) throw new Error(run.stderr)
    // From one model request to the next is one whole call, with all that DSH does around it.
    const moments = run.requests.filter(({ kind }) => kind === 'agent').map(({ at }) => at)
    if (round === 0) continue
    side.startUp.push(run.bootMs)
    side.read.push((moments[CALLS] - moments[1]) / (CALLS - 1))
    side.write.push((moments[2 * CALLS] - moments[CALLS + 1]) / (CALLS - 1))
  }
}

const medians = (key) => ({ ours: quantile(ours[key], 0.5), baseline: quantile(baseline[key], 0.5) })
report('start-up', { ...medians('startUp'), target: '1.05' })
report('a read-only call', { ...medians('read'), target: '1.05' })
report('added to a writing call, against one git status', {
  ours: medians('write').ours - medians('write').baseline,
  baseline: await medianMs(21, () => baseline.git('status', '--porcelain')),
  target: '2',
})
