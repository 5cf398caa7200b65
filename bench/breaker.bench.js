// A quiet poll of the breaker against counting files in Node, and what polling does to the event loop.
// `node bench/breaker.bench.js [FILES]`

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadNative } from '../plugins/native.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = Number(process.argv[2] ?? 100_000)
const ROUNDS = 21
const PAUSE_MS = 20

const root = scratchRoot()
const workspace = join(root, 'workspace')
writeTree(workspace, FILES)
// A folder that changed a moment ago is read again, whatever its time says.
await sleep(200)

const native = loadNative()
native.useDataDir(join(root, 'dsh-home', 'safekeep'))
const reviewer = new native.Reviewer({})
const caller = { session: 'bench', rootSession: 'bench', workspace }
const shellCall = (command) =>
  reviewer.describe({ caller, hasVault: true, tool: 'bash', arguments: { command }, variables: {} })
const arm = () => native.armBreaker(reviewer, shellCall('./program'))

function countInNode(dir = workspace) {
  let count = 0
  for (const entry of readdirSync(dir, { withFileTypes: true }))
    count += entry.isDirectory() ? countInNode(join(dir, entry.name)) : Number(entry.isFile())
  return count
}

/** The longest that a timer was kept waiting while `poll` ran again and again. */
async function longestStallMs(poll) {
  const delay = monitorEventLoopDelay({ resolution: 1 })
  delay.enable()
  for (let round = 0; round < ROUNDS; round += 1) {
    await sleep(PAUSE_MS)
    await poll()
  }
  delay.disable()
  return delay.max / 1e6
}

console.log(`${countInNode()} files`)
const baseline = await medianMs(ROUNDS, countInNode)
report('arming for the first time', { ours: await medianMs(1, arm), baseline })
report('arming again', { ours: await medianMs(ROUNDS, arm), baseline })
const breaker = await arm()
// In turns, since a machine's speed drifts.
const [polls, counts] = [[], []]
for (let round = 0; round < ROUNDS; round += 1) {
  polls.push(await medianMs(3, () => breaker.poll()))
  counts.push(await medianMs(3, countInNode))
}
report('quiet poll', { ours: quantile(polls, 0.5), baseline: quantile(counts, 0.5), target: 'at most 0.1' })
report('longest event-loop stall while polling', {
  ours: await longestStallMs(() => breaker.poll()),
  baseline: await longestStallMs(countInNode),
  target: 'ours under 5 ms',
})

console.log(`longest stall with no polling at all: ${(await longestStallMs(() => {})).toFixed(1)} ms`)

async function passReadOnly() {
  const call = shellCall('ls -la && git status')
  await reviewer.review(call, false, []).open()
  await call.begin()
  await call.end()
}
report('all that a read-only call costs', { ours: await medianMs(201, passReadOnly), baseline })
