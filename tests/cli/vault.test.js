// The vault's subcommands, through the real command line.

import assert from 'node:assert/strict'
import { execFile, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { promisify } from 'node:util'

const BIN = join(import.meta.dirname, '..', '..', 'bin', 'dsh-safekeep.js')

function project(t, names, config = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'safekeep-cli-')))
  t.after(() => rmSync(home, { recursive: true, force: true }))
  const path = (name) => join(home, 'project', name)
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), content)
  }
  for (const name of names) write(name, name)
  write('../.dsh/safekeep/applied-config.json', JSON.stringify({ language: 'en', vaultMinFreeMb: 0, ...config }))
  const options = { cwd: home, env: { ...process.env, HOME: home, USERPROFILE: home, DSH_HOME: join(home, '.dsh') } }
  const run = (...args) => spawnSync(process.execPath, [BIN, ...args], { ...options, encoding: 'utf8' })
  const json = (...args) => {
    const { status, stdout, stderr } = run(...args, '--json')
    assert.equal(status, 0, stderr)
    return JSON.parse(stdout)
  }
  const checkpoint = (...args) => json('checkpoint', '--cwd', 'project', ...args)
  return { path, write, run, json, checkpoint, options, read: (name) => readFileSync(path(name), 'utf8') }
}

test('restore shows its plan, changes nothing without --yes, and can be undone', (t) => {
  const { path, write, read, run, json, checkpoint } = project(t, ['草稿/a.md', 'b'])
  const id = String(checkpoint().id)
  rmSync(path('草稿'), { recursive: true })
  write('b', 'later')

  const dry = run('restore', id, '--dry-run')
  assert.equal(dry.status, 0)
  assert.match(dry.stdout, /- roll back b\n- bring back 草稿.a\.md/)
  const unasked = run('restore', id)
  assert.deepEqual([unasked.status, existsSync(path('草稿'))], [1, false])
  assert.match(unasked.stderr, /--yes/)

  const restored = json('restore', id, '--yes')
  assert.deepEqual([restored.applied, read('草稿/a.md'), read('b')], [true, '草稿/a.md', 'b'])
  assert.match(
    run('undo', String(restored.id), 'b', '--yes').stdout,
    /To reverse this: node ".*dsh-safekeep\.js" undo 3/,
  )
  assert.deepEqual([read('草稿/a.md'), read('b')], ['草稿/a.md', 'later'])
})

test('undo leaves a conflict alone and fails, until it is forced', (t) => {
  const { write, read, run, json, checkpoint } = project(t, ['a'])
  const { id } = checkpoint()
  write('a', 'second')
  const restore = String(json('restore', String(id), '--yes').id)
  write('a', 'third')
  const refused = run('undo', restore, '--yes')
  assert.deepEqual([refused.status, read('a')], [1, 'third'])
  assert.match(refused.stdout, /changed again since.*--force/s)
  json('undo', restore, '--yes', '--force')
  assert.equal(read('a'), 'second')
})

test('--for keeps a target outside the workspace without running the command, and --to restores elsewhere', (t) => {
  const { path, read, json, checkpoint } = project(t, ['a', '../Documents/cv.md'])
  const taken = checkpoint('--shell', 'bash', '--for', 'rm -r ../Documents')
  assert.deepEqual([taken.call.verdict, taken.uncoveredStakes.count], ['loses', 0])
  assert.deepEqual(
    json('show', String(taken.id)).held.map((file) => file.path),
    [path('../Documents/cv.md'), path('a')],
  )
  json('restore', String(taken.id), 'a', '--to', 'copy', '--yes')
  assert.equal(read('../copy/a'), 'a')
})

test('list, gc and forget report what the vault holds, and what it does not is named', (t) => {
  const { run, json, checkpoint } = project(t, ['.env', 'key.pem'], { vaultExclude: '*.pem' })
  assert.match(run('checkpoint', '--cwd', 'project').stdout, /Checkpoint 1: 1 file.*\nUndo does not cover .*key\.pem/)
  checkpoint()
  assert.deepEqual(
    json('list', '--limit', '1').checkpoints.map(({ id }) => id),
    [2],
  )
  assert.equal(json('gc').removedCheckpoints, 0)
  assert.match(run('forget', 'project/.env').stdout, /from 2 checkpoint.*vaultExclude/s)
  assert.deepEqual(json('show', '2').held, [])
  json('forget', '1')
  assert.equal(json('list').total, 1)
  assert.match(run('list', '--language', 'zh').stdout, /手动建立/)
})

test('each mistake gets its own message and a non-zero exit', (t) => {
  const { run, checkpoint } = project(t, ['a'])
  checkpoint()
  for (const [args, message] of [
    [['show', '9'], /no checkpoint 9/],
    [['undo', '1'], /restore 1/],
    [['undo', '--cwd', 'project'], /has no loss/],
    [['restore', '1', 'missing', '--yes'], /missing is not part of 1/],
    [['forget', 'missing'], /does not hold/],
    [['checkpoint', '--cwd', 'missing'], /not an existing folder/],
  ]) {
    const { status, stderr } = run(...args)
    assert.equal(status, 1)
    assert.match(stderr, message)
  }
})

test('several processes create the vault and take checkpoints at once', async (t) => {
  const { options, json } = project(t, ['a', 'b/c'])
  const take = () => promisify(execFile)(process.execPath, [BIN, 'checkpoint', '--cwd', 'project'], options)
  await Promise.all(Array.from({ length: 4 }, take))
  assert.deepEqual(
    json('list').checkpoints.map(({ files }) => files),
    [2, 2, 2, 2],
  )
})

test('a checkpoint whose writes fail names the file, and the vault works afterwards', {
  skip: process.platform === 'win32',
}, (t) => {
  const { write, options, checkpoint } = project(t, ['small'])
  write('large', randomBytes(4 << 20))
  const limited = ['-c', 'trap "" XFSZ; ulimit -f 1024; exec "$@"', 'bash', process.execPath, BIN]
  const { stdout } = spawnSync('bash', [...limited, 'checkpoint', '--cwd', 'project', '--json'], options)
  assert.deepEqual(
    JSON.parse(stdout).uncovered.gaps.map(({ reason }) => reason),
    ['disk-full'],
  )
  assert.equal(checkpoint().uncovered.count, 0)
})
