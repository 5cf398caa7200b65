// The parts of DSH that the shim touches. The host's own packages are no dependency, since they differ by version.

// biome-ignore lint/suspicious/noExplicitAny: DSH's services and events are looked up by name at run time
export type Dynamic = any

export interface Context {
  get(service: string): Dynamic
  on(event: string, listener: (...args: Dynamic[]) => unknown, options?: { prepend?: boolean }): () => void
  emit(event: string, ...args: unknown[]): void
  effect(start: () => () => unknown): () => unknown
  inject(services: string[], apply: (ctx: Context) => void): { restart(): Promise<void> }
  [injected: string]: Dynamic
}

export interface Session {
  id: string
  header: { cwd?: string; origin?: string; delegationDepth?: number; parentSession?: string }
  events?: unknown[]
  requestHeader(): { config: { provider?: string; model?: string } } | undefined
}

export interface TextBlock {
  type: 'text'
  text: string
}

export interface UserMessage {
  id: string
  role: 'user'
  content: TextBlock[]
  source: { kind: string; form: 'notice'; summary: string }
}

export interface Agent {
  id: string
  ctx: Context
  session: Session
  status: 'idle' | 'running'
  inject(message: UserMessage): void
  steer(message: UserMessage): void
  whenIdle(): Promise<void>
  runMaintenance<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T>
}

export interface Execution {
  name: string
  arguments: Dynamic
  callId: string
  rootCallId: string
  signal: AbortSignal
  agent?: Agent
  token: unknown
  /** The token of the `run_code` call that this one is made from. */
  parent?: unknown
}

export interface ToolResult {
  isError: boolean
  value?: Dynamic
  error?: { message: string; info?: { name?: string; code?: string } }
  content?: TextBlock[]
}

export type ApprovalOutcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'
