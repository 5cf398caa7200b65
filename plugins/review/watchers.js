// The breakers that are armed now. They see one disk, so each has to know what the other calls may delete.

import { setTimeout as sleep } from 'node:timers/promises'

/** @import { Breaker } from '../../native/index.d.ts' */
/** @import { Call } from '../calls.js' */

/** @type {Set<Watcher>} */
const armed = new Set()
/**
 * One for each piece of work that is now deleting what it likes, with a consent or a breaker of its own.
 * @type {Set<{ isChosen: (call: Call) => boolean }>}
 */
const holds = new Set()

export class Watcher {
  /**
   * @param {Call} call
   * @param {Breaker} breaker
   * @param {number} intervalMs
   */
  constructor(call, breaker, intervalMs) {
    this.call = call
    this.breaker = breaker
    this.intervalMs = intervalMs
  }

  async start() {
    await Promise.all([...armed].flatMap(({ breaker }) => [breaker.expect(this.breaker), this.breaker.expect(breaker)]))
    armed.add(this)
  }

  /** @param {number} intervalMs */
  slowTo(intervalMs) {
    this.intervalMs = intervalMs
  }

  stop() {
    armed.delete(this)
  }

  /** Whether the deletions have reached the threshold. */
  look() {
    const isHeld = [...holds].some(({ isChosen }) => isChosen(this.call))
    return isHeld ? this.breaker.overlook() : this.breaker.poll()
  }

  /**
   * Polls until the breaker trips, which is true, or `ended` is aborted.
   * @param {AbortSignal} ended
   */
  async tripsBefore(ended) {
    while (await sleep(this.intervalMs, true, { signal: ended, ref: false }).catch(() => false)) {
      if (await this.look()) return !ended.aborted
    }
    return false
  }
}

/**
 * Runs `work`, whose deletions the breakers of the chosen calls are not to count.
 * @template T
 * @param {(call: Call) => boolean} isChosen
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function unwatched(isChosen, work) {
  const lookAll = () => Promise.allSettled([...armed].filter(({ call }) => isChosen(call)).map((one) => one.look()))
  const hold = { isChosen }
  await lookAll()
  holds.add(hold)
  try {
    return await work()
  } finally {
    await lookAll()
    holds.delete(hold)
  }
}

/**
 * @template T
 * @param {string} workspace
 * @param {() => Promise<T>} work
 */
export const unwatchedIn = (workspace, work) => unwatched((call) => call.workspace === workspace, work)
