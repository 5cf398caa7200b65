// DSH 0.1.0-rc.8, the oldest supported release: that the plugin protects there, and each place where it takes
// another path than on 0.2.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { fetchOldestDsh } from '../../scripts/dsh.js'
import { background, tool, waitForJob } from '../driver/parts.js'
import { bash, installedTarball, runHost } from '../driver/run-host.js'
import { assertProtects } from '../install/protects.js'
import { holds, many, opaque, readData, reviewRow, runReviewed, THESIS, toldToAgent } from '../review/support.js'
import { openApp } from '../web/app.js'

const host = fetchOldestDsh()
const FACTS = reviewRow({ judge: 'facts', presets: ['loose-review'] })

test('on rc.8 the tarball installs, a refusal holds and an undo works', (t) =>
  assertProtects(t, { host, plugin: installedTarball() }))

test('on rc.8 a subagent’s question reaches the person, and a saved config applies without a restart', async (t) => {
  let paths
  const reload = async () => {
    writeFileSync(join(paths.profileDir, 'cordis.patch.yml'), JSON.stringify([reviewRow({ presets: ['other'] })]))
    while (!readData(paths, 'loaded.json').includes('other')) await sleep(50)
    return bash('rm -r notes')
  }
  const run = await runReviewed(t, {
    host,
    files: { ...THESIS, 'notes/a.md': 'a' },
    patch: [FACTS],
    prepare(given) {
      paths = given
    },
    steps: [tool('subagent', { description: 'tidy', prompt: 'tidy up', run_in_background: false }), reload],
    subagentSteps: [bash('rm -r thesis')],
    approvals: ['rejected', 'rejected'],
  })
  assert.deepEqual([run.approvals.length, holds(run, THESIS), run.exists('notes')], [1, true, false])
})

test('on rc.8 a repeated row id keeps DSH from starting, as the doctor says', async (t) => {
  const run = await runHost({ host, patch: [{ insert: [{ id: 'turn-cleanup', name: 'dsh-safekeep/turn-cleanup' }] }] })
  t.after(run.cleanup)
  assert.deepEqual([run.exitCode, run.requests], [1, []])
  assert.match(run.stderr, /duplicate.*turn-cleanup/i)
})

test('on rc.8 the breaker stops a background job, and a refusal brings back what it deleted', async (t) => {
  const files = many('data', 12)
  const run = await runReviewed(t, {
    host,
    files,
    patch: [reviewRow({ deletionThreshold: 10, guardIntervalMs: 50 })],
    steps: [background(opaque('rm -r data; sleep 20; touch survived')), waitForJob, bash('sleep 1')],
    approvals: ['rejected'],
  })
  assert.match(toldToAgent(run), /已全部恢复/)
  assert.deepEqual([holds(run, files), run.exists('survived')], [true, false])
})

test('on rc.8 run_code is outside the sandbox, so what it deletes in a read-only session can be undone', async (t) => {
  let thesis
  const code = () => `(await import('node:fs')).rmSync(${JSON.stringify(thesis)}, { recursive: true })`
  const run = await runReviewed(t, {
    host,
    files: THESIS,
    preset: 'read-only',
    env: { DSH_TOOLS_MODE: 'code' },
    patch: [{ id: 'destructive-command-review', disabled: true }],
    prepare({ workspace }) {
      thesis = join(workspace, 'thesis')
    },
    steps: [() => tool('run_code', { code: code(), description: 'scripted program' })],
    reviewer: ['{"destructive":false}'],
    inputs: ['/undo --yes'],
  })
  assert.match(run.toolResults[0].text, /\[safekeep\] .*2 个/)
  assert.ok(holds(run, THESIS))
})

test('on rc.8 the badge leaves the host’s own row, and the route serves no other origin', async (t) => {
  const app = await openApp(t, {
    host,
    files: THESIS,
    patch: [FACTS],
    steps: [bash('rm -r thesis'), tool('write', { file_path: 'summary.md', content: 'summary\n' }), 'Removed.'],
  })
  await app.openWorkspace()
  await app.say('Tidy up.')
  await app.button('Allow once').click()
  await app.page.locator('[data-turn-tail="1"]').getByText('Produced').waitFor()
  await app.button('2 files lost').click()
  await app.button('Undo all').waitFor()

  const ask = (headers) => app.post('/safekeep/call', { method: 'status' }, headers)
  assert.deepEqual([(await ask()).status, (await ask({ origin: 'http://127.0.0.1:1' })).status], [200, 403])
  assert.deepEqual(app.errors, [])
})
