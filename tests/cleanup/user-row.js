// A test-only DSH row that plays the user: one who stops a turn, or opens a second session in the same folder.

import { randomUUID } from 'node:crypto'

export const name = 'cleanup-test-user'
export const inject = ['agents', 'agentDefaultModel']

export function apply(ctx, { stopAfter, secondSessionAfter }) {
  ctx.on('tools/post-execute', async ({ agent, arguments: { command } }, _result, next) => {
    if (command && command === stopAfter) agent.cancel({ kind: 'user' })
    if (command && command === secondSessionAfter) await runSecondSession(ctx)
    return next()
  })
}

async function runSecondSession(ctx) {
  const { provider, model } = ctx.agentDefaultModel.currentSelection()
  const { agent } = await ctx.agents.create({
    sessionId: `session-${randomUUID()}`,
    meta: { cwd: process.cwd() },
    agentOptions: { provider, model },
  })
  const content = [{ type: 'text', text: 'another task' }]
  agent.followup({ id: randomUUID(), role: 'user', content, source: { kind: 'user' } })
  await agent.whenIdle()
}
