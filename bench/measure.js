// What the benchmarks share: throwaway trees, timing and the report line.

import { execFileSync } from 'node:child_process'
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** A folder that is removed when the process ends. HOME and DSH_HOME move into it. */
export function scratchRoot() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'safekeep-bench-')))
  process.on('exit', () => rmSync(root, { recursive: true, force: true }))
  const home = join(root, 'home')
  mkdirSync(home)
  Object.assign(process.env, { HOME: home, USERPROFILE: home, DSH_HOME: join(root, 'dsh-home') })
  return root
}

/**
 * Writes `count` different files of about 600 bytes, 20 to a folder.
 * @param {string} root
 * @param {number} count
 */
export function writeTree(root, count) {
  for (let index = 0; index < count; index += 1) {
    const folder = join(root, `part${Math.floor(index / 1000)}`, `dir${Math.floor(index / 20)}`)
    if (index % 20 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `file${index}.txt`), `${folder.slice(-12)} line of file ${index}\n`.repeat(19))
  }
}

/**
 * @param {number[]} values
 * @param {number} fraction 0.5 for the median
 */
export const quantile = (values, fraction) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))]

/**
 * The median time of `work`, in milliseconds.
 * @param {number} rounds
 * @param {() => unknown} work
 */
export async function medianMs(rounds, work) {
  const times = []
  for (let round = 0; round < rounds; round += 1) {
    const start = performance.now()
    await work()
    times.push(performance.now() - start)
  }
  return quantile(times, 0.5)
}

/**
 * Prints our figure beside the baseline's from the same run.
 * @param {string} label
 * @param {{ ours: number, baseline: number, unit?: string, target?: string }} figures
 */
export function report(label, { ours, baseline, unit = 'ms', target }) {
  const round = (/** @type {number} */ value) => Number(value.toPrecision(3))
  const ratio = `ratio ${round(ours / baseline)}${target ? ` (target ${target})` : ''}`
  console.log(`${label}: ${round(ours)} ${unit} against ${round(baseline)} ${unit}, ${ratio}`)
}

/**
 * Runs the command line with `--json` in a fresh process. Only the addon's own work is timed, as DSH has Node running
 * already. `memory` is the process's peak in megabytes.
 * @param {string[]} args
 * @param {string} cwd
 * @param {string} dshHome
 * @returns {{ printed: import('../plugins/dsh.d.ts').Dynamic, ms: number, memory: number }}
 */
export function timedCli(args, cwd, dshHome) {
  const script = `
    import { loadNative } from ${JSON.stringify(import.meta.resolve('../plugins/native.js'))}
    const native = loadNative()
    const start = performance.now()
    process.exitCode = native.runCli(${JSON.stringify([...args, '--json'])})
    console.log(JSON.stringify({ ms: performance.now() - start, memory: process.resourceUsage().maxRSS / 1024 }))`
  const options = { cwd, env: { ...process.env, DSH_HOME: dshHome } }
  const lines = execFileSync(process.execPath, ['--input-type=module', '-e', script], options).toString().trim()
  const [printed, cost] = lines.split('\n').map((line) => JSON.parse(line))
  return { printed, ...cost }
}

/**
 * The megabytes of new blocks. A hard link takes none.
 * @param {string} folder
 */
export function diskUse(folder) {
  const stats = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => lstatSync(join(folder, name)))
  const own = stats.filter((stat) => stat.isDirectory() || stat.nlink === 1)
  return own.reduce((bytes, stat) => bytes + stat.blocks * 512, 0) / (1 << 20)
}
