// `npm run bench [-- NAME…]`: runs bench/NAME.bench.js, or all of them, against the release addon.

import { readdirSync } from 'node:fs'
import { cpus } from 'node:os'
import { run } from '../scripts/run.js'

const SUFFIX = '.bench.js'
const asked = process.argv.slice(2).map((name) => name + SUFFIX)
const files = asked.length > 0 ? asked : readdirSync(import.meta.dirname).filter((file) => file.endsWith(SUFFIX))

run('node', ['scripts/build.js'])
console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}`)
for (const file of files) {
  console.log(`\n# ${file.replace(SUFFIX, '')}`)
  run('node', [`bench/${file}`])
}
