// 2,000 mixed tool calls in the real DSH, from two sessions at a time, with config reloads. It reads /proc, so it
// needs Linux.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { BIN } from '../tests/driver/cli.js'
import { bash, hostEnvironment, runHost } from '../tests/driver/run-host.js'
import { quantile, report, scratchRoot, writeTree } from './measure.js'

const ROUNDS = 20
const CALLS_PER_SESSION = 50
const QUOTA_MB = 16

const scratch = scratchRoot()
process.env.SAFEKEEP_INSTALLED = scratch
await import('../tests/driver/install.js')

/** Ten kinds of call. Each session works in a folder of its own, and keeps adding new content for the vault. */
const calls = (dir) => [
  bash(`mkdir -p ${dir} && head -c 300000 /dev/urandom > ${dir}/data.bin`),
  bash(`ls ${dir} && grep -rl line part0 | head -3`),
  { tool: 'brain_write', args: { path: `${dir}/notes.md`, content: `${Math.random()}` } },
  { tool: 'fsx_move', args: { from: `${dir}/notes.md`, to: `${dir}/kept.md` } },
  { tool: 'write', args: { file_path: `${dir}/probe-1.py`, content: 'print(1)' } },
  bash('sleep 0.01', { run_in_background: true }),
  bash('rm -rf part0'),
  { tool: 'fsx_delete', args: { path: `${dir}/kept.md` } },
  { tool: 'safekeep_undo', args: {} },
  bash(`rm -rf ${dir}`),
]

const made = new Map()
function nextCall({ sessionId }) {
  const index = made.get(sessionId) ?? 0
  made.set(sessionId, index + 1)
  const cycle = calls(`work-${sessionId.slice(-6)}-${Math.floor(index / 10)}`)
  return index < CALLS_PER_SESSION ? cycle[index % cycle.length] : 'done'
}

const patch = (round) => [
  { id: 'safekeep', config: { vaultQuotaMb: QUOTA_MB, language: round % 2 ? 'en' : 'zh' } },
  { id: 'destructive-command-review', config: { judge: 'facts', guardIntervalMs: 200 + round } },
  { id: 'brain-kit', config: { warn: round % 2 === 0 } },
  { id: 'turn-cleanup', config: { scanDepth: 3 + (round % 2) } },
]

const root = join(scratch, 'run')
writeTree(join(root, 'workspace'), 1000)
const config = {
  patchFile: join(root, 'dsh-home', 'profiles', 'headless', 'cordis.patch.yml'),
  patches: Array.from({ length: ROUNDS }, (_, round) => patch(round + 1)),
}
const run = await runHost({
  root,
  patch: patch(0),
  reloadsConfig: true,
  preset: 'loose-review',
  rows: [{ id: 'endurance', name: new URL('./endurance-row.js', import.meta.url).href, config }],
  subagentSteps: Array(4 * ROUNDS * CALLS_PER_SESSION).fill(nextCall),
  inputs: ['/endure'],
  env: { NODE_OPTIONS: '--expose-gc' },
  timeoutMs: 30 * 60_000,
})
if (run.exitCode !== 0 || run.commands[0].kind !== 'success') throw new Error(run.stderr + run.commands[0]?.text)

const refused = run.toolResults.filter(({ isError }) => isError).length
console.log(`${run.toolResults.length} calls (${refused} refused or failed), ${ROUNDS} reloads, ${run.wallMs} ms`)
const samples = JSON.parse(run.commands[0].text)
for (const [key, unit] of Object.entries({ residentMb: 'MB', heapMb: 'MB', threads: '', openFiles: '' })) {
  const median = (from) =>
    quantile(
      samples.slice(from, from + ROUNDS / 4).map((sample) => sample[key]),
      0.5,
    )
  report(`${key}, last quarter against second`, {
    ours: median((3 * ROUNDS) / 4),
    baseline: median(ROUNDS / 4),
    unit,
    target: 'about 1',
  })
}
const held = execFileSync('du', ['-sk', join(run.dshHome, 'safekeep', 'vault')], { encoding: 'utf8' })
report('the vault on disk, against its quota', {
  ours: Number.parseInt(held, 10) / 1024,
  baseline: QUOTA_MB,
  unit: 'MB',
  target: '1',
})
execFileSync(process.execPath, [BIN, 'doctor'], { env: hostEnvironment(root), stdio: 'inherit' })
