// The row `brain-kit`: the tool brain_write.

import { callDescriber, registerFileTool, sessionSandbox } from './file-tools.js'
import { observeFiles } from './host.js'
import { shown } from './messages.js'
import { notify } from './notices.js'
import { configSchema, defineRow } from './row.js'

/** @import { Agent } from './dsh.d.ts' */
/** @import { BrainReport } from '../native/index.d.ts' */

export const name = 'brain-kit'
export const inject = ['tools']
export const Config = configSchema((native) => native.brainSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const brain = new native.BrainKit(config)
  for (const notice of brain.notices()) notify(ctx, notice)
  const describeCall = callDescriber(ctx)

  /** @param {BrainReport | null | undefined} report */
  function tell(report) {
    if (report) ctx.logger.info('%s', report.logLine)
    if (report?.banner) console.error(shown(report.banner))
  }

  registerFileTool(ctx, native, native.brainTool, {
    output: {
      schema: {
        type: 'object',
        properties: { status: { type: 'string' } },
        required: ['status'],
        additionalProperties: true,
      },
      render: (_, result) => [{ type: 'text', text: native.renderBrainResult(result) }],
    },
    async execute(args, exec) {
      const { result, report } = await brain.write(describeCall(args, exec))
      tell(report)
      if (result.status === 'written') await observeFiles(ctx, exec, [result.path])
      return result
    },
  })

  if (brain.scaffoldsSessions()) {
    let entered = ''
    ctx.on('agent/pre-step', async (/** @type {{ agent: Agent }} */ { agent }, next) => {
      const sandbox = sessionSandbox(ctx, agent.session)
      const key = JSON.stringify(sandbox)
      // Most steps find it as the last one did, and need no trip to another thread.
      if (entered !== key) tell(await brain.enter(sandbox))
      entered = key
      return next()
    })
  }
  tell(await brain.load(process.cwd()))
})
