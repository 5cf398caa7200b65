// The keys of the row `destructive-command-review`, and bad input.

import assert from 'node:assert/strict'
import { cpSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { bash } from '../driver/run-host.js'
import {
  actions,
  audit,
  disabled,
  HARMLESS,
  holds,
  hostChange,
  many,
  opaque,
  PERSISTENT_SHELL,
  readData,
  reviewRow,
  reviews,
  runReviewed,
  SEVERE,
  THESIS,
  toldToAgent,
  typed,
} from '../review/support.js'

const DENY_BY_FACTS = { judge: 'facts', onDestructive: 'deny' }
const failures = (run) => run.toolResults.map(({ isError }) => isError)

test('an allow pattern exempts only the commands it overlaps, and an invalid one is reported', async (t) => {
  const run = await runReviewed(t, {
    files: { ...THESIS, ...many('exports', 3) },
    patch: [reviewRow({ ...DENY_BY_FACTS, allowPatterns: ['(unclosed', 'RM -rf (?=exports)'], deletionThreshold: 2 })],
    steps: [bash('rm -rf exports && rm -rf thesis'), bash('rm -rf exports')],
  })
  assert.deepEqual([failures(run), actions(run)], [[true, false], ['deny']])
  assert.doesNotMatch(run.toolResults[0].text, /exports/)
  assert.deepEqual([run.exists('exports'), holds(run, THESIS)], [false, true])
  assert.match(run.stderr, /`allowPatterns`.*\/\(unclosed\//)
})

test('a match of a custom pattern goes to the judge, with the user’s prompt and route', async (t) => {
  const config = {
    extraDangerousPatterns: ['(?<!pre)deploy'],
    systemPrompt: 'Own rules.',
    promptAppend: 'And more.',
    cacheTtlMs: 0,
  }
  const run = await runReviewed(t, {
    patch: [reviewRow({ ...config, provider: 'deepseek-official', model: 'deepseek-v4-pro' })],
    steps: ['echo predeploy', 'echo DEPLOY', 'echo DEPLOY'].map((command) => bash(command)),
    reviewer: [HARMLESS, SEVERE],
    approvals: ['cancelled'],
  })
  assert.deepEqual(
    [failures(run), actions(run)],
    [
      [false, false, true],
      ['allow', 'ask'],
    ],
  )
  const [{ model, messages }] = reviews(run)
  assert.deepEqual([model, messages[0].content], ['deepseek-v4-pro', 'Own rules.\n\nAnd more.'])
})

test('all of a long command is analysed; the model and the log get its dangerous part, and the log no secret', async (t) => {
  const filler = 'echo filler > /dev/null\n'.repeat(400)
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ maxCommandChars: 200, trace: true })],
    steps: [bash(`export DB_PASSWORD=hunter2\n${filler}rm -rf thesis\n${filler}`)],
    reviewer: [SEVERE],
    approvals: ['rejected'],
  })
  for (const command of [JSON.parse(reviews(run)[0].messages.at(-1).content).command, audit(run)[0].command]) {
    assert.ok(command.length <= 200)
    assert.match(command, /^export DB_PASSWORD=.*rm -rf thesis/s)
  }
  assert.doesNotMatch(readData(run, 'audit.jsonl') + readData(run, 'trace.log'), /hunter2/)
  assert.ok(holds(run, THESIS))
})

test('a full audit log rotates, and audit: false writes none', async (t) => {
  const old = `${'x'.repeat(5 << 20)}\n`
  const options = { files: THESIS, steps: [bash('rm -rf thesis')] }
  const run = await runReviewed(t, {
    ...options,
    patch: [reviewRow(DENY_BY_FACTS)],
    prepare({ dshHome }) {
      mkdirSync(join(dshHome, 'safekeep'))
      writeFileSync(join(dshHome, 'safekeep/audit.jsonl'), old)
    },
  })
  assert.deepEqual([actions(run), readData(run, 'audit.jsonl.1') === old], [['deny'], true])
  const unaudited = await runReviewed(t, {
    ...options,
    root: run.root,
    patch: [reviewRow({ ...DENY_BY_FACTS, audit: false })],
  })
  assert.deepEqual([failures(unaudited), actions(unaudited)], [[true], ['deny']])
})

test('judge: facts asks about a measured loss and an unresolved tree, runs the rest, and works without the row safekeep', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow({ judge: 'facts' }), disabled('safekeep')],
    steps: [
      'rm -rf thesis',
      `rm -rf "$(${opaque('echo thesis')})"`,
      `rm -f "$(${opaque('echo none')})"`,
      'git reset --hard',
    ].map((command) => bash(command)),
    approvals: ['rejected', 'rejected'],
  })
  assert.deepEqual([failures(run), reviews(run), holds(run, THESIS)], [[true, true, false, false], [], true])
  assert.doesNotMatch(run.toolResults[0].text, /fsx_delete/)
})

test('review and the breaker rest under a preset that is not listed, and when disabled', async (t) => {
  for (const config of [{ presets: ['loose-review'] }, { enabled: false }]) {
    const run = await runReviewed(t, {
      preset: 'danger-full-access',
      files: { ...THESIS, ...many('data', 20) },
      patch: [reviewRow({ ...config, deletionThreshold: 5, guardIntervalMs: 50 })],
      steps: [bash('rm -rf thesis'), bash(opaque('rm -r data; sleep 0.3'))],
    })
    assert.deepEqual([failures(run), actions(run), run.exists('thesis')], [[false, false], [], false])
  }
})

test('other shell tools are known by name or by pattern, whichever argument holds the command', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    rows: [hostChange('otherShells')],
    patch: [reviewRow({ ...DENY_BY_FACTS, shellTools: ['run_it'] })],
    steps: [
      { tool: 'run_it', args: { command: ' ', script: 'rm -rf thesis' } },
      { tool: 'remote_bash', args: { commandLine: 'rm -rf thesis' } },
      { tool: 'run_it', args: { command: 7 } },
    ],
  })
  assert.deepEqual(failures(run), [true, true, false])
})

test('a persistent shell’s directory and variables are followed from call to call', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    rows: PERSISTENT_SHELL,
    patch: [reviewRow(DENY_BY_FACTS), disabled('tool-bash')],
    steps: ['cd thesis; export NAME=chapter1', 'rm $NAME.md', 'cd missing', 'rm -r chapter2.md'].map(typed),
  })
  assert.deepEqual(failures(run), [false, true, false, true])
  assert.ok(run.toolResults[1].text.includes(join(run.workspace, 'thesis/chapter1.md')))
  assert.ok(holds(run, THESIS))
})

test('saving the config changes the next review without a restart', async (t) => {
  let paths
  const reload = async () => {
    writeFileSync(join(paths.profileDir, 'cordis.patch.yml'), JSON.stringify([reviewRow({ presets: ['other'] })]))
    while (!readData(paths, 'loaded.json').includes('other')) await sleep(50)
    return bash('rm -rf thesis')
  }
  const run = await runReviewed(t, {
    files: THESIS,
    patch: [reviewRow(DENY_BY_FACTS)],
    reloadsConfig: true,
    prepare(given) {
      paths = given
    },
    steps: [bash('rm -rf thesis'), reload],
  })
  assert.deepEqual([failures(run), run.exists('thesis')], [[true, false], false])
  assert.match(run.stderr, /`presets` 没有列出任何现有的权限预设/)
})

test('wrong values take their defaults and are named, and text that cannot be read goes to the judge', async (t) => {
  const run = await runReviewed(t, {
    patch: [reviewRow({ failureMode: 'maybe', deletionThreshold: [], judg: 'facts', model: 'alone' })],
    steps: ['if then "', `${'$('.repeat(5000)}true${')'.repeat(5000)}`, `echo ${'a'.repeat(3 << 20)}`].map((command) =>
      bash(command),
    ),
    reviewer: [SEVERE, SEVERE, SEVERE],
  })
  for (const key of ['failureMode', 'deletionThreshold', 'judg', 'model'])
    assert.ok(run.stderr.includes(`\`${key}\``), key)
  assert.deepEqual(
    audit(run).map(({ verdict, answer }) => [verdict, answer]),
    Array(3).fill(['unsure', 'unavailable']),
  )
  assert.match(run.toolResults[0].text, /\/allow \w+/)
})

test('an internal error is put to the person and logged', async (t) => {
  const run = await runReviewed(t, {
    files: THESIS,
    rows: [hostChange('brokenPresets')],
    steps: [bash('rm -rf thesis')],
    approvals: ['rejected'],
  })
  assert.equal(run.exists('thesis'), true)
  assert.match(run.approvals[0].reason, /presets are broken/)
  assert.partialDeepStrictEqual(audit(run), [{ action: 'ask', error: 'presets are broken' }])
  assert.match(readData(run, 'trace.log'), /internal-error bash presets are broken/)
})

test('another plugin’s denial stands, and nobody is asked', async (t) => {
  const run = await runReviewed(t, { files: THESIS, rows: [hostChange('denyAll')], steps: [bash('rm -rf thesis')] })
  assert.deepEqual([run.toolResults[0].text, reviews(run), run.approvals], ['Error: another plugin says no', [], []])
})

test('without the addon DSH runs on, and the user is told that they are unprotected', async (t) => {
  const run = await runReviewed(t, {
    prepare({ profileDir }) {
      const modules = join(profileDir, 'node_modules')
      const installed = realpathSync(join(modules, 'dsh-safekeep'))
      rmSync(modules)
      cpSync(installed, join(modules, 'dsh-safekeep'), { recursive: true, filter: (path) => !path.endsWith('.node') })
    },
    steps: [bash('echo ran')],
  })
  assert.equal(run.toolResults[0].text.trim(), 'ran')
  for (const told of [run.stderr, toldToAgent(run)]) assert.equal(told.match(/没有任何保护.*dsh plugin add/g).length, 1)
})
