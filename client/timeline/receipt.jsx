// One call: its command and what it did, and when opened its files and the way back.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import { SearchBox } from '../controls.jsx'
import { useLiveAnswer } from '../live.js'
import { nameOf, size, t, time } from '../locale.js'
import { Icon, Loaded, Pager, reveal, Tag, VerdictTag } from '../parts.jsx'
import { EntryDiff } from './diff.jsx'
import { ChangeCounts, changesIn, describeLoss, LossLines } from './standing.jsx'
import { Undo } from './undo.jsx'

/** @import { Entry, Origin, Receipt } from '../answers.d.ts' */

/** A shorter list is read faster than it is searched. */
const SEARCHED_FROM = 8

/**
 * What was taken back, for a record that is no call of a tool.
 * @param {Origin} origin
 */
export const describeOrigin = ({ kind, of }) =>
  kind === 'workspace' || kind === 'paths' ? undefined : t(`origin_${kind}`, { id: Number(of) })

/**
 * `isRewound` is about its whole turn, which took the files further back than this call's start.
 * @param {{ session: string, receipt: Receipt, wanted: boolean, isRewound: boolean }} props
 */
export function ReceiptCard({ session, receipt, wanted, isRewound }) {
  const [open, setOpen] = useState(wanted)
  const { id, counts, loss, left } = receipt
  const undone = isRewound ? 'no' : receipt.undone
  const reversal = describeOrigin(receipt.origin)
  const facts = [`#${id}`, receipt.tool, receipt.bySubagent && t('by_subagent')]
  const [lossTone, lossLabel] = loss ? describeLoss(loss) : []
  const examples = [...left.examples, ...(left.total > left.examples.length ? ['…'] : [])].join(', ')
  return (
    <li className="sk-receipt" data-tone={reversal ? 'info' : (lossTone ?? 'plain')} ref={wanted ? reveal : undefined}>
      <button type="button" className="sk-receipt-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span className="sk-line">
          <span className="sk-wrap sk-grow">
            {reversal ? (
              <span className="sk-name">{reversal}</span>
            ) : (
              <code className="sk-name">{receipt.command ?? receipt.tool}</code>
            )}
            {undone !== 'no' && <Tag tone="info">{nameOf('undone', undone)}</Tag>}
            {receipt.verdict && !loss && <VerdictTag verdict={receipt.verdict} />}
          </span>
          <Icon name="chevron" />
        </span>
        <span className="sk-wrap sk-meta">
          {loss && <Tag tone={lossTone}>{lossLabel}</Tag>}
          {!loss && changesIn(counts).length === 0 && <span className="sk-change">{t('no_files')}</span>}
          <ChangeCounts counts={counts} loss={loss} />
          <span className="sk-facts">{facts.filter(Boolean).join(' · ')}</span>
          <time dateTime={receipt.time}>{time(receipt.time)}</time>
        </span>
        <LossLines loss={loss} />
        {undone === 'partly' && left.total > (loss?.missing ?? 0) && (
          <span className="sk-loss">{t('not_undone', { count: left.total, examples })}</span>
        )}
      </button>
      {open && <Details session={session} receipt={receipt} />}
    </li>
  )
}

/** @param {{ session: string, receipt: Receipt }} props */
function Details({ session, receipt: { id, uncovered, overlapped } }) {
  const [filter, setFilter] = useState({ text: '', offset: 0 })
  const [chosen, setChosen] = useState(/** @type {number[]} */ ([]))
  const [undoing, setUndoing] = useState(/** @type {{ entries: number[] } | undefined} */ (undefined))
  const answer = useLiveAnswer('entries', { id, ...filter })
  const [isLong, setLong] = useState(false)
  if (!isLong && (answer.value?.total ?? 0) >= SEARCHED_FROM) setLong(true)
  const search = useCallback(
    (/** @type {string} */ text) => setFilter((filter) => (text === filter.text ? filter : { text, offset: 0 })),
    [],
  )
  function toggle(/** @type {number} */ entry) {
    setChosen(chosen.includes(entry) ? chosen.filter((other) => other !== entry) : [...chosen, entry])
    // An open plan would be for other files than those that are ticked.
    setUndoing(undefined)
  }
  return (
    <div className="sk-receipt-body">
      {[uncovered, overlapped && t('overlapped')].filter(Boolean).map((warning) => (
        <p key={String(warning)} className="sk-note" data-tone="warn">
          {warning}
        </p>
      ))}
      {isLong && <SearchBox label={t('search_files')} onSearch={search} />}
      <Loaded answer={answer}>
        {(page) => (
          <>
            {page.total === 0 && <p className="sk-meta">{t(isLong ? 'no_match' : 'only_git')}</p>}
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
              <Pager page={page} onMove={(offset) => setFilter({ ...filter, offset })} />
              {chosen.length > 0 && (
                <Button variant="outline" size="sm" onClick={() => setUndoing({ entries: chosen })}>
                  {t('undo_chosen', { count: chosen.length })}
                </Button>
              )}
              <Button variant="outline" size="sm" onClick={() => setUndoing({ entries: [] })}>
                <Icon name="undo" />
                {t('undo_all')}
              </Button>
            </div>
          </>
        )}
      </Loaded>
      {undoing && (
        <Undo
          key={undoing.entries.join()}
          kind="undo"
          session={session}
          subject={{ id, ...undoing }}
          onDone={() => setChosen([])}
          onClose={() => setUndoing(undefined)}
        />
      )}
    </div>
  )
}

/** @param {{ receipt: number, entry: Entry, chosen: boolean, onToggle: (entry: number) => void }} props */
function EntryRow({ receipt, entry, chosen, onToggle }) {
  const [open, setOpen] = useState(false)
  const { id, path, change, back, folder, uncovered } = entry
  return (
    <li>
      <div className="sk-entry sk-wrap">
        <label className="sk-line sk-name">
          <input type="checkbox" checked={chosen} onChange={() => onToggle(id)} />
          <span className="sk-change" data-change={back ? 'back' : change}>
            {nameOf(back ? 'back' : 'change', change)}
          </span>
          <code className="sk-grow">{path}</code>
        </label>
        {uncovered && !back && <Tag tone="warn">{t('not_kept', { reason: uncovered })}</Tag>}
        {entry.lost && !back && <Tag tone="bad">{t('irreplaceable')}</Tag>}
        <span className="sk-meta sk-size">{folder ? t('folder') : size(entry.bytes)}</span>
        <Button size="sm" disabled={folder || Boolean(uncovered)} aria-expanded={open} onClick={() => setOpen(!open)}>
          {t(open ? 'diff_hide' : 'diff_show')}
        </Button>
      </div>
      {open && <EntryDiff receipt={receipt} entry={id} />}
    </li>
  )
}
