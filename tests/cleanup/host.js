// What the turn-cleanup tests in the real DSH share.

import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { runInTest } from '../driver/run-host.js'

export const write = (path) => ({ tool: 'write', args: { file_path: path, content: 'by the agent' } })

export const user = (config) => [{ id: 'test-user', name: new URL('./user-row.js', import.meta.url).href, config }]

/** Each file is a second newer than the one before. */
export function putInOrder(folder, names) {
  for (const [index, name] of names.entries()) {
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, name)
    utimesSync(path, 1_700_000_000 + index, 1_700_000_000 + index)
  }
}

export const isNotice = ({ type, data }) => type === 'user/message' && data.source.kind === 'dsh-turn-cleanup'

/** Runs DSH with `config` for the row and `settings` for the bundle, and reads out what the row did. */
export async function runCleanup(t, { config, settings = {}, ...options }) {
  const patch = [
    { id: 'safekeep', config: settings },
    { id: 'turn-cleanup', config: { messageLocale: 'en', ...config } },
  ]
  const run = await runInTest(t, { preset: 'loose-review', patch, ...options })
  const notices = run.events
    .filter(isNotice)
    .map(({ sessionId, data }) => ({ sessionId, source: data.source, text: data.content[0].text }))
  return {
    ...run,
    notices,
    /** The items of each notice. */
    listed: notices.map(({ text }) => [...text.matchAll(/^- (.*)$/gm)].map(([, item]) => item)),
    turns: run.events.filter(({ type }) => type === 'turn/start').length,
    requestsOf: (wanted) => run.requests.filter(({ kind }) => kind === wanted),
    ledger: () => JSON.parse(readFileSync(join(run.dshHome, 'safekeep', 'turn-cleanup-stats.json'), 'utf8')).events,
  }
}
