// A file as it was before a call, against what is on disk now.

import { useAnswer } from '../connection.js'
import { t } from '../locale.js'
import { inOrder, Loaded } from '../parts.jsx'

/** @param {{ receipt: number, entry: number }} props */
export function DiffView({ receipt, entry }) {
  const answer = useAnswer('diff', { id: receipt, entry })
  return (
    <Loaded answer={answer}>
      {({ hunks, note }) => (
        <figure className="sk-diff">
          {hunks.length > 0 && (
            <>
              <figcaption>{t('diff_caption')}</figcaption>
              <div>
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
              </div>
            </>
          )}
          {note && <p>{note}</p>}
        </figure>
      )}
    </Loaded>
  )
}
