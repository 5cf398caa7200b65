// Opening the timeline and a receipt, large against small. `node bench/web.bench.js [RECEIPTS] [FILES]`

import assert from 'node:assert/strict'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadNative } from '../plugins/native.js'
import { medianMs, report, scratchRoot, writeTree } from './measure.js'

const [receipts = 10_000, files = 100_000] = process.argv.slice(2).map(Number)
const SMALL = 100
const ROUNDS = 15

const root = scratchRoot()
const native = loadNative()
native.useDataDir(join(root, 'data'))
native.applySettings({ vaultBudgetMs: 3_600_000 })

async function ask(request) {
  const { body } = await native.answerWeb(request, { rows: {}, notices: [], agentIsBusy: false })
  assert.equal(body.error, undefined)
  return body.value
}

/** Records one call of a session that has a workspace to itself. `change` stands in for the tool. */
async function record(session, tool, args, change) {
  const caller = { session, rootSession: session, workspace: join(root, session) }
  const call = native.describeCall({ caller, tool, arguments: args, variables: {}, hasVault: true })
  await call.begin()
  change()
  await call.end()
}

async function timelineMs(count) {
  const session = `calls-${count}`
  const file = join(root, session, 'file.txt')
  mkdirSync(join(root, session))
  for (let index = 0; index < count; index += 1)
    await record(session, 'write', { file_path: file }, () => writeFileSync(file, `version ${index}`))
  assert.equal((await ask({ method: 'timeline', session })).total, count)
  return medianMs(ROUNDS, () => ask({ method: 'timeline', session }))
}

async function receiptMs(count) {
  const session = `files-${count}`
  const tree = join(root, session, 'tree')
  writeTree(tree, count)
  await record(session, 'bash', { command: 'rm -r tree' }, () => rmSync(tree, { recursive: true }))
  const [{ id }] = (await ask({ method: 'timeline', session })).items
  assert.equal((await ask({ method: 'entries', id })).total, count)
  return medianMs(ROUNDS, () => ask({ method: 'entries', id }))
}

const [fewCalls, fewFiles] = [await timelineMs(SMALL), await receiptMs(SMALL)]
report(`timeline of ${receipts} calls against ${SMALL}`, { ours: await timelineMs(receipts), baseline: fewCalls })
report(`receipt of ${files} files against ${SMALL}`, { ours: await receiptMs(files), baseline: fewFiles })
