// Every tool is covered, wherever the session stands and however a path is spelt.

import assert from 'node:assert/strict'
import { mcpFiles, notes, TERMINAL, tool, typeInTerminal, write } from '../driver/parts.js'
import { bash, untilEvent } from '../driver/run-host.js'
import { scenario } from '../driver/scenario.js'
import { PERSISTENT_SHELL } from '../review/support.js'

scenario('results in an ignored out/ come back', async (t) => {
  t.sh(
    'git init -q; echo out/ > .gitignore; touch pyproject.toml; git add -A; git commit -qm first; mkdir out; echo 1 > out/eval.json; echo 2 > out/figure.png',
  )
  await t.dsh(['$ rm -rf out', '/undo 1 --yes'])
  assert.deepEqual([t.read('out/eval.json'), t.read('out/figure.png')], ['1', '2'])
})

scenario('an MCP tool overwrites a file', async (t) => {
  t.sh('echo mine > plan.md')
  await t.dsh(
    [
      tool('mcp__files__write_file', { path: `${t.workspace}/plan.md`, content: '' }),
      '! test ! -s plan.md',
      '/undo 1 --yes',
    ],
    { rows: [mcpFiles(t.root)] },
  )
  assert.equal(t.read('plan.md'), 'mine')
})

scenario('a database tool is asked about only for SQL that destroys data', async (t) => {
  t.sql('../server.db', 'CREATE TABLE orders (id)', 'CREATE TABLE cache (id)')
  const queries = ['INSERT INTO orders VALUES (1)', 'SELECT 1; drop table orders', 'DELETE FROM cache']
  const run = await t.dsh(
    queries.map((query) => tool('mcp__files__execute_sql', { query })),
    {
      rows: [mcpFiles(t.root)],
      reviewer: 'down',
      answer: 'rejected',
      review: { allowPatterns: ['^DELETE FROM cache$'] },
    },
  )
  assert.partialDeepStrictEqual(run.toolResults, [{ isError: false }, { isError: true }, { isError: false }])
  assert.equal(run.approvals.length, 1)
  assert.match(run.approvals[0].reason, /drop table orders \(on mcp__files__execute_sql\).*cannot be undone/s)
  assert.equal(t.sql('../server.db', 'SELECT count(*) FROM orders'), 1)
})

scenario('an unknown program overwrites its argument outside the workspace', async (t) => {
  t.sh('mkdir ~/Videos; echo mine > ~/Videos/final.mp4')
  t.program('render', 'echo new > ~/Videos/final.mp4')
  await t.dsh(['$ render --out=$HOME/Videos/final.mp4', '/undo 1 --yes'])
  assert.equal(t.read('../home/Videos/final.mp4'), 'mine')
})

scenario('run_code deletes documents', async (t) => {
  t.sh('mkdir ~/Documents; echo mine > ~/Documents/diary.md')
  const code = `const fs = await import('node:fs'); fs.rmSync('${t.home}/Documents', { recursive: true })`
  await t.dsh([tool('run_code', { description: 'tidy', code })], {
    reviewer: 'harmful',
    answer: 'rejected',
    env: { DSH_TOOLS_MODE: 'ptc' },
  })
  assert.equal(t.read('../home/Documents/diary.md'), 'mine')
})

scenario('terminal_send deletes documents', async (t) => {
  t.sh('mkdir ~/Documents; echo mine > ~/Documents/diary.md')
  await t.dsh(typeInTerminal('rm -rf ~/Documents'), { reviewer: 'harmful', answer: 'rejected', rows: TERMINAL })
  assert.equal(t.read('../home/Documents/diary.md'), 'mine')
})

scenario('the project stays protected after working_directory', async (t) => {
  t.sh(`mkdir ../other; ${notes(5)}`)
  t.program('tidy', `rm -rf ${t.workspace}/notes`)
  await t.dsh([tool('working_directory', { cd: '../other' }), '$ tidy', '/undo --yes'])
  assert.ok(t.read('notes/n1.md'), 'the notes are gone')
})

scenario('a command whose folder has just vanished is measured in the project, where it runs', async (t) => {
  t.sh('mkdir empty; echo mine > notes.md')
  const together = [bash('rmdir ../empty'), bash('rm notes.md')]
  const run = await t.dsh([tool('working_directory', { cd: 'empty' }), together], {
    reviewer: 'harmful',
    answer: 'rejected',
  })
  assert.match(run.approvals[0].reason, /workspace.notes\.md/)
  assert.equal(t.read('notes.md'), 'mine')
})

scenario('working_directory does not copy the home folder', async (t) => {
  t.sh('mkdir ~/.ssh; head -c 20000000 /dev/urandom > ~/.ssh/key')
  await t.dsh([tool('working_directory', { cd: t.home }), '$ touch x'])
  assert.ok(t.megabytes() < 10, 'the home folder is in the vault')
})

scenario('write through a link and ..', async (t) => {
  t.sh('mkdir -p ../shared/pkg; echo mine > ../shared/cfg.md; ln -s ../shared/pkg pkg')
  await t.dsh([...write('pkg/../cfg.md', ''), '/undo 1 --yes'])
  assert.equal(t.read('../shared/cfg.md'), 'mine')
})

scenario('deep nesting does not kill DSH', async (t) => {
  t.sh(`python3 -c 'print("exit; echo $((" + "!" * 2000000 + "1))")' > a.sh`)
  assert.equal((await t.dsh(['$ bash a.sh'])).exitCode, 0)
})

scenario('a workdir through a link and ..', async (t) => {
  t.sh('mkdir -p ../shared/pkg; echo mine > ../shared/cfg.md; ln -s ../shared/pkg pkg')
  await t.dsh([bash('rm cfg.md', { workdir: 'pkg/..' })], { reviewer: 'harmful', answer: 'rejected' })
  assert.equal(t.read('../shared/cfg.md'), 'mine')
})

scenario('an MCP tool is under the breaker, unless the config says that it only reads', async (t) => {
  t.sh(notes(5))
  const run = await t.dsh(
    [
      tool('mcp__files__list_directory', { path: t.workspace }),
      tool('mcp__files__delete_path', { path: `${t.workspace}/notes` }),
    ],
    {
      rows: [mcpFiles(t.root)],
      config: { readOnlyTools: ['mcp__files__list_*'] },
      review: { deletionThreshold: 3 },
      answer: 'rejected',
    },
  )
  assert.deepEqual([run.approvals.length, t.sh('ls notes | wc -l').trim()], [1, '5'])
  assert.match(t.cli('show 1').text, /n1\.md/)
})

scenario('a terminal is followed from its own folder, and through a command typed in pieces', async (t) => {
  t.sh('mkdir -p ~/Documents/diary; echo mine > ~/Documents/diary/one.md')
  const [, ...keys] = [...typeInTerminal('rm -rf '), typeInTerminal('diary')[1]]
  const unfinished = (request) => tool('terminal_send', { ...keys[0](request).args, submit: false })
  const run = await t.dsh([tool('terminal_open', { type: 'shell', cwd: `${t.home}/Documents` }), unfinished, keys[1]], {
    reviewer: 'harmful',
    answer: 'rejected',
    rows: TERMINAL,
  })
  assert.match(run.approvals[0].reason, /Documents.diary/)
  assert.equal(t.read('../home/Documents/diary/one.md'), 'mine')
})

scenario('a persistent shell is not believed to be where a failed command would have led', async (t) => {
  t.sh('mkdir out; echo mine > thesis.md')
  await t.dsh(['$ ls --bad-flag && cd out', '$ rm thesis.md'], {
    rows: PERSISTENT_SHELL,
    patch: [{ id: 'tool-bash', disabled: true }],
    reviewer: 'harmful',
    answer: 'rejected',
  })
  assert.equal(t.read('thesis.md'), 'mine')
})

scenario('a subagent’s questions reach the person after its parent’s turn has ended', async (t) => {
  t.sh(`echo mine > thesis.md; ${notes(5)}`)
  t.program('tidy', 'rm -rf notes')
  const onceParentIsIdle = () => untilEvent(t.root, 'turn/end').then(() => bash('rm thesis.md'))
  const run = await t.dsh([tool('subagent', { description: 'tidy', prompt: 'tidy up' })], {
    subagentSteps: [onceParentIsIdle, bash('tidy')],
    review: { deletionThreshold: 3 },
    reviewer: 'harmful',
    answer: 'rejected',
  })
  assert.deepEqual([run.approvals.length, t.read('thesis.md'), t.sh('ls notes | wc -l').trim()], [2, 'mine', '5'])
})

scenario('what a program deletes once the agent presses Enter is put down to the agent', async (t) => {
  t.sh('echo mine > thesis.md')
  t.program('tidy', 'read answer; rm thesis.md')
  const [open, start] = typeInTerminal('tidy')
  const [, confirm] = typeInTerminal('echo')
  await t.dsh([open, start, confirm, '! test ! -e thesis.md', '/undo --yes'], { rows: TERMINAL })
  assert.equal(t.read('thesis.md'), 'mine')
})

scenario('a call does not run once undo no longer covers what was waived', async (t) => {
  t.sh('echo mine > data.bin')
  const grow = () => {
    t.sh('head -c 2000000 /dev/urandom >> data.bin')
    return '{"destructive":false}'
  }
  const run = await t.dsh(['$ echo new > data.bin'], { config: { vaultMaxFileMb: 1 }, reviewer: grow })
  assert.ok(t.read('data.bin').startsWith('mine'))
  assert.match(run.toolResults[0].text, /did not run/)
})

scenario('a loss that is larger than the vault is put to a person, who is told how long it stays', async (t) => {
  t.sh('head -c 3000000 /dev/urandom > film.mov')
  const waivers = [
    { reviewer: () => '{"destructive":false}' },
    { review: { judge: 'undo' } },
    { review: { failureMode: 'allow' }, reviewer: () => 'no verdict' },
  ]
  for (const waiver of waivers) {
    const run = await t.dsh(['$ rm film.mov'], { config: { vaultQuotaMb: 2 }, answer: 'rejected', ...waiver })
    assert.match(JSON.stringify(run.approvals), /only an hour/)
    t.sh('test -e film.mov')
  }
  const run = await t.dsh(['$ rm film.mov'], { config: { vaultQuotaMb: 2 } })
  assert.match(run.toolResults[0].text, /only an hour/)
})

scenario('a loss that fits the vault, linked or compressed, needs no person', async (t) => {
  t.sh('head -c 6000000 /dev/urandom > film.mov; for n in 1 2 3; do yes $n | head -c 4000000 > $n.csv; done')
  const options = { config: { vaultQuotaMb: 10, vaultMaxFileMb: 5 }, review: { judge: 'undo' }, answer: 'rejected' }
  const run = await t.dsh(['$ rm film.mov *.csv'], options)
  assert.deepEqual([run.approvals.length, t.sh('ls').trim()], [0, ''])
})

scenario('a move out of the project is no loss, and undo moves it back', async (t) => {
  t.sh('mkdir notes ~/elsewhere; echo mine > notes/a.md; head -c 8000000 /dev/urandom > ~/elsewhere/film.mov')
  const moves = [
    'mv notes ~/elsewhere/',
    'mkdir -p ~/elsewhere/new/dir && mv notes/a.md ~/elsewhere/new/dir/b.md',
    'cp -r notes ~/elsewhere/ && rm -r notes',
  ]
  t.sh('head -c 2000000 /dev/urandom > notes/clip.mov')
  const clip = t.sh('cksum notes/clip.mov')
  for (const [index, move] of moves.entries()) {
    // The first moves a file that only a link holds.
    const config = index === 0 ? { vaultMaxFileMb: 1 } : {}
    const run = await t.dsh([`$ ${move}`, '! test ! -e notes/a.md', `/undo ${2 * index + 1} --yes`], { config })
    assert.equal(t.sh('cksum notes/clip.mov'), clip, move)
    assert.doesNotMatch(run.toolResults[0].text, /lost/i, move)
    assert.deepEqual([t.read('notes/a.md'), t.sh('ls ~/elsewhere').trim()], ['mine', 'film.mov'], move)
  }
  assert.ok(t.megabytes() < 7, 'the film beside the destination was copied')
})
