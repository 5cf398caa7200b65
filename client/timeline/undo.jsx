// An undo, a rewind or a restore in two steps: the plan, and then the work.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useRef, useState } from 'react'
import { useAction, useAnswer } from '../connection.js'
import { Scroller } from '../controls.jsx'
import { refresh } from '../live.js'
import { nameOf, t } from '../locale.js'
import { inOrder, Loaded, reveal } from '../parts.jsx'

/** @import { ReactNode } from 'react' */
/** @import { Excerpt, Plan, Work } from '../answers.d.ts' */
/** @import { Tone } from '../parts.jsx' */

/**
 * @typedef {object} Props
 * @property {'undo' | 'rewind' | 'restore'} kind
 * @property {string} [detail] stands beside the heading
 * @property {object} subject what `plan-undo` is asked about
 * @property {string} [session] the one whose agent must be idle, and is told
 * @property {() => void} [onDone]
 * @property {() => void} onClose
 * @property {ReactNode} [children] offered once the work is done
 */

const PROGRESS_MS = 250

/** @param {Work} work */
const changesIn = ({ losses, steps, git }) => losses.total + steps.total + git.total

/** @param {Props} props */
export function Undo(props) {
  const [attempt, setAttempt] = useState({ force: false, count: 0 })
  const section = useRef(/** @type {HTMLElement | null} */ (null))
  useEffect(() => {
    const opener = document.activeElement
    section.current?.focus()
    return () => {
      if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus()
    }
  }, [])
  // Each step takes away the control that had the focus.
  const keepFocus = () => section.current?.focus({ preventScroll: true })
  // A new key drops the old plan at once, so that it cannot be confirmed under another heading.
  function replan(/** @type {boolean} */ force) {
    keepFocus()
    setAttempt({ force, count: attempt.count + 1 })
  }
  return (
    <section className="sk-undo" aria-label={nameOf('plan', props.kind)} tabIndex={-1} ref={section}>
      <Attempt key={attempt.count} {...props} force={attempt.force} replan={replan} keepFocus={keepFocus} />
    </section>
  )
}

/** @param {Props & { force: boolean, replan: (force: boolean) => void, keepFocus: () => void }} props */
function Attempt({ kind, detail, subject, session, onDone, onClose, children, force, replan, keepFocus }) {
  const planned = useAnswer('plan-undo', { ...subject, session, force })
  const work = useAction('confirm-undo', () => {
    onDone?.()
    refresh()
  })
  const plan = planned.value
  const close = (/** @type {string} */ label) => (
    <Button variant="outline" size="sm" onClick={onClose}>
      {label}
    </Button>
  )
  function confirm() {
    keepFocus()
    work.run({ session, token: plan?.token })
  }

  if (work.busy && plan) return <Progress token={plan.token} />
  if (work.value)
    return (
      <>
        <Result kind={kind} work={work.value} />
        <div className="sk-actions">
          {changesIn(work.value) > 0 && children}
          {close(t('close'))}
        </div>
      </>
    )
  return (
    <>
      <h3>
        {nameOf('plan', kind)} <span className="sk-meta">{detail}</span>
      </h3>
      <Loaded answer={planned}>{(plan) => <PlanLists plan={plan} />}</Loaded>
      {work.error && (
        <div className="sk-note" data-tone="bad" role="alert">
          <span>{work.error.message}</span>
          <Button variant="outline" size="sm" onClick={() => replan(force)}>
            {t('plan_again')}
          </Button>
        </div>
      )}
      <div className="sk-actions" ref={plan && reveal}>
        {(force || Boolean(plan?.conflicts.total)) && (
          <label className="sk-line sk-force">
            <input type="checkbox" checked={force} onChange={() => replan(!force)} />
            {t('undo_force')}
          </label>
        )}
        <div className="sk-line">
          {close(t('cancel'))}
          <Button
            variant="primary"
            size="sm"
            disabled={!plan || changesIn(plan) === 0 || Boolean(work.error)}
            onClick={confirm}
          >
            {nameOf('confirm', kind)}
          </Button>
        </div>
      </div>
    </>
  )
}

/** @param {{ plan: Plan }} props */
function PlanLists({ plan }) {
  const { turns, losses, steps, git, conflicts, skipped } = plan
  const isBlocked = conflicts.total + skipped.total > 0
  const named = turns.map(({ number, prompt }) => ({
    path: prompt ?? '…',
    note: number === null ? null : t('turn', { turn: number }),
  }))
  const rest = t(losses.total > 0 ? 'undo_other_steps' : 'undo_steps', { count: steps.total })
  return (
    <>
      <p className="sk-meta">{t(changesIn(plan) > 0 ? 'undo_promise' : isBlocked ? 'undo_blocked' : 'undo_nothing')}</p>
      {turns.length > 1 && (
        <Paths
          title={t('undo_turns', { count: turns.length })}
          tone="info"
          excerpt={{ lines: named, total: named.length }}
        />
      )}
      <LeftAlone work={plan} />
      <Paths title={t('undo_losses', { count: losses.total })} tone="good" excerpt={losses} />
      <Paths title={rest} tone="plain" excerpt={steps} />
      <Paths title={t('undo_git')} tone="plain" excerpt={git} />
    </>
  )
}

/** @param {{ work: Work }} props */
const LeftAlone = ({ work: { conflicts, skipped } }) => (
  <>
    <Paths title={t('undo_skipped', { count: skipped.total })} tone="bad" excerpt={skipped} />
    <Paths title={t('undo_conflicts', { count: conflicts.total })} tone="warn" excerpt={conflicts} />
  </>
)

/** @param {{ kind: Props['kind'], work: Work }} props */
function Result({ kind, work }) {
  const { losses, steps, git, conflicts, skipped } = work
  const rest = kind === 'restore' ? 'done_restored' : losses.total > 0 ? 'done_other_steps' : 'done_steps'
  const sentences = [
    losses.total > 0 && t('done_losses', { count: losses.total }),
    steps.total > 0 && t(rest, { count: steps.total }),
    git.total > 0 && t('done_git'),
    changesIn(work) === 0 && t('done_nothing'),
  ]
  return (
    <>
      <p className="sk-note" data-tone={conflicts.total + skipped.total > 0 ? 'warn' : 'good'} role="status">
        {sentences.filter(Boolean).join(' ')}
      </p>
      <LeftAlone work={work} />
    </>
  )
}

/** @param {{ token: string }} props */
function Progress({ token }) {
  const { done = 0, total = 0 } = useAnswer('undo-progress', { token }, PROGRESS_MS).value ?? {}
  return (
    <>
      <p role="status">{t('undo_working')}</p>
      <progress className="sk-bar" data-tone="info" aria-label={t('undo_working')} value={done} max={total || 1} />
    </>
  )
}

/** @param {{ title: string, tone: Tone, excerpt: Excerpt }} props */
const Paths = ({ title, tone, excerpt: { lines, total } }) =>
  total > 0 && (
    <div className="sk-paths" data-tone={tone}>
      <h4>{title}</h4>
      <Scroller label={title}>
        <ul>
          {inOrder(lines, ({ path, note }, key) => (
            <li key={key} className="sk-wrap">
              <code className="sk-name">{path}</code>
              <span className="sk-meta">{note}</span>
            </li>
          ))}
          {total > lines.length && <li className="sk-meta">{t('more', { count: total - lines.length })}</li>}
        </ul>
      </Scroller>
    </div>
  )
