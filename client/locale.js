// Words, numbers and times in the language of the page.

import common from '../locales/client.json' with { type: 'json' }
import timeline from '../locales/timeline.json' with { type: 'json' }

/** @import { Context } from '../plugins/dsh.d.ts' */

export const NAMESPACE = 'dsh-safekeep'
const catalogue = { ...common, ...timeline }
const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB']

/** @type {(key: string, values?: object) => string} */
let translate = (key) => key

/** @param {Context} ctx */
export function registerLocale(ctx) {
  const texts = (/** @type {'zh' | 'en'} */ code) =>
    Object.fromEntries(Object.entries(catalogue).map(([key, text]) => [key, text[code]]))
  ctx.effect(() => ctx.locale.register(NAMESPACE, { zh: texts('zh'), en: texts('en') }))
  translate = ctx.locale.bind(NAMESPACE)
}

/**
 * @param {keyof typeof catalogue} key
 * @param {Record<string, string | number>} [values] a `count` of 1 selects `<key>_one`, if there is one
 */
export function t(key, values = {}) {
  const { count } = values
  const singular = count === 1 && `${key}_one` in catalogue
  return translate(singular ? `${key}_one` : key, { ...values, count: number(Number(count)) })
}

/**
 * For a key that is put together from an answer. One that a newer plugin added shows its last part.
 * @param {...string} parts
 */
export function nameOf(...parts) {
  const key = parts.join('.')
  return key in catalogue ? translate(key) : parts[parts.length - 1]
}

const tag = () => (translate('language') === 'zh' ? 'zh-CN' : 'en-US')

/** @param {number} value */
export const number = (value) => value.toLocaleString(tag())

/** @param {number | null} share */
export const percent = (share) => (share === null ? '–' : `${Math.round(share * 100)}%`)

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1)
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${UNITS[power]}`
}

/** @param {string} iso */
export function time(iso) {
  const date = new Date(iso)
  if (Number.isNaN(date.getTime())) return iso
  const today = date.toDateString() === new Date().toDateString()
  const clock = /** @type {const} */ ({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' })
  return date.toLocaleString(
    tag(),
    today ? { ...clock, second: '2-digit' } : { month: 'short', day: 'numeric', ...clock },
  )
}

/** @param {string} iso a local date, as YYYY-MM-DD */
export const day = (iso) => new Date(`${iso}T00:00`).toLocaleDateString(tag(), { month: 'short', day: 'numeric' })
