// The row `fs-extra`: the tools fsx_delete, fsx_mkdir, fsx_move, fsx_list and fsx_policy.

import { askPerson } from './ask.js'
import { callDescriber, registerFileTool } from './file-tools.js'
import { observeFiles } from './host.js'
import { shown } from './messages.js'
import { notify } from './notices.js'
import { configSchema, defineRow, isRunning } from './row.js'

/** @import { Tool } from './dsh.d.ts' */

export const name = 'fs-extra'
export const inject = ['tools']
export const Config = configSchema((native) => native.fsxSchema())

/** @type {Tool['output']} */
const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }

export const apply = defineRow(name, (ctx, native, config) => {
  for (const notice of native.fsxNotices(config)) notify(ctx, notice)
  const describeCall = callDescriber(ctx)

  /** @type {Tool['execute']} */
  async function execute(args, exec) {
    let reply = await native.runFsx(describeCall(args, exec))
    // It asks again only if the stakes changed while the person was thinking.
    while (reply.consent) {
      const { text, consent } = reply
      const answer = await askPerson(ctx, exec, { reason: shown(text), displayReason: text })
      const call = describeCall(args, exec)
      if (answer !== 'allowed-once') {
        const canAllow = isRunning('destructive-command-review')
        throw new Error(shown(native.refuseFsx(call, text, consent, answer !== 'unavailable', canAllow)))
      }
      exec.signal.throwIfAborted()
      reply = await native.runFsx(call, consent)
    }
    await observeFiles(ctx, exec, reply.changed)
    if (reply.failed) throw new Error(shown(reply.text))
    return shown(reply.text)
  }

  for (const index of native.fsxTools().keys()) {
    registerFileTool(ctx, native, () => native.fsxTools()[index], { output, execute })
  }
})
