// Generated from src/bindings by `npm run typings`.

export declare class BrainKit {
  constructor(config: any)
  notices(): Array<Message>
  /** Whether `enter` is due. Most prompts find the session as the last one did, and need no trip to another thread. */
  isNewPlace(sandbox: SessionSandbox): boolean
  load(startedIn: string): Promise<BrainReport | null>
  enter(sandbox: SessionSandbox): Promise<BrainReport | null>
  write(call: FileToolCall): Promise<BrainReply>
}

/** Its methods are those of `guard::breaker::Case`, and are called one at a time. */
export declare class Breaker {
  /** `outer` is the `run_code` call that `call` is made from. */
  constructor(reviewer: Reviewer, call: ToolCall, outer?: ToolCall | undefined | null)
  open(): Promise<void>
  /** Watching does not keep the process alive. */
  watch(onTrip: () => void): void
  awaitCalm(): Promise<void>
  unwatch(): void
  ran(aborted: boolean): Promise<BreakerStep>
  jobStarted(id: string): Promise<void>
  jobStirred(ended: boolean, ageMs: number): Promise<BreakerStep>
  jobKilled(wasRunning: boolean): Promise<BreakerStep>
  announced(hasMoved: boolean): Promise<BreakerStep>
  answered(outcome: string): Promise<BreakerStep>
  ranAgain(job?: string | undefined | null, error?: string | undefined | null): Promise<BreakerStep>
  abandon(): void
}

export declare class BreakerPause {
  end(): Promise<void>
}

/** The review of one call. */
export declare class Review {
  open(): Promise<ReviewStep>
  /** Takes the model's reply, or else why there is none. */
  judged(reply?: string | undefined | null, error?: string | undefined | null): Promise<ReviewStep>
  answered(outcome: string): Promise<ReviewStep>
}

/** The row with one config. */
export declare class Reviewer {
  constructor(config: any)
  get options(): ReviewOptions
  /** One for each config value that was not used as written. */
  get notices(): Array<Message>
  /** Writes `loaded.json`, and returns a notice if it cannot. */
  announce(hasLlm: boolean, hasApproval: boolean): Promise<Message | null>
  /** A notice if `presets` names none that DSH has, since the row would then never act. */
  checkPresets(known: Array<string>): Message | null
  actsUnder(preset?: string | undefined | null): boolean
  /** Null for a tool that changes no files, as far as we know. */
  describe(input: CallInput, shell?: ShellState | undefined | null): ToolCall | null
  /** `file_tools` are those of `fsx_delete` and `fsx_move` that the agent has. */
  review(call: ToolCall, neverAsks: boolean, fileTools: Array<string>): Review
  /** Logs a fault of our own after which the person was `asked`, or else the call ran. `tag` is for `trace.log`. */
  logFault(tag: string, session: string, tool: string, error: string, asked?: boolean | undefined | null): Promise<void>
}

/** What we know of one agent's persistent shells and terminals. */
export declare class ShellState {
  constructor()
}

export declare class ToolCall {
  /** Whether `begin` and `end` are known to have nothing to do. Each trip to another thread has its cost. */
  get inert(): boolean
  /** Takes the checkpoint, just before the tool runs. Returns why it must not run after all. */
  begin(): Promise<string | null>
  /** After `begin`: what its checkpoint leaves unprotected, the first time that a session meets it. */
  unprotected(): string | null
  /** Notes that it goes on as a job. */
  detach(): Promise<void>
  /** Drops the checkpoint of a call that never ran. */
  abandon(): Promise<void>
  /**
   * Writes the receipt, once the tool or its job has ended. `output` is that of a persistent shell, unless it
   * failed. Returns a line for the agent if there is something to say.
   */
  end(output?: string | undefined | null): Promise<string | null>
}

/** The row under one config. */
export declare class TurnCleanup {
  /** Puts the config in force. */
  constructor(config: any)
  stop(): void
  get enabled(): boolean
  /** One for each config value that was not used as written. */
  get notices(): Array<Message>
  /** The section for the system prompt. */
  guidance(): string
  logStart(): Promise<void>
  /** Whether files that appear during a call of this tool can be the agent's. */
  watches(tool: string): boolean
  beginTurn(sessionId: string): void
  noticeArrived(sessionId: string): void
  /** `named` are the files that the call's arguments say it may write. */
  beginCall(session: CleanupSession, named: Array<string>): Promise<void>
  intendWrite(session: CleanupSession, path: string): Promise<void>
  endCall(session: CleanupSession): Promise<void>
  finishTurn(session: CleanupSession, turn: CleanupTurn): Promise<CleanupNotice | null>
  /** For a turn that was cancelled or failed. */
  abandonTurn(sessionId: string): Promise<void>
  forget(sessionId: string): Promise<void>
  tool(): ToolOffer
  /** Runs `report_temp_cleanup` on arguments that nothing has checked. */
  report(session: CleanupSession | undefined | null, turn: number, args: any): Promise<CleanupReport>
  /** The result of `report_temp_cleanup` as the model reads it. */
  describeReport(report: CleanupReport): string
}

/** `/allow [ID]`. */
export declare function allowCommand(rootSession: string, input: string): CommandReply

export declare function answerWeb(request: any, host: WebHost): Promise<WebReply>

/** Puts the config of the row `safekeep` in force, and returns a notice for each value it could not use. */
export declare function applySettings(config: any): Array<Message>

/** Has the workspace walked in full, while the model is thinking. `session` is a person's, not a subagent's. */
export declare function beginTurn(session: string, workspace: string): Promise<void>

export interface BrainReply {
  result: any
  report?: BrainReport
}

export interface BrainReport {
  logLine: string
  banner?: Message
}

export declare function brainSchema(): any

export declare function brainTool(): ToolOffer

/** What is due next for a call under the breaker. */
export type BreakerStep =
  | { type: 'Pass' }
  | { type: 'KillJob' }
  | { type: 'Announce'; text: string }
  | { type: 'Ask'; question: Message }
  | { type: 'RunAgain' }
  | { type: 'Report'; text: string; changed: Array<string>; isError: boolean }

export interface CallerInput {
  session: string
  rootSession: string
  /** The turn of the root session. */
  turn?: number
  callId?: string
  workspace: string
}

export interface CallInput {
  caller: CallerInput
  /** Whether the row `safekeep` is loaded. */
  hasVault: boolean
  /** Where the session stands. Default: its workspace. */
  cwd?: string
  tool: string
  /** One that is no text is given as JSON. */
  arguments: Record<string, string>
  /** The `DSH_*` variables that a shell would get. */
  variables: Record<string, string>
  pwshPath?: string
  /** The tool keeps one shell from call to call. */
  persistent?: boolean
  /** The host leaves `..` in a path to the file system. */
  followsLinksFirst?: boolean
}

export interface CleanupNotice {
  text: string
  summary: string
  /** Whether it starts a new turn, rather than adding a step to this one. */
  followUp: boolean
}

/** The result of `report_temp_cleanup`. */
export interface CleanupReport {
  accepted: number
  ignored: number
  bytes: number
}

export declare function cleanupSchema(): any

/** A person's session; for a subagent, the one that started it. */
export interface CleanupSession {
  id: string
  cwd: string
}

export interface CleanupTurn {
  turn: number
  sandbox: SessionSandbox
  /** An earlier notice has not reached the model yet. */
  noticeQueued: boolean
  headless: boolean
  /** Whether the row `safekeep` is enabled. */
  vaultRowRuns: boolean
}

/** The answer to a slash command. */
export interface CommandReply {
  ok: boolean
  toUser: string
  toAgent?: string
  /** The files that it changed. */
  changed: Array<string>
}

/** Lays the values of the web form over what a row's YAML says. */
export declare function configInForce(row: string, written: any): Promise<ConfigInForce>

export interface ConfigInForce {
  config: any
  /** Why the values of the web form could not be read. */
  notice?: Message
}

/** The language that the addon's own texts come in. */
export declare function currentLanguage(): string

/** Like `Reviewer.describe`, for when that row is not loaded. */
export declare function describeCall(input: CallInput, shell?: ShellState | undefined | null): ToolCall | null

/** The watcher is released soon after. */
export declare function endTurn(session: string): void

export interface FileToolCall {
  tool: string
  /** As JSON text, so that parsing it, however large or deep, happens off the event loop. */
  arguments: string
  sandbox: SessionSandbox
  /** Whether the row `safekeep` is enabled. */
  vaultRowRuns: boolean
  session?: string
  rootSession?: string
  turn?: number
  callId?: string
  /** The session's project. */
  workspace?: string
}

export interface FsxConsent {
  token: string
  command: string
}

export declare function fsxNotices(config: any): Array<Message>

export interface FsxReply {
  /** The result, the error or the question. */
  text: Message
  failed: boolean
  changed: Array<string>
  /** Present if `text` is a question. Call again with it once a person has agreed. */
  consent?: FsxConsent
}

export declare function fsxSchema(): any

export declare function fsxTools(): Array<ToolOffer>

/** The turns that a branched conversation took over from another session. */
export interface InheritedTurns {
  session: string
  through: number
}

/** A message in both languages. */
export interface Message {
  zh: string
  en: string
}

/** Remembers what the person asked for, for the records of that turn. It touches no disk. */
export declare function notePrompt(rootSession: string, turn: number, text: string): void

/** Has the workspace's breakers look away until `end`. */
export declare function pauseBreakers(workspace: string): Promise<BreakerPause>

/** What the agent is told when `question` got no yes. `can_allow` says whether the command `/allow` exists. */
export declare function refuseFsx(call: FileToolCall, question: Message, consent: FsxConsent, wasAsked: boolean, canAllow: boolean): Message

/** The text that the model reads for a result of `brain_write`. */
export declare function renderBrainResult(result: any): string

/** Runs retention if it is due. */
export declare function retainVault(): Promise<void>

export interface ReviewOptions {
  enabled: boolean
  /** Set together, or not at all. */
  provider?: string
  model?: string
  timeoutMs: number
  allowCommand: SlashCommand
}

export declare function reviewSchema(): any

/** What is due next in a review. */
export type ReviewStep =
  | { type: 'Pass'; note?: string }
  | { type: 'Consult'; system: string; prompt: string }
  | { type: 'Ask'; question: Message }
  | { type: 'Deny'; text: string; reason: string }

/** What is wrong with the user's rule packs. */
export declare function rulePackProblems(): Promise<Array<Message>>

/** Runs the command line, and returns its exit code. */
export declare function runCli(args: Array<string>): number

export declare function runFsx(call: FileToolCall, given?: FsxConsent | undefined | null): Promise<FsxReply>

/** Adds what this process has counted to the stored totals. */
export declare function saveCounters(): Promise<void>

/** Keeps the YAML config for the command line. */
export declare function saveSettings(config: any): Promise<void>

/** Read anew for every call. */
export interface SessionSandbox {
  mode?: string
  cwd: string
  workspaceRoot?: string
  additionalWritableRoots: Array<string>
}

/** Has hints start the command line with these words. */
export declare function setCli(words: string): void

export declare function settingsSchema(): any

/** A command for the person. */
export interface SlashCommand {
  name: string
  hint: string
  description: Message
  /** It may change files, so no turn may start while it runs. */
  holdsTurns: boolean
}

/** A tool for the agent. */
export interface ToolOffer {
  name: string
  description: string
  /** A JSON Schema. */
  parameters: any
  /** The JSON Schema of its result, unless that is text. */
  result?: any
}

/** What the caller's turn lost that is still missing, or null if nothing is. */
export declare function turnSummary(caller: CallerInput): Promise<string | null>

/** Runs one of the offer's commands. Unless the agent is idle it changes nothing. */
export declare function undoCommand(name: string, caller: CallerInput, input: string, isIdle: boolean): Promise<CommandReply>

export declare function undoOffer(): UndoOffer

/** What the row registers. */
export interface UndoOffer {
  /** False with `vault: false`, when there is nothing new to undo. */
  enabled: boolean
  commands: Array<SlashCommand>
  tools: Array<ToolOffer>
}

export interface UndoReport {
  /** For the agent. */
  text: string
  /** The files that it changed. */
  changed: Array<string>
}

/** Runs one of the offer's tools. */
export declare function undoTool(call: FileToolCall): Promise<UndoReport>

/** Every row calls this first, since any of them may be the only one enabled. */
export declare function useDataDir(dataDir: string): void

/** Starts copying the workspace ahead of its calls, if that is due, and gives what the user has yet to be told. */
export declare function vaultOnPrompt(session: string, workspace: string): Promise<Array<Message>>

/** The shim refuses an addon of another version than its own. */
export declare const VERSION: string

/** What only DSH knows. */
export interface WebHost {
  /** The YAML config of each row that is running. */
  rows: Record<string, any>
  notices: Array<Message>
  /** The folder of the session that the request names. */
  workspace?: string
  inherited?: Array<InheritedTurns>
  agentIsBusy: boolean
  /** The projects in which any agent is at work. */
  busyIn?: Array<string>
}

export interface WebReply {
  /** `{ value }` or `{ error }`. */
  body: any
  /** The rows must look at the values of the form again. */
  refreshRows: boolean
  /** What the agent must hear of an undo. */
  undone?: CommandReply
}
