// Run by wine.sh in Windows Node: the addon loads, analyses a command, and brings a deleted folder back.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const home = mkdtempSync(join(tmpdir(), 'safekeep-smoke-'))
const workspace = join(home, '项目 1')
const file = join(workspace, '草稿', 'notes.md')
const env = { ...process.env, USERPROFILE: home, DSH_HOME: join(home, '.dsh') }

/** @param {string[]} args */
function cli(...args) {
  const program = join(import.meta.dirname, '..', 'bin', 'dsh-safekeep.js')
  return JSON.parse(execFileSync(process.execPath, [program, ...args, '--json'], { cwd: workspace, env }).toString())
}

try {
  assert.equal(process.platform, 'win32')
  mkdirSync(join(file, '..'), { recursive: true })
  writeFileSync(file, 'a day of work\r\n')
  const command = 'rd /s /q 草稿'
  assert.equal(cli('explain', '--shell', 'cmd', command).verdict, 'loses')
  const { id } = cli('checkpoint', '--shell', 'cmd', '--for', command)
  rmSync(join(file, '..'), { recursive: true })
  cli('restore', String(id), '--yes')
  assert.equal(readFileSync(file, 'utf8'), 'a day of work\r\n')
  console.log(`the addon works in Node ${process.version} for Windows`)
} finally {
  rmSync(home, { recursive: true, force: true })
}
