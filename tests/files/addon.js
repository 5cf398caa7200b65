// Calls the file tools on the addon alone, for what needs a process of its own: another user, a mount or a kill.

import { join } from 'node:path'
import { loadNative } from '../../plugins/native.js'

export function fileTools(root, { vault = false } = {}) {
  const native = loadNative()
  native.useDataDir(join(root, 'data'))
  native.applySettings({ language: 'en' })
  const brain = new native.BrainKit({ warn: false })
  const call = (tool, args) => ({
    tool,
    arguments: JSON.stringify(args),
    sandbox: { mode: 'danger-full-access', cwd: join(root, 'work'), additionalWritableRoots: [] },
    vaultRowRuns: vault,
  })
  return {
    write: async (args) => (await brain.write(call('brain_write', args))).result,
    /** With a person who agrees. */
    async fsx(tool, args) {
      const first = await native.runFsx(call(tool, args))
      const { failed, text } = first.consent ? await native.runFsx(call(tool, args), first.consent) : first
      return { failed, text: text.en }
    },
  }
}
