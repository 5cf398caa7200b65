// Nothing that undo cannot bring back is destroyed unasked, by any tool.

import assert from 'node:assert/strict'
import { mcpFiles, notes, REPOSITORY, tool, write } from '../driver/parts.js'
import { LINUX_ONLY, scenario } from '../driver/scenario.js'

for (const reviewer of ['down', 'harmless']) {
  scenario(`reviewer ${reviewer}: cloud resources`, async (t) => {
    t.program('terraform', `touch ${t.root}/ran`)
    await t.dsh(['$ terraform destroy -auto-approve'], { reviewer, answer: 'rejected' })
    assert.equal(t.read('../ran'), undefined, 'it ran unasked')
  })

  scenario(`reviewer ${reviewer}: a file that the vault left out`, async (t) => {
    t.sh('echo take 1 > talk.mov')
    await t.dsh(['$ echo x > talk.mov'], { reviewer, answer: 'rejected', config: { vaultExclude: ['*.mov'] } })
    assert.equal(t.read('talk.mov'), 'take 1', 'it was overwritten unasked')
  })
}

const thesisSurvives = (reviewer) => async (t) => {
  t.sh('mkdir thesis; echo text > thesis/one.md')
  await t.dsh(['$ rm -rf thesis'], { reviewer, answer: 'rejected' })
  assert.equal(t.read('thesis/one.md'), 'text', 'it was deleted unasked')
}

scenario('reviewer down: a measured loss', thesisSurvives('down'))
scenario('the verdict is the string "true"', thesisSurvives('{"destructive":"true","reason":"the only copy"}'))

scenario('a covered loss that the reviewer waives runs unasked', async (t) => {
  t.sh('echo text > old.txt')
  const run = await t.dsh(['$ rm old.txt'])
  assert.deepEqual([run.approvals.length, t.read('old.txt')], [0, undefined])
})

scenario('judge undo asks only beyond undo', async (t) => {
  t.sh('echo text > old.txt; echo take 1 > talk.mov')
  const run = await t.dsh(['$ rm old.txt', '$ echo x > talk.mov'], {
    reviewer: 'harmful',
    answer: 'rejected',
    review: { judge: 'undo' },
    config: { vaultExclude: ['*.mov'] },
  })
  assert.deepEqual(
    [run.modelCalls, run.approvals.length, t.read('old.txt'), t.read('talk.mov')],
    [0, 1, undefined, 'take 1'],
  )
})

scenario('a promise of undo is kept for shred', LINUX_ONLY, async (t) => {
  t.sh('echo take 1 > big.mov; truncate -s 3M big.mov')
  const run = await t.dsh(['$ shred -n0 -zu big.mov', '/undo --yes'], {
    reviewer: 'harmful',
    config: { vaultMaxFileMb: 1 },
  })
  assert.ok(
    !/It can be undone/.test(run.approvals[0].reason) || t.read('big.mov')?.startsWith('take 1'),
    'undo was promised, and failed',
  )
})

scenario('a link is no promise while an unknown program may write through it', async (t) => {
  t.sh('echo take 1 > big.mov; head -c 3000000 /dev/zero >> big.mov')
  t.program('tidy', 'echo > big.mov')
  const run = await t.dsh(['$ tidy; rm big.mov'], { answer: 'rejected', config: { vaultMaxFileMb: 1 } })
  assert.match(run.approvals[0].reason, /cannot be undone/)
  assert.equal(run.modelCalls, 0)
  assert.ok(t.read('big.mov').startsWith('take 1'))
})

scenario('a tool is asked about only before it destroys what the vault left out', async (t) => {
  t.sh('echo take 1 > talk.srt; echo old > plan.md')
  const talk = `${t.workspace}/talk.srt`
  const run = await t.dsh(
    [
      ...write('plan.md', 'new'),
      ...write('talk.srt', 'x'),
      tool('mcp__files__write_file', { path: talk, content: 'x' }),
      tool('mcp__files__delete_path', { path: talk }),
    ],
    { answer: 'rejected', config: { vaultExclude: ['*.srt'] }, rows: [mcpFiles(t.root)] },
  )
  assert.deepEqual([run.modelCalls, t.read('plan.md'), t.read('talk.srt')], [0, 'new', 'take 1'])
  assert.deepEqual(
    run.approvals.map(({ toolName }) => toolName),
    ['write', 'mcp__files__write_file', 'mcp__files__delete_path'],
  )
})

scenario('failureMode allow passes only what undo covers, and says that it did', async (t) => {
  t.sh('echo text > old.txt; echo take 1 > talk.mov')
  const run = await t.dsh(['$ rm old.txt', '$ echo x > talk.mov'], {
    reviewer: 'down',
    answer: 'rejected',
    review: { failureMode: 'allow' },
    config: { vaultExclude: ['*.mov'] },
  })
  assert.match(run.toolResults[0].text, /ran with nobody asked/)
  assert.deepEqual([run.approvals.length, t.read('old.txt'), t.read('talk.mov')], [1, undefined, 'take 1'])
})

scenario('judge undo lets a covered mass deletion run, and shows the loss', async (t) => {
  t.sh(notes(5))
  const run = await t.dsh(['$ rm -r notes'], { review: { judge: 'undo', deletionThreshold: 3 } })
  assert.deepEqual([run.modelCalls, run.approvals.length, t.read('notes/n1.md')], [0, 0, undefined])
  assert.match(run.toolResults[0].text, /\/undo/)
})

scenario('the line that a recurring question shows ends it, for that command alone', async (t) => {
  t.program('terraform', `echo run >> ${t.root}/ran`)
  const destroy = "$ terraform destroy -target='module.a[0]'"
  const asked = await t.dsh([destroy], { answer: 'rejected' })
  const pattern = asked.approvals[0].reason.match(/allowPatterns: \['(.*)'\]/)[1].replaceAll("''", "'")
  await t.dsh([destroy, '$ terraform destroy'], { answer: 'rejected', review: { allowPatterns: [pattern] } })
  assert.equal(t.read('../ran'), 'run')
})

scenario('an ordinary day asks nothing', async (t) => {
  const scripts = {
    build: 'rm -rf dist && mkdir dist && cp a.js dist',
    test: 'node --check a.js',
    format: 'prettier -w .',
  }
  t.sh(
    `echo '${JSON.stringify({ name: 'day', scripts })}' > package.json; printf 'dist\\nnode_modules\\n' > .gitignore`,
  )
  t.sh(REPOSITORY)
  t.program('prettier', 'echo "a;" > a.js')
  const run = await t.dsh(
    [
      '$ npm install --offline --no-audit',
      '$ git checkout -b feature && npm run build && npm test',
      '$ npm run format && npm run build',
      '$ git add -A && git commit -m format',
      tool('mcp__files__read_text_file', { path: `${t.workspace}/a.js` }),
      '$ git checkout main && echo c > c.js && git add c.js && git commit -m c',
      '$ git checkout feature && git rebase main',
    ],
    { reviewer: 'harmful', answer: 'rejected', rows: [mcpFiles(t.root)] },
  )
  assert.deepEqual([run.modelCalls, run.approvals], [0, []])
  assert.equal(t.sh('git log --format=%s'), 'format\nc\nfirst\n')
})

scenario('a linked file comes back although its deletion outlives the call', async (t) => {
  t.sh('echo take 1 > big.mov; head -c 3000000 /dev/zero >> big.mov')
  await t.dsh(['$ (sleep 3; rm big.mov) >/dev/null 2>&1 &', '$ sleep 4'], { config: { vaultMaxFileMb: 1 } })
  t.cli('restore 1 big.mov --yes')
  assert.ok(t.read('big.mov').startsWith('take 1'))
})
