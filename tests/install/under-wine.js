// Run by scripts/wine.sh in Node for Windows, with the package's folder and DSH's executable as its arguments.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { test } from 'node:test'
import { runInTest } from '../driver/run-host.js'

assert.equal(process.platform, 'win32')
const [packageDir, dsh] = process.argv.slice(2).map((path) => resolve(path))

test('the command line foresees a deletion, and brings the folder back', (t) => {
  const home = mkdtempSync(join(tmpdir(), 'safekeep-smoke-'))
  t.after(() => rmSync(home, { recursive: true, force: true }))
  const cwd = join(home, '项目 1')
  const file = join(cwd, '草稿', 'notes.md')
  const env = { ...process.env, USERPROFILE: home, DSH_HOME: join(home, '.dsh') }
  const program = join(packageDir, 'bin', 'dsh-safekeep.js')
  const cli = (...args) => JSON.parse(execFileSync(process.execPath, [program, ...args, '--json'], { cwd, env }))

  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, 'a day of work\r\n')
  const command = 'rd /s /q 草稿'
  assert.equal(cli('explain', '--shell', 'cmd', command).verdict, 'loses')
  const { id } = cli('checkpoint', '--shell', 'cmd', '--for', command)
  rmSync(dirname(file), { recursive: true })
  cli('restore', String(id), '--yes')
  assert.equal(readFileSync(file, 'utf8'), 'a day of work\r\n')
})

/** What `dsh plugin add` leaves behind. That command needs pnpm's links, which Wine cannot make. */
function install({ profileDir }) {
  cpSync(packageDir, join(profileDir, 'node_modules', 'dsh-safekeep'), { recursive: true })
  const bundles = ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-headless', 'dsh-safekeep']
  const manifest = { private: true, dependencies: { 'dsh-safekeep': '*' }, dsh: { profile: { bundles } } }
  writeFileSync(join(profileDir, 'package.json'), JSON.stringify(manifest))
}

// Wine has no PowerShell, so the command is only refused, and a file tool makes the loss.
test('in DSH a command is refused, and a deletion is undone', async (t) => {
  const run = await runInTest(t, {
    host: [dsh],
    plugin: false,
    prepare: install,
    preset: 'loose-review',
    patch: [{ id: 'safekeep', config: { language: 'en' } }],
    files: { 'thesis/第一章.md': 'chapter\r\n', '草稿/idea.md': 'idea\r\n' },
    steps: [
      { tool: 'pwsh', args: { command: 'Remove-Item -Recurse -Force thesis', description: 'scripted command' } },
      { tool: 'fsx_delete', args: { path: '草稿' } },
      { tool: 'fsx_list', args: { path: '.' } },
    ],
    reviewer: ['{"destructive":true,"reason":"the only copy"}'],
    approvals: ['rejected'],
    inputs: ['/undo --yes', '/safekeep'],
  })
  assert.match(run.approvals[0].reason, /第一章\.md.*It can be undone/s)
  assert.partialDeepStrictEqual(run.toolResults, [{ isError: true }, { isError: false }, { isError: false }])
  assert.doesNotMatch(run.toolResults[2].text, /草稿/)
  assert.deepEqual([await run.read('thesis/第一章.md'), await run.read('草稿/idea.md')], ['chapter\r\n', 'idea\r\n'])
  assert.match(run.commands[1].text, /found by a file watcher\. /)
})
