import assert from 'node:assert/strict'
import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { putInOrder, runCleanup, write } from '../cleanup/host.js'
import { bash } from '../driver/run-host.js'

const family = (original, count) => Array.from({ length: count }, (_, index) => `${original}.bak-${index + 1}`)
const pruning = (retention) => ({ logFile: 'cleanup.log', backupRetention: { keep: 1, mode: 'prune', ...retention } })

test('excess backups are listed, those that retention keeps are not, and deleting them asks nobody', async (t) => {
  const run = await runCleanup(t, {
    prepare: ({ workspace }) =>
      putInOrder(workspace, ['app.yml.bak.md', 'app.yml.bak-final.md', ...family('app.yml', 4), 'app.yml']),
    steps: [bash('cp app.yml app.yml.bak-5'), write('probe-a.js'), 'done', bash('rm app.yml.bak-1 app.yml.bak-2')],
  })
  assert.deepEqual(run.listed, [['probe-a.js', 'app.yml.bak-1', 'app.yml.bak-2']])
  assert.match(run.notices[0].text, /did not create\.\n\n\[Turn cleanup\] Each file keeps its newest backups \(3\)/)
  assert.deepEqual([run.approvals, run.requestsOf('plugin')], [[], []])
  assert.deepEqual(run.ledger()[0].verify.cleanedBackups, ['app.yml.bak-1', 'app.yml.bak-2'])
})

for (const vault of [true, false]) {
  test(`the backups of brain_write are a family like any other, with the vault ${vault ? 'on' : 'off'}`, async (t) => {
    const rewrite = (content) => ({ tool: 'brain_write', args: { path: 'notes.md', content } })
    const run = await runCleanup(t, {
      settings: { vault },
      config: { backupRetention: { keep: 2 } },
      files: { 'notes.md': 'first' },
      steps: [rewrite('second'), rewrite('third'), rewrite('fourth'), 'done'],
    })
    assert.deepEqual(await Promise.all(run.listed.flat().map(run.read)), ['first'])
  })
}

test('pruning is quiet, and can be undone', async (t) => {
  const run = await runCleanup(t, {
    config: pruning(),
    prepare: ({ workspace }) => putInOrder(workspace, [...family('a.txt', 3), 'a.txt']),
    steps: [bash('echo more >> a.txt'), 'done', bash('ls a.txt*'), 'done'],
    // A pruned backup is no loss, so it takes its id.
    inputs: ['what is left?', '/undo 2 --yes'],
  })
  assert.deepEqual([run.listed, run.requestsOf('agent').length], [[], 4])
  assert.equal(run.toolResults[1].text.trim(), 'a.txt\na.txt.bak-3')
  assert.match(await run.read('cleanup.log'), / prune .* deleted=2 bytes=22 keep=1 paths=\[a.txt.bak-1, a.txt.bak-2\]/)

  assert.equal(run.commands[0].kind, 'success', run.commands[0].text)
  assert.deepEqual(await Promise.all(family('a.txt', 3).map(run.read)), family('a.txt', 3))
})

test('with the row safekeep disabled, pruning copies nothing', async (t) => {
  const run = await runCleanup(t, {
    patch: [
      { id: 'safekeep', disabled: true },
      { id: 'turn-cleanup', config: pruning() },
    ],
    prepare: ({ workspace }) => putInOrder(workspace, family('a.txt', 2)),
    steps: [write('a.txt'), 'done'],
  })
  assert.deepEqual(family('a.txt', 2).map(run.exists), [false, true])
  assert.ok(!existsSync(join(run.dshHome, 'safekeep', 'vault')))
})

test('prune needs the original, a regular file, an unprotected place inside the workspace and room under the cap', async (t) => {
  const spared = ['orphan.bak-1', 'dist/b.bak-1', '../outside/c.bak-1', 'd.bak-0']
  const run = await runCleanup(t, {
    config: pruning({ requireOriginalPresent: false, maxPrunePerTurn: 2 }),
    prepare({ root, workspace }) {
      putInOrder(workspace, ['orphan.bak-1', ...family('dist/b', 2), ...family('../outside/c', 2), ...family('d', 4)])
      symlinkSync(join(root, 'outside'), join(workspace, 'd.bak-0'), 'junction')
    },
    steps: [write('orphan.bak-2'), write('dist/b'), write('d.bak-0/c'), write('d'), 'done'],
  })
  assert.deepEqual(spared.map(run.exists), [true, true, true, true])
  assert.ok(existsSync(join(run.root, 'outside', 'c')))
  assert.deepEqual(family('d', 4).map(run.exists), [false, false, true, true])
  assert.deepEqual(run.listed, [['d.bak-3', 'orphan.bak-1']])
  const log = await run.read('cleanup.log')
  assert.match(log, / prune-failed .* failed=1 keep=1 items=\[orphan\.bak-1 \(no-original\)\]/)
  assert.match(log, / prune-limit .* limit=2 deleted=2/)
})

test('prune obeys a read-only sandbox, even after a write that the user allowed', async (t) => {
  const allowed = { sandbox_permissions: 'danger-full-access', justification: 'the user wants this file' }
  const run = await runCleanup(t, {
    preset: 'read-only',
    config: pruning(),
    approvals: ['allowed-once'],
    prepare: ({ workspace }) => putInOrder(workspace, family('a.txt', 2)),
    steps: [bash('echo x > a.txt', allowed), 'done'],
  })
  assert.deepEqual([run.listed, run.exists('a.txt.bak-1')], [[['a.txt.bak-1']], true])
})
