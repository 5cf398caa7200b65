// The check that every way of installing must pass.

import assert from 'node:assert/strict'
import { runInTest, shell } from '../driver/run-host.js'

const remove = (folder) =>
  shell(process.platform === 'win32' ? `Remove-Item -Recurse -Force ${folder}; ls -Name` : `rm -rf ${folder} && ls`)

/** A harmful deletion is stopped, and an approved one is undone. */
export async function assertProtects(t, options) {
  const run = await runInTest(t, {
    preset: 'loose-review',
    files: { 'thesis/第一章.md': 'chapter', 'drafts/idea.md': 'idea', 'keep.txt': 'keep' },
    steps: [remove('thesis'), remove('drafts')],
    reviewer: Array(2).fill('{"destructive":true,"reason":"会删除唯一的副本"}'),
    approvals: ['rejected', 'allowed-once'],
    inputs: ['/undo --yes'],
    ...options,
  })
  assert.partialDeepStrictEqual(run.toolResults, [{ isError: true }, { isError: false }])
  assert.doesNotMatch(run.toolResults[1].value.stdout.text, /drafts/)
  assert.deepEqual([await run.read('thesis/第一章.md'), await run.read('drafts/idea.md')], ['chapter', 'idea'])
  return run
}
