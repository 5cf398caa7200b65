// One call: its command and what it did, and when opened its files and the way back.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAnswer } from '../connection.js'
import { nameOf, number, size, t, time } from '../locale.js'
import { Icon, Loaded, Pager, reveal, Tag, VerdictTag } from '../parts.jsx'
import { DiffView } from './diff.jsx'
import { Undo } from './undo.jsx'

/** @import { Entry, Receipt } from '../answers.d.ts' */

const CHANGES = /** @type {const} */ (['vanished', 'changed', 'appeared'])

/** @param {{ session: string, receipt: Receipt, wanted: boolean, onUndone: () => void }} props */
export function ReceiptCard({ session, receipt, wanted, onUndone }) {
  const [open, setOpen] = useState(wanted)
  const { id, origin, turn, loss, undone } = receipt
  const reversal =
    origin.of !== undefined && t(origin.kind === 'undo' ? 'origin_undo' : 'origin_restore', { id: origin.of })
  const facts = [`#${id}`, turn !== null && t('turn', { turn }), receipt.tool, receipt.bySubagent && t('by_subagent')]
  const changes = CHANGES.filter((change) => receipt[change] > 0)
  const tone = reversal ? 'info' : loss && undone !== 'wholly' ? 'bad' : 'plain'
  return (
    <li className="sk-receipt" data-tone={tone} ref={wanted ? reveal : undefined}>
      <button type="button" className="sk-receipt-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span className="sk-line">
          {reversal ? (
            <span className="sk-grow">{reversal}</span>
          ) : (
            <code className="sk-grow">{receipt.command ?? receipt.tool}</code>
          )}
          {undone !== 'no' && <Tag tone="info">{nameOf('undone', undone)}</Tag>}
          {receipt.verdict && <VerdictTag verdict={receipt.verdict} />}
          <Icon name="chevron" />
        </span>
        <span className="sk-line sk-meta">
          {changes.length === 0 && <span className="sk-change">{t('no_files')}</span>}
          {changes.map((change) => (
            <span key={change} className="sk-change" data-change={change}>
              {nameOf('change', change)} {number(receipt[change])}
            </span>
          ))}
          <span className="sk-grow">{facts.filter(Boolean).join(' · ')}</span>
          <time dateTime={receipt.time}>{time(receipt.time)}</time>
        </span>
        {loss && <span className="sk-loss">{t('lost', { what: loss })}</span>}
      </button>
      {open && <Details session={session} receipt={receipt} onUndone={onUndone} />}
    </li>
  )
}

/** @param {{ session: string, receipt: Receipt, onUndone: () => void }} props */
function Details({ session, receipt: { id, uncovered, overlapped }, onUndone }) {
  const [offset, setOffset] = useState(0)
  const [chosen, setChosen] = useState(/** @type {number[]} */ ([]))
  const [undoing, setUndoing] = useState(/** @type {{ entries?: number[] } | undefined} */ (undefined))
  const answer = useAnswer('entries', { id, offset })
  const toggle = (/** @type {number} */ entry) =>
    setChosen(chosen.includes(entry) ? chosen.filter((other) => other !== entry) : [...chosen, entry])
  const finished = () => {
    setChosen([])
    onUndone()
  }
  return (
    <div className="sk-receipt-body">
      {[uncovered, overlapped && t('overlapped')].filter(Boolean).map((warning) => (
        <p key={String(warning)} className="sk-note" data-tone="warn">
          {warning}
        </p>
      ))}
      {undoing ? (
        <Undo target={{ session, id, ...undoing }} onUndone={finished} onClose={() => setUndoing(undefined)} />
      ) : (
        <Loaded answer={answer}>
          {(page) => (
            <>
              <ul className="sk-entries" key={page.offset}>
                {page.items.map((entry) => (
                  <EntryRow
                    key={entry.id}
                    receipt={id}
                    entry={entry}
                    chosen={chosen.includes(entry.id)}
                    onToggle={toggle}
                  />
                ))}
              </ul>
              <div className="sk-actions">
                <Pager page={page} onMove={setOffset} />
                {chosen.length > 0 && (
                  <Button variant="outline" size="sm" onClick={() => setUndoing({ entries: chosen })}>
                    {t('undo_chosen', { count: chosen.length })}
                  </Button>
                )}
                <Button variant="primary" size="sm" onClick={() => setUndoing({})}>
                  <Icon name="undo" />
                  {t('undo_all')}
                </Button>
              </div>
            </>
          )}
        </Loaded>
      )}
    </div>
  )
}

/** @param {{ receipt: number, entry: Entry, chosen: boolean, onToggle: (entry: number) => void }} props */
function EntryRow({ receipt, entry, chosen, onToggle }) {
  const [open, setOpen] = useState(false)
  const { id, path, change, folder, uncovered } = entry
  return (
    <li>
      <div className="sk-entry">
        <label className="sk-line sk-grow">
          <input type="checkbox" checked={chosen} onChange={() => onToggle(id)} />
          <span className="sk-change" data-change={change}>
            {nameOf('change', change)}
          </span>
          <code className="sk-grow">{path}</code>
        </label>
        {uncovered && <Tag tone="warn">{t('not_kept', { reason: uncovered })}</Tag>}
        {entry.lost && <Tag tone="bad">{t('irreplaceable')}</Tag>}
        <span className="sk-meta sk-size">{folder ? t('folder') : size(entry.bytes)}</span>
        <Button
          size="sm"
          disabled={folder || entry.git || Boolean(uncovered)}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          {t(open ? 'diff_hide' : 'diff_show')}
        </Button>
      </div>
      {open && <DiffView receipt={receipt} entry={id} />}
    </li>
  )
}
