// The turn-end check in a large repository against one of 1,000 files, with real receipts, and with a flooded
// scratch folder against a walk of it in Node. `node bench/cleanup.bench.js [FILES]`

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadNative } from '../plugins/native.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const FILES = Number(process.argv[2] ?? 100_000)
const SMALL = 1000
const ROUNDS = 11
/** Longer than the default `mtimeToleranceMs`. */
const SETTLE_MS = 2100

const root = scratchRoot()
const native = loadNative()
native.useDataDir(join(root, 'dsh-home', 'safekeep'))
const reviewer = new native.Reviewer({})
const cleanup = new native.TurnCleanup({})

function openSession(id, files) {
  const cwd = join(root, id)
  writeTree(cwd, files)
  const git = (...args) => execFileSync('git', ['-c', 'gc.auto=0', ...args], { cwd, stdio: 'ignore' })
  git('init')
  git('add', '.')
  git('-c', 'user.name=bench', '-c', 'user.email=bench@example.com', 'commit', '-m', 'files')
  return { id, cwd, turn: 0 }
}

/** Plays a turn whose one shell call does `work`, and times its check alone. */
async function playTurn(session, work) {
  const turn = ++session.turn
  const caller = { session: session.id, rootSession: session.id, turn, workspace: session.cwd }
  const call = reviewer.describe({ caller, hasVault: true, tool: 'bash', arguments: { command: './x' }, variables: {} })
  await call.begin()
  await cleanup.beginCall(session, [])
  work(session)
  await cleanup.endCall(session)
  await call.end()

  const sandbox = { cwd: session.cwd, additionalWritableRoots: [] }
  const flags = { noticeQueued: false, headless: false, vaultRowRuns: true }
  const start = performance.now()
  const notice = await cleanup.finishTurn(session, { turn, sandbox, ...flags })
  return { ms: performance.now() - start, notice }
}

const sessions = [openSession('large', FILES), openSession('small', SMALL)]

/** The two workspaces take turns, so that a busy machine slows both alike. */
async function compare(label, { rounds = ROUNDS, leaves, target }, work) {
  const times = [[], []]
  for (let round = 0; round < rounds; round += 1) {
    for (const [index, session] of sessions.entries()) {
      const { ms, notice } = await playTurn(session, work)
      assert.equal(notice !== null, leaves)
      times[index].push(ms)
    }
  }
  const [ours, baseline] = times.map((values) => quantile(values, 0.5))
  report(`${label}, ${FILES} files against ${SMALL}`, { ours, baseline, target })
}

const target = 'at most 1.5'
const edit = ({ cwd, turn }) => writeFileSync(join(cwd, 'part0', 'dir0', 'file0.txt'), `edited in turn ${turn}`)
const leave = ({ cwd, turn }) => writeFileSync(join(cwd, 'part0', 'dir0', `probe-${turn}.js`), `${cwd} ${turn}`)
await compare('check of a clean turn', { leaves: false, target }, edit)
await compare("first check with a leftover, which reads git's index", { rounds: 1, leaves: true }, leave)
await compare('check with a leftover', { leaves: true, target }, leave)

const small = sessions[1]
const scratch = join(small.cwd, '.agent-tmp')
const flood = await playTurn(small, () => writeTree(scratch, FILES))
const baseline = await medianMs(3, () => readdirSync(scratch, { recursive: true }))
report(`check after ${FILES} new scratch files, against listing them in Node`, { ours: flood.ms, baseline })
await sleep(SETTLE_MS)
const watchCall = () => cleanup.beginCall(small, []).then(() => cleanup.endCall(small))
report('what that folder adds to each later call', { ours: await medianMs(ROUNDS, watchCall), baseline })
