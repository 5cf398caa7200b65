// The breaker on events against the breaker that polls (`watch: false`): how far a deletion gets in the real DSH, and
// what watching a quiet command costs. `node bench/breaker.bench.js [FILES]`

import { copyFileSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadNative } from '../plugins/native.js'
import { bash, runHost } from '../tests/driver/run-host.js'
import { quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = Number(process.argv[2] ?? 100_000)
const DOOMED_FILES = FILES / 2
const DELETIONS = 3
const QUIET_MS = 5000
/** A folder that changed a moment ago is read again, whatever its time says. */
const SETTLE_MS = 200

const scratch = scratchRoot()
process.env.SAFEKEEP_INSTALLED = scratch
await import('../tests/driver/install.js')

const countFiles = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length

/** Under another name, `rm` is a program that the analysis cannot read. Nobody is there to ask, so it stays aborted. */
async function filesGone(watch) {
  const root = join(scratch, 'deletion')
  const run = await runHost({
    root,
    preset: 'danger-full-access',
    patch: [{ id: 'safekeep', config: { watch, vault: false } }],
    prepare({ home, workspace }) {
      copyFileSync('/bin/rm', join(home, 'tidy'))
      writeTree(join(workspace, 'data'), DOOMED_FILES)
    },
    steps: [bash('~/tidy -rf data')],
  })
  if (run.exitCode !== 0 || !run.toolResults[0].text.includes('执行期熔断')) throw new Error(run.toolResults[0]?.text)
  const gone = DOOMED_FILES - countFiles(run.workspace)
  rmSync(root, { recursive: true })
  return gone
}

const gone = { watched: [], polled: [] }
for (let round = 0; round < DELETIONS; round += 1) {
  gone.watched.push(await filesGone(true))
  gone.polled.push(await filesGone(false))
}
report(`files gone of ${DOOMED_FILES} before rm -rf is stopped`, {
  ours: quantile(gone.watched, 0.5),
  baseline: quantile(gone.polled, 0.5),
  unit: 'files',
  target: '0.2',
})

// This part calls the addon from here, since an idle DSH's own garbage collector uses more time than is sought.
const workspace = join(scratch, 'workspace')
writeTree(workspace, FILES)
await sleep(SETTLE_MS)
const native = loadNative()
native.useDataDir(join(scratch, 'data'))
const reviewer = new native.Reviewer({})
const caller = { session: 'bench', rootSession: 'bench', workspace }

async function watchQuietCommand(watch) {
  native.applySettings({ watch })
  const input = { caller, hasVault: false, tool: 'bash', arguments: { command: './program' }, variables: {} }
  const breaker = new native.Breaker(reviewer, reviewer.describe(input))
  await breaker.open()
  breaker.watch(() => {})
  await sleep(SETTLE_MS)
  const before = process.cpuUsage()
  await sleep(QUIET_MS)
  const { user, system } = process.cpuUsage(before)

  const delay = monitorEventLoopDelay({ resolution: 1 })
  delay.enable()
  await sleep(QUIET_MS / 2)
  delay.disable()
  breaker.unwatch()
  await breaker.ran(false)
  return { cpuMs: (user + system) / 1000, stallMs: delay.max / 1e6 }
}

const polled = await watchQuietCommand(false)
const watched = await watchQuietCommand(true)
report(`CPU during ${QUIET_MS / 1000} s of a quiet command, ${FILES} files`, {
  ours: watched.cpuMs,
  baseline: polled.cpuMs,
  target: '0.05',
})
report('longest event-loop stall meanwhile', { ours: watched.stallMs, baseline: polled.stallMs })
