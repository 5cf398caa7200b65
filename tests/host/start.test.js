import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, runInTest } from '../driver/run-host.js'

const timesTold = (run, pattern) =>
  run.requests.findLast(({ kind }) => kind === 'agent').body.messages.filter(({ content }) => pattern.test(content))
    .length

test('a wrong config value is named in the terminal and once in the chat, and DSH runs on', async (t) => {
  const run = await runInTest(t, {
    patch: [{ id: 'safekeep', config: { measureBudgetMs: 'soon', language: 'en' } }],
    preset: 'loose-review',
    steps: [bash('echo ran'), 'first', 'second'],
    inputs: ['go on'],
  })
  assert.match(run.stderr, /`measureBudgetMs` of safekeep: expected a whole number but found "soon"/)
  assert.equal(timesTold(run, /measureBudgetMs/), 1)
  assert.match(run.toolResults[0].text, /ran/)
})

test('a rule pack that cannot be read is named at the start', async (t) => {
  const run = await runInTest(t, {
    patch: [{ id: 'safekeep', config: { rulePacks: ['shop.yml'] } }],
    steps: ['done'],
  })
  assert.equal(timesTold(run, /shop\.yml/), 1)
})
