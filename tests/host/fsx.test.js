import assert from 'node:assert/strict'
import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runInTest } from '../driver/run-host.js'

const ENGLISH = [{ id: 'safekeep', config: { language: 'en' } }]
const remove = (path, extra) => ({ tool: 'fsx_delete', args: { path, ...extra } })
const move = (from, to) => ({ tool: 'fsx_move', args: { from, to } })
const mkdir = (path) => ({ tool: 'fsx_mkdir', args: { path } })

for (const [preset, inside, outside] of [
  ['read-only', false, false],
  ['workspace-write', true, false],
  ['danger-full-access', true, true],
]) {
  test(`under ${preset} the tools change only what the sandbox allows`, async (t) => {
    const run = await runInTest(t, {
      preset,
      files: { doomed: 'a', from: 'b', leaving: 'c' },
      prepare({ home, workspace }) {
        for (const name of ['doomed', 'coming']) writeFileSync(join(home, name), name)
        symlinkSync(home, join(workspace, 'door'), 'junction')
      },
      steps: [
        [remove('doomed', { dryRun: true }), remove('doomed'), mkdir('新/folder'), move('from', 'sub/to')],
        [remove('door/doomed'), mkdir('../home/made'), move('leaving', 'door/left'), move('door/coming', 'came')],
        [
          { tool: 'fsx_list', args: { path: '..' } },
          { tool: 'fsx_policy', args: {} },
        ],
      ],
    })
    const allowed = run.toolResults.map(({ isError }) => !isError)
    assert.deepEqual(allowed, [...Array(4).fill(inside), ...Array(4).fill(outside), true, true])
    assert.deepEqual([!run.exists('doomed'), run.exists('新/folder'), run.exists('sub/to')], Array(3).fill(inside))
    const beyond = [!run.exists('door/doomed'), ...['door/made', 'door/left', 'came'].map(run.exists)]
    assert.deepEqual(beyond, Array(4).fill(outside))
    assert.match(run.toolResults[8].text, /^d {8}<dir> {2}workspace$/m)
    assert.ok(run.toolResults[9].text.startsWith(`沙箱档位: ${preset}\n工作区根: ${run.workspace}\n⇒ `))
    assert.deepEqual(run.approvals, [])
  })
}

test('the sandbox is read on every call', async (t) => {
  const run = await runInTest(t, {
    preset: 'workspace-write',
    steps: [mkdir('first'), 'done', mkdir('second')],
    inputs: ['/permission read-only', 'again'],
  })
  assert.deepEqual(readdirSync(run.workspace), ['first'])
  assert.match(run.toolResults[1].text, /read-only/)
})

test('a deletion and a replacing move ask nobody, and give an undo id', async (t) => {
  const files = { 'notes/a.md': 'a', 'notes/深/b.md': 'b', new: 'new', old: 'old' }
  const run = await runInTest(t, {
    patch: ENGLISH,
    preset: 'workspace-write',
    files,
    steps: [remove('notes'), move('new', 'old')],
  })
  assert.deepEqual([run.approvals, readdirSync(run.workspace), await run.read('old')], [[], ['old'], 'new'])
  for (const { text } of run.toolResults) assert.match(text, /Undo id: \d+/)
})

test('the workspace root, .git and home need consent, and the vault holds what was agreed to', async (t) => {
  const run = await runInTest(t, {
    patch: ENGLISH,
    preset: 'loose-review',
    files: { 'a.md': 'a', '.git/HEAD': 'ref: refs/heads/main\n' },
    steps: [remove('.'), remove('../home'), move('.git', 'elsewhere'), remove('.git')],
    approvals: ['rejected', 'rejected', 'rejected', 'allowed-once'],
  })
  for (const [index, reason] of [/workspace root/, /home folder/, /git repository/, /git repository/].entries()) {
    assert.match(run.approvals[index].reason, reason)
  }
  assert.match(run.toolResults[0].text, /The user did not agree/)
  assert.deepEqual([readdirSync(run.workspace), existsSync(run.home)], [['a.md'], true])
  assert.match(run.toolResults[3].text, /Undo id: \d+/)
})

test('with nobody to ask, what the vault cannot hold stays until the user types /allow', async (t) => {
  const options = {
    patch: [{ id: 'safekeep', config: { language: 'en', vaultExclude: ['*.key'] } }],
    preset: 'danger-full-access',
    files: { 'd/secret.key': 'k', 'd/a.md': 'a' },
  }
  const denied = await runInTest(t, { ...options, steps: [remove('d')] })
  const { text } = denied.toolResults[0]
  const [allow] = /\/allow \w+/.exec(text) ?? assert.fail(text)
  assert.match(text, /cannot ask.*secret\.key/s)
  assert.equal(readdirSync(join(denied.workspace, 'd')).length, 2)

  // The id stands for the command and its stakes, so the same call is denied with the same id.
  const steps = [remove('d'), 'waiting', remove('d')]
  const allowed = await runInTest(t, { ...options, root: denied.root, steps, inputs: [allow, 'go on'] })
  assert.deepEqual([allowed.toolResults.map(({ isError }) => isError), allowed.exists('d')], [[true, false], false])
  assert.match(allowed.toolResults[1].text, /secret\.key/)
})

for (const [how, row] of [
  ['vault: false', { config: { vault: false } }],
  ['the row safekeep disabled', { disabled: true }],
]) {
  test(`with ${how}, destroying work asks first and nothing claims to be undoable`, async (t) => {
    const run = await runInTest(t, {
      patch: [{ id: 'safekeep', ...row }],
      preset: 'workspace-write',
      files: { a: 'a', b: 'b', c: 'c' },
      steps: [
        move('a', 'b'),
        remove('c'),
        move('a', 'free'),
        { tool: 'brain_write', args: { path: 'new', content: 'x' } },
      ],
      approvals: ['rejected', 'allowed-once'],
    })
    assert.equal(run.approvals.filter(({ reason }) => /无法撤销/.test(reason)).length, 2)
    assert.deepEqual(
      [await run.read('b'), run.exists('c'), await run.read('free'), await run.read('new')],
      ['b', false, 'a', 'x'],
    )
    for (const { text } of run.toolResults) assert.doesNotMatch(text, /撤销编号/)
  })
}

test('the stock write tool can recreate a file that was read and then deleted', async (t) => {
  const run = await runInTest(t, {
    preset: 'workspace-write',
    files: { 'd/a': 'old' },
    steps: [
      { tool: 'read', args: { file_path: 'd/a' } },
      remove('d'),
      { tool: 'write', args: { file_path: 'd/a', content: 'new' } },
    ],
  })
  assert.equal(await run.read('d/a'), 'new')
})

test('a taken tool name and allowSystemPaths are reported, and the other tools work', async (t) => {
  const other = `export const inject = ['tools']
    export const apply = (ctx) => void ctx.tools.register({
      name: 'fsx_list', description: 'theirs', parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      execute: async () => 'theirs',
    })`
  const run = await runInTest(t, {
    patch: [{ id: 'fs-extra', config: { allowSystemPaths: true } }],
    rows: [{ id: 'other-tools', name: `data:text/javascript,${encodeURIComponent(other)}` }],
    preset: 'danger-full-access',
    steps: [{ tool: 'fsx_list', args: {} }, mkdir('made'), remove('made', { force: true })],
  })
  assert.match(run.stderr, /fsx_list 未能注册/)
  assert.match(run.stderr, /`allowSystemPaths`：此项已忽略/)
  assert.equal(run.toolResults[0].text, 'theirs')
  assert.match(run.toolResults[2].text, /`force`/)
  assert.ok(run.exists('made'))
})
