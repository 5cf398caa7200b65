// The terminal commands of the guide, run as they are printed against the installed tarball.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DSH } from '../../scripts/dsh.js'
import { copyInstalledProfile } from '../driver/run-host.js'
import { LINUX_ONLY, scenario } from '../driver/scenario.js'

function shellBlocks(page) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8')
  return [...text.matchAll(/^```sh\r?\n(.*?)^```/gms)].map(([, block]) => block)
}

scenario('the commands of the guide recover a folder, a turn and an older version', LINUX_ONLY, async (t) => {
  const blocks = shellBlocks('guide.md')
  assert.deepEqual(shellBlocks('guide.zh.md'), blocks)

  t.sh('mkdir thesis; echo chapter > thesis/ch1.md; echo Friday > plan.md; echo KEY=1 > .env')
  const { stderr } = await t.dsh([
    '$ rm -rf thesis',
    '> move the plan to next week',
    '$ echo moved > log.md',
    "$ sed -i 's/Friday/Next Friday/' plan.md",
    '> list what is left to do',
    '$ echo room > todo.md',
  ])
  await copyInstalledProfile(t.dshHome, 'web')
  t.sh(`ln -s "$DSH_HOME" ~/.dsh; ln -s '${DSH}' '${join(t.root, 'bin', 'dsh')}'`)

  // What DSH printed at the end of the turn works too, before anything is put on PATH.
  const [, hint] = stderr.match(/For the plan: (.*)/)
  assert.match(t.sh(`${hint} --dry-run`), /bring back .*ch1\.md/)

  const setUp = blocks.shift()
  const next = () => t.sh(setUp + blocks.shift())

  next()
  assert.equal(t.read('thesis/ch1.md'), 'chapter')
  next()
  assert.deepEqual([t.read('todo.md'), t.read('plan.md')], [undefined, 'Next Friday'])
  next()
  assert.deepEqual([t.read('../old/plan.md'), t.read('plan.md')], ['Friday', 'Friday'])
  assert.match(next(), /✓ \[web\]/)
  assert.ok(next().includes(t.workspace))
  assert.equal(t.cli('restore 1 .env --to ../before --yes').status, 0)
  next()
  t.cli('restore 1 .env --to ../after --yes')
  assert.deepEqual([t.read('../before/.env'), t.read('../after/.env')], ['KEY=1', undefined])
  assert.deepEqual(blocks, [], 'every block of the guide is run')
})
