// Compliance over time: a bar for each day.

import { useState } from 'react'
import { day, percent, t } from '../locale.js'

/** @import { CleanupDay } from '../safekeep/answers.d.ts' */

const DAYS = 14

/** @param {CleanupDay} row */
const describe = (row) =>
  t('chart_day', { day: day(row.day), share: percent(row.compliance), cleaned: row.complied, remaining: row.remaining })

/** @param {{ days: CleanupDay[] }} props oldest first, with no row for a day on which nothing happened */
export function ComplianceChart({ days }) {
  const [chosen, setChosen] = useState('')
  const last = days.at(-1)
  if (!last) return null
  const dates = Array.from({ length: DAYS }, (_, index) => {
    const date = new Date(last.day)
    date.setUTCDate(date.getUTCDate() + index + 1 - DAYS)
    return date.toISOString().slice(0, 10)
  })
  return (
    <figure className="sk-chart">
      <div className="sk-chart-scale sk-meta">
        <span>100%</span>
        <span>0%</span>
      </div>
      <div className="sk-chart-bars">
        {dates.map((date) => {
          const row = days.find(({ day }) => day === date)
          if (!row) return <div key={date} />
          const choose = () => setChosen(date)
          return (
            <button key={date} type="button" aria-label={describe(row)} onFocus={choose} onPointerEnter={choose}>
              {row.compliance !== null && <span style={{ height: percent(row.compliance) }} />}
            </button>
          )
        })}
      </div>
      <figcaption className="sk-meta">
        <span>{day(dates[0])}</span>
        <span>{describe(days.find(({ day }) => day === chosen) ?? last)}</span>
      </figcaption>
    </figure>
  )
}
