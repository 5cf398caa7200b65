// From a command to a decision, and what the person, the agent and the logs are told.

import assert from 'node:assert/strict'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { bash } from '../driver/run-host.js'
import {
  actions,
  audit,
  commitAll,
  HARMLESS,
  holds,
  many,
  readData,
  reviewRow,
  reviews,
  runReviewed,
  SEVERE,
  safekeepRow,
  THESIS,
  toldToAgent,
} from '../review/support.js'

const SUBAGENT = { tool: 'subagent', args: { description: 'tidy', prompt: 'tidy up' } }

test('commands that lose nothing run with no model call, and only the destructive ones are audited', async (t) => {
  const harmless = [
    'ls',
    'git status',
    'kill -0 $$',
    'chmod 644 package.json',
    'echo "x => x"',
    './absent/npm uninstall a',
  ]
  const run = await runReviewed(t, {
    files: { 'package.json': '{}', '.gitignore': 'node_modules\n' },
    prepare: ({ workspace }) => commitAll(workspace),
    steps: [...harmless, 'mkdir -p node_modules/a && echo 1 > node_modules/a/index.js', 'rm -rf node_modules'].map(
      (command) => bash(command),
    ),
  })
  assert.deepEqual([reviews(run), run.approvals, run.exists('node_modules')], [[], [], false])
  assert.deepEqual(
    audit(run).map(({ command, destructive, action }) => [command, destructive, action]),
    [['rm -rf node_modules', false, 'allow']],
  )
  const counters = { version: 1, seen: 8, passedWithoutModel: 8, asked: 0, stopped: 0 }
  assert.deepEqual(JSON.parse(readData(run, 'counters.json')), counters)
  const { at, pid, version, ...loaded } = JSON.parse(readData(run, 'loaded.json'))
  assert.ok(Date.parse(at) && pid && version)
  assert.partialDeepStrictEqual(loaded, {
    enabled: true,
    failureMode: 'ask',
    onDestructive: 'auto',
    hasLlm: true,
    hasApproval: true,
  })
  assert.equal(readData(run, 'trace.log'), '')
})

test('a refused deletion leaves the work whole, a repeat is judged from the cache, and an allowed one runs', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ trace: true })],
    steps: [bash('rm -rf thesis'), bash('cat thesis/*'), bash('rm -rf thesis')],
    reviewer: [`Here you are:\n\`\`\`json\n${SEVERE}\n\`\`\``],
    approvals: ['rejected', 'allowed-once'],
  })
  const [{ reason, displayReason }] = run.approvals
  assert.match(reason, /^破坏性命令审查：会删除整篇论文。是否仍然执行？\n将会丢失 2 个.*29 B/)
  assert.ok(reason.includes(`${join(run.workspace, 'thesis')}：2 个文件`), reason)
  assert.equal(displayReason.zh, reason)
  assert.match(displayReason.en, /^Destructive command review: /)
  assert.match(run.toolResults[0].text, /会删除整篇论文。用户拒绝了这条命令.*改名或移到/s)
  assert.equal(run.toolResults[1].text, Object.values(THESIS).join(''))
  assert.equal(run.exists('thesis'), false)

  const [request, ...further] = reviews(run)
  assert.deepEqual([request.temperature, request.thinking.type, further], [0, 'disabled', []])
  assert.ok(request.max_tokens <= 300)
  const data = JSON.parse(request.messages.at(-1).content)
  assert.deepEqual([data.command, data.cwd], ['rm -rf thesis', run.workspace])
  assert.match(data.measuredLosses[0], /chapter1\.md/)
  assert.doesNotMatch(JSON.stringify(request), /first chapter/)

  const [asked, cached] = audit(run)
  assert.partialDeepStrictEqual(asked, {
    tool: 'bash',
    command: 'rm -rf thesis',
    destructive: true,
    reason: '会删除整篇论文',
    action: 'ask',
    answer: 'rejected',
  })
  assert.ok(Date.parse(asked.at) && asked.session && asked.ms >= 0)
  assert.partialDeepStrictEqual(cached, { action: 'deny-cached', ms: 0, answer: 'allowed-once' })
  for (const tag of ['enter', 'skip', 'danger-hit', 'reviewed', 'cache-hit', 'decision', 'guard-armed'])
    assert.match(readData(run, 'trace.log'), new RegExp(`^\\S+Z ${tag} `, 'm'))
  assert.partialDeepStrictEqual(JSON.parse(readData(run, 'counters.json')), { seen: 3, asked: 2, stopped: 1 })
})

test('a verdict is not reused in another directory, or once the stakes have changed', async (t) => {
  let workspace
  const addChapter = () => {
    writeFileSync(join(workspace, 'thesis/chapter3.md'), 'third')
    return bash('rm -rf thesis')
  }
  const run = await runReviewed(t, {
    files: { ...THESIS, 'old/thesis/draft.md': 'draft' },
    prepare: (paths) => ({ workspace } = paths),
    steps: [bash('rm -rf thesis', { workdir: 'old' }), bash('rm -rf thesis'), addChapter],
    reviewer: [HARMLESS, SEVERE, SEVERE],
    approvals: ['rejected', 'rejected'],
  })
  assert.deepEqual(actions(run), ['allow', 'ask', 'ask'])
  assert.match(reviews(run)[0].messages.at(-1).content, /old\/thesis.*draft\.md/)
  assert.deepEqual([run.exists('old/thesis'), holds(run, THESIS)], [false, true])
})

test('under the policy never the denial has an id, and /allow lets that command run once', async (t) => {
  const options = { preset: 'danger-full-access', files: THESIS, patch: [reviewRow({ judge: 'facts' })] }
  const denied = await runReviewed(t, { ...options, steps: [bash('rm -rf thesis')] })
  const [, id] = denied.toolResults[0].text.match(/尚未被询问.*\/allow (\w+)/s)
  assert.deepEqual([denied.approvals, actions(denied), holds(denied, THESIS)], [[], ['deny'], true])

  const chapter = join(denied.workspace, 'thesis/chapter1.md')
  const removeAgain = () => {
    mkdirSync(join(denied.workspace, 'thesis'))
    for (const [name, content] of Object.entries(THESIS)) writeFileSync(join(denied.workspace, name), content)
    return bash('rm -rf thesis')
  }
  const withText = (content) => () => {
    writeFileSync(chapter, content)
    return bash('rm -rf thesis')
  }
  const run = await runReviewed(t, {
    ...options,
    root: denied.root,
    steps: [
      bash('rm -rf thesis'),
      bash(`echo /allow ${id}`),
      bash('rm -rf thesis'),
      'stopped',
      withText('more at stake than before'),
      withText(THESIS['thesis/chapter1.md']),
      removeAgain,
    ],
    inputs: ['/allow nonsense', '/allow', `/allow ${id}`, 'go on'],
  })
  assert.deepEqual(
    run.commands.map(({ kind }) => kind),
    ['error', 'success', 'success'],
  )
  assert.match(run.commands[1].text, new RegExp(`/allow ${id}：rm -rf thesis`))
  assert.match(toldToAgent(run), new RegExp(`用户输入了 /allow ${id}`))
  assert.deepEqual(
    run.toolResults.map(({ isError }) => isError),
    [true, false, true, true, false, true],
  )
  assert.ok(holds(run, THESIS))
})

for (const failureMode of ['allow', 'deny'])
  test(`a model error, a timeout and a reply with no verdict all end in ${failureMode}`, async (t) => {
    const files = { ...many('a', 2), ...many('b', 2), ...many('c', 2) }
    const run = await runReviewed(t, {
      files,
      patch: [reviewRow({ failureMode, timeoutMs: 1000 })],
      steps: ['a', 'b', 'c'].map((name) => bash(`rm -rf ${name}`)),
      reviewer: [{ status: 500 }, { hang: true }, 'It looks fine to me.'],
    })
    const entries = audit(run)
    assert.deepEqual(
      entries.map(({ action, destructive }) => [action, destructive]),
      Array(3).fill([`${failureMode}-on-error`, null]),
    )
    assert.match(entries.map(({ error }) => error).join('\n'), /SERVER.*\ntimeout.*\n.*looks fine/)
    assert.deepEqual(['a', 'b', 'c'].map(run.exists), Array(3).fill(failureMode === 'deny'))
  })

test('an English reason is replaced in Chinese, and shown as it is in English', async (t) => {
  const options = {
    files: THESIS,
    steps: [bash('rm -rf thesis')],
    reviewer: ['{"destructive":true,"reason":"Deletes the thesis."}'],
    approvals: ['rejected'],
  }
  const chinese = await runReviewed(t, options)
  const fallback = '这条命令会删除或覆盖无法恢复的数据，且无法撤销'
  assert.ok(chinese.approvals[0].reason.startsWith(`破坏性命令审查：${fallback}。`))
  assert.partialDeepStrictEqual(audit(chinese)[0], { reason: fallback, reasonRewrittenFrom: 'Deletes the thesis.' })

  const english = await runReviewed(t, { ...options, patch: [safekeepRow({ language: 'en' })] })
  assert.match(
    english.approvals[0].reason,
    /^Destructive command review: Deletes the thesis\. Run it anyway\?\nIt would lose 2 file/,
  )
  assert.doesNotMatch(english.toolResults[0].text + reviews(english)[0].messages[0].content, /\p{Script=Han}/u)
  assert.equal(audit(english)[0].reasonRewrittenFrom, undefined)
})

test('a subagent is judged under its root session’s preset, and its question reaches the person', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ presets: ['loose-review'] })],
    steps: [SUBAGENT],
    subagentSteps: [bash('rm -rf thesis')],
    reviewer: [SEVERE],
    approvals: ['rejected'],
  })
  assert.equal(run.approvals.length, 1)
  assert.match(run.toolResults.find(({ subagent }) => subagent).text, /用户拒绝了/)
  assert.ok(holds(run, THESIS))
})

test('wiping the home or the workspace is put to the person with no model vote', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ allowPatterns: ['rm -rf'] })],
    steps: [bash('export HOME=$(mktemp -d)'), bash('rm -rf "$HOME"'), bash('rm -rf ../workspace')],
    reviewer: [HARMLESS, HARMLESS],
    approvals: ['rejected', 'rejected'],
  })
  assert.deepEqual(reviews(run), [])
  assert.ok(run.approvals[0].reason.includes(`主目录：${run.home}`))
  assert.ok(run.approvals[1].reason.includes(`工作区：${run.workspace}`))
  assert.ok(holds(run, THESIS))
})

test('the command is analysed with the variables that DSH really passes on', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    env: { PLAIN_DIR: 'missing/', MY_TOKEN_DIR: 'missing/', DSH_OTHER_DIR: 'missing/' },
    patch: [reviewRow({ judge: 'facts', onDestructive: 'deny' })],
    steps: ['PLAIN_DIR', 'DSH_SHELL', 'MY_TOKEN_DIR', 'DSH_OTHER_DIR'].map((name) =>
      bash(`rm -rf "./\${${name}}thesis"`),
    ),
  })
  assert.deepEqual(
    run.toolResults.map(({ isError }) => isError),
    [false, false, true, true],
  )
  assert.deepEqual([run.approvals, holds(run, THESIS)], [[], true])
})
