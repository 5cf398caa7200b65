// The row `brain-kit`: the tool brain_write.

import { observeFiles, sandboxOf } from './host.js'
import { shown } from './messages.js'
import { notify } from './notices.js'
import { configSchema, defineRow } from './row.js'
import { registerTool, toolCallOf } from './tools.js'

export const name = 'brain-kit'
export const Config = configSchema((native) => native.brainSchema())

export const apply = defineRow(name, async (ctx, native, config) => {
  const brain = new native.BrainKit(config)
  for (const notice of brain.notices()) notify(ctx, notice)

  /** @param {import('../native/index.d.ts').BrainReport | null | undefined} report */
  function tell(report) {
    if (report) ctx.logger.info('%s', report.logLine)
    if (report?.banner) console.error(shown(report.banner))
  }

  /** @param {import('./dsh.d.ts').Execution} exec */
  async function run(exec) {
    const { result, report } = await brain.write(toolCallOf(ctx, exec))
    tell(report)
    if (result.status === 'written') await observeFiles(ctx, exec, [result.path])
    return result
  }
  registerTool(ctx, native, { offer: native.brainTool, run, render: native.renderBrainResult })

  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    const sandbox = decision.messages?.length > 0 && sandboxOf(ctx, agent.session)
    if (sandbox && brain.isNewPlace(sandbox)) tell(await brain.enter(sandbox))
    return decision
  })
  tell(await brain.load(process.cwd()))
})
