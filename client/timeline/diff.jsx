// Two states of a file: the lines that differ, or both pictures.

import { Pill } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAnswer } from '../connection.js'
import { Scroller } from '../controls.jsx'
import { useLiveAnswer } from '../live.js'
import { size, t } from '../locale.js'
import { inOrder, Loaded } from '../parts.jsx'

/** @import { Diff, Picture } from '../answers.d.ts' */
/** @typedef {{ method: 'diff' | 'compare-versions', params: object, labels: [string, string] }} Comparison */

/** @param {{ receipt: number, entry: number }} props */
export function EntryDiff({ receipt, entry }) {
  const [againstNow, setAgainstNow] = useState(false)
  const View = againstNow ? DiffAgainstNow : DiffOfHeld
  return (
    <div className="sk-compare">
      <div className="sk-toolbar">
        <Pill active={!againstNow} aria-pressed={!againstNow} onClick={() => setAgainstNow(false)}>
          {t('diff_own')}
        </Pill>
        <Pill active={againstNow} aria-pressed={againstNow} onClick={() => setAgainstNow(true)}>
          {t('diff_now')}
        </Pill>
      </div>
      <View
        method="diff"
        params={{ id: receipt, entry, againstNow }}
        labels={[t('side_before'), t(againstNow ? 'side_now' : 'side_after')]}
      />
    </div>
  )
}

/** @param {Comparison} props */
export const DiffOfHeld = ({ method, params, labels }) => (
  <Loaded answer={useAnswer(method, params)}>{(diff) => <DiffFigure diff={diff} labels={labels} />}</Loaded>
)

/** @param {Comparison} props */
export const DiffAgainstNow = ({ method, params, labels }) => (
  <Loaded answer={useLiveAnswer(method, params)}>{(diff) => <DiffFigure diff={diff} labels={labels} />}</Loaded>
)

/** @param {{ diff: Diff, labels: [string, string] }} props */
const DiffFigure = ({ diff: { hunks, images, note }, labels }) => (
  <figure className="sk-diff">
    {hunks.length > 0 && (
      <>
        <figcaption>{labels.join(' → ')}</figcaption>
        <Scroller label={labels.join(' → ')}>
          <table>
            {inOrder(hunks, (lines, key) => (
              <tbody key={key}>
                {lines.map((line) => (
                  <tr key={`${line.old} ${line.new}`} data-sign={line.sign}>
                    <td>{line.old}</td>
                    <td>{line.new}</td>
                    <td>{line.sign}</td>
                    <td>{line.text}</td>
                  </tr>
                ))}
              </tbody>
            ))}
          </table>
        </Scroller>
      </>
    )}
    {images && (
      <div className="sk-pictures">
        {inOrder(images, (picture, side) => (
          <Side key={side} picture={picture} label={labels[side]} />
        ))}
      </div>
    )}
    {note && <p>{note}</p>}
  </figure>
)

/** @param {{ picture: Picture | null, label: string }} props */
const Side = ({ picture, label }) => (
  <figure>
    <figcaption>{`${label} · ${picture ? size(picture.bytes) : t('no_picture')}`}</figcaption>
    {picture?.url && <img src={picture.url} alt={label} />}
  </figure>
)
