// What the vault stores, against restic: many small files, a row in a large database, and the memory for a huge file.
// `node bench/store.bench.js 0.1` runs a tenth of each size.

import { execFileSync, spawnSync } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import { appendFileSync, createReadStream, mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout } from 'node:timers/promises'
import { diskUse, report, scratchRoot, timedCli, writeTree } from './measure.js'

const ROWS_ADDED = 5
/** The vault reads a file again if it was written just before it looked. */
const SETTLE_MS = 1100
const scale = Number(process.argv[2] ?? 1)
const target = (/** @type {string} */ limit) => (scale === 1 ? limit : undefined)
const root = scratchRoot()
const hasRestic = spawnSync('restic', ['version']).status === 0

/** @param {string} name */
function project(name) {
  const [workspace, dshHome, repository] = ['workspace', 'dsh', 'restic'].map((part) => join(root, `${name}-${part}`))
  mkdirSync(workspace)
  const restic = (/** @type {string[]} */ ...args) => {
    const env = { ...process.env, RESTIC_PASSWORD: 'benchmark', RESTIC_CACHE_DIR: join(root, 'restic-cache') }
    const start = performance.now()
    execFileSync('restic', ['--quiet', '--repo', repository, ...args], { cwd: workspace, env })
    return performance.now() - start
  }
  const cli = (/** @type {string[]} */ ...args) => timedCli(args, workspace, dshHome)
  /** Like a call's first checkpoint with the background behind it, it goes on until nothing is left. */
  const checkpoint = () => {
    let ms = 0
    for (;;) {
      const run = cli('checkpoint')
      ms += run.ms
      if (run.printed.uncovered.count === 0) return { ...run, ms }
      if (ms > 600_000) throw new Error('the checkpoint is incomplete')
    }
  }
  return { workspace, dshHome, repository, restic, cli, checkpoint }
}

async function smallFiles() {
  const count = 100_000 * scale
  const { workspace, dshHome, repository, restic, checkpoint } = project('small')
  writeTree(workspace, count)
  restic('init')
  await setTimeout(SETTLE_MS)
  const label = `${count} untracked files, against restic`
  report(`${label}, first checkpoint`, {
    ours: checkpoint().ms,
    baseline: restic('backup', '.'),
    target: target('0.5'),
  })
  report(`${label}, its disk`, {
    ours: diskUse(dshHome),
    baseline: diskUse(repository),
    unit: 'MB',
    target: target('1.5'),
  })
}

function databaseRow() {
  const { workspace, dshHome, repository, restic, checkpoint } = project('database')
  const database = new DatabaseSync(join(workspace, 'app.db'))
  database.exec(`CREATE TABLE t (x);
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${100_000 * scale})
    INSERT INTO t SELECT randomblob(1000) FROM n`)
  restic('init')
  const backUp = () => {
    checkpoint()
    restic('backup', '.')
    return { ours: diskUse(dshHome), baseline: diskUse(repository) }
  }
  const first = backUp()
  let last = first
  for (let row = 0; row < ROWS_ADDED; row += 1) {
    database.exec('INSERT INTO t VALUES (randomblob(1000))')
    last = backUp()
  }
  database.close()
  report(`a row in a database of ${100 * scale} MB, against restic`, {
    ours: (last.ours - first.ours) / ROWS_ADDED,
    baseline: (last.baseline - first.baseline) / ROWS_ADDED,
    unit: 'MB',
    target: target('0.5'),
  })
}

async function hugeFile() {
  const megabytes = Math.floor(1024 * scale)
  const { workspace, cli, checkpoint } = project('huge')
  const file = join(workspace, 'data.bin')
  for (let written = 0; written < megabytes; written += 1) appendFileSync(file, randomBytes(1 << 20))
  const hash = async () => {
    const hasher = createHash('sha256')
    for await (const bytes of createReadStream(file)) hasher.update(bytes)
    return hasher.digest('hex')
  }
  const original = await hash()
  const stored = checkpoint()
  rmSync(file)
  const restored = cli('restore', String(stored.printed.id), '--yes')
  if ((await hash()) !== original) throw new Error('the file did not come back')
  for (const [step, { ms, memory }] of Object.entries({ stored, restored })) {
    const cost = `${Math.round(ms)} ms, peak memory with Node's own ${Math.round(memory)} MB`
    console.log(`a file of ${megabytes} MB is ${step}: ${cost} (target 200)`)
  }
}

if (hasRestic) {
  await smallFiles()
  databaseRow()
} else {
  console.log('restic is not installed, so its rows are left out')
}
await hugeFile()
