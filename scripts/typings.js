// Writes native/index.d.ts from the last build (`--debug` for a debug one). `--check` fails if it is out of date.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { generateTypeDef } from '@napi-rs/cli'
import { root, targetDir } from './run.js'

const file = join(root, 'native', 'index.d.ts')
const { dts } = await generateTypeDef({
  cwd: root,
  typeDefDir: join(targetDir, process.argv.includes('--debug') ? 'debug' : 'release', 'napi-types'),
  dtsHeader: '// Generated from src/bindings by `npm run typings`.\n',
  constEnum: false,
})

if (!process.argv.includes('--check')) writeFileSync(file, dts)
else if (readFileSync(file, 'utf8') !== dts) throw new Error('native/index.d.ts is out of date: run `npm run typings`')
