// A checkpoint against `git add -A && git write-tree` into a shadow repository.
// `node bench/vault.bench.js 2000` runs other sizes. SAFEKEEP_BENCH_VOLUME names a folder on another volume.

import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { diskUse, quantile, report, scratchRoot, timedCli, writeTree } from './measure.js'

const ROUNDS = 9
const given = process.argv.slice(2).map(Number)
const root = scratchRoot()
const otherVolume = process.env.SAFEKEEP_BENCH_VOLUME ?? '/dev/shm'

/**
 * @param {string} cwd
 * @param {string[]} args
 */
function git(cwd, ...args) {
  const config = ['user.name=Dev', 'user.email=dev@example.com', 'gc.auto=0', 'maintenance.auto=false']
  execFileSync('git', [...config.flatMap((setting) => ['-c', setting]), ...args], { cwd, stdio: 'pipe' })
}

/**
 * @param {string} workspace
 * @param {string} dshHome
 * @param {number} count the files that it must hold at least
 * @returns {{ ms: number, memory: number }}
 */
function checkpoint(workspace, dshHome, count) {
  const { printed: taken, ...cost } = timedCli(['checkpoint'], workspace, dshHome)
  if (taken.uncovered.count > 0 || taken.files < count) throw new Error('the checkpoint is incomplete')
  return cost
}

/**
 * @param {string} workspace
 * @param {string} shadow
 */
function shadowCommit(workspace, shadow) {
  const start = performance.now()
  for (const args of [['add', '-A'], ['write-tree']]) git(workspace, `--git-dir=${shadow}`, '--work-tree=.', ...args)
  return performance.now() - start
}

/** @param {number} count */
async function createWorkspace(count) {
  const workspace = join(root, `workspace-${count}`)
  writeTree(workspace, count)
  git(workspace, 'init')
  // This writes a pack straight away, where `git gc` would first need every object loose.
  git(workspace, '-c', 'core.bigFileThreshold=1', 'add', '-A')
  git(workspace, 'commit', '-qm', 'all')
  git(workspace, 'gc')
  for (let index = 0; index < count; index += 100) {
    const folder = join(workspace, `part${Math.floor(index / 1000)}`, `dir${index / 20}`)
    writeFileSync(join(folder, 'untracked.txt'), `line of untracked file ${index}\n`.repeat(21))
  }
  // Both sides read a file again if it was written just before they looked.
  await setTimeout(1100)
  return workspace
}

/**
 * @param {string} workspace
 * @param {string} dshHome
 * @param {string} shadow
 * @param {number} count
 */
function laterTimes(workspace, dshHome, shadow, count) {
  const rounds = Array.from({ length: ROUNDS }, () => {
    appendFileSync(join(workspace, 'part0', 'dir0', 'file0.txt'), 'an edit\n')
    return [checkpoint(workspace, dshHome, count).ms, shadowCommit(workspace, shadow)]
  })
  const [ours, baseline] = [0, 1].map((side) =>
    quantile(
      rounds.map((round) => round[side]),
      0.5,
    ),
  )
  return { ours, baseline }
}

for (const count of given.length > 0 ? given : [10_000, 100_000]) {
  const workspace = await createWorkspace(count)
  const [shadow, dshHome, farHome] = ['shadow', 'dsh', 'far-dsh'].map((name) => join(root, `${name}-${count}`))
  const target = (/** @type {string} */ limit) => (count === 100_000 ? limit : undefined)
  git(root, 'init', '--bare', shadow)
  const first = checkpoint(workspace, dshHome, count)
  const baseline = shadowCommit(workspace, shadow)
  const disk = { baseline: diskUse(shadow), unit: 'MB' }
  report(`${count} files, first checkpoint`, { ours: first.ms, baseline, target: target('0.25') })
  report(`${count} files, its disk`, { ours: diskUse(dshHome), ...disk, target: target('0.1') })
  report(`${count} files, later checkpoint`, { ...laterTimes(workspace, dshHome, shadow, count), target: target('1') })
  console.log(`${count} files, peak memory with Node's own: ${Math.round(first.memory)} MB (target 100)`)

  if (!existsSync(otherVolume) || lstatSync(otherVolume).dev === lstatSync(root).dev) {
    console.log('no other volume: set SAFEKEEP_BENCH_VOLUME')
    continue
  }
  const vaultDir = mkdtempSync(join(otherVolume, 'safekeep-bench-'))
  process.on('exit', () => rmSync(vaultDir, { recursive: true, force: true }))
  mkdirSync(join(farHome, 'safekeep'), { recursive: true })
  writeFileSync(join(farHome, 'safekeep', 'applied-config.json'), JSON.stringify({ vaultDir, vaultMinFreeMb: 0 }))
  const label = `${count} files, vault in ${otherVolume}`
  report(`${label}, first checkpoint`, { ours: checkpoint(workspace, farHome, count).ms, baseline })
  report(`${label}, its disk`, { ours: diskUse(farHome) + diskUse(vaultDir), ...disk })
  report(`${label}, later checkpoint`, laterTimes(workspace, farHome, shadow, count))
}
