// Rewinding turns, looking back at changes and versions, and what is said of losses, in the real DSH.

import assert from 'node:assert/strict'
import { background, killJob, notes, REPOSITORY, tool, write } from '../driver/parts.js'
import { LINUX_ONLY, scenario } from '../driver/scenario.js'

const firstLine = ({ text }) => text.split('\n')[0]

scenario('a turn is shown, rewound with its commit, and redone, and the person’s edit stays', async (t) => {
  t.sh(`${REPOSITORY}; echo alpha > app.txt; echo KEY=secret > .env`)
  const run = await t.dsh([
    '$ echo kept > first.txt',
    '> tidy up',
    '$ sed -i s/alpha/ALPHA/ app.txt',
    '! echo mine >> b.js',
    ...write('a.js', 'new'),
    '$ sed -i s/ALPHA/OMEGA/ app.txt; rm .env; git commit -qm agent a.js',
    ...['/diff', '/diff 2', '/undo 2', '/undo 2-4', '/checkpoints 1', '/rewind', '/rewind --yes'],
    '> look',
    '$ cat app.txt a.js b.js .env first.txt; git log --format=%s',
    '/redo --yes',
  ])
  const [ofTurn, ofCall, conflict, range, turns, plan] = run.commands
  assert.match(ofTurn.text, /^-alpha\n\+OMEGA$/m)
  assert.doesNotMatch(ofTurn.text, /KEY=|mine/)
  assert.match(ofCall.text, /^-alpha\n\+ALPHA$/m)
  assert.match(conflict.text, /by #4.*\/rewind --to 2/s)
  assert.doesNotMatch(conflict.text, /--force/)
  assert.deepEqual([range.kind, range.text.startsWith('"2-4" is not understood')], ['error', true])
  assert.match(turns.text, /1 of 2.*\nTurn 2.*: tidy up\n- #4 /)
  assert.equal(firstLine(plan), 'Nothing has changed yet. To go ahead, type: /rewind --yes')
  assert.match(plan.text, /move branch main from \w{7} "agent" to \w{7} "first"/)
  assert.equal(run.toolResults.at(-1).text.trim(), 'alpha\na\nb\nmine\nKEY=secret\nkept\nfirst')
  assert.match(JSON.stringify(run.requests.findLast(({ kind }) => kind === 'agent').body), /The user took changes back/)
  assert.deepEqual([t.read('app.txt'), t.read('.env'), t.read('b.js')], ['OMEGA', undefined, 'b\nmine'])

  assert.equal(t.cli('rewind 2 --yes').status, 0)
  assert.deepEqual([t.read('app.txt'), t.read('first.txt')], ['alpha', undefined])
  assert.equal(t.cli('redo --yes').status, 0)
  assert.equal(t.read('first.txt'), 'kept')
})

scenario('losses are summed up, counted as they return, and found from a later session', async (t) => {
  t.sh(`${notes(3)}; echo key > id.pem; echo key > other.pem`)
  const config = { vaultExclude: ['*.pem'] }
  const first = await t.dsh(
    [
      ...write('notes/n1.md', 'rest unchanged'),
      tool('fsx_delete', { path: 'notes/n2.md' }),
      '$ rm notes/n3.md notes/n1.md id.pem',
      '/undo 3 notes/n3.md --yes',
      '/safekeep',
    ],
    { config },
  )
  assert.match(first.toolResults[2].text, /Lost during this call: .*n2\.md/)
  assert.match(first.stderr, /This turn lost work.*\nCannot be brought back: .*id\.pem.*\nLost, but in the vault: 3 /)
  assert.match(firstLine(first.commands[0]), /^1 of 3 files/)
  assert.match(first.commands[1].text, /other\.pem.*vaultExclude: \[\]/)

  const later = await t.dsh(
    [tool('safekeep_history', {}), tool('safekeep_history', { path: 'notes/n1.md' }), '/restore 1 notes/n1.md --yes'],
    { config },
  )
  assert.match(later.toolResults[0].text, /not from this session.*#2 .*n2\.md/s)
  assert.match(later.toolResults[1].text, /deleted.*\n3 .*the agent, in #1; removed in #3\n1 .*the user/)
  assert.match(t.read('notes/n1.md'), /400/)
  const { versions } = JSON.parse(t.cli('history notes/n2.md --json').text)
  assert.deepEqual([versions.length, versions[0].by], [1, 'person'])
  assert.equal(t.cli('restore notes/n2.md --at now --yes').status, 0)
  assert.match(t.read('notes/n2.md'), /402/)
  assert.equal(JSON.parse(t.cli('status --json').text).losses.open.length, 1)
})

scenario('a job owns nothing that others did while it ran', async (t) => {
  t.sh(`${REPOSITORY}; echo old > old.txt`)
  t.program('serve', 'sleep 60')
  const run = await t.dsh([
    background('serve'),
    '$ echo x >> a.js && git commit -qam feature',
    '! echo mine >> b.js; rm old.txt',
    killJob,
    '$ sleep 1',
    '/undo',
    '/undo 1 --yes',
  ])
  assert.match(firstLine(run.commands[0]), /\/undo 1 --lost --yes$/)
  assert.deepEqual(['a.js', 'b.js', 'old.txt'].map(t.read), ['a\nx', 'b\nmine', 'old'])
  assert.equal(t.sh('git log -1 --format=%s').trim(), 'feature')
})

scenario('the agent’s own versions cost no question, and one approval covers the reruns', LINUX_ONLY, async (t) => {
  t.sh(`${REPOSITORY}; echo mine > model.pt`)
  const rerun = '$ head -c 1K /dev/urandom > model.pt'
  const run = await t.dsh(['$ echo x >> a.js', '$ git checkout -- a.js', rerun, rerun, rerun], { reviewer: 'harmful' })
  assert.equal(run.approvals.length, 1)
  const lost = JSON.parse(t.cli('list --lost --json').text).checkpoints
  assert.deepEqual(
    lost.map(({ receipt }) => receipt.lostExamples),
    [['model.pt']],
  )
})
