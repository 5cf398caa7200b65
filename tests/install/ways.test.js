import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync, symlinkSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { test } from 'node:test'
import { DSH } from '../../scripts/dsh.js'
import { throwawayHome } from '../driver/cli.js'
import { installedTarball, runInTest, shell } from '../driver/run-host.js'
import { assertProtects } from './protects.js'

const installed = process.env.SAFEKEEP_INSTALLED

test('the tarball installs offline with no toolchain, and removing it leaves DSH and its sessions working', async (t) => {
  const { root } = throwawayHome(t)
  const withoutCargo = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('cargo'))
  const first = await assertProtects(t, {
    root,
    plugin: [installedTarball(), '--offline'],
    env: { PATH: withoutCargo.join(delimiter) },
  })
  const { sessionId } = first.events[0]

  const second = await runInTest(t, {
    root,
    plugin: false,
    prepare: ({ env }) => execFileSync(DSH, ['plugin', '--profile', 'headless', 'remove', 'dsh-safekeep'], { env }),
    rows: [{ id: 'reopen', name: new URL('./reopen-row.js', import.meta.url).href }],
    steps: [shell('echo still here')],
    inputs: [`/reopen ${sessionId}`, '/checkpoints'],
  })
  assert.match(second.toolResults[0].text, /still here/)
  assert.match(second.commands[0].text, /(rm -rf|-Force) thesis/)
  assert.equal(second.commands[1].kind, 'unknown')
})

test('a linked checkout protects', (t) => assertProtects(t, { plugin: resolve(import.meta.dirname, '../..') }))

test('rows inserted by hand protect', async (t) => {
  const unpacked = join(installed, 'dsh-home', 'profiles', 'headless', 'node_modules', 'dsh-safekeep')
  const rows = [
    { id: 'safekeep', name: './plugins/dsh-safekeep/index.js' },
    { id: 'destructive-command-review', name: './plugins/dsh-safekeep/plugins/review/index.js' },
  ]
  const presets = {
    'workspace-write': { sandbox: 'workspace-write', approval: 'ask' },
    'loose-review': { sandbox: 'danger-full-access', approval: 'ask' },
  }
  await assertProtects(t, {
    plugin: false,
    prepare: ({ profileDir }) => cp(unpacked, join(profileDir, 'plugins', 'dsh-safekeep'), { recursive: true }),
    patch: [{ insert: rows }, { id: 'permission', config: { presets, defaultPreset: 'loose-review' } }],
  })
})

test('the addon is also found in its per-platform package', async (t) => {
  const { root } = throwawayHome(t)
  const unpacked = join(installed, 'dsh-home', 'profiles', 'headless', 'node_modules', 'dsh-safekeep')
  const [addon] = readdirSync(join(unpacked, 'native')).filter((name) => name.endsWith('.node'))
  const modules = join(root, 'node_modules')
  await cp(unpacked, join(modules, 'dsh-safekeep'), { recursive: true, filter: (path) => !path.endsWith('.node') })
  const version = () =>
    execFileSync(process.execPath, [join(modules, 'dsh-safekeep/bin/dsh-safekeep.js'), '--version'], {
      stdio: 'pipe',
      env: { DSH_HOME: root },
    })
  assert.throws(version, /no prebuilt addon for this platform/)
  symlinkSync(join(unpacked, 'native', addon), join(modules, addon.replace('.', '-')))
  assert.match(String(version()), /^dsh-safekeep \d/)
})
