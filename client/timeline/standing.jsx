// What a call or a turn changed, and what of its losses is still missing.

import { nameOf, number, t } from '../locale.js'

/** @import { Counts, Loss } from '../answers.d.ts' */
/** @import { Tone } from '../parts.jsx' */

const CHANGES = /** @type {const} */ (['vanished', 'changed', 'appeared'])

/** @param {Counts} counts */
export const changesIn = (counts) => CHANGES.filter((change) => counts[change] > 0)

/**
 * Lost files are not among them, so beside a loss they are "also".
 * @param {{ counts: Counts, loss: Loss | null }} props
 */
export const ChangeCounts = ({ counts, loss }) => (
  <>
    {loss && loss.missing + loss.back > 0 && changesIn(counts).length > 0 && (
      <span className="sk-change">{t('also')}</span>
    )}
    {changesIn(counts).map((change) => (
      <span key={change} className="sk-change" data-change={change}>
        {nameOf('change', change)} {number(counts[change])}
      </span>
    ))}
  </>
)

/**
 * @param {Loss} loss
 * @returns {[Tone, string]}
 */
export function describeLoss({ missing, back, inGit }) {
  const files = missing > 0 && t(back > 0 ? 'badge_missing' : 'badge_lost', { count: missing })
  const parts = [files, inGit && t('badge_lost_in_git')].filter(Boolean)
  if (parts.length > 0) return ['bad', parts.join(' · ')]
  return ['plain', back > 0 ? t('badge_back', { count: back }) : t('badge_undone')]
}

/** @param {{ loss: Loss | null }} props */
export const LossLines = ({ loss }) => (
  <>
    {loss?.unrecoverable && (
      <strong className="sk-loss" data-tone="bad">
        {t('unrecoverable', { what: loss.unrecoverable })}
      </strong>
    )}
    {loss?.recoverable && <span className="sk-loss">{t('recoverable', { what: loss.recoverable })}</span>}
  </>
)
