// The counters, what `/safekeep` says of the open project, and the vault's space.

import { useAnswer } from '../connection.js'
import { nameOf, number, size, t } from '../locale.js'
import { Figures, FOLLOW_MS, Loaded } from '../parts.jsx'
import { ExplainBox } from './explain.jsx'

/** @import { Status } from './answers.d.ts' */

const PURPOSES = /** @type {const} */ (['present', 'lost', 'earlier', 'bookkeeping'])

/** @param {Status & { session?: string }} props */
export const Overview = ({ counters, vault, session }) => (
  <>
    <Figures
      figures={[
        [t('count_seen'), number(counters.seen)],
        [t('count_passed'), number(counters.passedWithoutModel)],
        [t('count_asked'), number(counters.asked)],
        [t('count_stopped'), number(counters.stopped)],
      ]}
    />
    <Project key={session} session={session} />
    {vault && <Space {...vault} />}
    <ExplainBox session={session} />
  </>
)

/** @param {{ session?: string }} props */
function Project({ session }) {
  const answer = useAnswer('project', { session }, FOLLOW_MS)
  return (
    <section className="sk-block sk-project" aria-label={t('project')}>
      <h3>{t('project')}</h3>
      <Loaded answer={answer}>
        {(project) =>
          project ? (
            <>
              <p>{project.verdict}</p>
              <Notes tone="warn" lines={project.gaps} />
              <Notes tone="bad" lines={project.losses} />
              <p className="sk-meta">{project.remarks.join(' ')}</p>
            </>
          ) : (
            <p className="sk-meta">{t('project_none')}</p>
          )
        }
      </Loaded>
    </section>
  )
}

/** @param {{ tone: import('../parts.jsx').Tone, lines: string[] }} props */
const Notes = ({ tone, lines }) =>
  lines.map((line) => (
    <p key={line} className="sk-note" data-tone={tone}>
      {line}
    </p>
  ))

/** @param {NonNullable<Status['vault']>} props */
function Space({ bytes, quota, checkpoints }) {
  // Counting reads the whole index, so it is done again only when these have changed.
  const answer = useAnswer('spending', { bytes, checkpoints })
  return (
    <section className="sk-block" aria-label={t('vault')}>
      <div className="sk-line sk-wrap">
        <h3>{t('vault')}</h3>
        <span className="sk-meta">
          {t('vault_usage', { used: size(bytes), quota: size(quota), count: checkpoints })}
        </span>
      </div>
      <progress
        className="sk-bar"
        data-tone={bytes < quota ? 'info' : 'warn'}
        aria-label={t('vault')}
        value={bytes}
        max={quota}
      />
      <Loaded answer={answer}>
        {(spending) => (
          <>
            <Sizes rows={PURPOSES.map((purpose) => [nameOf('spent', purpose), spending[purpose]])} />
            {spending.largest.length > 0 && (
              <details>
                <summary>{t('spent_largest')}</summary>
                <Sizes rows={spending.largest.map(({ path, bytes }) => [path, bytes])} />
                <p className="sk-meta">{t('spent_largest_hint')}</p>
              </details>
            )}
          </>
        )}
      </Loaded>
    </section>
  )
}

/** @param {{ rows: [label: string, bytes: number][] }} props */
const Sizes = ({ rows }) => (
  <dl className="sk-sizes">
    {rows.map(([label, bytes]) => (
      <div key={label}>
        <dt>{label}</dt>
        <dd>{size(bytes)}</dd>
      </div>
    ))}
  </dl>
)
