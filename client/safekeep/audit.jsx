// The audit log, newest first.

import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useState } from 'react'
import { useAnswer } from '../connection.js'
import { nameOf, t, time } from '../locale.js'
import { Empty, FOLLOW_MS, inOrder, Loaded, Pager, Select, Tag, VerdictTag } from '../parts.jsx'

/** @import { AuditEntry } from './answers.d.ts' */

const TYPING_MS = 200
const GROUPS = ['all', 'allowed', 'asked', 'denied', 'breaker', 'failed']

export function AuditLog() {
  const [typed, setTyped] = useState('')
  const [{ text, group, offset }, setQuery] = useState({ text: '', group: 'all', offset: 0 })
  const answer = useAnswer('audit', { text, group: group === 'all' ? null : group, offset }, FOLLOW_MS)
  useEffect(() => {
    const timer = setTimeout(() => setQuery((query) => ({ ...query, text: typed.trim(), offset: 0 })), TYPING_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return (
    <>
      <div className="sk-line">
        <Input
          className="sk-grow sk-search"
          aria-label={t('audit_search')}
          placeholder={t('audit_search')}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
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
