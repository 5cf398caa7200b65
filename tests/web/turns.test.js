import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdir, readlink, rm, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { test } from 'node:test'
import { bash } from '../driver/run-host.js'
import { openApp } from './app.js'
import { illegible } from './legible.js'

const REVIEW = 'destructive-command-review'
const REPOSITORIES = ['repo', 'other']
const LONG_NAME = 'notes/deep/第三章 方法与实验 (修订稿) final.md'
const picture = (base64) => Buffer.from(base64, 'base64')
const ONE_WIDE = picture('R0lGODlhAQABAIAAAP8AAAAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==')
const TWO_WIDE = picture('R0lGODlhAgABAIAAAAAA/wAAACH5BAAAAAAALAAAAAACAAEAAAICBAoAOw==')

const many = (folder, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/${index}.txt`, `${folder} ${index}\n`]))
const files = {
  ...many('notes', 4),
  [LONG_NAME]: '第三章\n',
  'notes/deep/er/empty': '',
  'a.md': 'all of a\n',
  'b.md': 'all of b\n',
  ...many('data/most', 297),
  ...many('data/rest', 3),
  'old.md': 'renamed\n',
  'logo.gif': ONE_WIDE,
  'next.gif': TWO_WIDE,
  'repo/code.js': 'committed\n',
  'other/code.js': 'committed\n',
  'story.md': 'first\n',
  'poem.md': 'a poem of the past\n',
  'film.bin': Buffer.alloc(2 << 20, 'frame'),
}
const turns = {
  'Remove the notes.': 'rm -r notes',
  'Remove both.': 'rm a.md b.md',
  'Remove the data.': 'rm -r data',
  'Rearrange.': [
    'mkdir .agent-tmp; echo 1 > .agent-tmp/probe.py',
    'rm -r .agent-tmp',
    'mv old.md new.md; rm link; cp next.gif logo.gif',
  ],
  'Reset the code.': 'git -C repo reset --hard; git -C other reset --hard',
  'Write on.': 'echo second >> story.md; echo one > one.md; echo two > two.md',
  'Write the end.': 'echo third >> story.md; rm poem.md; echo cut > film.bin',
}

const git = ({ workspace, env }, repository, ...words) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...words], {
    cwd: join(workspace, repository),
    env,
    encoding: 'utf8',
  })

/** Both repositories have a staged edit. In the second, nothing but git's index holds it. */
async function prepare(place) {
  await symlink('story.md', join(place.workspace, 'link'))
  for (const repository of REPOSITORIES) {
    git(place, repository, 'init', '-q')
    git(place, repository, 'add', '.')
    git(place, repository, 'commit', '-qm', 'first')
    await writeFile(join(place.workspace, repository, 'code.js'), `staged in ${repository}\n`)
    git(place, repository, 'add', '.')
  }
  await rm(join(place.workspace, 'other/code.js'))
}

test('turns, the timeline and the history of a file', {
  timeout: 300_000,
  skip: process.platform === 'win32',
}, async (t) => {
  const app = await openApp(t, {
    files,
    prepare,
    patch: [
      { id: REVIEW, config: { judge: 'facts', guardDeletions: false } },
      { id: 'safekeep', config: { vaultMaxFileMb: 1 } },
    ],
    steps: Object.values(turns).flatMap((commands) => [...[commands].flat().map((one) => bash(one)), 'Finished.']),
    subagentSteps: [bash('echo branch > branch.md'), 'Finished.'],
  })
  const { page, button, step } = app
  const shows = (text, within = page) => within.getByText(text).first().waitFor()
  const openTab = (name) => page.getByRole('tab', { name }).click()
  const ending = (turn) => page.getByRole('region', { name: `Changes of turn ${turn}` })
  const timeline = page.getByRole('region', { name: 'Timeline' })
  const card = (text) =>
    page.locator('.sk-receipt').filter({ has: page.locator('.sk-receipt-head', { hasText: text }) })
  const entry = (path, within) => within.locator('.sk-entries > li').filter({ hasText: path })
  const put = (name, text) => writeFile(join(app.workspace, name), text)
  const approval = page.locator('[data-approval-key]')

  async function play(turn, { isAsked } = {}) {
    await openTab('Chat')
    await app.say(Object.keys(turns)[turn - 1])
    if (isAsked) await button('Allow once', approval).click()
    await ending(turn).waitFor()
  }
  /** Undoes the files that are named, or else all. */
  async function undo(within, { paths = [], force } = {}) {
    for (const path of paths) await entry(path, within).getByRole('checkbox').check()
    await button(paths.length > 0 ? `Undo ${paths.length} chosen` : 'Undo all', within).click()
    if (force) await within.getByRole('checkbox', { name: 'Undo the conflicting files too' }).check()
    await button('Confirm undo', within).click()
    await button('Close', within).click()
  }
  const isReadable = async (within) => assert.deepEqual(await illegible(within), [])

  await step('the approval, the summary, the plan and the card give one count', async () => {
    await app.openWorkspace()
    await app.say('Remove the notes.')
    await shows(/5 (个别处没有副本的文件|file\(s\) that nothing else holds)/, approval)
    await button('Allow once', approval).click()
    await button('5 files lost', ending(1)).waitFor()
    await button('Rewind', ending(1)).click()
    await shows('Lost files that come back: 5', ending(1))
    await shows('Also to change: 1', ending(1))
    await isReadable(ending(1))
    await button('Cancel', ending(1)).click()
    assert.ok(!app.exists('notes'))
    await button('5 files lost').click()
    await shows('Turn 1 Remove the notes.', timeline)
    await shows('5 files lost', card('rm -r notes'))
    await entry('empty', timeline).waitFor()
    assert.equal(await timeline.getByRole('checkbox').count(), 6)
  })

  await step('in a window of 420 px a name keeps its lines, and nothing runs off the side', async () => {
    await page.setViewportSize({ width: 420, height: 860 })
    await page.waitForFunction(() => document.querySelector('.sk-timeline').getBoundingClientRect().left < 80)
    const name = await timeline.getByText(LONG_NAME, { exact: true }).boundingBox()
    assert.ok(name.width > 120 && name.height <= 60, JSON.stringify(name))
    assert.ok(await timeline.evaluate((element) => element.scrollWidth <= element.clientWidth))
    await isReadable(timeline)
    await page.setViewportSize({ width: 1280, height: 860 })
  })

  await step('an open diff, the rows and the summary follow an undo that is typed in the chat', async () => {
    const row = entry(LONG_NAME, timeline)
    await button('Diff', row).click()
    await button('Against now', row).click()
    await shows('第三章', row.locator('[data-sign="-"]'))
    await isReadable(timeline)
    await app.say('/undo --yes')
    await shows('What is there now is the same.', row)
    await shows('Restored', row)
    assert.equal(await app.read(LONG_NAME), files[LONG_NAME])
    await button("This call's change", row).click()
    await shows('第三章', row.locator('[data-sign="-"]'))
    await openTab('Chat')
    await button('5 lost files are back').waitFor()
    await app.say('/redo --yes')
    await button('5 files lost').waitFor()
    assert.ok(!app.exists('notes'))
    await app.post('/api/safekeep/call', { method: 'change-setting', row: REVIEW, key: 'judge', value: 'undo' })
  })

  await step(
    'in a chain of undos every other one is undone, and undoing part of one leaves both partly so',
    async () => {
      /** The states of the receipts, oldest first. */
      const expectStates = (states) =>
        page.waitForFunction((expected) => {
          const state = (head) => head.querySelector('.sk-tag[data-tone="info"]')?.textContent ?? '-'
          return [...document.querySelectorAll('.sk-receipt-head')].map(state).reverse().join() === expected
        }, states.join())
      async function undoLatest(options) {
        const latest = page.locator('.sk-receipt').filter({ has: page.getByRole('button', { expanded: true }) })
        await page.locator('.sk-receipt-head').first().click()
        await undo(latest, options)
        await latest.locator('.sk-receipt-head').click()
      }
      await openTab('Timeline')
      await expectStates(['-', 'Undone', '-'])
      await undoLatest()
      await expectStates(['Undone', '-', 'Undone', '-'])
      await undoLatest()
      await expectStates(['-', 'Undone', '-', 'Undone', '-'])
      assert.ok(!app.exists('notes'))
      await undoLatest({ paths: ['0.txt'] })
      await expectStates(Array(5).fill('Partly undone').concat('-'))
      assert.deepEqual(await readdir(join(app.workspace, 'notes')), ['0.txt'])
    },
  )

  await step('a file that is restored twice leaves the call partly undone, naming the other', async () => {
    await play(2)
    await button('2 files lost', ending(2)).click()
    const call = card('rm a.md b.md')
    await undo(call, { paths: ['a.md'] })
    await put('a.md', 'edited\n')
    await undo(call, { paths: ['a.md'], force: true })
    assert.deepEqual([await app.read('a.md'), app.exists('b.md')], [files['a.md'], false])
    await shows('Partly undone', call)
    await shows(/Lost, but in the vault: 1 .*: b\.md$/, call)
  })

  await step('of 300 files, 3 are still missing, and a search finds them', async () => {
    await play(3)
    await button('300 files lost', ending(3)).waitFor()
    await app.say('/undo data/most --yes')
    await button('3 still missing', ending(3)).click()
    assert.deepEqual([(await readdir(join(app.workspace, 'data/most'))).length, app.exists('data/rest')], [297, false])
    const call = card('rm -r data')
    await shows('Restored', entry('most/0.txt', call))
    await call.getByRole('textbox', { name: 'Search these files' }).fill('REST/')
    await shows('Removed', entry('rest/2.txt', call))
    assert.equal(await call.getByRole('checkbox').count(), 3)
  })

  await step('a picture shows before and after, a link its target, and a new name takes the rename back', async () => {
    await play(4)
    await button('Details', ending(4)).click()
    const call = card('mv old.md')
    await button('Diff', entry('logo.gif', call)).click()
    const width = (name) =>
      call.getByRole('img', { name }).evaluate((image) => image.decode().then(() => image.naturalWidth))
    assert.deepEqual([await width('Before the call'), await width('After the call')], [1, 2])
    await button('Diff', entry('link', call)).click()
    await shows('Before: a link to story.md. After: not there.', call)
    await undo(call, { paths: ['new.md', 'link'] })
    assert.deepEqual([await app.read('old.md'), app.exists('new.md')], [files['old.md'], false])
    assert.equal(await readlink(join(app.workspace, 'link')), 'story.md')
  })

  await step('a hard reset names the staged edit, and the keyboard alone rewinds it', async () => {
    await play(5)
    await shows(/repo\/code\.js.*changes that were staged but not committed/, ending(5))
    assert.doesNotMatch(await ending(5).innerText(), /history/)
    await button('Rewind', ending(5)).press('Enter')
    await shows('roll back what git has staged', ending(5))
    const isFocused = (name) => button(name, ending(5)).evaluate((element) => element === document.activeElement)
    for (let presses = 0; presses < 6 && !(await isFocused('Confirm rewind')); presses += 1)
      await page.keyboard.press('Tab')
    await page.keyboard.press('Enter')
    await shows('Rewound', ending(5))
    for (const name of REPOSITORIES) assert.equal(git(app, name, 'show', ':code.js'), `staged in ${name}\n`)
    await button('Close', ending(5)).press('Enter')
    assert.ok(await isFocused('Undo the rewind'))
  })

  await step('no rewind runs while the agent works, and the summary puts the unrecoverable first', async () => {
    await play(6)
    await button('Rewind', ending(6)).click()
    await shows('To change: 3', ending(6))
    await app.say('Write the end.')
    await approval.waitFor()
    await button('Confirm rewind', ending(6)).click()
    await shows('The agent is at work', ending(6))
    assert.ok(app.exists('one.md'))
    await button('Allow once', approval).click()
    assert.match(
      await ending(7).innerText(),
      /Cannot be brought back: .*film\.bin.*\s+Lost, but in the vault: .*poem\.md/,
    )
  })

  await step('a rewind takes the later turns along, and leaves what the person has edited', async () => {
    await put('two.md', 'mine\n')
    await button('Plan again', ending(6)).click()
    for (const text of ['Turns rewound together: 2', 'Write the end.', 'Conflicts, left alone: 1'])
      await shows(text, ending(6))
    await isReadable(ending(6))
    await button('Confirm rewind', ending(6)).click()
    await shows('Rewind incomplete', ending(6))
    const found = await Promise.all(['story.md', 'poem.md', 'two.md'].map(app.read))
    assert.deepEqual([...found, app.exists('one.md')], [files['story.md'], files['poem.md'], 'mine\n', false])
  })

  await step(
    'the branch ends before that turn, and has the summaries and the timeline of the earlier ones',
    async () => {
      await button('Branch from before this turn').click()
      await ending(6).waitFor({ state: 'detached' })
      await button('3 still missing', ending(3)).waitFor()
      await button('1 cleaned, 2 B freed').waitFor()
      await app.say('Go another way.')
      await shows('Added 1', ending(6))
      const heard = JSON.stringify(app.requests.findLast(({ kind }) => kind === 'subagent').body)
      assert.deepEqual([heard.includes('Reset the code.'), heard.includes('Write on.')], [true, false])
      await openTab('Timeline')
      await shows('Turn 6 Go another way.', timeline)
      await shows('Turn 3 Remove the data.', timeline)
      assert.equal(await card('story.md').count(), 0)
    },
  )

  await step('a rewind in the branch reaches into the turns that it inherited, and can be undone', async () => {
    const turn = page.locator('.sk-turns > li').filter({ hasText: 'Remove the data.' })
    await button('Rewind', turn).click()
    await shows('Go another way.', turn)
    await button('Confirm rewind', turn).click()
    await button('Branch from before this turn', turn).waitFor()
    assert.deepEqual(
      [app.exists('data/rest/0.txt'), app.exists('branch.md'), app.exists('two.md')],
      [true, false, true],
    )
    await shows('Rewound', page.locator('.sk-turns header').filter({ hasText: 'Go another way.' }))
    await button('Close', turn).click()
    await button('Undo the rewind', turn).click()
    await button('Confirm undo', turn).click()
    await button('Rewind', turn).waitFor()
    assert.deepEqual([app.exists('data/rest'), await app.read('branch.md')], [false, 'branch\n'])
  })

  await step(
    'in a new, empty session a deleted file is found, and an old version is compared and restored',
    async () => {
      await page
        .getByRole('button', { name: /^New session/i })
        .first()
        .click()
      await timeline.waitFor({ state: 'detached' })
      await app.inSettings('File history', async (dialog) => {
        async function find(text, name) {
          await dialog.getByRole('textbox').fill(text)
          await page.waitForFunction(() => document.querySelectorAll('.sk-files > li').length === 1)
          await dialog.getByRole('button', { name }).click()
        }
        async function restore(version) {
          await button('Restore', version).click()
          await button('Confirm restore', dialog).click()
          await shows('1 file was restored.', dialog)
        }
        const versions = dialog.locator('.sk-versions > li')
        await find('B.MD', 'b.md Deleted')
        await shows('Remove both.', versions)
        await restore(versions)
        assert.equal(await app.read('b.md'), files['b.md'])

        await find('story', 'story.md')
        const ended = versions.filter({ hasText: /The agent.*Write the end\./ })
        await button('Compare', ended).click()
        await shows('second', ended.locator('[data-sign="-"]'))
        const other = await dialog.getByRole('option', { name: /The agent/ }).getAttribute('value')
        await dialog.getByRole('combobox', { name: 'Compare with' }).selectOption(other)
        assert.deepEqual(await ended.locator('[data-sign="+"] td:last-child').innerText(), 'third')
        await isReadable(dialog.locator('.sk'))
        await restore(ended)
        assert.equal(await app.read('story.md'), 'first\nsecond\nthird\n')
      })
      assert.deepEqual(app.errors, [])
    },
  )
})
