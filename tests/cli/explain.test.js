import assert from 'node:assert/strict'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { throwawayHome } from '../driver/cli.js'

test('explain names what is at stake, runs nothing and exits 0', (t) => {
  const { cli, workspace, dshHome } = throwawayHome(t, { '论文/第一章.md': 'work' })
  const file = join(workspace, '论文', '第一章.md')
  const answer = cli(['explain', '--shell', 'bash', '--json', 'rm -rf 论文'])
  assert.equal(answer.status, 0)
  assert.partialDeepStrictEqual(answer.lines(), [{ verdict: 'loses', atRisk: [file], files: 1, bytes: 4 }])
  assert.match(cli(['explain', 'rm 论文/第一章.md']).stdout, /第一章\.md（4 B）\n\nloses：会丢失/)
  assert.match(cli(['explain', '--language', 'en', 'ls']).stdout, /^safe: /)
  assert.deepEqual([existsSync(file), existsSync(dshHome)], [true, false])
})

test('a batch as Windows saves it gives the same answers, and a bad line is named', (t) => {
  const { cli } = throwawayHome(t, { 'a.txt': 'work' })
  const lines = '{"id":1,"shell":"bash","command":"rm a.txt"}\r\n\r\n{"id":"二","command":"ls"}\r\n'
  for (const input of [lines, `\ufeff${lines}`, Buffer.from(`\ufeff${lines}`, 'utf16le')]) {
    const answers = cli(['explain', '--batch'], input).lines()
    assert.partialDeepStrictEqual(answers, [
      { id: 1, verdict: 'loses' },
      { id: '二', verdict: 'safe' },
    ])
    assert.ok(answers.every(({ micros }) => micros > 0))
  }
  const broken = cli(['explain', '--batch', '--language=en'], `{"id":7}\n${lines}`)
  assert.equal(broken.status, 1)
  assert.match(broken.stderr, /line 1 .*command/)
  assert.deepEqual(
    broken.lines().map(({ id }) => id),
    [7, 1, '二'],
  )
})

test('explain says which rule pack was left out, and why', (t) => {
  const { cli, dshHome } = throwawayHome(t)
  const rules = join(dshHome, 'safekeep', 'rules')
  mkdirSync(rules, { recursive: true })
  writeFileSync(join(rules, 'shop.yml'), 'version: 2\nrules: []\n')
  assert.match(
    cli(['explain', '--language=en', 'shopctl purge']).stdout,
    /left out\n.*shop\.yml: its version must be 1/,
  )
  assert.match(cli(['explain', '--json', 'shopctl purge']).lines()[0].packProblems[0], /shop\.yml/)
})

test('a folder that does not exist is an error, and every command has help', (t) => {
  const { cli } = throwawayHome(t)
  assert.partialDeepStrictEqual(cli(['explain', '--cwd', 'nowhere', 'ls']), { status: 1, stdout: '' })
  for (const command of ['explain', 'checkpoint', 'list', 'show', 'undo', 'restore', 'log', 'gc', 'forget', 'doctor']) {
    assert.match(cli([command, '--help']).stdout, /--json\s+以 JSON 输出/, command)
  }
})
