// The audit log, newest first.

import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useState } from 'react'
import { useAnswer } from '../connection.js'
import { nameOf, t, time } from '../locale.js'
import { Empty, inOrder, Loaded, Pager, Select, Tag, VerdictTag } from '../parts.jsx'

/** @import { AuditEntry } from '../answers.d.ts' */
/** @import { Tone } from '../parts.jsx' */

const TYPING_MS = 200

/** @type {Record<string, { tone: Tone, actions: string[] }>} */
const GROUPS = {
  all: { tone: 'plain', actions: [] },
  allowed: { tone: 'good', actions: ['allow'] },
  asked: { tone: 'warn', actions: ['ask'] },
  denied: { tone: 'bad', actions: ['deny', 'deny-cached'] },
  breaker: { tone: 'bad', actions: ['abort', 'resume'] },
  failed: { tone: 'warn', actions: ['allow-on-error', 'deny-on-error'] },
}

export function AuditLog() {
  const [typed, setTyped] = useState('')
  const [{ text, group, offset }, setQuery] = useState({ text: '', group: 'all', offset: 0 })
  const answer = useAnswer('audit', { text, actions: GROUPS[group].actions, offset })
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
          options={Object.keys(GROUPS).map((id) => ({ id, label: nameOf('group', id) }))}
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
function AuditRow({ at, command, action, answer, verdict, reason, error, cwd }) {
  const tone = Object.values(GROUPS).find(({ actions }) => actions.includes(action))?.tone
  return (
    <li className="sk-audit">
      <div className="sk-line">
        <Tag tone={tone}>
          {[nameOf('action', action), answer && nameOf('answer', answer)].filter(Boolean).join(' · ')}
        </Tag>
        {verdict && <VerdictTag verdict={verdict} />}
        <span className="sk-meta sk-grow sk-cut" title={cwd}>
          {cwd}
        </span>
        <time className="sk-meta" dateTime={at}>
          {time(at)}
        </time>
      </div>
      <code>{command}</code>
      {(reason || error) && <p>{[reason, error].filter(Boolean).join('\n')}</p>}
    </li>
  )
}
