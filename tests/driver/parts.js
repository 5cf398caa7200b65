// Scripts, rows and agent replies that several host tests use.

import { join } from 'node:path'
import { bash } from './run-host.js'

/** A script that makes the workspace a repository with `a.js` and `b.js` committed. */
export const REPOSITORY = 'git init -q; echo a > a.js; echo b > b.js; git add -A; git commit -qm first'

/** A script that writes `n1.md` and so on, each with 401 lines. */
export const notes = (count, folder = 'notes') =>
  `mkdir -p ${folder}; for i in $(seq ${count}); do seq $i $((i + 400)) > ${folder}/n$i.md; done`

export const tool = (name, args) => ({ tool: name, args })

/** The stock tool overwrites only what the agent has read. */
export const write = (file_path, content) => [tool('read', { file_path }), tool('write', { file_path, content })]

export const background = (command) => bash(command, { run_in_background: true })

/** DSH gives jobs random ids, so this reads the id of the last one that the agent started in `request`. */
export const lastJob = ({ body }) =>
  [...JSON.stringify(body.messages).matchAll(/started background job ([\w-]+)/g)].at(-1)[1]
export const waitForJob = (request) => tool('job_output', { job_id: lastJob(request), wait: true })
export const killJob = (request) => tool('job_kill', { job_id: lastJob(request) })

/** The row that gives the agent the tools of mcp-files.js, as `mcp__files__write_file` and so on, inside `root`. */
export const mcpFiles = (root) => ({
  id: 'mcp-files',
  name: '@deepseek-ai/dsh-mcp-client',
  config: {
    serverName: 'files',
    transport: 'stdio',
    command: process.execPath,
    args: [join(import.meta.dirname, 'mcp-files.js'), root],
    failOnStartupError: true,
  },
})

/** The rows that {@link typeInTerminal} needs. */
export const TERMINAL = ['terminal', 'terminal-bash', 'tool-terminal'].map((id) => ({
  id,
  name: `@deepseek-ai/dsh-${id}`,
}))

export const typeInTerminal = (text) => [
  tool('terminal_open', { type: 'shell' }),
  ({ body }) =>
    tool('terminal_send', {
      sessionId: JSON.stringify(body.messages)
        .match(/pty-\w+/g)
        .at(-1),
      text,
    }),
]
