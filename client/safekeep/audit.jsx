// The audit log, newest first.

import { useCallback, useState } from 'react'
import { useAnswer } from '../connection.js'
import { SearchBox } from '../controls.jsx'
import { nameOf, t, time } from '../locale.js'
import { Empty, FOLLOW_MS, inOrder, Loaded, Pager, Select, Tag, VerdictTag } from '../parts.jsx'

/** @import { AuditEntry } from './answers.d.ts' */

const GROUPS = ['all', 'allowed', 'asked', 'denied', 'breaker', 'failed']

export function AuditLog() {
  const [{ text, group, offset }, setQuery] = useState({ text: '', group: 'all', offset: 0 })
  const answer = useAnswer('audit', { text, group: group === 'all' ? null : group, offset }, FOLLOW_MS)
  const search = useCallback(
    (/** @type {string} */ text) => setQuery((query) => (text === query.text ? query : { ...query, text, offset: 0 })),
    [],
  )
  return (
    <>
      <div className="sk-line">
        <div className="sk-grow">
          <SearchBox label={t('audit_search')} onSearch={search} />
        </div>
        <Select
          label={t('audit_group')}
          value={group}
          options={GROUPS.map((id) => ({ id, label: nameOf('group', id) }))}
          onChange={(group) => setQuery({ text, group, offset: 0 })}
        />
      </div>
      <Loaded answer={answer}>
        {(page) => (
          <>
            {page.total === 0 && (
              <Empty icon="shield" title={t(text || group !== 'all' ? 'audit_no_match' : 'audit_empty')}>
                {t('audit_hint')}
              </Empty>
            )}
            <ol className="sk-rows">
              {inOrder(page.items, (entry, key) => (
                <AuditRow key={key} {...entry} />
              ))}
            </ol>
            <Pager page={page} onMove={(offset) => setQuery({ text, group, offset })} />
          </>
        )}
      </Loaded>
    </>
  )
}

/** @param {AuditEntry} props */
function AuditRow({ at, command, action, groups, answer, verdict, reason, error, cwd, restored = 0, missing = 0 }) {
  const outcome = groups.find((group) => group === 'allowed' || group === 'denied')
  const isTrip = groups.includes('breaker')
  const decision = isTrip ? t(action === 'resume' ? 'trip_resumed' : 'trip') : nameOf('group', outcome ?? 'asked')
  const tone = outcome === 'denied' ? 'bad' : outcome && !isTrip ? 'good' : 'warn'
  return (
    <li className="sk-audit">
      <div className="sk-line sk-wrap">
        <Tag tone={tone}>{[decision, answer && nameOf('answer', answer)].filter(Boolean).join(' · ')}</Tag>
        {restored > 0 && <Tag tone="good">{t('trip_restored', { count: restored })}</Tag>}
        {missing > 0 && <Tag tone="bad">{t('trip_missing', { count: missing })}</Tag>}
        {groups.includes('failed') && <Tag tone="warn">{nameOf('group', 'failed')}</Tag>}
        {action === 'deny-cached' && <Tag>{t('verdict_reused')}</Tag>}
        {verdict && <VerdictTag verdict={verdict} />}
      </div>
      <code>{command}</code>
      {(reason || error) && <p>{[reason, error].filter(Boolean).join('\n')}</p>}
      <span className="sk-meta">
        <time dateTime={at}>{time(at)}</time>
        {cwd && ` · ${cwd}`}
      </span>
    </li>
  )
}
