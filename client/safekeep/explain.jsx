// What a typed command would destroy. Nothing is run.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAction } from '../connection.js'
import { nameOf, t } from '../locale.js'
import { Failure, inOrder, reveal, Select, VerdictTag } from '../parts.jsx'

const SHELLS = [
  { id: 'bash', label: 'Bash' },
  { id: 'pwsh', label: 'PowerShell' },
  { id: 'cmd', label: 'cmd' },
]

/** @param {{ session?: string }} props */
export function ExplainBox({ session }) {
  const [command, setCommand] = useState('')
  const [shell, setShell] = useState(navigator.userAgent.includes('Windows') ? 'pwsh' : 'bash')
  const question = { command, shell, session }
  const { params, busy, run, retry, ...answer } = useAction('explain')
  const isCurrent = JSON.stringify(params) === JSON.stringify(question)
  const { value, error } = isCurrent ? answer : {}
  return (
    <div className="sk-block">
      <h3>{t('explain')}</h3>
      <textarea
        className="sk-command"
        aria-label={t('explain')}
        placeholder="git clean -fdx"
        rows={2}
        spellCheck={false}
        value={command}
        onChange={(event) => setCommand(event.target.value)}
      />
      <div className="sk-line sk-wrap">
        <span className="sk-meta sk-grow">{t('explain_hint')}</span>
        <Select label="Shell" value={shell} options={SHELLS} onChange={setShell} />
        <Button variant="primary" disabled={!command.trim()} aria-busy={busy} onClick={() => run(question)}>
          {t('explain_run')}
        </Button>
      </div>
      <Failure error={error} retry={retry} />
      {value && (
        <div className="sk-card sk-explanation" role="status" ref={reveal}>
          <div className="sk-line">
            <VerdictTag verdict={value.verdict} />
            <span>{nameOf('meaning', value.verdict)}</span>
          </div>
          <Lines title={[t('explain_stakes'), value.total].filter(Boolean).join(' · ')} lines={value.stakes} />
          <Lines title={t('explain_doubts')} lines={value.doubts} />
          <Lines title={t('explain_effects')} lines={value.effects} />
          <p className="sk-meta">{t('explain_workspace', { path: value.workspace })}</p>
        </div>
      )}
    </div>
  )
}

/** @param {{ title: string, lines: string[] }} props */
const Lines = ({ title, lines }) =>
  lines.length > 0 && (
    <div>
      <h4>{title}</h4>
      <ul>
        {inOrder(lines, (line, key) => (
          <li key={key}>{line}</li>
        ))}
      </ul>
    </div>
  )
