// What src/web answers, by method.

export interface Answers {
  status: Status
  audit: Page<AuditEntry>
  explain: Explanation
  settings: FormRow[]
  'change-setting': null
  'cleanup-page': { summary: CleanupSummary; days: CleanupDay[] } | null
  turns: Record<string, TurnNews>
  timeline: Page<Receipt> & { vaultOff: string | null }
  entries: Page<Entry>
  diff: Diff
  'plan-undo': Plan
  'confirm-undo': Undone
  'undo-progress': { done: number; total: number }
}

export interface Page<T> {
  items: T[]
  offset: number
  total: number
  pageSize: number
}

export type Verdict = 'safe' | 'unsure' | 'loses'

export type Reversal = 'no' | 'partly' | 'wholly'

export interface Status {
  protection: 'on' | 'partial' | 'off'
  /** Why it is not simply on. */
  reasons: string[]
  notices: string[]
  counters: { seen: number; passedWithoutModel: number; asked: number; stopped: number }
  vault: { bytes: number; quota: number; checkpoints: number } | null
}

export interface AuditEntry {
  at: string
  tool: string
  command: string
  action: string
  answer?: string
  verdict?: Verdict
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
  schema: { type: string; enum?: string[]; minimum?: number; maximum?: number }
}

export interface FormRow {
  row: string
  /** Empty when the row is not running. */
  fields: FormField[]
}

export interface CleanupSummary {
  events: number
  gates: number
  reported: number
  cleaned: number
  preCleaned: number
  remaining: number
  freedBytes: number
  compliance: number | null
  bySession: { sid: string; lastAt: string; gates: number; reported: number; cleaned: number; remaining: number }[]
  recent: {
    at: string
    sid: string
    turn: number
    temps: number
    backups: number
    pruned: number
    preCleaned: number
    verify: { cleaned: number; remaining: number } | null
  }[]
}

export interface CleanupDay {
  day: string
  cleaned: number
  remaining: number
  compliance: number | null
}

export interface TurnNews {
  cleanup?: {
    kind: 'gate' | 'auto'
    verifyAtTurn: number
    verified: boolean
    temps: number
    backups: number
    cleaned: number
    preCleaned: number
    remaining: number
    freedBytes: number
  }
  loss?: { receipt: number; files: number; history: boolean; undone: Reversal }
}

export interface Receipt {
  id: number
  time: string
  turn: number | null
  tool: string | null
  command: string | null
  verdict: Verdict | null
  origin: { kind: 'workspace' | 'paths' | 'undo' | 'restore'; of?: number }
  bySubagent: boolean
  vanished: number
  changed: number
  appeared: number
  loss: string | null
  uncovered: string | null
  overlapped: boolean
  undone: Reversal
}

export interface Entry {
  id: number
  path: string
  change: 'vanished' | 'changed' | 'appeared'
  bytes: number
  lost: boolean
  folder: boolean
  git: boolean
  uncovered: string | null
}

export interface Diff {
  /** Why there are no lines, or not all of them. */
  note: string | null
  hunks: { sign: ' ' | '-' | '+'; old: number | null; new: number | null; text: string }[][]
}

/** The first lines of a list that may be long. */
export interface Excerpt {
  lines: { path: string; note: string }[]
  total: number
}

export interface Plan {
  token: string
  steps: Excerpt
  conflicts: Excerpt
  skipped: Excerpt
}

export interface Undone {
  done: number
  skipped: Excerpt
}
