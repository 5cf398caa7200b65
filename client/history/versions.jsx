// The versions of one file: who wrote each, how it differs from another, and the way back to it.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useLiveAnswer } from '../live.js'
import { nameOf, size, t, time } from '../locale.js'
import { Loaded, Select, Tag } from '../parts.jsx'
import { DiffAgainstNow, DiffOfHeld } from '../timeline/diff.jsx'
import { describeOrigin } from '../timeline/receipt.jsx'
import { Undo } from '../timeline/undo.jsx'

/** @import { CallOfVersion, Version } from '../answers.d.ts' */
/** @typedef {{ path: string, version: Version, versions: Version[] }} Among */

const NOW = 'now'

/** @param {Version} version */
const label = ({ id, time: written, by }) => `${time(written)} · ${nameOf('by', by)} · ${t('version', { id })}`

/** @param {CallOfVersion} call */
const describeCall = ({ id, origin, prompt, command }) => ({
  id,
  what: describeOrigin(origin) ?? prompt ?? command ?? '…',
})

/** @param {{ session?: string, path: string }} props */
export function Versions({ session, path }) {
  const answer = useLiveAnswer('versions', { path })
  // A restore adds versions and may give this one another id, so its plan is not part of the row.
  const [restoring, setRestoring] = useState(/** @type {Version | undefined} */ (undefined))
  return (
    <div className="sk-receipt-body">
      <Loaded answer={answer}>
        {({ versions, hasMore }) => (
          <>
            <ol className="sk-versions">
              {versions.map((version) => (
                <VersionRow key={version.id} {...{ path, version, versions }} onRestore={() => setRestoring(version)} />
              ))}
            </ol>
            {hasMore && <p className="sk-meta">{t('history_older', { count: versions.length })}</p>}
          </>
        )}
      </Loaded>
      {restoring && (
        <Undo
          key={restoring.id}
          kind="restore"
          detail={label(restoring)}
          session={session}
          subject={{ path, version: restoring.id }}
          onClose={() => setRestoring(undefined)}
        />
      )}
    </div>
  )
}

/** @param {Among & { onRestore: () => void }} props */
function VersionRow({ path, version, versions, onRestore }) {
  const [isComparing, setComparing] = useState(false)
  const { bytes, writtenIn, removedIn, uncovered } = version
  return (
    <li>
      <div className="sk-entry sk-wrap">
        <div className="sk-name">
          {label(version)} <span className="sk-meta sk-size">· {size(bytes)}</span>
          {writtenIn && <p className="sk-meta">{t('written_in', describeCall(writtenIn))}</p>}
          {removedIn && <p className="sk-meta">{t('removed_in', describeCall(removedIn))}</p>}
        </div>
        {uncovered ? (
          <Tag tone="warn">{t('not_kept', { reason: uncovered })}</Tag>
        ) : (
          <div className="sk-line">
            <Button size="sm" aria-expanded={isComparing} onClick={() => setComparing(!isComparing)}>
              {t(isComparing ? 'diff_hide' : 'compare')}
            </Button>
            <Button variant="outline" size="sm" onClick={onRestore}>
              {t('restore')}
            </Button>
          </div>
        )}
      </div>
      {isComparing && <Comparison {...{ path, version, versions }} />}
    </li>
  )
}

/** @param {Among} props */
function Comparison({ path, version, versions }) {
  const [chosen, setChosen] = useState(NOW)
  const others = versions.filter(({ id, uncovered }) => id !== version.id && !uncovered)
  const other = others.find(({ id }) => id === chosen)
  const options = [{ id: NOW, label: t('side_now') }, ...others.map((one) => ({ id: one.id, label: label(one) }))]
  // The list has the newest first, and a diff reads from the older to the newer.
  const [from, to] = versions.filter((one) => one === version || one === other).reverse()
  const View = to ? DiffOfHeld : DiffAgainstNow
  return (
    <div className="sk-compare">
      <div className="sk-wrap">
        <span className="sk-meta">{t('compare_with')}</span>
        <Select label={t('compare_with')} value={other?.id ?? NOW} options={options} onChange={setChosen} />
      </div>
      <View
        key={other?.id}
        method="compare-versions"
        params={{ path, from: from.id, to: to?.id }}
        labels={[label(from), to ? label(to) : t('side_now')]}
      />
    </div>
  )
}
