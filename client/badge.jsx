// The end of a turn in the chat: what it changed, lost, left behind or cleaned up, and the way back.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { size, t } from './locale.js'
import { Icon } from './parts.jsx'
import { openTimeline } from './timeline/page.jsx'
import { ChangeCounts, changesIn, describeLoss, LossLines } from './timeline/standing.jsx'
import { useTurnNews } from './turns/news.js'
import { useRewind } from './turns/rewind.jsx'

/** @import { TurnNews } from './answers.d.ts' */
/** @import { Tone } from './parts.jsx' */
/** @import { UseChat } from './turns/branch.jsx' */
/** @import { Dynamic } from '../plugins/dsh.d.ts' */

/** @param {{ icon: 'shield' | 'broom', news?: [Tone, string] | null, receipt?: number }} props */
const Chip = ({ icon, news, receipt }) =>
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

/** @param {{ error?: Error }} props */
const Unknown = ({ error }) =>
  error && (
    <span className="sk-badge" data-tone="plain" title={error.message}>
      <Icon name="shield" />
      {t('badge_failed')}
    </span>
  )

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

/** @param {{ sessionId: string, turn: { turn: number }, useChat?: UseChat }} props */
export const TailBadge = ({ sessionId, turn, useChat }) => (
  <TurnEnd key={sessionId} session={sessionId} turn={turn.turn} useChat={useChat} />
)

/** @param {{ session: string, turn: number, useChat?: UseChat }} props */
function TurnEnd({ session, turn, useChat }) {
  const { summary, cleanup, error } = useTurnNews(session, turn)
  const { state, button, panel } = useRewind({ session, turn, summary, useChat })
  const loss = summary?.loss ?? null
  return (
    <>
      {summary && (loss || changesIn(summary.counts).length > 0) && (
        <section className="sk sk-turn-end" aria-label={t('turn_changes', { turn })}>
          <div className="sk-wrap">
            <div className="sk-wrap sk-name">
              <Chip icon="shield" news={loss && describeLoss(loss)} receipt={loss?.receipt} />
              <ChangeCounts counts={summary.counts} loss={loss} />
            </div>
            {state}
            <div className="sk-line">
              <Button size="sm" title={t('badge_hint')} onClick={() => openTimeline(summary.latest)}>
                {t('details')}
              </Button>
              {button}
            </div>
          </div>
          <LossLines loss={loss} />
          {panel}
        </section>
      )}
      <div className="sk-badges">
        <Unknown error={error} />
        <Chip icon="broom" news={cleanup && describeCleanup(cleanup, turn)} />
      </div>
    </>
  )
}

/** @param {{ sessionId: string, messageId: string, useSession: (select: (session: Dynamic) => unknown) => Dynamic }} props */
export function ActionsBadge({ sessionId, messageId, useSession }) {
  const turn = useSession(
    ({ nodes }) => nodes.findLast((/** @type {Dynamic} */ node) => node.messageId === messageId)?.turn,
  )
  return turn === undefined ? null : <Chips key={sessionId} session={sessionId} turn={turn} />
}

/**
 * A row of icons has no room for a plan, so the turn is rewound from the timeline.
 * @param {{ session: string, turn: number }} props
 */
function Chips({ session, turn }) {
  const { summary, cleanup, error } = useTurnNews(session, turn)
  const count = summary ? summary.counts.vanished + summary.counts.changed + summary.counts.appeared : 0
  const { loss, latest } = summary ?? {}
  return (
    <>
      <Unknown error={error} />
      {loss && <Chip icon="shield" news={describeLoss(loss)} receipt={loss.receipt} />}
      {!loss && count > 0 && <Chip icon="shield" news={['plain', t('badge_changed', { count })]} receipt={latest} />}
      <Chip icon="broom" news={cleanup && describeCleanup(cleanup, turn)} />
    </>
  )
}
