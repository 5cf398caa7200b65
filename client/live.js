// Answers that follow the vault and the disk, whoever changes them: this page, the chat, another tab or an editor.

import { useEffect, useState } from 'react'
import { call } from './connection.js'
import { t } from './locale.js'

/** @import { Answers } from './answers.d.ts' */
/** @import { Answer } from './connection.js' */

/** How often the vault is asked whether it has recorded something. */
const POLL_MS = 1500
/** Nothing reports a file that the person puts back by hand, so everything is asked again this often. */
const DISK_MS = 10_000

/** @type {Set<() => Promise<void>>} */
const followers = new Set()
let isPolling = false
let refreshedAt = 0

/** Has every live answer asked for again. */
export async function refresh() {
  await Promise.all([...followers].map((ask) => ask()))
  refreshedAt = performance.now()
}

/** One round at a time, so that slow answers never pile up. */
async function poll() {
  isPolling = true
  window.addEventListener('focus', refresh)
  let known = ''
  while (followers.size > 0) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS))
    if (document.hidden) continue
    const revision = await call('revision').catch(() => '')
    if (revision !== known || performance.now() - refreshedAt > DISK_MS) await refresh()
    known = revision
  }
  window.removeEventListener('focus', refresh)
  isPolling = false
}

/**
 * Passes each answer on unless it was asked for again meanwhile, until `stop` is called.
 * @template T
 * @param {() => Promise<T>} request
 * @param {(outcome: { value: T } | { error: Error }) => void} onAnswer
 */
export function follow(request, onAnswer) {
  let latest = 0
  async function ask() {
    const own = ++latest
    const outcome = await request().then(
      (value) => ({ value }),
      (error) => ({ error }),
    )
    if (own === latest) onAnswer(outcome)
  }
  followers.add(ask)
  if (!isPolling) poll()
  function stop() {
    latest += 1
    followers.delete(ask)
  }
  return { ask, stop }
}

/**
 * The last value stays while the next is on its way, so nothing flickers.
 * @template {keyof Answers} M
 * @param {M} method
 * @param {object} params
 * @returns {Answer<Answers[M]>}
 */
export function useLiveAnswer(method, params) {
  const [state, setState] = useState(/** @type {{ value?: Answers[M], error?: Error }} */ ({}))
  const question = JSON.stringify({ params, language: t('language') })
  useEffect(() => {
    const { ask, stop } = follow(
      () => call(method, JSON.parse(question).params),
      (outcome) => setState(({ value }) => ({ value, ...outcome })),
    )
    ask()
    return stop
  }, [method, question])
  return { ...state, reload: refresh }
}
