// Data written by format 1 must open whole in every later release. The fixture is never regenerated.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { loadNative } from '../../plugins/native.js'
import { throwawayHome } from '../driver/cli.js'

function open(t) {
  const home = throwawayHome(t)
  const dataDir = join(home.dshHome, 'safekeep')
  cpSync(join(import.meta.dirname, '../fixtures/stored/format-1'), dataDir, { recursive: true })
  return { ...home, dataDir }
}

test('a vault of format 1 lists its receipts and gives back every byte', {
  skip: process.platform === 'win32',
}, (t) => {
  const { cli, root } = open(t)
  const { checkpoints } = cli(['list', '--json']).lines()[0]
  const summary = checkpoints.map(({ id, call, receipt }) => [id, call.command, receipt.lost])
  assert.deepEqual(summary, [
    [4, 'rm probe-1.py', 1],
    [3, 'echo probe > probe-1.py', 0],
    [2, 'rm -rf 论文', 2],
  ])

  const then = join(root, 'then')
  const restored = cli(['restore', '2', '--to', then, '--yes'])
  assert.equal(restored.status, 0, restored.stdout + restored.stderr)
  const read = (name) => readFileSync(join(then, name), 'utf8')
  assert.deepEqual([read('论文/第 1 章.md'), read('README.md')], ['第一章\r\n', 'tracked\n'])
  assert.equal(statSync(join(then, '论文/build.sh')).mode & 0o777, 0o755)
  assert.equal(readlinkSync(join(then, '论文/link')), 'build.sh')
  execFileSync('git', ['fsck', '--full'], { cwd: then })
  assert.equal(String(execFileSync('git', ['log', '--format=%s'], { cwd: then })), 'Start\n')
})

test('its audit log is read line for line', (t) => {
  const { cli, dataDir } = open(t)
  const written = readFileSync(join(dataDir, 'audit.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  assert.equal(written.length, 3)
  assert.partialDeepStrictEqual(cli(['log', '--json']).lines(), written)
})

test('its ledger gives the same figures', async (t) => {
  const native = loadNative()
  native.useDataDir(open(t).dataDir)
  const cleanup = new native.TurnCleanup({})
  t.after(() => cleanup.stop())
  const { body } = await native.answerWeb({ method: 'cleanup-stats' }, { rows: {}, notices: [], agentIsBusy: false })
  assert.partialDeepStrictEqual(body.value, { gates: 1, reported: 1, cleaned: 1, cleanedBytes: 6, compliance: 1 })
})
