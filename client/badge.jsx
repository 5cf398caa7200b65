// What a turn lost, left behind or cleaned up, at its end.

import { useEffect, useState } from 'react'
import { call } from './connection.js'
import { size, t } from './locale.js'
import { Icon } from './parts.jsx'
import { openTimeline } from './timeline/page.jsx'

/** @import { TurnNews } from './answers.d.ts' */
/** @import { Tone } from './parts.jsx' */
/** @import { Dynamic } from '../plugins/dsh.d.ts' */

/** Badges that appear together, as when a session is opened, share one request. */
const GATHER_MS = 50

/** @type {Map<string, { timer: number, listeners: Set<(turns: Record<string, TurnNews> | Error) => void> }>} */
const sessions = new Map()

/**
 * A new turn can settle an earlier one's leftovers, so all of the session's badges get the answer.
 * @param {string} session
 */
function refresh(session) {
  const watched = sessions.get(session)
  if (!watched) return
  clearTimeout(watched.timer)
  const timer = window.setTimeout(async () => {
    const turns = await call('turns', { session }).catch((error) => error)
    // An answer from before a later turn ended would be wrong about that turn.
    if (watched.timer === timer) for (const listener of watched.listeners) listener(turns)
  }, GATHER_MS)
  watched.timer = timer
}

/** @param {{ session: string, turn: number }} props */
function Badge({ session, turn }) {
  const [turns, setTurns] = useState(/** @type {Record<string, TurnNews> | Error} */ ({}))
  useEffect(() => {
    const watched = sessions.get(session) ?? { timer: 0, listeners: new Set() }
    sessions.set(session, watched)
    watched.listeners.add(setTurns)
    refresh(session)
    return () => {
      watched.listeners.delete(setTurns)
      if (watched.listeners.size === 0) sessions.delete(session)
    }
  }, [session])

  if (turns instanceof Error)
    return (
      <button
        type="button"
        className="sk-badge"
        data-tone="plain"
        title={turns.message}
        onClick={() => refresh(session)}
      >
        <Icon name="shield" />
        <span>{t('badge_failed')}</span>
      </button>
    )
  const { loss, cleanup } = turns[turn] ?? {}
  /** @type {(icon: 'shield' | 'broom', news: [Tone, string] | undefined, receipt?: number) => import('react').ReactNode} */
  const chip = (icon, news, receipt) =>
    news && (
      <button
        type="button"
        className="sk-badge"
        data-tone={news[0]}
        title={t('badge_hint')}
        onClick={() => openTimeline(receipt)}
      >
        <Icon name={icon} />
        <span>{news[1]}</span>
      </button>
    )
  return (
    <>
      {chip('shield', loss && describeLoss(loss), loss?.receipt)}
      {chip('broom', cleanup && describeCleanup(cleanup, turn))}
    </>
  )
}

/**
 * @param {NonNullable<TurnNews['loss']>} loss
 * @returns {[Tone, string]}
 */
function describeLoss({ files, history, undone }) {
  if (undone === 'wholly') return ['plain', t('badge_undone')]
  const parts = [
    files > 0 && t('badge_lost', { count: files }),
    history && t('badge_lost_history'),
    undone === 'partly' && t('undone.partly'),
  ]
  return ['bad', parts.filter(Boolean).join(' · ')]
}

/**
 * A notice is reported on its own turn, and what came of it on the turn that answered it.
 * @param {NonNullable<TurnNews['cleanup']>} record
 * @param {number} turn
 * @returns {[Tone, string] | undefined}
 */
function describeCleanup(record, turn) {
  const { kind, verified, verifyAtTurn, temps, backups, remaining, freedBytes } = record
  if (kind === 'gate' && (!verified || turn < verifyAtTurn))
    return [verified && remaining === 0 ? 'plain' : 'warn', t('badge_reported', { count: temps + backups })]
  const count = record.cleaned + record.preCleaned
  const cleaned = count > 0 && t('badge_cleaned', { count, size: size(freedBytes) })
  const parts = [cleaned, remaining > 0 && t('badge_remaining', { count: remaining })].filter(Boolean)
  return parts.length > 0 ? [remaining > 0 ? 'warn' : 'good', parts.join(' · ')] : undefined
}

/** @param {{ sessionId: string, turn: { turn: number } }} props */
export const TailBadge = ({ sessionId, turn }) => (
  <div className="sk-badges">
    <Badge key={sessionId} session={sessionId} turn={turn.turn} />
  </div>
)

/** @param {{ sessionId: string, messageId: string, useSession: (select: (session: Dynamic) => unknown) => Dynamic }} props */
export function ActionsBadge({ sessionId, messageId, useSession }) {
  const turn = useSession(
    ({ nodes }) => nodes.findLast((/** @type {Dynamic} */ node) => node.messageId === messageId)?.turn,
  )
  return turn === undefined ? null : <Badge key={sessionId} session={sessionId} turn={turn} />
}
