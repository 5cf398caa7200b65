// Checkpoints and receipts around real calls, and the three ways back from inside DSH.

import assert from 'node:assert/strict'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { waitForJob } from '../driver/parts.js'
import { bash } from '../driver/run-host.js'
import {
  commitAll,
  dataFile,
  disabled,
  git,
  holds,
  opaque,
  reviewRow,
  runReviewed,
  THESIS,
  toldToAgent,
} from '../review/support.js'

const NO_REVIEW = disabled('destructive-command-review')
const undoTool = (args) => ({ tool: 'safekeep_undo', args })
const call = (tool, args) => ({ tool, args })

test('an approved rm -rf .git is reversed by /undo --yes, with its branches and stashes', async (t) => {
  let refs
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ judge: 'facts' })],
    prepare({ workspace }) {
      commitAll(workspace)
      git(workspace, 'branch', 'idea')
      writeFileSync(join(workspace, 'thesis/chapter1.md'), 'stashed')
      git(workspace, 'stash')
      refs = git(workspace, 'for-each-ref')
    },
    steps: [bash('rm -rf .git')],
    approvals: ['allowed-once'],
    inputs: ['/undo --yes'],
  })
  assert.match(run.approvals[0].reason, /可以撤销：/)
  assert.match(run.toolResults[0].text, /git 仓库.*\/undo \d+/)
  assert.equal(git(run.workspace, 'for-each-ref'), refs)
  assert.match(git(run.workspace, 'stash', 'show', '-p'), /\+stashed/)
  git(run.workspace, 'fsck', '--full')
})

test('/undo shows its plan first, tells the agent, leaves edit working, and can itself be undone', async (t) => {
  const edit = call('edit', { file_path: 'thesis/chapter1.md', old_string: 'first', new_string: 'opening' })
  const run = await runReviewed(t, {
    files: THESIS,
    preset: 'workspace-write',
    patch: [NO_REVIEW],
    steps: [
      call('read', { file_path: 'thesis/chapter1.md' }),
      bash('rm -rf thesis'),
      'deleted',
      bash('ls'),
      'looked',
      edit,
    ],
    inputs: ['/undo', 'look', '/undo #1 --yes', 'edit it', '/checkpoints', '/undo 2 --yes', '/undo 99', '/undo --oops'],
  })
  const [, deletion, listing, edited] = run.toolResults
  assert.match(deletion.text, /\n\[safekeep\] [^\n]*2 个[^\n]*\/undo 1。$/)
  assert.doesNotMatch(listing.text, /thesis/)
  assert.equal(edited.isError, false, edited.text)
  const [plan, , list] = run.commands
  assert.match(plan.text, /^目前还没有任何改动.*\/undo 1 --yes\n.*rm -rf thesis.*thesis\/chapter1\.md/s)
  assert.match(toldToAgent(run), /用户撤回了一些改动.*thesis\/chapter2\.md/s)
  assert.match(
    list.text,
    /共 2 轮.*\n第 3 轮.*edit it\n- #3 .* edit .*\n#2 .*撤销 #1.*\n第 1 轮.*\n- #1 .*已由 #2 撤销/,
  )
  assert.deepEqual(
    run.commands.map(({ kind }) => kind),
    [...Array(4).fill('success'), 'error', 'error'],
  )
  assert.deepEqual(
    [await run.read('thesis/chapter1.md'), run.exists('thesis/chapter2.md')],
    ['opening chapter\n', false],
  )
})

test('the stock write tools have receipts, and a file changed since is a conflict until --force', async (t) => {
  const files = { 'a.txt': 'old a', 'b.txt': 'old b', 'c.txt': 'old c' }
  let workspace
  const userSaves = () => {
    writeFileSync(join(workspace, 'b.txt'), 'the user’s')
    return 'done'
  }
  const run = await runReviewed(t, {
    files,
    rows: [{ id: 'editor', name: '@deepseek-ai/dsh-tool-str-replace-editor' }],
    prepare: (paths) => ({ workspace } = paths),
    steps: [
      ...Object.keys(files).map((file_path) => call('read', { file_path })),
      call('write', { file_path: 'a.txt', content: 'new' }),
      call('edit', { file_path: 'b.txt', old_string: 'old', new_string: 'new' }),
      () =>
        call('str_replace_editor', {
          command: 'str_replace',
          path: join(workspace, 'c.txt'),
          old_str: 'old',
          new_str: 'new',
        }),
      userSaves,
    ],
    inputs: ['/undo --yes', '/undo 1 --yes', '/undo 2 --yes', '/undo 2 --force --yes', '/undo 3 c.txt --yes'],
  })
  assert.doesNotMatch(run.toolResults.map(({ text }) => text).join(), /safekeep/)
  assert.match(run.commands[0].text, /\/undo 3 --yes\n.*必须写明编号/s)
  assert.match(run.commands[2].text, /保持不动.*b\.txt.*--force/s)
  assert.ok(holds(run, files))
})

test('the agent undoes its own call, plan first, and neither another session’s nor the person’s undo', async (t) => {
  const files = { ...THESIS, 'notes.md': 'notes' }
  const earlier = await runReviewed(t, { files, patch: [NO_REVIEW], steps: [bash('rm notes.md')] })
  const run = await runReviewed(t, {
    root: earlier.root,
    patch: [NO_REVIEW],
    steps: [
      undoTool({ id: 1, apply: true }),
      bash('rm -r thesis'),
      undoTool({}),
      bash('ls'),
      undoTool({ id: '2' }),
      undoTool({ force: true }),
      undoTool({ id: 2, apply: true }),
      'done',
      undoTool({ id: 4, apply: true }),
    ],
    inputs: ['/undo --yes', '/undo 1 --yes', 'delete it again'],
  })
  assert.deepEqual(
    run.toolResults.map(({ isError }) => isError),
    [true, false, false, false, true, true, false, true],
  )
  assert.match(run.toolResults[2].text, /apply: true.*thesis\/chapter1\.md/s)
  assert.doesNotMatch(run.toolResults[3].text, /thesis|notes/)
  assert.match(run.commands[0].text, /\/undo 1 --yes\n.*必须写明编号/s)
  assert.ok(holds(run, files))
})

test('the agent’s undo stays within its sandbox', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [NO_REVIEW],
    prepare: ({ home }) => writeFileSync(join(home, 'diary.md'), 'diary'),
    steps: [
      bash('rm -r thesis ~/diary.md'),
      'done',
      undoTool({ apply: true }),
      'done',
      bash('ls thesis; ls ~'),
      undoTool({ id: 1, apply: true }),
    ],
    inputs: ['/permission read-only', 'undo it', '/permission workspace-write', 'undo it'],
  })
  assert.doesNotMatch(run.toolResults[2].text, /chapter|diary/)
  assert.match(run.toolResults[3].text, /保持不动.*diary\.md/s)
  assert.deepEqual([holds(run, THESIS), existsSync(join(run.home, 'diary.md'))], [true, false])
})

test('a background job gets its receipt when it ends', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [NO_REVIEW],
    steps: [bash(opaque('sleep 0.3; rm -r thesis'), { run_in_background: true }), waitForJob, bash('sleep 0.5')],
    inputs: ['/undo --yes'],
  })
  assert.match(toldToAgent(run), /\[safekeep\] .*2 个/)
  assert.ok(holds(run, THESIS))
})

test('what a run_code program deletes by itself can be undone', async (t) => {
  let workspace
  const code = () =>
    `(await import('node:fs')).rmSync(${JSON.stringify(join(workspace, 'thesis'))}, { recursive: true })`
  const run = await runReviewed(t, {
    files: THESIS,
    preset: 'workspace-write',
    env: { DSH_TOOLS_MODE: 'ptc' },
    prepare: (paths) => ({ workspace } = paths),
    steps: [() => call('run_code', { code: code(), description: 'scripted program' })],
    reviewer: ['{"destructive":false}'],
    inputs: ['/undo --yes'],
  })
  assert.match(run.toolResults[0].text, /\[safekeep\] .*2 个/)
  assert.ok(holds(run, THESIS))
})

test('a deletion from outside DSH during a call is on its receipt, and nothing is put back unasked', async (t) => {
  let workspace
  const deleteMeanwhile = async () => {
    while (!existsSync(join(workspace, 'started'))) await sleep(20)
    rmSync(join(workspace, 'thesis/chapter1.md'))
    rmSync(join(workspace, 'started'))
  }
  const run = await runReviewed(t, {
    files: THESIS,
    prepare(paths) {
      workspace = paths.workspace
      deleteMeanwhile()
    },
    steps: [bash(opaque('touch started; while [ -e started ]; do sleep 0.05; done')), bash('ls thesis')],
    inputs: ['/undo --yes'],
  })
  assert.match(run.toolResults[0].text, /期间丢失了 1 个.*chapter1\.md/)
  assert.equal(run.toolResults[1].text, 'chapter2.md\n')
  assert.ok(holds(run, THESIS))
})

test('the first-use notice comes once, and read-only calls create no vault', async (t) => {
  const first = await runReviewed(t, { files: THESIS, steps: [bash('ls -R && cat thesis/*'), bash('git status')] })
  for (const told of [first.stderr, toldToAgent(first)]) {
    assert.equal(told.match(/\.env.*vault: false/g).length, 1)
    assert.ok(told.includes(dataFile(first, 'vault')))
  }
  assert.equal(existsSync(dataFile(first, 'vault')), false)
  const second = await runReviewed(t, { root: first.root, steps: [bash('touch new')] })
  assert.doesNotMatch(second.stderr + toldToAgent(second), /vault: false/)
  assert.equal(existsSync(dataFile(first, 'vault')), true)
})

test('when the vault cannot be opened the command still runs, and the agent is told once', async (t) => {
  const run = await runReviewed(t, {
    prepare(paths) {
      mkdirSync(dataFile(paths, ''))
      writeFileSync(dataFile(paths, 'vault'), 'in the way')
    },
    steps: [bash('touch a'), bash('touch b')],
    inputs: ['/undo'],
  })
  assert.deepEqual([run.exists('a'), run.exists('b'), run.commands[0].kind], [true, true, 'error'])
  assert.deepEqual(
    run.toolResults.map(({ text }) => text.includes('未能创建检查点')),
    [true, false],
  )
})
