// Packs the addon as last built, installs the tarball into DSH, and runs the JavaScript tests against it.
// Arguments go to `node --test`: files or globs, after any flags.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { run } from './run.js'

const args = process.argv.slice(2)
const folder = mkdtempSync(join(tmpdir(), 'safekeep-installed-'))
process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
process.env.SAFEKEEP_INSTALLED = folder

run('node', ['tests/driver/install.js'])
run('node', ['--test', '--test-concurrency=2', ...(args.length > 0 ? args : ['tests/**/*.test.js'])])
