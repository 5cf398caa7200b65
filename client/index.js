// The web module. One error here replaces the whole app with a failure page, so every step is fenced off.

import { ActionsBadge, TailBadge } from './badge.jsx'
import { CleanupPage } from './cleanup/page.jsx'
import cleanupStyle from './cleanup/style.css'
import { connect } from './connection.js'
import { HistoryPage } from './history/page.jsx'
import historyStyle from './history/style.css'
import { NAMESPACE, registerLocale, t } from './locale.js'
import { tellLanguage } from './safekeep/language.js'
import { SafekeepPage } from './safekeep/page.jsx'
import safekeepStyle from './safekeep/style.css'
import style from './style.css'
import { Timeline } from './timeline/page.jsx'
import timelineStyle from './timeline/style.css'
import { offerBranches } from './turns/branch.jsx'

/** @import { Context } from '../plugins/dsh.d.ts' */

const TURN_TAIL = 'conversation.chat.turnTail'
const BADGE = { id: 'turn-cleanup-turn', order: 50 }

/** @param {Context} ctx */
export function apply(ctx) {
  fenced(() => ctx.effect(addStyle))
  // A service in a top-level `inject` that the host lacks would be fatal; here it only leaves us out.
  fenced(() => ctx.inject(['slots', 'locale', 'connection'], (scope) => void fenced(() => addViews(scope))))
  fenced(() => ctx.inject(['sessions', 'uiWorkspace'], offerBranches))
}

/** @param {Context} ctx */
function addViews(ctx) {
  connect(ctx.connection)
  registerLocale(ctx)
  fenced(() => tellLanguage(ctx))

  /**
   * @param {string} name
   * @param {object} options
   * @param {import('react').FC<never>} component
   * @param {() => boolean} [fits]
   */
  const fill = (name, options, component, fits = () => true) => {
    const register = () => (fits() ? ctx.slots.register({ name, locale: NAMESPACE, ...options }, component) : undefined)
    fenced(() => ctx.slots.inject(name, () => fenced(register) ?? (() => {})))
  }
  fill('conversation.view', { id: 'safekeep-timeline', order: 20, label: () => t('timeline') }, Timeline)
  fill('settings.section', { id: 'safekeep', order: 60, label: () => 'Safekeep' }, SafekeepPage)
  fill('settings.section', { id: 'turn-cleanup', order: 61, label: () => t('cleanup') }, CleanupPage)
  // An empty session shows no tabs, and that is where someone who comes back for a file starts.
  fill('settings.section', { id: 'safekeep-history', order: 62, label: () => t('view.history') }, HistoryPage)

  // Where the tail of a turn takes only one entry, ours would hide the host's, so it joins the row of icons.
  const tailStacks = () => ctx.slots.spec(TURN_TAIL)?.kind === 'list'
  fill(TURN_TAIL, BADGE, TailBadge, tailStacks)
  fill('conversation.chat.assistant-actions', BADGE, ActionsBadge, () => !tailStacks())
}

function addStyle() {
  const element = document.createElement('style')
  element.dataset.plugin = NAMESPACE
  element.textContent = [style, timelineStyle, historyStyle, safekeepStyle, cleanupStyle].join('\n')
  document.head.append(element)
  return () => element.remove()
}

/**
 * @template T
 * @param {() => T} step
 */
function fenced(step) {
  try {
    return step()
  } catch (error) {
    console.error(`[${NAMESPACE}]`, error)
    return undefined
  }
}
