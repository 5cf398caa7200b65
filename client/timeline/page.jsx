// The tab beside the chat: every call of the conversation that changed something, turn by turn.

import { Pill } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useRef, useState } from 'react'
import { FileHistory } from '../history/page.jsx'
import { useLiveAnswer } from '../live.js'
import { nameOf, t } from '../locale.js'
import { Empty, Loaded, Pager } from '../parts.jsx'
import { useTurnNews } from '../turns/news.js'
import { useRewind } from '../turns/rewind.jsx'
import { ReceiptCard } from './receipt.jsx'

/** @import { Receipt } from '../answers.d.ts' */
/** @import { UseChat } from '../turns/branch.jsx' */
/** @typedef {{ session: string, useChat?: UseChat, around?: number }} Place */

const VIEWS = /** @type {const} */ (['all', 'losses', 'history'])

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

/** @param {{ sessionId: string, useChat?: UseChat }} props */
export const Timeline = ({ sessionId, useChat }) => (
  <SessionTimeline key={sessionId} session={sessionId} useChat={useChat} />
)

/** @param {Place} props */
function SessionTimeline({ session, useChat }) {
  const [{ view, around }, setShown] = useState({ view: /** @type {(typeof VIEWS)[number]} */ ('all'), around: wanted })
  useEffect(() => {
    wanted = undefined
  }, [])
  return (
    <section className="sk sk-timeline" aria-label={t('timeline')}>
      <div className="sk-toolbar">
        {VIEWS.map((id) => (
          <Pill
            key={id}
            active={id === view}
            aria-pressed={id === view}
            onClick={() => setShown({ view: id, around: undefined })}
          >
            {nameOf('view', id)}
          </Pill>
        ))}
      </div>
      {view === 'history' ? (
        <FileHistory session={session} />
      ) : (
        <Calls key={view} session={session} useChat={useChat} around={around} lossesOnly={view === 'losses'} />
      )}
    </section>
  )
}

/** @param {Place & { lossesOnly: boolean }} props */
function Calls({ session, useChat, around, lossesOnly }) {
  const [position, setPosition] = useState({ around, offset: 0 })
  const answer = useLiveAnswer('timeline', { session, lossesOnly, ...position })
  const list = useRef(/** @type {HTMLOListElement | null} */ (null))
  function move(/** @type {number} */ offset) {
    setPosition({ around: undefined, offset })
    list.current?.parentElement?.scrollIntoView()
  }
  const place = { session, useChat, around: position.around }
  return (
    <Loaded answer={answer}>
      {(page) => (
        <>
          {page.vaultOff && (
            <p className="sk-note" data-tone="warn">
              {page.vaultOff}
            </p>
          )}
          {page.total === 0 && !page.vaultOff && (
            <Empty icon="shield" title={t(lossesOnly ? 'timeline_no_losses' : 'timeline_empty')}>
              {!lossesOnly && t('timeline_empty_hint')}
            </Empty>
          )}
          <ol className="sk-turns" ref={list}>
            {byTurn(page.items).map(({ turn, receipts }) => (
              <li key={receipts[receipts.length - 1].id}>
                {turn === null ? (
                  <Cards {...place} receipts={receipts} isRewound={false} />
                ) : (
                  <Turn {...place} turn={turn} receipts={receipts} />
                )}
              </li>
            ))}
          </ol>
          <Pager page={page} onMove={move} />
        </>
      )}
    </Loaded>
  )
}

/**
 * What a person took back has no turn, and stands between them.
 * @param {Receipt[]} receipts
 */
function byTurn(receipts) {
  /** @type {{ turn: number | null, receipts: Receipt[] }[]} */
  const groups = []
  for (const receipt of receipts) {
    const last = groups.at(-1)
    if (last?.turn === receipt.turn) last.receipts.push(receipt)
    else groups.push({ turn: receipt.turn, receipts: [receipt] })
  }
  return groups
}

/** @param {Place & { turn: number, receipts: Receipt[] }} props */
function Turn({ session, useChat, around, turn, receipts }) {
  const { summary } = useTurnNews(session, turn)
  const { state, button, panel } = useRewind({ session, turn, summary, useChat })
  return (
    <>
      <header className="sk-wrap">
        <h3 className="sk-name">
          <span className="sk-meta">{t('turn', { turn })}</span> {receipts.find(({ prompt }) => prompt)?.prompt}
        </h3>
        {state}
        {button}
      </header>
      {panel}
      <Cards session={session} around={around} receipts={receipts} isRewound={summary?.rewound === 'wholly'} />
    </>
  )
}

/** @param {Place & { receipts: Receipt[], isRewound: boolean }} props */
const Cards = ({ session, around, receipts, isRewound }) => (
  <ol className="sk-receipts">
    {receipts.map((receipt) => (
      <ReceiptCard
        key={receipt.id}
        session={session}
        receipt={receipt}
        wanted={receipt.id === around}
        isRewound={isRewound}
      />
    ))}
  </ol>
)
