// The row `fs-extra`: the tools fsx_delete, fsx_mkdir, fsx_move, fsx_list and fsx_policy.

import { askPerson } from './ask.js'
import { unwatchedIn } from './calls.js'
import { observeFiles } from './host.js'
import { shown } from './messages.js'
import { notify } from './notices.js'
import { configSchema, defineRow, isRunning } from './row.js'
import { registerTool, toolCallOf } from './tools.js'

export const name = 'fs-extra'
export const Config = configSchema((native) => native.fsxSchema())

export const apply = defineRow(name, (ctx, native, config) => {
  for (const notice of native.fsxNotices(config)) notify(ctx, notice)

  /**
   * It asks again only if the stakes changed while the person was thinking.
   * @param {import('./dsh.d.ts').Execution} exec
   * @param {import('../native/index.d.ts').FsxConsent} [given]
   * @returns {Promise<string>}
   */
  async function run(exec, given) {
    const call = toolCallOf(ctx, exec)
    const { text, consent, changed, failed } = await unwatchedIn(native, call.workspace, () =>
      native.runFsx(call, given),
    )
    await observeFiles(ctx, exec, changed)
    if (failed) throw new Error(shown(text))
    if (!consent) return shown(text)
    const answer = await askPerson(ctx, exec, text)
    const canAllow = isRunning('destructive-command-review')
    if (answer !== 'allowed-once')
      throw new Error(shown(native.refuseFsx(call, text, consent, answer !== 'unavailable', canAllow)))
    exec.signal.throwIfAborted()
    return run(exec, consent)
  }

  for (const index of native.fsxTools().keys())
    registerTool(ctx, native, { offer: () => native.fsxTools()[index], run })
})
