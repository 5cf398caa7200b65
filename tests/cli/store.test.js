// `verify`, and the vault on a disk that is full.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { BIN, throwawayHome } from '../driver/cli.js'

test('verify names a damaged file and exits with 1, until a repair has settled it', (t) => {
  const { cli, dshHome, workspace } = throwawayHome(t, { '论文.bin': randomBytes(100_000), 'other.txt': 'sound' })
  cli(['checkpoint'])
  assert.equal(cli(['verify']).status, 0)
  rmSync(join(workspace, '论文.bin'))
  const packs = join(dshHome, 'safekeep/vault/packs')
  const pack = join(packs, readdirSync(packs)[0])
  writeFileSync(pack, readFileSync(pack).fill(0, 8000, 9000))

  const found = cli(['verify', '--language', 'en'])
  assert.equal(found.status, 1)
  assert.match(found.stdout, /Damaged: .*论文\.bin \(#1\)/)
  assert.match(cli(['doctor', '--language', 'en']).stdout, /论文\.bin/)
  const repaired = cli(['verify', '--repair', '--json'])
  assert.deepEqual([repaired.status, repaired.lines()[0].damaged], [1, [{ path: join(workspace, '论文.bin'), id: 1 }]])
  assert.equal(cli(['verify']).status, 0)
})

const ALONE = ['--user', '--map-root-user', '--mount']
const canMount = spawnSync('unshare', [...ALONE, 'true']).status === 0
const SMALL_DISK = { skip: !canMount && 'needs a mount namespace' }

/** Runs a script in a folder on a disk of 40 MB of its own, which DSH's home is on too. `fill N` leaves N KB free. */
function onSmallDisk({ root, env }, script) {
  const disk = join(root, 'disk')
  mkdirSync(disk)
  const setup = `mount -t tmpfs -o size=40m none "$2"; cd "$2"; mkdir -p project dsh/safekeep; export DSH_HOME="$2/dsh"
    config() { echo "{ \\"vaultMinFreeMb\\": 0, $1 }" > ../dsh/safekeep/applied-config.json; }
    node=$0 bin=$1; safekeep() { "$node" "$bin" "$@" >&2; }
    fill() { cat /dev/zero > ../filler 2> /dev/null || truncate -s "-$1K" ../filler; }
    free() { df --output=avail -k . | tail -1; }
    cd project`
  const args = [...ALONE, 'bash', '-ec', `${setup}\n${script}`, process.execPath, BIN, disk]
  const done = spawnSync('unshare', args, { env, encoding: 'utf8' })
  assert.equal(done.status, 0, done.stderr)
  return done.stdout.trim()
}

test('gc frees space on a full disk, though every pack is half in use', SMALL_DISK, (t) => {
  const freed = onSmallDisk(
    throwawayHome(t),
    `config '"vaultQuotaMb": 100'
    for i in $(seq 160); do head -c 100K /dev/urandom > $i; done
    safekeep checkpoint; rm $(seq 1 2 160); safekeep checkpoint; sha256sum * > ../sums
    config '"vaultQuotaMb": 11'; fill 0
    safekeep gc; free
    rm ../filler *; safekeep restore 2 --yes; sha256sum --quiet -c ../sums; safekeep verify`,
  )
  assert.ok(Number(freed) > 4000, freed)
})

test('a vault of format 1 is migrated on a nearly full disk', SMALL_DISK, (t) => {
  const home = throwawayHome(t)
  cpSync(join(import.meta.dirname, '../fixtures/stored/format-1/vault'), join(home.root, 'vault'), { recursive: true })
  const chapter = onSmallDisk(
    home,
    `cp -r ../../vault ../dsh/safekeep; config '"vault": true'; fill 1000
    safekeep gc; safekeep verify; rm ../filler; safekeep restore 2 --to then --yes; cat then/论文/*章.md`,
  )
  assert.equal(chapter, '第一章')
})
