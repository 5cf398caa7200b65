import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runInTest } from '../driver/run-host.js'

const permissionEvents = (run) =>
  run.events.filter(({ type }) => /^(permission|sandbox|approval)\//.test(type)).map(({ type, data }) => [type, data])

test('installing adds our preset to the built-in ones, and leaves the default as it was', async (t) => {
  const stock = await runInTest(t, { plugin: false, inputs: ['/permission'] })
  const ours = await runInTest(t, { inputs: ['/permission'] })
  assert.doesNotMatch(stock.commands[0].text, /loose-review/)
  assert.equal(ours.commands[0].text.replace(', loose-review', ''), stock.commands[0].text)
  assert.match(ours.commands[0].text, /loose-review/)
  assert.deepEqual(permissionEvents(ours), permissionEvents(stock))
})
