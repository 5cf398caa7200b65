// Settings → Safekeep.

import { StateDot } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { UnprotectedError, useAnswer } from '../connection.js'
import { nameOf, number, size, t } from '../locale.js'
import { Figures, Loaded } from '../parts.jsx'
import { AuditLog } from './audit.jsx'
import { ExplainBox } from './explain.jsx'
import { SettingsForm } from './form.jsx'

/** @import { Status } from '../answers.d.ts' */
/** @import { Dynamic } from '../../plugins/dsh.d.ts' */

const TABS = /** @type {const} */ (['overview', 'audit', 'form'])
const DOTS = /** @type {const} */ ({ on: 'done', partial: 'warning', off: 'error' })
const NEARLY_FULL = 0.9

/**
 * Later hosts have no `current`, and mark the session that the main view holds.
 * @param {{ current?: string, byId?: Record<string, Dynamic> }} list
 */
const openSession = ({ current, byId = {} }) =>
  current ?? Object.values(byId).find((session) => session.retainedBy?.mainView > 0)?.id

/** @param {{ useSessions?: (select: (list: Dynamic) => unknown) => Dynamic }} props */
export function SafekeepPage({ useSessions = () => undefined }) {
  const [tab, setTab] = useState(/** @type {(typeof TABS)[number]} */ ('overview'))
  const session = useSessions(openSession)
  const status = useAnswer('status')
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

/** @param {Status & { session?: string }} props */
const Overview = ({ counters, vault, session }) => (
  <>
    <Figures
      figures={[
        [t('count_seen'), number(counters.seen)],
        [t('count_passed'), number(counters.passedWithoutModel)],
        [t('count_asked'), number(counters.asked)],
        [t('count_stopped'), number(counters.stopped)],
      ]}
    />
    {vault && (
      <div className="sk-block">
        <div className="sk-line">
          <h3 className="sk-grow">{t('vault')}</h3>
          <span className="sk-meta">
            {t('vault_usage', { used: size(vault.bytes), quota: size(vault.quota), count: vault.checkpoints })}
          </span>
        </div>
        <progress
          className="sk-bar"
          data-tone={vault.bytes > vault.quota * NEARLY_FULL ? 'warn' : 'info'}
          aria-label={t('vault')}
          value={vault.bytes}
          max={vault.quota}
        />
      </div>
    )}
    <ExplainBox session={session} />
  </>
)
