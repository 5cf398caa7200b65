// Settings → 收尾清场: the figures of the cleanup ledger.

import { Pill } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAnswer } from '../connection.js'
import { number, percent, size, t, time } from '../locale.js'
import { Empty, Figures, FOLLOW_MS, Loaded, Pager, Tag } from '../parts.jsx'
import { ComplianceChart } from './chart.jsx'

/** @import { CleanupSummary } from '../safekeep/answers.d.ts' */
/** @import { Dynamic } from '../../plugins/dsh.d.ts' */
/** @typedef {(id: string) => string} TitleOf */

const SESSIONS_PER_PAGE = 5

/** @param {{ useSessions?: (select: (list: Dynamic) => unknown) => Dynamic }} props */
export function CleanupPage({ useSessions = () => undefined }) {
  const [session, setSession] = useState(/** @type {string | undefined} */ (undefined))
  const known = useSessions((list) => list.byId)
  const answer = useAnswer('cleanup-page', { session }, FOLLOW_MS)
  /** @type {TitleOf} */
  const titleOf = (id) => known?.[id]?.displayTitle ?? id.replace(/^session-/, '').slice(0, 8)
  return (
    <section className="sk sk-page">
      <h2>{t('cleanup')}</h2>
      <p className="sk-intro">{t('cleanup_intro')}</p>
      {session && (
        <div className="sk-toolbar">
          <Pill onClick={() => setSession(undefined)}>{t('cleanup_all_sessions')}</Pill>
          <Pill active>{titleOf(session)}</Pill>
        </div>
      )}
      <Loaded answer={answer}>
        {({ off, figures }) => {
          if (!figures) return <Empty icon="broom" title={t('cleanup_off')} children={off} />
          const { summary, days } = figures
          return (
            <>
              {off && (
                <p className="sk-note" data-tone="warn" role="status">
                  {off}
                </p>
              )}
              <Figures
                figures={[
                  [t('cleanup_gates'), number(summary.gates)],
                  [t('cleanup_reported'), number(summary.reported)],
                  [t('cleanup_cleaned'), number(summary.removed)],
                  [t('cleanup_freed'), size(summary.freedBytes)],
                ]}
              />
              {summary.events === 0 ? (
                <Empty icon="broom" title={t('cleanup_empty')}>
                  {t('cleanup_empty_hint')}
                </Empty>
              ) : (
                <>
                  <div className="sk-block">
                    <h3>{t('cleanup_compliance', { share: percent(summary.compliance) })}</h3>
                    <p className="sk-meta">{t('cleanup_compliance_hint')}</p>
                    <ComplianceChart days={days} />
                  </div>
                  {!session && <Sessions rows={summary.bySession} titleOf={titleOf} onChoose={setSession} />}
                  <Recent rows={summary.recent} titleOf={titleOf} />
                </>
              )}
            </>
          )
        }}
      </Loaded>
    </section>
  )
}

/** @param {{ rows: CleanupSummary['bySession'], titleOf: TitleOf, onChoose: (id: string) => void }} props */
function Sessions({ rows, titleOf, onChoose }) {
  const [offset, setOffset] = useState(0)
  return (
    <div className="sk-block">
      <h3>{t('cleanup_sessions')}</h3>
      <table className="sk-table">
        <thead>
          <tr>
            {
              /** @type {const} */ ([
                'column_session',
                'column_gates',
                'column_reported',
                'column_cleaned',
                'column_remaining',
                'column_last',
              ]).map((key) => (
                <th key={key}>{t(key)}</th>
              ))
            }
          </tr>
        </thead>
        <tbody>
          {rows.slice(offset, offset + SESSIONS_PER_PAGE).map((row) => (
            <tr key={row.sid}>
              <td>
                <button type="button" className="sk-link sk-cut" title={row.sid} onClick={() => onChoose(row.sid)}>
                  {titleOf(row.sid)}
                </button>
              </td>
              <td>{number(row.gates)}</td>
              <td>{number(row.reported)}</td>
              <td>{number(row.removed)}</td>
              <td>{number(row.remaining)}</td>
              <td className="sk-meta">{time(row.lastAt)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager page={{ offset, total: rows.length, pageSize: SESSIONS_PER_PAGE }} onMove={setOffset} />
    </div>
  )
}

/** @param {{ rows: CleanupSummary['recent'], titleOf: TitleOf }} props */
const Recent = ({ rows, titleOf }) => (
  <div className="sk-block">
    <h3>{t('cleanup_recent')}</h3>
    <ol className="sk-rows">
      {rows.map((row) => (
        <li key={`${row.sid} ${row.turn}`} className="sk-line">
          <div className="sk-grow">
            <div>{describe(row)}</div>
            <p className="sk-meta">{[time(row.at), titleOf(row.sid), t('turn', { turn: row.turn })].join(' · ')}</p>
          </div>
          <Outcome {...row} />
        </li>
      ))}
    </ol>
  </div>
)

/** @param {CleanupSummary['recent'][number]} row */
const describe = (row) =>
  /** @type {const} */ (['temps', 'backups', 'pruned', 'preCleaned'])
    .filter((kind) => row[kind] > 0)
    .map((kind) => t(`record_${kind}`, { count: row[kind] }))
    .join(' · ')

/** @param {CleanupSummary['recent'][number]} props */
function Outcome({ temps, backups, verify }) {
  if (temps + backups === 0) return <Tag tone="good">{t('outcome_unprompted')}</Tag>
  if (!verify) return <Tag>{t('outcome_pending')}</Tag>
  if (verify.remaining > 0) return <Tag tone="warn">{t('outcome_left', { count: verify.remaining })}</Tag>
  if (verify.unknown > 0) return <Tag>{t('outcome_unknown', { count: verify.unknown })}</Tag>
  return <Tag tone="good">{t('outcome_cleaned')}</Tag>
}
