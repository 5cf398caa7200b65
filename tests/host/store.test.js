// What the vault does between calls, and what it tells the user.

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { LINUX_ONLY, scenario } from '../driver/scenario.js'

/** How often the model's last request has that text. */
const timesTold = (run, text) =>
  JSON.stringify(run.requests.findLast(({ kind }) => kind === 'agent')).split(text).length - 1

scenario('a repository is copied from the first prompt on, and another folder only once a call writes', async (t) => {
  t.sh('echo only-copy > draft.md')
  await t.dsh(['$ ls'])
  assert.ok(!existsSync(join(t.dshHome, 'safekeep/vault')))
  t.sh('git init -q')
  const waitForCopy =
    'for i in $(seq 600); do grep -rqs only-copy "$DSH_HOME/safekeep/vault" && exit; sleep .1; done; false'
  await t.dsh([`! ${waitForCopy}`, '$ ls'])
  assert.deepEqual(JSON.parse(t.cli('list --json').text).checkpoints, [])
})

scenario('what stays unprotected is said once, and a deletion of it still comes back', async (t) => {
  t.sh('head -c 2000000 /dev/urandom > movie.mov')
  t.program('tidy', 'rm movie.mov')
  const run = await t.dsh(['$ touch a', '$ touch b', '$ tidy', '/undo 3 --yes'], { config: { vaultMaxFileMb: 1 } })
  assert.equal(run.stderr.match(/could not keep all.*movie\.mov/g).length, 1)
  assert.ok(timesTold(run, 'could not keep all') > 0 && t.read('movie.mov'))
})

scenario('a lost index is told in the chat, and a repair brings the loss back', async (t) => {
  t.sh('echo mine > thesis.md')
  await t.dsh(['$ rm thesis.md'])
  t.sh('rm "$DSH_HOME"/safekeep/vault/index.sqlite*')
  const run = await t.dsh(['$ touch x', '> go on', '$ touch y'])
  assert.equal(timesTold(run, 'verify --repair'), 1)
  assert.deepEqual([t.cli('gc').status, t.cli('verify').status, t.cli('verify --repair').status], [1, 1, 0])
  assert.equal(t.cli('undo --yes').status, 0)
  assert.equal(t.read('thesis.md'), 'mine')
})

scenario('an index that is deleted while DSH has it open is rebuilt by the command line', LINUX_ONLY, async (t) => {
  t.sh('echo mine > thesis.md')
  const repairs = []
  const repair = () => {
    t.sh('rm "$DSH_HOME/safekeep/vault/index.sqlite"')
    repairs.push(t.cli('verify --repair'))
    return 'done'
  }
  await t.dsh(['$ rm thesis.md', repair, '/undo 1 --yes'])
  assert.equal(repairs[0].status, 0, repairs[0].text)
  assert.equal(t.read('thesis.md'), 'mine')
})
