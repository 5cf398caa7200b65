// What src/web answers the two settings pages, by method.

import type { Page, Verdict } from '../answers.d.ts'

export interface SettingsAnswers {
  'app-language': null
  status: Status
  /** Null without an open session. */
  project: Project | null
  spending: Spending
  audit: Page<AuditEntry>
  explain: Explanation
  settings: FormRow[]
  'change-setting': null
  'cleanup-page': CleanupPage
}

export interface Status {
  protection: 'on' | 'partial' | 'off'
  /** Why it is not simply on. */
  reasons: string[]
  notices: string[]
  counters: { seen: number; passedWithoutModel: number; asked: number; stopped: number }
  vault: { bytes: number; quota: number; checkpoints: number } | null
}

/** The lines of `/safekeep`. */
export interface Project {
  verdict: string
  gaps: string[]
  losses: string[]
  remarks: string[]
}

export interface Spending {
  present: number
  lost: number
  earlier: number
  bookkeeping: number
  largest: { path: string; bytes: number }[]
}

export type AuditGroup = 'allowed' | 'asked' | 'denied' | 'breaker' | 'failed'

export interface AuditEntry {
  at: string
  tool: string
  command: string
  action: string
  groups: AuditGroup[]
  answer?: string
  verdict: Verdict | null
  restored?: number
  missing?: number
  reason?: string
  error?: string
  cwd?: string
}

export interface Explanation {
  verdict: Verdict
  workspace: string
  total: string | null
  effects: string[]
  stakes: string[]
  doubts: string[]
}

export type Setting = boolean | number | string

export interface FormField {
  key: string
  value: Setting
  /** The value that a reset brings back, if the form has set another. */
  overrides: Setting | null
  schema: { type: string; enum?: string[]; minimum?: number }
}

export interface FormRow {
  row: string
  /** Empty when the row is not running. */
  fields: FormField[]
}

export interface CleanupPage {
  /** Which switch keeps new turns out of the ledger, if one does. */
  off: string | null
  figures: { summary: CleanupSummary; days: CleanupDay[] } | null
}

export interface CleanupSummary {
  events: number
  gates: number
  reported: number
  removed: number
  remaining: number
  freedBytes: number
  compliance: number | null
  bySession: { sid: string; lastAt: string; gates: number; reported: number; removed: number; remaining: number }[]
  recent: {
    at: string
    sid: string
    turn: number
    temps: number
    backups: number
    pruned: number
    preCleaned: number
    verify: { remaining: number; unknown: number } | null
  }[]
}

export interface CleanupDay {
  day: string
  complied: number
  remaining: number
  compliance: number | null
}
