// Requests to the plugin, through DSH's checked transport.

import { useCallback, useEffect, useState } from 'react'
import { t } from './locale.js'

/** @import { Answers } from './answers.d.ts' */
/** @import { Dynamic } from '../plugins/dsh.d.ts' */

/** A question that is slow to answer is asked less often. */
const REST_PER_WORK = 5

/** Where plugins/web/transport.js may have mounted the dispatcher: later hosts first, then rc.8. */
let routes = [
  ['/api', 'safekeep/call'],
  ['/safekeep', 'call'],
]
/** @type {Dynamic} */
let connection

/** @param {Dynamic} service */
export function connect(service) {
  connection = service
}

/** The addon is missing, so nothing is protected and nothing can be answered. */
export class UnprotectedError extends Error {}
/** The same request may succeed later. */
export class PassingError extends Error {}

/** @param {object} payload */
async function send(payload) {
  let cause = ''
  for (const route of routes) {
    try {
      const result = await connection.rpc.call(...route, payload)
      if (!result.ok) throw new Error(result.error.message)
      routes = [route]
      return result.value
    } catch (error) {
      cause = error instanceof Error ? error.message : String(error)
    }
  }
  throw new PassingError(t('unreachable', { cause }))
}

/**
 * @template {keyof Answers} M
 * @param {M} method
 * @param {object} [params]
 * @returns {Promise<Answers[M]>}
 */
export async function call(method, params) {
  const { value, error, unprotected, canRetry } = await send({ ...params, method, language: t('language') })
  if (unprotected) throw new UnprotectedError(error)
  if (error !== undefined) throw canRetry ? new PassingError(error) : new Error(error)
  return value
}

/**
 * @template T
 * @typedef {{ value?: T, error?: Error, reload: () => void }} Answer
 */

/**
 * Asks again whenever the parameters or the language change. The last value stays meanwhile, so nothing flickers.
 * @template {keyof Answers} M
 * @param {M} method
 * @param {object} [params]
 * @param {number} [everyMs] also asks this long after each answer, while the page can be seen
 * @returns {Answer<Answers[M]>}
 */
export function useAnswer(method, params, everyMs) {
  const [state, setState] = useState(/** @type {{ value?: Answers[M], error?: Error }} */ ({}))
  const [round, setRound] = useState(0)
  const question = JSON.stringify({ params, round, language: t('language') })
  useEffect(() => {
    let wanted = true
    let timer = 0
    const later = (atLeastMs = 0) => {
      const askIfSeen = () => (document.hidden ? later() : ask())
      if (wanted && everyMs) timer = window.setTimeout(askIfSeen, Math.max(everyMs, atLeastMs))
    }
    const ask = (began = performance.now()) =>
      call(method, JSON.parse(question).params)
        .then((value) => wanted && setState({ value }))
        .catch((error) => wanted && setState(({ value }) => ({ value, error })))
        .finally(() => later((performance.now() - began) * REST_PER_WORK))
    ask()
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [method, question, everyMs])
  return { ...state, reload: useCallback(() => setRound((count) => count + 1), []) }
}

/**
 * A request that the user sets off. `retry` sends the last one again.
 * @template {keyof Answers} M
 * @param {M} method
 * @param {(value: Answers[M]) => void} [onDone]
 */
export function useAction(method, onDone) {
  const [state, setState] = useState(
    /** @type {{ params?: object, busy?: boolean, value?: Answers[M], error?: Error }} */ ({}),
  )
  /** @param {object} [params] */
  async function run(params) {
    setState({ params, busy: true })
    try {
      const value = await call(method, params)
      setState({ params, value })
      onDone?.(value)
    } catch (error) {
      setState({ params, error: /** @type {Error} */ (error) })
    }
  }
  return { ...state, run, retry: () => run(state.params) }
}
