// The tab beside the chat: every call of the session that changed something.

import { Pill } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useRef, useState } from 'react'
import { useAnswer } from '../connection.js'
import { t } from '../locale.js'
import { Empty, Loaded, Pager } from '../parts.jsx'
import { ReceiptCard } from './receipt.jsx'

const POLL_MS = 3000

/**
 * The receipt that a badge asked to see.
 * @type {number | undefined}
 */
let wanted

/**
 * DSH offers plugins no way to switch tabs, so this presses ours. Later hosts may have moved it into a menu,
 * which is then opened.
 * @param {number} [receipt]
 */
export function openTimeline(receipt) {
  wanted = receipt
  const tab = [...document.querySelectorAll('[role="tab"]')].find(({ textContent }) => textContent === t('timeline'))
  const target = tab ?? document.querySelector('[data-conversation-tabs] ~ * [aria-haspopup="menu"]')
  if (target instanceof HTMLElement) target.click()
}

/** @param {{ sessionId: string }} props */
export const Timeline = ({ sessionId }) => <SessionTimeline key={sessionId} session={sessionId} />

/** @param {{ session: string }} props */
function SessionTimeline({ session }) {
  const [filter, setFilter] = useState({ around: wanted, lossesOnly: false, offset: 0 })
  const answer = useAnswer('timeline', { session, ...filter }, POLL_MS)
  const top = useRef(/** @type {HTMLDivElement | null} */ (null))
  useEffect(() => {
    wanted = undefined
  }, [])

  const { around, lossesOnly } = filter
  const show = (/** @type {boolean} */ lossesOnly) => setFilter({ around: undefined, lossesOnly, offset: 0 })
  const move = (/** @type {number} */ offset) => {
    setFilter({ around: undefined, lossesOnly, offset })
    top.current?.scrollIntoView({ block: 'end' })
  }
  return (
    <section className="sk sk-timeline" aria-label={t('timeline')}>
      <div className="sk-toolbar" ref={top}>
        <Pill active={!lossesOnly} onClick={() => show(false)}>
          {t('timeline_all')}
        </Pill>
        <Pill active={lossesOnly} onClick={() => show(true)}>
          {t('timeline_losses')}
        </Pill>
      </div>
      <Loaded answer={answer}>
        {(page) => (
          <>
            {page.vaultOff && (
              <p className="sk-note" data-tone="warn">
                {page.vaultOff}
              </p>
            )}
            {page.total === 0 && (
              <Empty icon="shield" title={t(lossesOnly ? 'timeline_no_losses' : 'timeline_empty')}>
                {!lossesOnly && t('timeline_empty_hint')}
              </Empty>
            )}
            <ol className="sk-receipts">
              {page.items.map((receipt) => (
                <ReceiptCard
                  key={receipt.id}
                  session={session}
                  receipt={receipt}
                  wanted={receipt.id === around}
                  onUndone={answer.reload}
                />
              ))}
            </ol>
            <Pager page={page} onMove={move} />
          </>
        )}
      </Loaded>
    </section>
  )
}
