// The small pieces that the views share.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { PassingError } from './connection.js'
import { nameOf, number, t } from './locale.js'

/** @import { ReactNode } from 'react' */
/** @import { Page, Verdict } from './answers.d.ts' */
/** @import { Answer } from './connection.js' */
/** @typedef {'good' | 'warn' | 'bad' | 'info' | 'plain'} Tone */

/** How often an open settings page asks again, since another tab or the chat may change what it shows. */
export const FOLLOW_MS = 2000

/** Drawn here, because the host's icons are named differently from one version to the next. */
const ICONS = {
  chevron: 'M6 3.5 10.5 8 6 12.5',
  shield: 'M8 1.8 13.2 3.6V8c0 3-2.1 5.2-5.2 6.3C4.9 13.2 2.8 11 2.8 8V3.6Z',
  broom: 'M13.5 2.5 9 7M7 5.5 10.5 9c-.5 2-1.5 3.6-3 4.7L2.3 8.5C4 8 5.7 7 7 5.5ZM4.8 11l1.7-1.3',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6h7a3.75 3.75 0 0 1 0 7.5H6',
}

/** @type {Record<Verdict, Tone>} */
const VERDICT_TONES = { safe: 'good', unsure: 'warn', loses: 'bad' }

/** @param {{ name: keyof typeof ICONS }} props */
export const Icon = ({ name }) => (
  <svg className={`sk-icon sk-icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
)

/** @param {{ tone?: Tone, children: ReactNode }} props */
export const Tag = ({ tone = 'plain', children }) => (
  <span className="sk-tag" data-tone={tone}>
    {children}
  </span>
)

/** @param {{ verdict: Verdict }} props */
export const VerdictTag = ({ verdict }) => <Tag tone={VERDICT_TONES[verdict]}>{nameOf('verdict', verdict)}</Tag>

/** @param {{ error?: Error, retry: () => void }} props */
export const Failure = ({ error, retry }) =>
  error && (
    <div className="sk-note" data-tone="bad" role="alert">
      <span>{error.message}</span>
      {error instanceof PassingError && (
        <Button variant="outline" size="sm" onClick={retry}>
          {t('retry')}
        </Button>
      )}
    </div>
  )

/**
 * Shows an answer once it is there, and a failure with a way to try again if that may help.
 * @template T
 * @param {{ answer: Answer<T>, children: (value: T) => ReactNode }} props
 */
export const Loaded = ({ answer: { value, error, reload }, children }) => (
  <>
    <Failure error={error} retry={reload} />
    {value !== undefined ? children(value) : !error && <p className="sk-loading">{t('loading')}</p>}
  </>
)

/** @param {{ icon: keyof typeof ICONS, title: string, children?: ReactNode }} props */
export const Empty = ({ icon, title, children }) => (
  <div className="sk-empty">
    <Icon name={icon} />
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
)

/** @param {{ figures: [label: string, value: string][] }} props */
export const Figures = ({ figures }) => (
  <dl className="sk-figures">
    {figures.map(([label, value]) => (
      <div key={label}>
        <dt>{label}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
)

/** @param {{ page: Omit<Page<never>, 'items'>, onMove: (offset: number) => void }} props */
export function Pager({ page: { offset, total, pageSize }, onMove }) {
  if (offset === 0 && total <= pageSize) return null
  const range = { from: number(offset + 1), to: number(Math.min(offset + pageSize, total)), count: total }
  return (
    <nav className="sk-pager">
      <span>{t('page_range', range)}</span>
      <Button size="sm" disabled={offset === 0} onClick={() => onMove(Math.max(offset - pageSize, 0))}>
        {t('page_previous')}
      </Button>
      <Button size="sm" disabled={offset + pageSize >= total} onClick={() => onMove(offset + pageSize)}>
        {t('page_next')}
      </Button>
    </nav>
  )
}

/**
 * The browser's own, since the keyboard cannot reach the items of DSH's menu on every host.
 * @param {{ label: string, value: string, options: { id: string, label: string }[], onChange: (id: string) => void }} props
 */
export const Select = ({ label, value, options, onChange }) => (
  <span className="sk-select">
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
      {options.map(({ id, label }) => (
        <option key={id} value={id}>
          {label}
        </option>
      ))}
    </select>
    <Icon name="chevron" />
  </span>
)

/**
 * Keys for rows that have no identity of their own, in a list that is only ever replaced whole.
 * @template T
 * @param {T[]} items
 * @param {(item: T, key: number) => ReactNode} render
 */
export const inOrder = (items, render) => items.map(render)

/**
 * A `ref` that scrolls its element into sight when it appears.
 * @param {HTMLElement | null} element
 */
export const reveal = (element) => void element?.scrollIntoView({ block: 'center' })

/**
 * Selects the open session from DSH's list. Later hosts have no `current`, and mark the one that the main view holds.
 * @param {{ current?: string, byId?: Record<string, import('../plugins/dsh.d.ts').Dynamic> }} list
 */
export const openSession = ({ current, byId = {} }) =>
  current ?? Object.values(byId).find((session) => session.retainedBy?.mainView > 0)?.id
