// Packs the plugin and installs the tarball with `dsh plugin add`, once for a whole test run.

import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { DSH } from '../../scripts/dsh.js'
import { root, run } from '../../scripts/run.js'
import { hostEnvironment, installedTarball } from './run-host.js'

const folder = process.env.SAFEKEEP_INSTALLED
const env = hostEnvironment(folder)
for (const dir of [env.HOME, env.TMPDIR]) mkdirSync(dir, { recursive: true })

// pnpm, unlike some versions of npm, can be kept from running `prepare`, which would rebuild the addon.
run('pnpm', ['pack', '--config.ignore-scripts=true', '--pack-gzip-level=1', '--pack-destination', folder], {
  cwd: root,
  stdio: ['ignore', 'ignore', 'inherit'],
})
for (const profile of ['headless', 'web']) {
  execFileSync(DSH, ['plugin', '--profile', profile, 'add', installedTarball()], { env })
}
