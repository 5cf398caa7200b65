import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { appendFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { BIN, throwawayHome } from '../driver/cli.js'

const line = (command, action = 'deny', session = 's1') =>
  `${JSON.stringify({ at: '2026-01-02T03:04:05.000Z', session, tool: 'bash', command, destructive: true, action, ms: 1 })}\n`

test('log filters by text, action and session, oldest first', (t) => {
  const { cli, write, dshHome } = throwawayHome(t)
  const many = Array.from({ length: 1500 }, (_, index) => line(`rm ${index}`, 'allow')).join('')
  write(join(dshHome, 'safekeep', 'audit.jsonl'), many + line('RM 草稿\u001b[2J') + line('git clean', 'ask', 't2'))
  const commands = (...args) =>
    cli(['log', '--json', ...args])
      .lines()
      .map(({ command }) => command)
  assert.deepEqual(commands('--action', 'ask,deny'), ['RM 草稿\u001b[2J', 'git clean'])
  assert.deepEqual(commands('rm', '-n', '2'), ['rm 1499', 'RM 草稿\u001b[2J'])
  assert.deepEqual(commands('--session', 't'), ['git clean'])
  assert.equal(commands('-n', '5000').length, 1502)
  assert.match(cli(['log', '草稿']).stdout, /deny +RM 草稿\\u\{1b\}\[2J\n$/)
})

test('log follows new entries across a rotation', async (t) => {
  const { env, write, dshHome } = throwawayHome(t)
  const file = join(dshHome, 'safekeep', 'audit.jsonl')
  write(file, line('first'))
  const child = spawn(process.execPath, [BIN, 'log', '--follow', '--json'], { env })
  t.after(() => child.kill())
  const printed = createInterface(child.stdout)[Symbol.asyncIterator]()
  const next = async () => JSON.parse((await printed.next()).value).command
  assert.equal(await next(), 'first')
  appendFileSync(file, line('second'))
  assert.equal(await next(), 'second')
  renameSync(file, `${file}.1`)
  write(file, line('third'))
  assert.equal(await next(), 'third')
})
