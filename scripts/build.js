// Builds the web client into dist/ and the addon into native/. `--debug` builds faster and runs slower.

import { copyFileSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { platform } from '../plugins/native.js'
import { root, run, targetDir } from './run.js'

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const LIBRARIES = { win32: 'dsh_safekeep.dll', darwin: 'libdsh_safekeep.dylib' }

const profile = process.argv.includes('--debug') ? 'debug' : 'release'
const library = join(targetDir, profile, LIBRARIES[process.platform] ?? 'libdsh_safekeep.so')
const addon = join(root, 'native', `dsh-safekeep.${platform}.node`)

run(process.execPath, ['scripts/build-client.js'])

// napi-rs describes the exports in this folder as it compiles; typings.js reads it.
const NAPI_TYPE_DEF_TMP_FOLDER = join(targetDir, profile, 'napi-types')
mkdirSync(NAPI_TYPE_DEF_TMP_FOLDER, { recursive: true })
run('cargo', ['build', '--locked', '--workspace', ...(profile === 'release' ? ['--release'] : [])], {
  env: { ...process.env, NAPI_TYPE_DEF_TMP_FOLDER },
})

// Overwriting a library that a running DSH has mapped can crash it, so swap by rename.
mkdirSync(join(root, 'native'), { recursive: true })
copyFileSync(library, `${addon}.new`)
renameSync(`${addon}.new`, addon)
