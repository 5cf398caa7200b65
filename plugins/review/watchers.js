// The breakers that are armed now. They see one disk, so each has to know what the other calls may delete.

import { setTimeout as sleep } from 'node:timers/promises'

/** @import { Breaker } from '../../native/index.d.ts' */
/** @import { Call } from './calls.js' */

/** @type {Set<Watcher>} */
const armed = new Set()

export class Watcher {
  /** How many other calls are now deleting what they like, with a consent or a breaker of their own. */
  holds = 0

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
    await Promise.all([...armed].map((other) => other.breaker.expect(this.breaker)))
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
    return this.holds > 0 ? this.breaker.overlook() : this.breaker.poll()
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
  const held = [...armed].filter(({ call }) => isChosen(call))
  await Promise.allSettled(held.map((watcher) => watcher.look()))
  for (const watcher of held) watcher.holds += 1
  try {
    return await work()
  } finally {
    await Promise.allSettled(held.map((watcher) => watcher.look()))
    for (const watcher of held) watcher.holds -= 1
  }
}

/**
 * @template T
 * @param {string} workspace
 * @param {() => Promise<T>} work
 */
export const unwatchedIn = (workspace, work) => unwatched((call) => call.workspace === workspace, work)
