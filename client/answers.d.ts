// What src/web answers, by method.

import type { SettingsAnswers } from './safekeep/answers.d.ts'

export interface Answers extends SettingsAnswers {
  turns: Record<string, TurnNews>
  revision: string
  'turn-summaries': Record<string, TurnSummary | undefined>
  timeline: Page<Receipt> & { vaultOff: string | null }
  entries: Page<Entry>
  diff: Diff
  'find-files': FoundFiles
  versions: { versions: Version[]; hasMore: boolean }
  'compare-versions': Diff
  'plan-undo': Plan
  'confirm-undo': Work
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
}

/** Files that changed without being lost. */
export interface Counts {
  vanished: number
  changed: number
  appeared: number
}

/** As it stands now. */
export interface Loss {
  /** The first call with a loss that is still open. */
  receipt: number
  missing: number
  back: number
  /** A branch, a stash or staged changes are still missing. The two descriptions say which. */
  inGit: boolean
  unrecoverable: string | null
  recoverable: string | null
}

export interface TurnSummary {
  /** Its first and its last call. */
  id: number
  latest: number
  counts: Counts
  loss: Loss | null
  rewound: Reversal
  rewoundBy: number | null
}

export interface Origin {
  kind: 'workspace' | 'paths' | 'undo' | 'restore' | 'rewind'
  of?: number
}

export interface Receipt {
  id: number
  time: string
  turn: number | null
  prompt: string | null
  tool: string | null
  command: string | null
  verdict: Verdict | null
  origin: Origin
  bySubagent: boolean
  counts: Counts
  loss: Loss | null
  uncovered: string | null
  overlapped: boolean
  undone: Reversal
  /** The files that a partial undo has left. */
  left: { total: number; examples: string[] }
}

export interface Entry {
  id: number
  path: string
  change: keyof Counts
  bytes: number
  lost: boolean
  /** It is as it was before the call, or its loss is mended. */
  back: boolean
  folder: boolean
  uncovered: string | null
}

export interface Picture {
  bytes: number
  /** Null if it is too large to send. */
  url: string | null
}

export interface Diff {
  /** Why there are no lines, or not all of them. */
  note: string | null
  hunks: { sign: ' ' | '-' | '+'; old: number | null; new: number | null; text: string }[][]
  /** The earlier and the later one. Null where there was no file. */
  images?: (Picture | null)[]
}

export interface FoundFile {
  path: string
  name: string
  exists: boolean
}

export interface FoundFiles {
  projects: string[]
  project: string | null
  files: FoundFile[]
  hasMore: boolean
  vaultOff: string | null
}

export interface CallOfVersion {
  id: number
  origin: Origin
  prompt: string | null
  command: string | null
}

export interface Version {
  id: string
  time: string
  bytes: number
  by: 'agent' | 'person' | 'unknown'
  writtenIn: CallOfVersion | null
  removedIn: CallOfVersion | null
  uncovered: string | null
}

/** The first lines of a list that may be long. */
export interface Excerpt {
  lines: { path: string; note: string | null }[]
  total: number
}

/** What a plan would do, or has done. */
export interface Work {
  /** Lost files that come back. They are not among the steps. */
  losses: Excerpt
  steps: Excerpt
  git: Excerpt
  /** Left alone, unless the plan is forced. */
  conflicts: Excerpt
  skipped: Excerpt
}

export interface Plan extends Work {
  token: string
  /** For a rewind, oldest first. */
  turns: { number: number | null; prompt: string | null }[]
}
