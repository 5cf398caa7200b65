// Undo in two steps: the plan, and then the work.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAction, useAnswer } from '../connection.js'
import { number, t } from '../locale.js'
import { Failure, inOrder, Loaded, reveal } from '../parts.jsx'

/** @import { Excerpt } from '../answers.d.ts' */
/** @import { Tone } from '../parts.jsx' */

const PROGRESS_MS = 250

/** @param {{ target: { session: string, id: number, entries?: number[] }, onUndone: () => void, onClose: () => void }} props */
export function Undo({ target, onUndone, onClose }) {
  const [attempt, setAttempt] = useState({ force: false, count: 0 })
  // A new key drops the old plan at once, so that it cannot be confirmed under another heading.
  const replan = (/** @type {boolean} */ force) => setAttempt({ force, count: attempt.count + 1 })
  return (
    <section className="sk-undo" aria-label={t('undo_plan')} ref={reveal}>
      <Attempt key={attempt.count} {...{ target, replan, onUndone, onClose }} force={attempt.force} />
    </section>
  )
}

/** @param {Parameters<typeof Undo>[0] & { force: boolean, replan: (force: boolean) => void }} props */
function Attempt({ target: { session, ...selection }, force, replan, onUndone, onClose }) {
  const planned = useAnswer('plan-undo', { ...selection, force })
  const work = useAction('confirm-undo', onUndone)
  const plan = planned.value
  const close = (/** @type {string} */ label) => (
    <Button variant="outline" size="sm" onClick={onClose}>
      {label}
    </Button>
  )

  if (work.busy && plan) return <Progress token={plan.token} />
  if (work.value) {
    const { done, skipped } = work.value
    return (
      <>
        <p className="sk-note" data-tone={skipped.total > 0 ? 'warn' : 'good'} role="status">
          {t('undo_done', { count: done })}
        </p>
        <Paths title={t('undo_left', { count: skipped.total })} tone="warn" excerpt={skipped} />
        <div className="sk-actions">{close(t('close'))}</div>
      </>
    )
  }
  return (
    <>
      <h3>{t('undo_plan')}</h3>
      <Loaded answer={planned}>
        {({ steps, conflicts, skipped }) => (
          <>
            <p className="sk-meta">{t(steps.total > 0 ? 'undo_promise' : 'undo_nothing')}</p>
            <Paths title={t('undo_steps', { count: steps.total })} tone="plain" excerpt={steps} />
            <Paths title={t('undo_conflicts', { count: conflicts.total })} tone="warn" excerpt={conflicts} />
            <Paths title={t('undo_skipped', { count: skipped.total })} tone="bad" excerpt={skipped} />
          </>
        )}
      </Loaded>
      <Failure error={work.error} retry={() => replan(force)} />
      <div className="sk-actions">
        {(force || Boolean(plan?.conflicts.total)) && (
          <label className="sk-line sk-grow">
            <input type="checkbox" checked={force} onChange={() => replan(!force)} />
            {t('undo_force')}
          </label>
        )}
        {close(t('cancel'))}
        <Button
          variant="primary"
          size="sm"
          disabled={!plan?.steps.total || Boolean(work.error)}
          onClick={() => work.run({ session, token: plan?.token })}
        >
          {t('undo_confirm')}
        </Button>
      </div>
    </>
  )
}

/** @param {{ token: string }} props */
function Progress({ token }) {
  const { done = 0, total = 0 } = useAnswer('undo-progress', { token }, PROGRESS_MS).value ?? {}
  return (
    <>
      <p role="status">{total > 0 ? t('undo_progress', { done: number(done), count: total }) : t('undo_working')}</p>
      <progress className="sk-bar" data-tone="info" value={done} max={total || 1} />
    </>
  )
}

/** @param {{ title: string, tone: Tone, excerpt: Excerpt }} props */
const Paths = ({ title, tone, excerpt: { lines, total } }) =>
  total > 0 && (
    <div className="sk-paths" data-tone={tone}>
      <h4>{title}</h4>
      <ul>
        {inOrder(lines, ({ path, note }, key) => (
          <li key={key} className="sk-line">
            <code className="sk-grow">{path}</code>
            <span className="sk-meta">{note}</span>
          </li>
        ))}
        {total > lines.length && <li className="sk-meta">{t('more', { count: total - lines.length })}</li>}
      </ul>
    </div>
  )
