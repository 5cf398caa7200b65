import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { test } from 'node:test'

const NOBODY = 65534
const SMALL_DISK = ['--dev-bind', '/', '/', '--size', String(256 << 10), '--tmpfs']
const noMount =
  spawnSync('bwrap', [...SMALL_DISK, tmpdir(), 'true']).status !== 0 && 'bubblewrap cannot mount a small tmpfs here'
const noModes = process.platform === 'win32' && 'Windows has no POSIX permissions'

function project(t) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'safekeep-files-')))
  t.after(() => fs.rmSync(root, { recursive: true, force: true }))
  const [work, home] = ['work', 'home'].map((name) => join(root, name))
  for (const folder of [work, home]) fs.mkdirSync(folder)
  for (const folder of [root, work, home]) fs.chmodSync(folder, 0o777)

  /** Runs `task(tools, fs, input)` in a new process, which stands in the workspace and prints its result. */
  function start(task, { input, wrapper = [], unprivileged } = {}) {
    const script = `
      import fs from 'node:fs'
      import { fileTools } from ${JSON.stringify(new URL('./addon.js', import.meta.url))}
      const tools = fileTools(${JSON.stringify(root)})
      process.chdir(${JSON.stringify(work)})
      if (${unprivileged} && process.getuid() === 0) process.setuid(${NOBODY})
      console.log(JSON.stringify(await (${task})(tools, fs, ${JSON.stringify(input)})))`
    const [command, ...args] = [...wrapper, process.execPath, '--input-type=module', '-e', script]
    const env = { ...process.env, HOME: home, USERPROFILE: home, DSH_HOME: root, TMPDIR: root }
    return spawn(command, args, { env, stdio: ['pipe', 'pipe', 'inherit'] })
  }
  return { root, work, start, run: (task, options) => json(start(task, options).stdout) }
}

test('of 8 processes that write with the same expectedSha256, exactly one wins', async (t) => {
  const { work, start } = project(t)
  const old = 'old\n'.repeat(100_000)
  fs.writeFileSync(join(work, 'f'), old)
  const expectedSha256 = createHash('sha256').update(old).digest('hex')
  const task = async ({ write }, fs, args) => {
    fs.writeSync(1, ' ')
    await process.stdin.toArray()
    return write(args)
  }
  const writers = Array.from({ length: 8 }, (_, n) =>
    start(task, { input: { path: 'f', content: `by ${n}`, expectedSha256 } }),
  )
  await Promise.all(writers.map(({ stdout }) => once(stdout, 'readable')))
  for (const { stdin } of writers) stdin.end()
  const statuses = (await Promise.all(writers.map(({ stdout }) => json(stdout)))).map(({ status }) => status)
  assert.deepEqual(statuses.toSorted(), [...Array(7).fill('conflict'), 'written'])
  assert.equal(fs.readFileSync(join(work, 'f'), 'utf8'), `by ${statuses.indexOf('written')}`)
  assert.equal(fs.readdirSync(work).length, 2)
})

test('a writer killed in mid-write leaves the old content or the new, and the next one clears up', async (t) => {
  const { work, start, run } = project(t)
  const body = 'line\n'.repeat(1_000_000)
  const helpers = () => fs.readdirSync(work).filter((name) => name.startsWith('.safekeep-'))
  const task = ({ write }) => write({ path: 'f', anchor: 'old', replacement: 'new' })
  let interrupted = 0
  for (let round = 0; round < 40 && interrupted < 3; round += 1) {
    fs.writeFileSync(join(work, 'f'), `old${body}`)
    const writer = start(task)
    const watcher = fs.watch(work, (_, name) => name?.endsWith('.draft') && writer.kill('SIGKILL'))
    await once(writer, 'exit')
    watcher.close()
    assert.ok([`old${body}`, `new${body}`].includes(fs.readFileSync(join(work, 'f'), 'utf8')))
    if (helpers().some((name) => name.endsWith('.draft'))) interrupted += 1
    assert.equal((await run(({ write }) => write({ path: 'f', content: 'x' }))).status, 'written')
    assert.deepEqual(helpers(), [])
  }
  assert.equal(interrupted, 3)
})

test('a full disk is reported as such, and loses nothing', { skip: noMount }, async (t) => {
  const { root, work, run } = project(t)
  const big = join(root, 'big')
  fs.writeFileSync(big, Buffer.alloc(1 << 20, 'x'))
  const task = async ({ write, fsx }, fs, big) => {
    for (const name of ['plain', 'shared']) fs.writeFileSync(name, 'old')
    fs.linkSync('shared', 'twin')
    const codes = []
    for (const path of ['plain', 'shared', 'new'])
      codes.push((await write({ path, content: 'x'.repeat(1 << 20) })).code)
    const moved = await fsx('fsx_move', { from: big, to: 'plain' })
    return { codes, moved, files: fs.readdirSync('.').map((name) => `${name}=${fs.readFileSync(name)}`) }
  }
  const { codes, moved, files } = await run(task, { input: big, wrapper: ['bwrap', ...SMALL_DISK, work] })
  assert.deepEqual(codes, ['disk-full', 'disk-full', 'disk-full'])
  assert.ok(moved.failed)
  assert.match(moved.text, /the disk is full/)
  assert.deepEqual(files, ['plain=old', 'shared=old', 'twin=old'])
  assert.equal(fs.statSync(big).size, 1 << 20)
})

test('a busy file is reported as such', { skip: noMount }, async (t) => {
  const { work, run } = project(t)
  const file = join(work, 'mounted')
  fs.writeFileSync(file, 'old')
  const task = async ({ write, fsx }) => [
    await write({ path: 'mounted', content: 'new' }),
    await fsx('fsx_delete', { path: 'mounted' }),
  ]
  const [written, deleted] = await run(task, { wrapper: ['bwrap', '--dev-bind', '/', '/', '--bind', file, file] })
  assert.deepEqual([written.code, written.sysCode], ['busy', 'EBUSY'])
  assert.match(deleted.text, /another program is using it/)
  assert.deepEqual([fs.readdirSync(work), fs.readFileSync(file, 'utf8')], [['mounted'], 'old'])
})

test('a denied write falls back to a block to paste, and the level is probed anew', { skip: noModes }, async (t) => {
  const { work, run } = project(t)
  const task = async ({ write }, fs) => {
    fs.writeFileSync('locked', 'old text', { mode: 0o444 })
    const denied = await write({ path: 'locked', anchor: 'old', replacement: 'new' })
    fs.rmdirSync('../home')
    return [denied, await write({ path: 'other', content: 'x' })]
  }
  const [denied, next] = await run(task, { unprivileged: true })
  assert.deepEqual([denied.status, denied.level, next.status], ['fallback', 1, 'fallback'])
  assert.match(denied.block, /```\nnew text\n```/)
  assert.equal(fs.readFileSync(join(work, 'locked'), 'utf8'), 'old text')
})

test('deleting opens up read-only folders inside the tree, and names what it could not remove', {
  skip: noModes,
}, async (t) => {
  const { work, run } = project(t)
  const task = async ({ fsx }, fs) => {
    for (const folder of ['tree/sealed', 'parent']) {
      fs.mkdirSync(folder, { recursive: true })
      fs.writeFileSync(`${folder}/file`, 'x')
      fs.chmodSync(folder, 0o555)
    }
    const results = [await fsx('fsx_delete', { path: 'tree' }), await fsx('fsx_delete', { path: 'parent/file' })]
    fs.chmodSync('parent', 0o755)
    return results
  }
  const [tree, stuck] = await run(task, { unprivileged: true })
  assert.deepEqual([tree.failed, stuck.failed, fs.readdirSync(work)], [false, true, ['parent']])
  assert.ok(stuck.text.includes(`${join(work, 'parent/file')}: the operating system denied permission`), stuck.text)
})
