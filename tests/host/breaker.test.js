// The deletion breaker on its own. What it gives back through the vault is in undo.test.js.

import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { waitForJob } from '../driver/parts.js'
import { bash } from '../driver/run-host.js'
import {
  actions,
  audit,
  commitAll,
  countFiles,
  git,
  HARMLESS,
  hostChange,
  many,
  opaque,
  reviewRow,
  runReviewed,
  SEVERE,
  safekeepRow,
  toldToAgent,
} from '../review/support.js'

const runWatched = (t, { config, watch = true, ...options }) =>
  runReviewed(t, {
    files: { ...many('a', 12), ...many('b', 12) },
    patch: [reviewRow({ deletionThreshold: 12, guardIntervalMs: 50, ...config }), safekeepRow({ vault: false, watch })],
    ...options,
  })

/** Stalls between its two deletions, unless it is being run again. */
const TWO_STAGES = opaque('echo run >> runs; if rm a/*; then sleep 20; fi; rm -r b')
const firstJob = (run) => run.toolResults[0].value.jobId
const left = (run) => ['a', 'b'].map((name) => countFiles(join(run.workspace, name)))

test('a program that cannot be read is aborted, and stays so when the person refuses', async (t) => {
  const run = await runWatched(t, { steps: [bash(TWO_STAGES)], approvals: ['rejected'] })
  assert.match(
    run.approvals[0].reason,
    /^执行期熔断：监控目录内已删除 12 个文件，命令已中止.*整条命令会从头重新执行.*无法找回/s,
  )
  assert.ok(run.approvals[0].reason.includes(`${join(run.workspace, 'a')}：12`))
  assert.match(run.toolResults[0].text, /用户拒绝继续/)
  assert.deepEqual(left(run), [0, 12])
  assert.partialDeepStrictEqual(audit(run), [
    { action: 'abort', ms: 0, reason: '执行期熔断：监控目录内已删除 12 个文件', answer: 'rejected', missing: 12 },
  ])
})

test('when the person allows it the whole command runs again, unguarded and with its timeout', async (t) => {
  const run = await runWatched(t, {
    steps: [bash(`${TWO_STAGES}; sleep 20`, { timeoutMs: 2500 })],
    approvals: ['allowed-once'],
  })
  assert.deepEqual([left(run), await run.read('runs'), actions(run)], [[0, 0], 'run\nrun\n', ['abort', 'resume']])
  assert.partialDeepStrictEqual(run.toolResults[0].value, { kind: 'promoted', timeoutMs: 2500 })
  assert.match(run.toolResults[0].text, /已从头重新执行/)
})

test('a command that ended before the first poll is reported and never run again', async (t) => {
  const run = await runWatched(t, {
    config: { guardIntervalMs: 5000 },
    watch: false,
    steps: [bash(opaque('echo run >> runs; rm -r a; echo finished'))],
    approvals: ['allowed-once'],
  })
  assert.match(run.toolResults[0].text, /^finished.*已删除 12 个文件/s)
  assert.deepEqual([await run.read('runs'), run.approvals], ['run\n', []])
})

test('new files do not offset deletions, a pass by the model leaves it armed, and nobody to ask means abort', async (t) => {
  const run = await runWatched(t, {
    watch: false,
    preset: 'danger-full-access',
    steps: [
      bash(opaque('mkdir c; for n in {1..12}; do rm a/f$((n-1)).txt; touch c/$n c/x$n; done; sleep 20')),
      bash('rm -r b; sleep 20'),
    ],
    reviewer: [HARMLESS],
  })
  assert.deepEqual([actions(run), run.approvals], [['abort', 'allow', 'abort'], []])
  for (const { text } of run.toolResults) assert.match(text, /命令已中止；没有得到用户的答复/)
})

test('moves, a command’s own temp files, replaceable files and branch switches do not count', async (t) => {
  const run = await runWatched(t, {
    files: {
      ...many('a', 12),
      ...many('tracked', 12),
      ...many('node_modules/x', 12),
      '.gitignore': '/a\n/moved\nnode_modules\n',
    },
    prepare({ workspace }) {
      commitAll(workspace)
      git(workspace, 'checkout', '-b', 'bare')
      git(workspace, 'rm', '-r', 'tracked')
      git(workspace, 'commit', '-m', 'bare')
      git(workspace, 'checkout', 'main')
    },
    steps: [
      opaque('mv a moved; sleep 0.2; mkdir a; mv moved/* a'),
      opaque('mkdir t; touch t/{1..30}; sleep 0.2; rm -r t'),
      opaque('rm -r node_modules'),
      'git checkout bare',
      'git checkout main',
      opaque('git checkout bare'),
      'git checkout main',
      'rm -r tracked; sleep 0.2',
      'mv a ../outside',
    ].map((command) => bash(command)),
  })
  assert.deepEqual([actions(run).filter((action) => action !== 'allow'), run.approvals], [[], []])
  assert.deepEqual([run.exists('tracked'), countFiles(join(run.root, 'outside'))], [false, 12])
})

test('an approved mass deletion asks once, and a background job is not blamed for it', async (t) => {
  const run = await runWatched(t, {
    steps: [
      bash(opaque('until [ -e stop ]; do sleep 0.05; done'), { run_in_background: true }),
      bash('rm -r a b; sleep 0.3; touch stop'),
      waitForJob,
    ],
    reviewer: [SEVERE],
    approvals: ['allowed-once'],
  })
  assert.deepEqual([left(run), actions(run), run.approvals.length], [[0, 0], ['ask'], 1])
})

test('guardPaths replace the workspace, and folders that a command starts in or changes into are watched', async (t) => {
  const run = await runWatched(t, {
    config: { guardPaths: ['~/kept'], guardIgnore: [] },
    prepare({ workspace, home }) {
      for (const name of ['kept/build', 'visited', 'start'])
        cpSync(join(workspace, 'a'), join(home, name), { recursive: true })
    },
    steps: [
      bash(opaque('rm -r a')),
      bash(opaque('rm -r ~/kept/build')),
      bash(`cd ~/visited && ${opaque('rm *')}`),
      bash(opaque('rm *'), { workdir: '../home/start' }),
    ],
  })
  assert.deepEqual(
    run.toolResults.map(({ text }) => text.includes('执行期熔断')),
    [false, true, true, true],
  )
})

test('a young background job is stopped, and starts again if the person allows it', async (t) => {
  const steps = [bash(TWO_STAGES, { run_in_background: true }), waitForJob, bash('sleep 0.5'), bash('sleep 0.5')]
  const refused = await runWatched(t, { steps, approvals: ['rejected'] })
  assert.deepEqual([left(refused), actions(refused)], [[0, 12], ['abort']])
  assert.match(toldToAgent(refused), new RegExp(`后台任务 ${firstJob(refused)}.*用户拒绝继续`, 's'))

  const allowed = await runWatched(t, { steps, approvals: ['allowed-once'] })
  assert.deepEqual(
    [left(allowed), actions(allowed)],
    [
      [0, 0],
      ['abort', 'resume'],
    ],
  )
  const [, secondJob] = toldToAgent(allowed).match(/新的后台任务是 (bash-[0-9a-f]+)/)
  assert.notEqual(secondJob, firstJob(allowed))
})

test('after its first minute a job is left running, and the deletion is reported', async (t) => {
  const job = opaque('until [ -e go ]; do sleep 0.05; done; rm -r a; sleep 0.5; touch survived')
  const run = await runWatched(t, {
    rows: [hostChange('minutePasses')],
    steps: [
      bash(job, { run_in_background: true }),
      { tool: 'write', args: { file_path: 'go', content: '' } },
      waitForJob,
    ],
  })
  assert.deepEqual([run.exists('survived'), run.approvals], [true, []])
  assert.match(toldToAgent(run), /已删除 12 个文件。删除也可能是用户自己做的/)
})

test('run_code is aborted for its own deletions, and not for those that a person approved within it', async (t) => {
  const program = (code) => ({ tool: 'run_code', args: { code, description: 'scripted program' } })
  const pause = (ms) => `await new Promise((resolve) => setTimeout(resolve, ${ms}))`
  let workspace
  const remove = (name) =>
    `(await import('node:fs')).rmSync(${JSON.stringify(join(workspace, name))}, { recursive: true })`
  const run = await runWatched(t, {
    env: { DSH_TOOLS_MODE: 'ptc' },
    files: { ...many('a', 12), ...many('b', 12), ...many('c', 12) },
    prepare: (paths) => ({ workspace } = paths),
    steps: [
      program(`await tools.bash({ command: 'rm -r c', description: 'remove' }); ${pause(200)}`),
      () => program(`${remove('a')}; ${pause(20_000)}; ${remove('b')}`),
    ],
    // A pass by the model leaves the breaker armed.
    reviewer: [SEVERE, '{"destructive":false}'],
    approvals: ['allowed-once', 'rejected'],
  })
  assert.deepEqual([left(run), run.exists('c'), actions(run)], [[0, 12], false, ['ask', 'allow', 'abort']])
  assert.equal(audit(run)[2].tool, 'run_code')
})

test('a deletion approved as a background job does not trip the breaker of the next call', async (t) => {
  const run = await runWatched(t, {
    steps: [
      bash(`${opaque('until [ -e go ]; do sleep 0.05; done')}; rm -r a b`, { run_in_background: true }),
      bash(opaque('touch go; while [ -e b ]; do sleep 0.05; done')),
    ],
    reviewer: [SEVERE],
    approvals: ['allowed-once'],
  })
  assert.deepEqual([left(run), actions(run)], [[0, 0], ['ask']])
})
