// What the turns on the page have to say. Those of one session share their requests.

import { useEffect, useState } from 'react'
import { call } from '../connection.js'
import { follow } from '../live.js'
import { t } from '../locale.js'

/** @import { Answers } from '../answers.d.ts' */
/** @typedef {{ summaries: Answers['turn-summaries'], cleanups: Answers['turns'] }} News */
/** @typedef {{ turn: number, hear: (outcome: { value: News } | { error: Error }) => void }} Listener */

/** Turns that appear together, as when a session is opened, are asked about at once. */
const GATHER_MS = 50

/** @type {Map<string, ReturnType<typeof watch>>} */
const sessions = new Map()

/** @param {string} session */
function watch(session) {
  /** @type {Set<Listener>} */
  const listeners = new Set()
  async function request() {
    const turns = [...new Set([...listeners].map(({ turn }) => turn))]
    // The cleanup page says why its ledger cannot be read. A loss must show all the same.
    const leftovers = call('turns', { session }).catch(() => ({}))
    return { summaries: await call('turn-summaries', { session, turns }), cleanups: await leftovers }
  }
  const following = follow(request, (outcome) => {
    for (const { hear } of listeners) hear(outcome)
  })
  return { ...following, listeners, timer: 0 }
}

/**
 * A new turn can settle an earlier one's leftovers, so all of the session's turns hear each answer.
 * @param {string} session
 * @param {number} turn
 */
export function useTurnNews(session, turn) {
  const [{ value, error }, setState] = useState(/** @type {{ value?: News, error?: Error }} */ ({}))
  const language = t('language')
  useEffect(() => {
    const watched = sessions.get(session) ?? watch(session)
    sessions.set(session, watched)
    /** @type {Listener} */
    const listener = { turn, hear: (outcome) => setState(({ value }) => ({ value, ...outcome })) }
    watched.listeners.add(listener)
    clearTimeout(watched.timer)
    watched.timer = window.setTimeout(watched.ask, GATHER_MS)
    return () => {
      watched.listeners.delete(listener)
      if (watched.listeners.size > 0) return
      clearTimeout(watched.timer)
      watched.stop()
      sessions.delete(session)
    }
  }, [session, turn, language])
  return { summary: value?.summaries[turn], cleanup: value?.cleanups[turn]?.cleanup, error }
}
