// The two settings pages, and the language that the app gives the plugin.

import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { copyFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { bash } from '../driver/run-host.js'
import { countFiles, many, opaque, reviewRow, safekeepRow } from '../review/support.js'
import { openApp } from './app.js'
import { illegible } from './legible.js'

const ROUTE = '/api/safekeep/call'
const MIB = 1 << 20
const severe = JSON.stringify({ destructive: true, reason: 'The notes have no backup' })

const files = {
  '笔记 notes/draft.md': 'first line\n',
  '原始数据/a long name for a file of measurements.bin': randomBytes(3 * MIB),
  'app.yml': 'port: 1\n',
  ...Object.fromEntries([1, 2, 3, 4].map((number) => [`app.yml.bak-${number}`, 'old\n'])),
  ...many('photos', 12),
}
const rows = [
  reviewRow({ deletionThreshold: 12, guardIntervalMs: 50 }),
  { id: 'turn-cleanup', config: { backupRetention: { keep: 1, mode: 'prune' } } },
]
const steps = [
  bash('rm -r "笔记 notes"'),
  bash('rm -r "笔记 notes"'),
  bash(opaque('rm photos/*; sleep 50')),
  'Removed the notes.',
  bash('echo "debug: true" >> app.yml; mkdir .agent-tmp; echo 1234 > .agent-tmp/probe.py'),
  'Probed.',
  'I ignore that.',
  bash('rm .agent-tmp/probe.py; echo 12 > .agent-tmp/other.py'),
  bash('rm .agent-tmp/other.py'),
  'Tidied.',
]

test('the settings pages', { timeout: 300_000 }, async (t) => {
  const prepare = ({ env }) => copyFileSync('/bin/bash', join(env.HOME, 'janitor'))
  const app = await openApp(t, { files, steps, patch: rows, reviewer: [severe], prepare })
  const { page, button, step } = app
  const dialog = page.getByRole('dialog')
  const banner = dialog.locator('.sk-protection')
  const shows = (text, within = dialog) => within.getByText(text).first().waitFor()
  const hides = (text) => dialog.getByText(text).waitFor({ state: 'detached' })
  const openTab = (name, within = dialog) => within.getByRole('tab', { name }).click()
  const figure = (label, value) => dialog.locator(`dt:text-is("${label}") + dd:text-is("${value}")`).waitFor()
  const data = (name) => readFileSync(join(app.env.DSH_HOME, 'safekeep', name), 'utf8')
  const saved = (row) => JSON.parse(data('overrides.json')).rows[row]
  const set = (row, key, value) => app.post(ROUTE, { method: 'change-setting', row, key, value })
  const type = async (tab, text) => {
    await tab.locator('[data-composer-input]').fill(text)
    await tab.locator('[data-composer-input]').press('Enter')
  }
  const inSafekeep = (tab, visit) => app.inSettings('Safekeep', () => openTab(tab).then(visit))

  await step('with no language set, an English app gets English commands and approvals', async () => {
    await app.openWorkspace()
    await page.locator('[data-composer-input]').fill('/safekee')
    await shows('Show what is unprotected', page)
    await app.say('Tidy up.')
    const approval = page.locator('[data-approval-key]')
    const answer = async (text, choice) => {
      const key = await approval.filter({ hasText: text }).getAttribute('data-approval-key')
      await button(choice, approval).click()
      await page.locator(`[data-approval-key="${key}"]`).waitFor({ state: 'detached' })
    }
    await answer('The notes have no backup', 'Reject')
    await answer('The notes have no backup', 'Allow once')
    await answer('Deletion breaker', 'Reject')
    await shows('Removed the notes.', page)
    const [review] = app.requests.filter(({ kind }) => kind === 'plugin')
    assert.doesNotMatch(review.body.messages[0].content, /\p{Script=Han}/u)
    assert.deepEqual([app.exists('笔记 notes'), countFiles(join(app.workspace, 'photos'))], [false, 12])
  })

  await step('the audit log is filtered by what became of a command, and tells how a trip ended', () =>
    inSafekeep('Audit log', async () => {
      const listed = async (group, count) => {
        await dialog.getByRole('combobox', { name: 'Decision' }).selectOption({ label: group })
        await page.waitForFunction((count) => document.querySelectorAll('.sk-audit').length === count, count)
        return dialog
          .locator('.sk-audit')
          .evaluateAll((rows) => rows.map((row) => [...row.firstChild.children].map((tag) => tag.textContent)))
      }
      const trip = ['Breaker tripped · you refused', '12 files came back']
      assert.deepEqual(await listed('Denied', 2), [trip, ['Denied · you refused', 'Loses work']])
      assert.deepEqual(await listed('Allowed', 1), [
        ['Allowed · you allowed it', 'Earlier verdict reused', 'Loses work'],
      ])
      const stored = JSON.parse(data('audit.jsonl').trim().split('\n').at(-1))
      assert.partialDeepStrictEqual(stored, { action: 'abort', answer: 'rejected', restored: 12, missing: 0 })
    }),
  )

  await step('an explanation goes when its command or shell changes', () =>
    inSafekeep('Overview', async () => {
      const command = dialog.getByRole('textbox')
      const explained = dialog.locator('.sk-explanation')
      await command.fill('ls')
      await button('Explain', dialog).click()
      await shows('Safe', explained)
      await command.fill('rm -rf photos')
      assert.equal(await explained.count(), 0)
      await button('Explain', dialog).click()
      await shows('Loses work', explained)
      await dialog.getByRole('combobox', { name: 'Shell' }).selectOption('cmd')
      assert.deepEqual([await explained.count(), countFiles(join(app.workspace, 'photos'))], [0, 12])

      await page.route('**/safekeep/call', (route) => route.abort())
      await button('Explain', dialog).click()
      const retry = button('Retry', dialog.locator('.sk-block', { has: page.getByRole('textbox') }))
      await retry.waitFor()
      await page.unrouteAll()
      await retry.click()
      await explained.waitFor()
    }),
  )

  const second = await app.openSecondTab()

  await step('Overview shows an open loss and the space, and follows an undo in a second tab', () =>
    inSafekeep('Overview', async () => {
      await shows(/draft\.md.*\/undo \d+/, dialog.getByRole('region', { name: 'This project' }))
      await figure('Copies of present files', '3.0 MiB')
      await dialog.getByText('Files that take the most').click()
      await figure(join(app.workspace, Object.keys(files)[1]), '3.0 MiB')
      await shows('Removed the notes.', second)
      await type(second, '/undo --yes')
      await hides(/\/undo \d+/)
      assert.equal(await app.read('笔记 notes/draft.md'), 'first line\n')
    }),
  )

  await step('pruning is no compliance, and the counters follow the chat', async () => {
    await inSafekeep('Overview', async () => {
      await figure('Commands seen', 3)
      await type(second, 'Probe something.')
      await figure('Commands seen', 4)
      await button('Turn cleanup', dialog).click()
      await shows('1 left')
      await shows('Compliance 0%')
      await figure('Files cleaned', 3)
    })
    assert.deepEqual([app.exists('.agent-tmp/probe.py'), app.exists('app.yml.bak-1')], [true, false])
  })

  await step('leftovers that go a turn later, or unasked, count as cleaned, and stay listed once that is off', () =>
    app.inSettings('Turn cleanup', async () => {
      await type(second, 'Tidy now.')
      await figure('Files cleaned', 5)
      await figure('Space freed', '20 B')
      await hides('1 left')
      assert.equal(countFiles(join(app.workspace, '.agent-tmp')), 0)
      await set('turn-cleanup', 'enabled', false)
      await shows('“Report leftovers” is off')
      await figure('Files cleaned', 5)
    }),
  )

  await step('the form and the banner follow a setting that a second tab changes', async () => {
    await inSafekeep('Options', async () => {
      await shows('Protection is on', banner)
      await button('Account menu', second).click()
      await second.getByRole('menuitem', { name: 'Settings' }).click()
      await button('Safekeep', second.getByRole('dialog')).click()
      await openTab('Options', second)
      await second.getByRole('switch', { name: 'Stop mass deletions' }).click()
      await dialog.getByRole('switch', { name: 'Stop mass deletions', checked: false }).waitFor()
      await shows('The breaker is turned off', banner)
      assert.deepEqual(saved('destructive-command-review'), { guardDeletions: false })
      await button('Reset to “on”', second.locator('.sk-field', { hasText: 'Stop mass deletions' })).click()
      await shows('Protection is on', banner)
    })
    await second.close()
  })

  await step('a number that is not saved says so, with no Retry and no raw limit', () =>
    inSafekeep('Options', async () => {
      const quota = dialog.getByRole('spinbutton', { name: 'Quota' })
      await quota.fill('77')
      await quota.press('Escape')
      await shows('was not saved')
      await quota.fill('0')
      await quota.press('Enter')
      await shows('at least 1.')
      assert.equal(await button('Retry', dialog).count(), 0)
      assert.deepEqual([await quota.inputValue(), saved('safekeep')], ['5120', undefined])
    }),
  )

  await step('the keyboard alone reaches every control, and sets a choice', () =>
    app.inSettings('Safekeep', async () => {
      const { keyboard } = page
      const tabTo = async (control) => {
        await control.waitFor()
        for (
          let presses = 0;
          !(await control.evaluate((element) => element === document.activeElement));
          presses += 1
        ) {
          assert.ok(presses < 60, `${control} is out of reach`)
          await keyboard.press('Tab')
        }
      }
      await tabTo(dialog.locator('summary'))
      await tabTo(dialog.getByRole('tab', { name: 'Options' }))
      await keyboard.press('Enter')
      await tabTo(dialog.getByRole('radio', { name: /^The model.*severe/ }))
      await keyboard.press('ArrowUp')
      await dialog.getByRole('radio', { name: /^Only beyond undo.*No model is called/, checked: true }).waitFor()
      await tabTo(dialog.getByRole('combobox', { name: 'On a severe loss' }))
      await keyboard.press('d')
      await button('Reset to “Automatic”').waitFor()
      await tabTo(dialog.getByRole('radio', { name: /^Ask.*you are asked about any loss/ }))
      await keyboard.press('ArrowDown')
      await dialog.getByRole('radio', { name: /^Allow.*can be undone goes ahead/, checked: true }).waitFor()
      for (const control of await dialog.locator('.sk-form :is(button, select, [type="number"], input:checked)').all())
        await tabTo(control)
      assert.deepEqual(saved('destructive-command-review'), {
        judge: 'undo',
        onDestructive: 'deny',
        failureMode: 'allow',
      })
    }),
  )

  await step('a disk that is low, or a quota below its use, is “partly on” with the reason', () =>
    inSafekeep('Options', async () => {
      // DSH can catch a file that is written in place while it is empty, and then miss its content.
      const configure = (config) => {
        const patch = join(app.profileDir, 'cordis.patch.yml')
        writeFileSync(`${patch}.new`, JSON.stringify([...rows, safekeepRow(config)]))
        renameSync(`${patch}.new`, patch)
      }
      configure({ vaultMinFreeMb: 1 << 30 })
      await shows('Protection is partly on', banner)
      await shows('The disk has only', banner)
      configure({ vaultMaxFileMb: 2 })
      await shows('Protection is on', banner)

      const quota = dialog.getByRole('spinbutton', { name: 'Quota' })
      await quota.fill('2')
      await quota.press('Enter')
      await shows('Protection is partly on', banner)
      await shows('a quota of 2.0 MiB', banner)
      assert.deepEqual(saved('safekeep'), { vaultQuotaMb: 2 })
      await openTab('Overview')
      await shows(/reached vaultQuotaMb.*vaultQuotaMb: \d+/)
      await shows(/larger than vaultMaxFileMb.*measurements\.bin/)
    }),
  )

  await step('every page is legible in both themes and languages, wide and at 420 px', async () => {
    const faults = []
    const look = async (sign) => {
      await dialog.locator(sign).first().waitFor()
      await dialog.locator('.sk-loading').first().waitFor({ state: 'detached' })
      for (const width of [420, 1280]) {
        await page.setViewportSize({ width, height: 860 })
        faults.push(...(await illegible(dialog.locator('.sk-page'))))
      }
    }
    async function lookAtAll(cleanup) {
      await button('Safekeep', dialog).click()
      for (const [place, sign] of ['.sk-sizes', '.sk-audit', '.sk-field'].entries()) {
        await dialog.getByRole('tab').nth(place).click()
        await look(sign)
      }
      await button(cleanup, dialog).click()
      await look('.sk-chart')
    }
    await app.inSettings('General', async () => {
      await lookAtAll('Turn cleanup')
      await button('General', dialog).click()
      await button('English', dialog).click()
      await page.getByRole('menuitem', { name: '中文' }).click()
      await lookAtAll('收尾清场')
    })
    assert.deepEqual(faults, [])
  })

  await step('commands follow the app into Chinese, unless a language is set', async () => {
    await app.say('/safekeep ')
    await shows('里有不受保护的内容', page)
    await set('safekeep', 'language', 'en')
    await app.say('/safekeep ')
    await shows('is unprotected:', page)
    assert.deepEqual(app.errors, [])
  })
})

test('with vault: false no page creates a vault', async (t) => {
  const app = await openApp(t, { patch: [safekeepRow({ vault: false })], steps: [bash('echo 1 > a'), 'Written.'] })
  await app.openWorkspace()
  await app.say('Write.')
  await app.page.getByText('Written.').waitFor()
  await app.page.getByRole('tab', { name: 'Timeline' }).click()
  await app.page.getByText(/vault is (turned )?off/).waitFor()
  await app.inSettings('Safekeep', async (dialog) => {
    await dialog.getByText(/Nothing in .* is protected/).waitFor()
    await app.button('File history', dialog).click()
    await dialog.getByText('The vault has no files yet').waitFor()
  })
  assert.deepEqual([app.exists('a'), existsSync(join(app.env.DSH_HOME, 'safekeep', 'vault'))], [true, false])
})
