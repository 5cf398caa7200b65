import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { loadNative } from '../../plugins/native.js'

const TURNS = 15
const LEAVE_FILES = `
  import { writeFileSync } from 'node:fs'
  import { loadNative } from ${JSON.stringify(new URL('../../plugins/native.js', import.meta.url).href)}
  const native = loadNative()
  native.useDataDir(process.cwd())
  native.applySettings({ vault: false })
  const cleanup = new native.TurnCleanup({})
  const session = { id: process.argv[1], cwd: process.cwd() }
  const sandbox = { cwd: session.cwd, additionalWritableRoots: [] }
  for (let turn = 1; turn <= ${TURNS}; turn += 1) {
    const file = 'tmp-' + session.id + turn
    await cleanup.beginCall(session, [file])
    writeFileSync(file, '')
    await cleanup.endCall(session)
    const flags = { noticeQueued: false, headless: false, vaultRowRuns: true }
    await cleanup.finishTurn(session, { turn, sandbox, ...flags })
  }`

test("processes that share a ledger lose none of each other's events, and the pages can read them", async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), 'safekeep-ledger-'))
  t.after(() => rmSync(cwd, { recursive: true }))
  const leave = (id) => promisify(execFile)(process.execPath, ['--input-type=module', '-e', LEAVE_FILES, id], { cwd })
  await Promise.all(['a', 'b', 'c', 'd'].map(leave))

  const native = loadNative()
  native.useDataDir(cwd)
  const cleanup = new native.TurnCleanup({})
  const host = { rows: {}, notices: [], agentIsBusy: false }
  const stats = async (query) => (await native.answerWeb({ method: 'cleanup-stats', ...query }, host)).body.value
  assert.equal((await stats()).gates, 4 * TURNS)
  assert.equal((await stats({ scope: 'session', sid: 'b' })).remaining, TURNS - 1)
  assert.equal((await stats({ sid: 'c', turn: 3 })).own, true)
  assert.equal(await stats({ sid: 'c', turn: 99 }), null)

  cleanup.stop()
  assert.equal(await stats(), undefined)
})
