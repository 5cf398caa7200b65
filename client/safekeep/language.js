// Tells the plugin the app's language. DSH's server learns of one only if the user picks it, and not the browser's.

import { call } from '../connection.js'

/** @param {import('../../plugins/dsh.d.ts').Context} ctx */
export function tellLanguage(ctx) {
  // Without an answer, messages stay in the language that they had.
  const tell = () => void call('app-language').catch(() => {})
  tell()
  // DSH may have been restarted.
  ctx.on('connection/reset', tell)
  ctx.on('locale/change', tell)
  // Of two browsers, the one in use wins.
  ctx.effect(() => {
    window.addEventListener('focus', tell)
    return () => window.removeEventListener('focus', tell)
  })
}
