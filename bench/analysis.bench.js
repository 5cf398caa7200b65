// The analysis against cc-safety-net's `checkCommand`, command by command, and measuring a large target.
// SAFEKEEP_CORPUS names a JSONL file of commands to use in place of the accuracy cases. None is ever run.

import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { checkCommand } from 'cc-safety-net/api'
import { root as project } from '../scripts/run.js'
import { medianMs, quantile, report, scratchRoot, writeTree } from './measure.js'

const TARGET_FILES = 100_000

const workspace = join(scratchRoot(), 'home', 'project')
mkdirSync(workspace)
execFileSync('git', ['init', '-q'], { cwd: workspace })

/** @param {object[]} lines */
function explain(lines) {
  const args = [join(project, 'bin', 'dsh-safekeep.js'), 'explain', '--batch', '--cwd', workspace]
  const input = lines.map((line) => JSON.stringify(line)).join('\n')
  const output = execFileSync(process.execPath, args, { input, encoding: 'utf8', maxBuffer: 1 << 30 })
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
}

const corpus = readFileSync(process.env.SAFEKEEP_CORPUS ?? join(import.meta.dirname, 'accuracy', 'cases.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter(({ shell }) => shell === 'bash')
const answers = explain(corpus)
const ours = answers.map(({ micros }) => micros)
const theirs = corpus.map(({ command }) => {
  const start = performance.now()
  checkCommand({ command, cwd: workspace })
  return (performance.now() - start) * 1000
})
const unparsed = answers.filter(({ doubts }) => doubts.some(({ kind }) => kind === 'unparsed')).length
console.log(`${corpus.length} commands, ${unparsed} not parsed`)
report('median', { ours: quantile(ours, 0.5), baseline: quantile(theirs, 0.5), unit: 'µs', target: '0.05 on NL2Bash' })
report('99th percentile', { ours: quantile(ours, 0.99), baseline: quantile(theirs, 0.99), unit: 'µs' })

const target = join(workspace, 'big')
writeTree(target, TARGET_FILES)
const measured = explain(Array.from({ length: 5 }, () => ({ shell: 'bash', command: 'rm -rf big' })))
if (measured.some(({ files }) => files !== TARGET_FILES)) throw new Error('the target was not measured whole')
report(`measuring ${TARGET_FILES} untracked files, against readdir and stat in Node`, {
  ours: quantile(
    measured.map(({ micros }) => micros / 1000),
    0.5,
  ),
  baseline: await medianMs(5, () =>
    readdirSync(target, { recursive: true }).map((name) => statSync(join(target, name))),
  ),
})
