import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runInTest } from '../driver/run-host.js'

const write = (args) => ({ tool: 'brain_write', args })
const configured = (config) => [{ id: 'brain-kit', config }]
const verdicts = (run) => run.toolResults.map(({ value }) => value.code ?? value.status)

for (const [preset, expected] of [
  ['read-only', ['EREADONLY', 'EREADONLY']],
  ['workspace-write', ['written', 'FORBIDDEN_PATH']],
  ['danger-full-access', ['written', 'written']],
]) {
  test(`under ${preset} the sandbox has the last word, whatever the config says`, async (t) => {
    let outside
    const run = await runInTest(t, {
      preset,
      patch: configured({ policy: 'force-l2', restrictToWorkspace: false, scaffold: true }),
      files: { 'README.md': 'old' },
      prepare({ home }) {
        outside = join(home, 'note.md')
      },
      steps: [
        write({ path: 'README.md', anchor: 'old', replacement: 'new' }),
        () => write({ path: outside, content: 'x' }),
      ],
    })
    assert.deepEqual(verdicts(run), expected)
    assert.equal(await run.read('README.md'), expected[0] === 'written' ? 'new' : 'old')
    assert.equal(existsSync(outside), expected[1] === 'written')
    if (preset === 'read-only') assert.deepEqual(readdirSync(run.workspace), ['README.md'])
    else assert.match(await run.read('METHODOLOGY.md'), /^# /)
  })
}

test('the model sees the new hash and the undo id, and the stock edit tool still works on the file', async (t) => {
  const run = await runInTest(t, {
    preset: 'workspace-write',
    files: { '笔记 1.md': 'one two' },
    steps: [
      { tool: 'read', args: { file_path: '笔记 1.md' } },
      write({ path: '笔记 1.md', anchor: 'one', replacement: '1' }),
      { tool: 'edit', args: { file_path: '笔记 1.md', old_string: 'two', new_string: '2' } },
    ],
  })
  const { text, value } = run.toolResults[1]
  assert.ok(text.includes(createHash('sha256').update('1 two').digest('hex')), text)
  assert.match(text, new RegExp(`撤销编号：${value.undoId}$`))
  assert.deepEqual([await run.read('笔记 1.md'), readFileSync(value.backup, 'utf8')], ['1 2', 'one two'])
  assert.match(run.stderr, /安全提示/)
})

test('errors and conflicts are results that tell the model what to do next', async (t) => {
  const gbk = Buffer.from([0xd6, 0xd0, 0x0d, 0x0a])
  const run = await runInTest(t, {
    preset: 'workspace-write',
    patch: [{ id: 'safekeep', config: { language: 'en' } }],
    files: { a: 'first\nsecond line\n', gbk },
    steps: [
      write({ path: 'a', anchor: 'second  line', replacement: '' }),
      write({ path: 'a', content: 'x', expectedSha256: 'abc' }),
      write({ path: 'a', content: 5 }),
      write({ path: 'gbk', anchor: '中', replacement: 'a\n中' }),
      write({ path: 'gbk', anchor: '中', replacement: 'a\n中', encoding: 'gbk' }),
    ],
  })
  assert.deepEqual(verdicts(run), ['ANCHOR_NOT_FOUND', 'conflict', 'BAD_ARGS', 'BAD_ENCODING', 'written'])
  assert.match(run.toolResults[0].text, /^\[ANCHOR_NOT_FOUND\].*line 2.*\n```\nsecond line\n```$/)
  assert.match(run.toolResults[1].text, /abc\nActual sha256: [0-9a-f]{64}$/)
  assert.deepEqual(readFileSync(join(run.workspace, 'gbk')), Buffer.concat([Buffer.from('a\r\n'), gbk]))
  const { tools } = run.requests.find(({ kind }) => kind === 'agent').body
  assert.match(tools.find((tool) => tool.function.name === 'brain_write').function.description, /^Writes a text file/)
})

test('at L1 the model gets a block to paste, and the load log says why', async (t) => {
  const run = await runInTest(t, {
    preset: 'danger-full-access',
    patch: configured({ policy: 'force-l1', scaffold: true }),
    steps: [write({ path: 'a.md', content: 'text\n\n', reason: 'why' })],
  })
  const path = join(run.workspace, 'a.md')
  const [{ text, value }] = run.toolResults
  const { block, ...fields } = value
  assert.deepEqual(fields, {
    ...{ status: 'fallback', mode: 'full', path, level: 1, levelName: 'L1', note: 'why' },
    ...{ reason: '权限不足（L1 受限模式）', suggestion: '请输出内容让用户手动复制' },
  })
  assert.ok(text.includes(block) && block.startsWith(`目标文件：${path}\n\n\`\`\`\ntext\n\`\`\`\n`), text)
  assert.deepEqual(readdirSync(run.workspace), ['.dsh-brain-state.json'])
  const log = readFileSync(join(run.root, 'tmp', 'dsh-brain-kit-load.log'), 'utf8')
  assert.match(log, /\[dsh-brain-kit\] permission=L1 workspace=.+ probes=\S+ source=policy/)
})

test('a configured workspace takes the place of the session’s, and is set up at load', async (t) => {
  const run = await runInTest(t, {
    preset: 'danger-full-access',
    patch: configured({ workspace: '~/brain', scaffold: true }),
    prepare({ home }) {
      mkdirSync(join(home, 'brain'))
      writeFileSync(join(home, 'brain', 'README.md'), 'mine')
    },
    steps: [write({ path: 'METHODOLOGY.md', anchor: '# 方法论', replacement: '# ours' })],
  })
  const read = (name) => readFileSync(join(run.home, 'brain', name), 'utf8')
  assert.match(read('METHODOLOGY.md'), /^# ours/)
  assert.deepEqual([read('README.md'), readdirSync(run.workspace)], ['mine', []])
  assert.ok(Date.parse(JSON.parse(read('.dsh-brain-state.json')).lastWarnedAt))
})
