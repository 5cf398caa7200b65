import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cp, realpath, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { bash } from '../driver/run-host.js'
import { openApp } from './app.js'

const CLI = join(import.meta.dirname, '../../bin/dsh-safekeep.js')
const ROUTE = '/api/safekeep/call'
const REVIEW = 'destructive-command-review'
// Windows allows no angle brackets in a name.
const MARKUP = process.platform === 'win32' ? '&lt;img src=x&gt;' : '<img src=x onerror=alert(1)>'
const severe = JSON.stringify({ destructive: true, reason: '笔记没有备份 <b>x</b>' })

const files = {
  'notes/draft.md': 'first line\n',
  [`notes/${MARKUP}`]: 'named like markup\n',
  'notes/.env': 'DATABASE=hunter2\n',
  'report.md': 'a week of work\n',
}
const steps = [
  bash('rm -rf notes'),
  bash('rm -r notes\necho short > report.md'),
  { tool: 'write', args: { file_path: 'summary.md', content: 'summary\n' } },
  'Removed the notes.',
  bash('mkdir .agent-tmp && echo 1 > .agent-tmp/probe.py'),
  'Probed.',
  bash('rm .agent-tmp/probe.py'),
  'Tidied.',
  bash('rm notes/draft.md'),
  'It was denied.',
]

test('the web app', { timeout: 300_000 }, async (t) => {
  const app = await openApp(t, { files, steps, reviewer: [severe, severe, severe] })
  const { page, button, step } = app
  const shows = (text, within = page) => within.getByText(text).first().waitFor()
  const openTab = (name, within = page) => within.getByRole('tab', { name }).click()
  const figure = (dialog, label) => dialog.locator(`dt:text-is("${label}") + dd`).innerText()

  await step('under the preset, an approval keeps its lines, and is refused and then allowed', async () => {
    await app.openWorkspace()
    await app.say('Tidy up.')
    const approval = page.locator('[data-approval-key]')
    assert.match(await approval.locator('[data-approval-scroll] > div').first().innerText(), /<b>x<\/b>.*\n/)
    await button('Reject', approval).click()
    await shows('echo short', approval)
    assert.ok(app.exists('notes/draft.md'))
    await button('Allow once', approval).click()
    await shows('Removed the notes.')
    assert.ok(!app.exists('notes'))
  })

  await step("the badge stands beside the host's own row, and leads to the call", async () => {
    await button('View changes to summary.md', page.locator('[data-turn-tail="1"]')).waitFor()
    await button('4 files lost').click()
    await shows('rm -r notes', page.getByRole('button', { expanded: true }))
  })

  const entry = (path) => page.locator('.sk-entries > li').filter({ hasText: path })

  await step('a name that looks like markup stays text, and a diff shows text but no secret file', async () => {
    await shows(MARKUP)
    assert.equal(await page.locator('img[src="x"]').count(), 0)
    await button('Diff', entry('report.md')).click()
    await shows('a week of work', page.locator('[data-sign="-"]'))
    const answered = page.waitForResponse((response) => response.request().postData()?.includes('"diff"'))
    await button('Diff', entry('.env')).click()
    assert.doesNotMatch(await (await answered).text(), /hunter2/)
    await shows('may hold secrets')
  })

  await step('a chosen file comes back only once the plan is confirmed', async () => {
    await entry('draft.md').getByRole('checkbox').check()
    await button('Undo 1 chosen').click()
    await shows('draft.md', page.getByRole('region', { name: 'Undo plan' }))
    assert.ok(!app.exists('notes'))
    await button('Confirm undo').click()
    await button('Close').click()
    assert.equal(await app.read('notes/draft.md'), files['notes/draft.md'])
    assert.ok(!app.exists('notes/.env'))
    await shows('Partly undone')
  })

  await step('undoing the rest leaves alone a file that has changed since', async () => {
    await writeFile(join(app.workspace, 'report.md'), 'edited since\n')
    await button('Undo all').click()
    await shows('Conflicts, left alone: 1')
    await button('Confirm undo').click()
    await button('Close').click()
    assert.equal(await app.read('notes/.env'), files['notes/.env'])
    assert.equal(await app.read('report.md'), 'edited since\n')
  })

  await step('the agent hears of the undo, and its leftovers show in badges and on the cleanup page', async () => {
    await openTab('Chat')
    await app.say('Probe something.')
    await button('1 leftover reported').waitFor()
    await button('1 cleaned, 2 B freed').waitFor()
    assert.match(
      JSON.stringify(app.requests.findLast(({ kind }) => kind === 'agent').body),
      /The user took changes back/,
    )
    await app.inSettings('Turn cleanup', async (dialog) => {
      await shows('Compliance 100%', dialog)
      assert.deepEqual([await figure(dialog, 'Reminders'), await figure(dialog, 'Space freed')], ['1', '2 B'])
    })
  })

  await step('the Safekeep page counts, explains without running, and filters the audit log', () =>
    app.inSettings('Safekeep', async (dialog) => {
      await shows('Protection is on', dialog)
      assert.deepEqual([await figure(dialog, 'Asked you'), await figure(dialog, 'Stopped')], ['2', '1'])
      await dialog.getByRole('textbox').fill('rm report.md')
      await button('Explain', dialog).click()
      await shows('Loses work', dialog)
      assert.ok(app.exists('report.md'))

      await openTab('Audit log', dialog)
      await shows('you refused', dialog)
      await dialog.getByRole('textbox').fill('ECHO SHORT')
      await dialog.getByText('you refused').waitFor({ state: 'detached' })
      await shows('you allowed it', dialog)
    }),
  )

  await step('a setting applies without a restart, to the command line too, and can be reset', async () => {
    const inForm = (visit) => app.inSettings('Safekeep', (dialog) => openTab('Options', dialog).then(visit))
    const choose = async (field, label) => {
      await page.getByRole('combobox', { name: field }).selectOption({ label })
      await page.locator('.sk-field', { hasText: field }).getByText('Set here').waitFor()
    }
    await inForm(async () => {
      await choose('On a severe loss', 'Deny')
      await choose('Language of messages', 'English')
    })
    assert.match(execFileSync(process.execPath, [CLI, '--help'], { env: app.env, encoding: 'utf8' }), /Print help/)
    await app.say('Remove the draft.')
    await shows('It was denied.')
    assert.ok(app.exists('notes/draft.md'))
    await inForm(async () => {
      await button('Reset to “Automatic”').click()
      await page.getByRole('option', { name: 'Automatic', selected: true }).waitFor({ state: 'attached' })
    })
  })

  await step('rewinding the first turn offers a new conversation', async () => {
    const first = page.getByRole('region', { name: 'Changes of turn 1' })
    await button('Rewind', first).click()
    await button('Confirm rewind', first).click()
    await button('Start a new conversation', first).click()
    await page.getByText('Removed the notes.').waitFor({ state: 'detached' })
    assert.deepEqual([app.exists('summary.md'), await app.read('report.md')], [false, 'edited since\n'])
  })

  await step('the figures of the old route are served, but not to another origin or without the login', async () => {
    const stats = { method: 'cleanup-stats' }
    assert.equal((await (await app.post(ROUTE, stats)).json()).result.value.value.gates, 1)
    const foreign = await app.post(ROUTE, stats, { origin: 'http://127.0.0.1:1' })
    assert.deepEqual([foreign.status, await foreign.text()], [403, 'forbidden'])
    assert.equal((await app.post(ROUTE, stats, { cookie: '' })).status, 401)
  })

  await step('a failed request offers a retry, and the page says when the review row is off', async () => {
    // DSH can catch a file that is written in place while it is empty, and then miss its content.
    const patch = join(app.profileDir, 'cordis.patch.yml')
    await writeFile(`${patch}.new`, JSON.stringify([{ id: REVIEW, disabled: true }]))
    await rename(`${patch}.new`, patch)
    while (!(await (await app.post(ROUTE, { method: 'status' })).text()).includes(REVIEW))
      await sleep(50, null, { signal: t.signal })
    await page.route('**/safekeep/call', (route) => route.abort())
    await app.inSettings('Safekeep', async (dialog) => {
      await button('Retry', dialog).waitFor()
      await page.unrouteAll()
      await shows(`The row ${REVIEW} is not running`, dialog)
    })
    assert.deepEqual(app.errors, [])
  })
})

test('without the addon the app still starts, and the Safekeep page says why nothing is protected', async (t) => {
  async function prepare({ profileDir }) {
    const modules = join(profileDir, 'node_modules')
    const installed = await realpath(join(modules, 'dsh-safekeep'))
    await rm(modules)
    await cp(installed, join(modules, 'dsh-safekeep'), { recursive: true, filter: (path) => !path.endsWith('.node') })
  }
  const app = await openApp(t, { prepare })
  await app.inSettings('Safekeep', async (dialog) => {
    assert.match(await dialog.getByRole('status').innerText(), /Protection is off\s+The native addon failed to load/)
  })
})
