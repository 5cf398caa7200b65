// An anchor edit by brain_write against a plain read, write and fsync of the same file.
// Arguments: the sizes in MB; 10 and 100 by default.

import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { loadNative } from '../plugins/native.js'
import { quantile, report, scratchRoot } from './measure.js'

const MB = 1 << 20
const ROUNDS = 9

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { memory: { type: 'boolean' }, vault: { type: 'boolean' } },
})
const root = scratchRoot()
const cwd = join(root, 'work')
const path = join(cwd, 'notes.md')
const native = loadNative()
native.useDataDir(join(root, 'data'))
const brain = new native.BrainKit({ warn: false })

/**
 * Writes the file a megabyte at a time, so that making it does not raise the peak of memory.
 * @param {number} megabytes
 */
function makeFile(megabytes) {
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd)
  const line = '一行普通的笔记, with some English and the ending that Windows gives it\r\n'
  const block = Buffer.from(line.repeat(MB / Buffer.byteLength(line)))
  for (let written = 0; written < megabytes; written += 1) appendFileSync(path, block)
  appendFileSync(path, 'revision\r\n0\r\n', { flush: true })
}

/**
 * The anchor spans a line ending, which is the slower kind, and stands at the end of the file.
 * @param {number} revision
 * @param {boolean} vaultRowRuns
 */
async function edit(revision, vaultRowRuns) {
  const args = { path, anchor: `revision\n${revision}`, replacement: `revision\n${revision + 1}` }
  const sandbox = { mode: 'workspace-write', cwd, additionalWritableRoots: [] }
  const { result } = await brain.write({ tool: 'brain_write', arguments: JSON.stringify(args), sandbox, vaultRowRuns })
  if (result.status !== 'written' || vaultRowRuns !== 'undoId' in result) throw new Error(JSON.stringify(result))
}

/** @param {() => unknown} work */
async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/**
 * @param {number} megabytes
 * @param {boolean} vault
 */
async function compare(megabytes, vault) {
  makeFile(megabytes)
  const [plain, ours] = /** @type {number[][]} */ ([[], []])
  // In turns, so that both meet the same load on the disk.
  for (let round = 0; round < ROUNDS; round += 1) {
    plain.push(await timed(() => writeFileSync(path, readFileSync(path), { flush: true })))
    ours.push(await timed(() => edit(round, vault)))
  }
  const label = `${megabytes} MB, vault ${vault ? 'on' : 'off'}`
  report(`${label}, time`, { ours: quantile(ours, 0.5), baseline: quantile(plain, 0.5), target: '≤ 3' })
  const args = [import.meta.filename, '--memory', ...(vault ? ['--vault'] : []), String(megabytes)]
  const grown = Number(execFileSync(process.execPath, args, { encoding: 'utf8' }))
  report(`${label}, peak memory`, { ours: grown, baseline: megabytes, unit: 'MB', target: '< 5' })
}

const sizes = positionals.length > 0 ? positionals.map(Number) : [10, 100]
if (values.memory) {
  makeFile(sizes[0])
  const before = process.memoryUsage.rss()
  await edit(0, values.vault ?? false)
  console.log((process.resourceUsage().maxRSS * 1024 - before) / MB)
} else {
  for (const megabytes of sizes) for (const vault of [true, false]) await compare(megabytes, vault)
}
