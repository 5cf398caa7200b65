// Compliance over time: a bar for each day.

import { day, percent, t } from '../locale.js'

/** @import { CleanupDay } from '../answers.d.ts' */

const DAYS = 14

/** @param {{ days: CleanupDay[] }} props oldest first, with no row for a day on which nothing happened */
export function ComplianceChart({ days }) {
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
          const { compliance = null, cleaned = 0, remaining = 0 } = days.find((row) => row.day === date) ?? {}
          const label = t('chart_day', { day: day(date), share: percent(compliance), cleaned, remaining })
          return (
            <div key={date} role="img" aria-label={label} title={label}>
              {compliance !== null && <span style={{ height: percent(compliance) }} />}
            </div>
          )
        })}
      </div>
      <figcaption className="sk-meta">
        <span>{day(dates[0])}</span>
        <span>{day(last.day)}</span>
      </figcaption>
    </figure>
  )
}
