// Installs the development tools, a newer Node, pnpm and DSH, then runs a script with them.

import { delimiter, join } from 'node:path'
import { fetchDsh } from './dsh.js'
import { install, root, run } from './run.js'

const QUIET = ['--no-audit', '--no-fund', '--loglevel=error']
const toolchain = join(root, 'tests', 'toolchain', 'node_modules')
const nodeDir = join(toolchain, 'node', 'bin')

install('.', 'npm', ['ci', '--ignore-scripts', ...QUIET])
install('tests/toolchain', 'npm', ['ci', ...QUIET])
process.env.PATH = [nodeDir, join(toolchain, '.bin'), process.env.PATH].join(delimiter)
fetchDsh()
run(join(nodeDir, 'node'), process.argv.slice(2))
