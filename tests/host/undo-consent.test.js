// What the vault changes about questions: the breaker gives back, approvals promise undo, own files ask nobody.

import assert from 'node:assert/strict'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { waitForJob } from '../driver/parts.js'
import { bash } from '../driver/run-host.js'
import {
  actions,
  dataFile,
  disabled,
  holds,
  many,
  opaque,
  PERSISTENT_SHELL,
  reviewRow,
  reviews,
  runReviewed,
  SEVERE,
  safekeepRow,
  THESIS,
  toldToAgent,
  typed,
} from '../review/support.js'

const BREAKER = reviewRow({ deletionThreshold: 12, guardIntervalMs: 50 })
const DATA = many('data', 12)

test('a compiled program deletes 1,000 files in an instant, the person refuses, and all are back', async (t) => {
  const files = many('data', 1000)
  const run = await runReviewed(t, {
    files,
    patch: [reviewRow({ guardIntervalMs: 5000 }), safekeepRow({ watch: false })],
    steps: [bash(opaque('rm -r data; echo run >> runs'))],
    approvals: ['rejected'],
  })
  assert.match(run.approvals[0].reason, /已删除 1000 个文件，命令已经结束。是否保留.*全部从保险库恢复/s)
  assert.match(run.toolResults[0].text, /已全部恢复/)
  assert.doesNotMatch(run.toolResults[0].text, /期间丢失了/)
  assert.ok(holds(run, { ...files, runs: 'run\n' }))
})

test('an aborted command’s deletions return on a refusal, stay when kept, and wait for undo with no answer', async (t) => {
  const files = { ...many('a', 12), ...many('b', 12), ...many('c', 12) }
  const run = await runReviewed(t, {
    files,
    patch: [BREAKER],
    steps: ['a', 'b', 'c'].map((name) => bash(opaque(`if rm ${name}/*; then sleep 20; fi`))),
    approvals: ['rejected', 'allowed-once'],
  })
  assert.deepEqual([holds(run, many('a', 12)), run.exists('b/f0.txt'), run.exists('c/f0.txt')], [true, false, false])
  assert.match(run.toolResults[1].text, /\/undo \d+.*已从头重新执行/s)
  assert.match(run.toolResults[2].text, /文件尚未恢复.*\/undo \d+/)
})

test('a program that empties and guts files is aborted too, and a refusal brings their content back', async (t) => {
  const files = { ...many('a', 4), ...many('b', 4), ...many('chapters', 4) }
  const script = 'rm a/*; for f in b/*; do : > $f; done; for f in chapters/*; do printf x > $f; done; sleep 20'
  const run = await runReviewed(t, { files, patch: [BREAKER], steps: [bash(opaque(script))], approvals: ['rejected'] })
  assert.match(run.approvals[0].reason, /已删除 4 个文件，另有 8 个文件的内容.*命令已中止.*全部从保险库恢复/s)
  assert.ok(holds(run, files))
})

test('a refusal brings back what a background job deleted', async (t) => {
  const run = await runReviewed(t, {
    files: DATA,
    patch: [BREAKER],
    steps: [bash(opaque('rm -r data; sleep 20'), { run_in_background: true }), waitForJob, bash('sleep 1')],
    approvals: ['rejected'],
  })
  assert.match(toldToAgent(run), /已全部恢复/)
  assert.ok(holds(run, DATA))
})

test('an approval promises undo only for what is stored, and a refused call leaves no checkpoint', async (t) => {
  const run = await runReviewed(t, {
    files: { ...THESIS, 'raw/scan.bin': 'scan' },
    patch: [reviewRow({ judge: 'facts' }), safekeepRow({ vaultExclude: ['*.bin'] })],
    steps: [
      'rm -r thesis',
      'rm -r raw',
      `rm -rf "$(${opaque('echo raw')})"`,
      './absent/terraform destroy',
      'rm -r thesis "$DSH_HOME"',
    ].map((command) => bash(command)),
    approvals: Array(5).fill('rejected'),
    inputs: ['/undo 1'],
  })
  const promises = run.approvals.map(({ reason }) => reason.split('\n').at(-1))
  const expected = [
    /^可以撤销/,
    /^不能完全撤销.*scan\.bin/,
    /^不保证能撤销/,
    /^对远程数据.*无法撤销/,
    /^无法撤销：保险库也/,
  ]
  for (const [index, pattern] of expected.entries()) assert.match(promises[index], pattern)
  assert.equal(run.commands[0].kind, 'error')
})

test('with vault: false nothing is copied or promised, and review goes on', async (t) => {
  const run = await runReviewed(t, {
    patch: [reviewRow({ judge: 'facts' }), safekeepRow({ vault: false })],
    steps: [bash('echo mine > own.md'), bash('rm own.md')],
    approvals: ['rejected'],
  })
  assert.match(run.approvals[0].reason, /无法撤销：保险库未启用/)
  assert.doesNotMatch(run.toolResults[1].text + run.stderr, /fsx_delete|撤销保护/)
  assert.equal(existsSync(dataFile(run, 'vault')), false)
})

test('deleting a few of the agent’s own files asks nobody and can be undone, unless the user has saved one', async (t) => {
  let workspace
  const afterUserSaves = () => {
    writeFileSync(join(workspace, 'shared.md'), 'the user’s words')
    return bash('rm shared.md')
  }
  const run = await runReviewed(t, {
    prepare: (paths) => ({ workspace } = paths),
    steps: [
      { tool: 'write', args: { file_path: 'draft.md', content: 'draft' } },
      bash(
        'echo more >> draft.md; echo a > made.md; echo b > shared.md; mkdir lots; for n in {1..30}; do echo $n > lots/$n.md; done',
      ),
      bash('rm draft.md made.md'),
      afterUserSaves,
      bash('rm -r lots'),
    ],
    reviewer: [SEVERE, SEVERE],
    approvals: ['rejected', 'rejected'],
    inputs: ['/undo 3 --yes'],
  })
  assert.deepEqual([actions(run), reviews(run).length], [['allow', 'ask', 'ask'], 2])
  assert.ok(holds(run, { 'draft.md': 'draftmore\n', 'made.md': 'a\n', 'shared.md': 'the user’s words' }))
})

test('a refusal points to fsx_delete, which deletes reversibly and trips no breaker', async (t) => {
  const run = await runReviewed(t, {
    preset: 'danger-full-access',
    files: DATA,
    patch: [reviewRow({ judge: 'facts', deletionThreshold: 10, guardIntervalMs: 50 })],
    steps: [
      bash(opaque('until [ -e stop ]; do sleep 0.05; done'), { run_in_background: true }),
      bash('rm -r data'),
      { tool: 'fsx_delete', args: { path: 'data' } },
      bash('sleep 0.2; ls'),
    ],
    inputs: ['/undo --yes'],
  })
  assert.match(run.toolResults[1].text, /用 fsx_delete 工具删除/)
  assert.doesNotMatch(run.toolResults[3].text, /data/)
  assert.deepEqual([actions(run), holds(run, DATA)], [['deny'], true])
})

test('a command aborted in a persistent shell is never run again, since that shell is now elsewhere', async (t) => {
  const run = await runReviewed(t, {
    files: { ...DATA, 'top.txt': 'work' },
    rows: PERSISTENT_SHELL,
    patch: [BREAKER, disabled('tool-bash')],
    steps: ['cd data', opaque('rm *.txt; sleep 20')].map(typed),
    approvals: ['allowed-once'],
  })
  assert.match(run.approvals[0].reason, /是否保留这次删除/)
  assert.match(run.toolResults[1].text, /shell 已重置/)
  assert.deepEqual([run.exists('data/f0.txt'), run.exists('top.txt')], [false, true])
})

test('the breaker says what did not come back, and what undo could not bring back', async (t) => {
  const run = await runReviewed(t, {
    files: { ...DATA, ...THESIS, ...many('raw', 12) },
    patch: [BREAKER, safekeepRow({ vaultExclude: ['raw/f1*'] })],
    steps: [bash(opaque('echo more >> thesis/chapter1.md; rm -r data')), bash(opaque('rm -r raw'))],
    approvals: ['rejected'],
    inputs: ['/undo 1 --yes'],
  })
  assert.match(run.toolResults[0].text, /已全部恢复。\n.*还改动了.*\/undo 1 /)
  assert.match(run.toolResults[1].text, /另外 3 个不在保险库里/)
  assert.ok(holds(run, { ...DATA, ...THESIS }))
})
