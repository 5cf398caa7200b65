// `npm run test:git-install`. It compiles the last commit in release mode, which is too slow for `npm test`.

import { homedir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { root, targetDir } from '../../scripts/run.js'
import { assertProtects } from './protects.js'

test('an install from a git URL builds the addon and protects', async (t) => {
  const url = `git+${pathToFileURL(root)}`
  // HOME is a throwaway, so the toolchain and the package caches have to be named.
  const env = {
    ...process.env,
    CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), '.cargo'),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    CARGO_TARGET_DIR: targetDir,
  }
  await assertProtects(t, { plugin: [url, `--allow-build=dsh-safekeep@${url}`], env, timeoutMs: 30 * 60_000 })
})
