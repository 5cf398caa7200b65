// A row for the endurance run. `/endure` works pairs of sessions side by side, saves a new config between pairs,
// and answers with what the process held after each.

import { randomUUID } from 'node:crypto'
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

export const inject = ['agentDefaultModel', 'agents', 'commands']

/** DSH applies a saved patch once it has stayed the same for two seconds. */
const RELOAD_MS = 3500

export function apply(ctx, { patchFile, patches }) {
  async function work() {
    const { provider, model } = ctx.agentDefaultModel.currentSelection()
    const options = {
      sessionId: `session-${randomUUID()}`,
      meta: { cwd: process.cwd() },
      agentOptions: { provider, model },
    }
    const handle = await ctx.agents.create(options)
    handle.agent.followup({
      id: randomUUID(),
      role: 'user',
      content: [{ type: 'text', text: 'work' }],
      source: { kind: 'user' },
    })
    await handle.agent.whenIdle()
    await handle.dispose()
  }

  async function handler() {
    const samples = []
    for (const patch of patches) {
      await Promise.all([work(), work()])
      // As a user would clear up. Otherwise the workspace alone outgrows the quota.
      for (const name of readdirSync('.')) if (name.startsWith('work-')) rmSync(name, { recursive: true })
      // DSH can miss a file that is emptied and written again at once.
      writeFileSync(`${patchFile}.new`, JSON.stringify(patch))
      renameSync(`${patchFile}.new`, patchFile)
      await sleep(RELOAD_MS)
      globalThis.gc()
      const { rss, heapUsed } = process.memoryUsage()
      const count = (folder) => readdirSync(`/proc/self/${folder}`).length
      samples.push({
        residentMb: rss / 2 ** 20,
        heapMb: heapUsed / 2 ** 20,
        threads: count('task'),
        openFiles: count('fd'),
      })
    }
    return { kind: 'success', text: JSON.stringify(samples) }
  }

  ctx.commands.register({ name: 'endure', description: 'Run the endurance rounds', handler })
}
