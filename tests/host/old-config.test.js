import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, runInTest } from '../driver/run-host.js'

// Every key of the four plugins that this one replaces, as their users write them.
const PATCH = `
- id: destructive-command-review
  config:
    enabled: true
    presets: [loose-review]
    skipWhenAutoPreset: true
    shellTools: [bash, win_bash, pwsh]
    shellToolPattern: '(bash|shell)$'
    allowPatterns: ['^rm -rf scratch$']
    extraDangerousPatterns: ['(?<!echo )deploy\\b']
    provider: ''
    model: ''
    timeoutMs: 25000
    failureMode: deny
    onDestructive: auto
    cacheTtlMs: 0
    maxCommandChars: 12000
    audit: true
    trace: false
    guardDeletions: true
    deletionThreshold: 200
    guardIntervalMs: 250
    guardScanBudget: 20000
    guardIgnore: [node_modules, .git, dist]
    guardPaths: []
    systemPrompt: ''
    promptAppend: 数据库一律从严
- id: fs-extra
  config: {}
- id: brain-kit
  config:
    policy: force-l1
    workspace: ''
    statePath: ''
    warn: true
    restrictToWorkspace: true
    scaffold: false
- id: turn-cleanup
  config:
    enabled: true
    tmpDirName: ./.agent-tmp/
    patterns: ['probe-*', '*.bak-*']
    protectedSegments: [.git, node_modules]
    scanDepth: 4
    steerMode: steer
    maxSteerPaths: 20
    maxLogPaths: 10
    logFile: ''
    stats: true
    statsFile: ''
    messageLocale: auto
    mtimeToleranceMs: 2000
    backupRetention: { enabled: true, keep: 3, mode: prune, requireOriginalPresent: true, maxPrunePerTurn: 50 }
- id: permission
  config:
    defaultPreset: loose-review
    presets:
      workspace-write: { sandbox: workspace-write, approval: ask }
      loose-review: { name: 🛡️ 自动审查（宽松）, sandbox: danger-full-access, approval: ask }
`

test('config written for the old plugins loads unchanged and takes effect', async (t) => {
  const run = await runInTest(t, {
    patch: PATCH,
    files: { 'thesis/a.md': 'a', 'scratch/b.md': 'b' },
    steps: [
      bash('rm -rf scratch'),
      bash('rm -rf thesis'),
      { tool: 'brain_write', args: { path: 'n.md', content: 'n' } },
    ],
    reviewer: [{ status: 500 }],
  })
  assert.doesNotMatch(run.stderr, /配置项/)
  assert.deepEqual([run.exists('scratch'), run.exists('thesis'), run.exists('n.md')], [false, true, false])
  assert.equal(run.toolResults[2].value.status, 'fallback')
})
