// Settings → Safekeep.

import { StateDot } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { UnprotectedError, useAnswer } from '../connection.js'
import { nameOf, t } from '../locale.js'
import { FOLLOW_MS, Loaded, openSession } from '../parts.jsx'
import { AuditLog } from './audit.jsx'
import { SettingsForm } from './form.jsx'
import { Overview } from './overview.jsx'

/** @import { Status } from './answers.d.ts' */
/** @import { Dynamic } from '../../plugins/dsh.d.ts' */

const TABS = /** @type {const} */ (['overview', 'audit', 'form'])
const DOTS = /** @type {const} */ ({ on: 'done', partial: 'warning', off: 'error' })

/** @param {{ useSessions?: (select: (list: Dynamic) => unknown) => Dynamic }} props */
export function SafekeepPage({ useSessions = () => undefined }) {
  const [tab, setTab] = useState(/** @type {(typeof TABS)[number]} */ ('overview'))
  const session = useSessions(openSession)
  const status = useAnswer('status', undefined, FOLLOW_MS)
  return (
    <section className="sk sk-page">
      <h2>Safekeep</h2>
      <p className="sk-intro">{t('intro')}</p>
      {status.error instanceof UnprotectedError ? (
        <Protection protection="off" reasons={[status.error.message]} notices={[]} />
      ) : (
        <Loaded answer={status}>
          {(value) => (
            <>
              <Protection {...value} />
              <div className="sk-tabs" role="tablist">
                {TABS.map((id) => (
                  <button key={id} type="button" role="tab" aria-selected={id === tab} onClick={() => setTab(id)}>
                    {nameOf('tab', id)}
                  </button>
                ))}
              </div>
              {tab === 'overview' && <Overview {...value} session={session} />}
              {tab === 'audit' && <AuditLog />}
              {tab === 'form' && <SettingsForm onChanged={status.reload} />}
            </>
          )}
        </Loaded>
      )}
    </section>
  )
}

/** @param {Pick<Status, 'protection' | 'reasons' | 'notices'>} props */
const Protection = ({ protection, reasons, notices }) => (
  <div className="sk-card sk-protection" role="status">
    <strong className="sk-line">
      <StateDot state={DOTS[protection]} size={12} />
      {nameOf('protection', protection)}
    </strong>
    {protection === 'on' && <p>{t('protection_hint')}</p>}
    {reasons.map((reason) => (
      <p key={reason}>{reason}</p>
    ))}
    {notices.map((notice) => (
      <p key={notice} className="sk-note" data-tone="warn">
        {notice}
      </p>
    ))}
  </div>
)
