// Data written in each format must open whole in every later release. A fixture is never regenerated.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, readlinkSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { loadNative } from '../../plugins/native.js'
import { throwawayHome } from '../driver/cli.js'

const ON_UNIX = { skip: process.platform === 'win32' }

function open(t, format = 1) {
  const home = throwawayHome(t)
  const dataDir = join(home.dshHome, 'safekeep')
  cpSync(join(import.meta.dirname, `../fixtures/stored/format-${format}`), dataDir, { recursive: true })
  return { ...home, dataDir }
}

function receipts({ cli }) {
  const { checkpoints } = cli(['list', '--json']).lines()[0]
  // A repair adds a checkpoint of its own, for content whose names are lost.
  const calls = checkpoints.filter(({ receipt }) => receipt)
  return calls.map(({ id, call, receipt }) => [id, call.command, receipt.lost])
}

/** Each fixture's call 2 removed the folder 论文 from a repository. Returns where it was restored to. */
function assertRestores({ cli, root }) {
  const then = join(root, 'then')
  const restored = cli(['restore', '2', '--to', then, '--yes'])
  assert.equal(restored.status, 0, restored.stdout + restored.stderr)
  const read = (name) => readFileSync(join(then, name), 'utf8')
  assert.deepEqual([read('论文/第 1 章.md'), read('README.md')], ['第一章\r\n', 'tracked\n'])
  assert.equal(statSync(join(then, '论文/build.sh')).mode & 0o777, 0o755)
  assert.equal(readlinkSync(join(then, '论文/link')), 'build.sh')
  execFileSync('git', ['fsck', '--full'], { cwd: then })
  assert.equal(String(execFileSync('git', ['log', '--format=%s'], { cwd: then })), 'Start\n')
  return then
}

test('a vault of format 1 lists its receipts and gives back every byte', ON_UNIX, (t) => {
  const stored = open(t)
  assert.deepEqual(receipts(stored), [
    [4, 'rm probe-1.py', 1],
    [3, 'echo probe > probe-1.py', 0],
    [2, 'rm -rf 论文', 2],
  ])
  assertRestores(stored)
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

for (const hasIndex of [true, false]) {
  test(`a vault of format 2 gives back every byte, ${hasIndex ? 'with' : 'without'} its index`, ON_UNIX, (t) => {
    const stored = open(t, 2)
    if (!hasIndex) {
      rmSync(join(stored.dataDir, 'vault/index.sqlite'))
      stored.cli(['verify', '--repair'])
    }
    assert.equal(stored.cli(['verify']).status, 0)
    assert.deepEqual(receipts(stored), [
      [2, 'rm -rf 论文', 4],
      [1, 'echo last >> 论文/data.csv', 0],
    ])
    const folder = join(assertRestores(stored), '论文')
    const rows = Array.from({ length: 40_000 }, (_, index) => `${index + 1}\n`).join('')
    assert.equal(readFileSync(join(folder, 'data.csv'), 'utf8'), `${rows}last\n`)
    const image = Buffer.concat([Buffer.alloc(16 << 20), Buffer.from('end')])
    assert.ok(readFileSync(join(folder, 'disk.img')).equals(image))
  })
}
