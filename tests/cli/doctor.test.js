import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { throwawayHome } from '../driver/cli.js'
import { copyInstalledProfile, runHost } from '../driver/run-host.js'

async function installed(t) {
  const home = throwawayHome(t)
  await copyInstalledProfile(home.dshHome, 'headless')
  const examine = (patch) => {
    home.write(join(home.dshHome, 'profiles', 'headless', 'cordis.patch.yml'), patch)
    const done = home.cli(['doctor', '--json', '--language', 'en'])
    return { status: done.status, problems: done.lines()[0].findings.filter(({ level }) => level !== 'ok') }
  }
  return { ...home, examine }
}

test('a sound install has no findings, and no install is an error', async (t) => {
  const { examine } = await installed(t)
  assert.deepEqual(examine('# nothing\n[]\n'), { status: 0, problems: [] })
  assert.deepEqual(examine('\ufeff- id: tool-bash\r\n  disabled: !!js process.platform === "win32"\r\n').problems, [])
  const bare = throwawayHome(t).cli(['doctor'])
  assert.equal(bare.status, 1)
  assert.match(bare.stdout, /没有安装 dsh-safekeep.*\n.*dsh plugin --profile web add/)
})

test('a repeated row id, which takes the place of our row, is named with its mend', async (t) => {
  const { examine, root } = await installed(t)
  const patch = '- insert:\n    - { id: turn-cleanup, name: ./plugins/dsh-turn-cleanup/index.js }\n'
  const { status, problems } = examine(patch)
  const run = await runHost({ root, patch })
  assert.match(run.stderr, /turn-cleanup .*dsh-turn-cleanup.* failed to import/)
  assert.doesNotMatch(JSON.stringify(run.requests.find(({ kind }) => kind === 'agent').body), /report_temp_cleanup/)
  assert.equal(status, 1)
  assert.partialDeepStrictEqual(problems, [{ level: 'error', check: 'conflicts', profile: 'headless' }])
  assert.match(problems[0].mend, /cordis\.patch\.yml, take `turn-cleanup` out of its `insert` list/)
})

test('wrong config, a lost preset and broken YAML are each found', async (t) => {
  const { examine } = await installed(t)
  const only = (patch) => {
    const { problems } = examine(patch)
    assert.equal(problems.length, 1, JSON.stringify(problems))
    return `${problems[0].level}: ${problems[0].message}`
  }
  assert.match(only('- { id: destructive-command-review, config: { timeoutMs: soon } }'), /^warning: .*`timeoutMs`/)
  assert.match(only('- { id: brain-kit, name: dsh-brain-kit, config: { policy: force-l1 } }'), /^warning: .*DSH skips/)
  assert.match(only('- { id: fs-extra, disabled: true }'), /^warning: .*`fs-extra` is switched off/)
  assert.match(only('- insert: [{ id: old, name: dsh-fs-extra }]'), /^warning: dsh-fs-extra still runs/)
  assert.match(only('- { id: permission, config: { presets: { mine: {} } } }'), /^warning: `loose-review` is missing/)
  assert.match(only('- { id: permission, config: { defaultPreset: loose-review } }'), /^error: .*not in the table/)
  assert.match(only('- id: [unclosed'), /^error: .*cordis\.patch\.yml cannot be read/)
})
