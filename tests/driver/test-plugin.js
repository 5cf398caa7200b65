// Test-only DSH plugin that plays the user: it answers approvals, types slash commands and
// further prompts, and writes what the host did to a JSON-lines file. It imports nothing
// from DSH, so it loads from any folder.

import { randomUUID } from 'node:crypto'
import { appendFileSync } from 'node:fs'

export const name = 'test-plugin'
export const inject = ['commands', 'permissionPresets']

export function apply(ctx, { logFile, preset, approvals = [], inputs = [] }) {
  const answers = [...approvals]
  const record = (type, data) => appendFileSync(logFile, `${JSON.stringify({ type, at: Date.now(), ...data })}\n`)
  const isChild = (agent) => agent.session.header.origin === 'subagent'

  ctx.on('agent/created', ({ agent }) => {
    if (preset && !isChild(agent)) ctx.permissionPresets.set(agent.session, preset)
  })

  // With no answer left, fall through so that the host's own headless behaviour shows.
  ctx.on('approval/request', async ({ toolName, callId, reason, displayReason }, next) => {
    const outcome = answers.shift() ?? (await next())
    record('approval', { toolName, callId, reason, displayReason, outcome })
    return outcome
  })

  ctx.on('tools/result', (exec, { isError, value, error, content }) => {
    const text = content
      .filter((block) => block.type === 'text')
      .map((block) => block.text)
      .join('')
    const origin = { nested: exec.parent !== undefined, subagent: Boolean(exec.agent && isChild(exec.agent)) }
    record('tool', {
      name: exec.name,
      callId: exec.callId,
      args: exec.arguments,
      ...origin,
      isError,
      text,
      value,
      error,
    })
  })

  ctx.on('session/event', (session, event) => {
    if (event.type !== 'assistant/chunk') record('event', { sessionId: session.id, event })
  })

  // The headless runner flushes the session after the task and then exits. Delaying that one flush
  // leaves the agent truly idle for the remaining inputs, as it would be with a person at the keyboard.
  let root
  let inputsDue = false
  ctx.on('agent/status', ({ agent, status }) => {
    if (root || status !== 'idle' || isChild(agent)) return
    root = agent
    inputsDue = true
  })
  ctx.on('session/flush', async (session) => {
    if (!inputsDue || session !== root.session) return
    inputsDue = false
    for (const line of inputs) {
      if (line.startsWith('/')) record('command', { line, ...(await runCommand(line)) })
      else
        root.followup({
          id: randomUUID(),
          role: 'user',
          content: [{ type: 'text', text: line }],
          source: { kind: 'user' },
        })
      await root.whenIdle()
    }
  })

  const runCommand = (line) =>
    ctx.commands.execute(root, line, [], new AbortController().signal).then(
      (done) => done?.result ?? { kind: 'unknown' },
      (error) => ({ kind: 'thrown', text: error.message }),
    )
}
