// `npm test`: the linters, the type check and every test.

import { run } from './run.js'

run('cargo', ['fmt', '--all', '--check'])
run('cargo', ['clippy', '--locked', '--workspace', '--all-targets', '--', '--deny', 'warnings'])
run('node', ['scripts/build.js', '--debug'])
run('node', ['scripts/typings.js', '--debug', '--check'])
run('npm', ['run', 'lint'])
run('cargo', ['test', '--locked', '--workspace'])
run('node', ['scripts/test-host.js'])
