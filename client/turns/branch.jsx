// Going on with the conversation from before a turn, once its files are back.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { t } from '../locale.js'

/** @import { Context, Dynamic } from '../../plugins/dsh.d.ts' */
/** @typedef {(select: (chat: Dynamic) => unknown) => Dynamic} UseChat */

/**
 * Only a host that can branch has these services.
 * @type {Context | undefined}
 */
let host

/** @param {Context} ctx a context that injects `sessions` and `uiWorkspace` */
export function offerBranches(ctx) {
  host = ctx
}

/** @param {{ session: string, turn: number, useChat?: UseChat }} props */
export function BranchOffer({ session, turn, useChat = () => undefined }) {
  // The next turn's prompt is queued before that turn starts, so the cut is at the end of the last one.
  const atSeq = useChat((chat) => chat?.timeline?.turns?.get(turn - 1)?.end?.seq)
  const [state, setState] = useState(/** @type {{ busy?: boolean, cause?: string }} */ ({}))
  const isFirst = turn === 1
  if (!host || (isFirst ? !host.uiWorkspace.startSession : atSeq === undefined)) return null
  const { sessions, uiWorkspace } = host

  async function branch() {
    setState({ busy: true })
    try {
      if (isFirst) uiWorkspace.startSession()
      else uiWorkspace.openSession(await sessions.fork({ sessionId: session, atSeq, increaseTitle: true }))
      setState({})
    } catch (error) {
      setState({ cause: error instanceof Error ? error.message : String(error) })
    }
  }
  return (
    <>
      <span className="sk-meta">{t('branch_hint')}</span>
      {state.cause && (
        <p className="sk-note" data-tone="bad" role="alert">
          {t('branch_failed', { cause: state.cause })}
        </p>
      )}
      <Button variant="primary" size="sm" disabled={state.busy} onClick={branch}>
        {t(isFirst ? 'branch_new' : 'branch')}
      </Button>
    </>
  )
}
