// The tree's memory, and how it grows to a million files. `node bench/tree.bench.js [FILES]`

import { execFileSync } from 'node:child_process'
import { closeSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { loadNative } from '../plugins/native.js'
import { medianMs, report, scratchRoot } from './measure.js'

const MB = 1 << 20
const FILES_PER_FOLDER = 20
const FILES_PER_PART = 1000
const CALLS = 21
const ALLOWED_MB_PER_FILE = 40 / 100_000

const { values, positionals } = parseArgs({ allowPositionals: true, options: { measure: { type: 'string' } } })
const scratch = scratchRoot()

/** Runs in a process of its own, so that one size's memory does not hide the other's. */
async function measure(workspace) {
  const native = loadNative()
  native.useDataDir(join(scratch, 'data'))
  native.applySettings({ vaultBudgetMs: 3_600_000 })
  const reviewer = new native.Reviewer({ guardScanBudget: 500_000 })
  const caller = { session: 'bench', rootSession: 'bench', workspace }
  await native.beginTurn(caller.session, workspace)
  const describe = (hasVault) =>
    reviewer.describe({ caller, hasVault, tool: 'bash', arguments: { command: './program' }, variables: {} })
  // The first analysis loads the rules, whose memory is not the tree's.
  await reviewer.review(describe(false), false, []).open()
  async function call(hasVault) {
    const described = describe(hasVault)
    const breaker = new native.Breaker(reviewer, described)
    await described.begin()
    await breaker.open()
    breaker.unwatch()
    const warning = await described.end()
    if (warning) throw new Error(warning)
    await breaker.ran(false)
  }
  const before = process.memoryUsage.rss()
  const loadMs = await medianMs(1, () => call(false))
  const treeMb = (process.memoryUsage.rss() - before) / MB
  const firstCallMs = await medianMs(1, () => call(true))
  const peakMb = (process.resourceUsage().maxRSS * 1024 - before) / MB
  return { loadMs, treeMb, firstCallMs, peakMb, callMs: await medianMs(CALLS, () => call(true)) }
}

/** The files are empty, so that this measures the tree and not the store. */
function growTo(workspace, from, to) {
  for (let index = from; index < to; index += 1) {
    const part = `part${Math.floor(index / FILES_PER_PART)}`
    const folder = join(workspace, part, `dir${Math.floor(index / FILES_PER_FOLDER)}`)
    if (index % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true })
    closeSync(openSync(join(folder, `file${index}.txt`), 'w'))
  }
  return JSON.parse(
    execFileSync(process.execPath, [import.meta.filename, '--measure', workspace], { encoding: 'utf8' }),
  )
}

if (values.measure) {
  console.log(JSON.stringify(await measure(values.measure)))
} else {
  const files = Number(positionals[0] ?? 1_000_000)
  const tenth = files / 10
  const workspace = join(scratch, 'workspace')
  const small = growTo(workspace, 0, tenth)
  const large = growTo(workspace, tenth, files)
  const allowed = tenth * ALLOWED_MB_PER_FILE
  report(`the tree of ${tenth} files, against its limit`, {
    ours: small.treeMb,
    baseline: allowed,
    unit: 'MB',
    target: '1',
  })
  const grown = (label, key, unit) =>
    report(`${label}, ${files} files against ${tenth}`, { ours: large[key], baseline: small[key], unit, target: '10' })
  grown('the tree', 'treeMb', 'MB')
  grown('reading the tree', 'loadMs')
  grown('the first checkpoint and receipt', 'firstCallMs')
  grown('their peak memory', 'peakMb', 'MB')
  grown('a later call', 'callMs')
}
