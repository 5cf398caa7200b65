// A turn's Rewind button, and the plan that it opens.

import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { nameOf, t } from '../locale.js'
import { Icon, Tag } from '../parts.jsx'
import { Undo } from '../timeline/undo.jsx'
import { BranchOffer } from './branch.jsx'

/** @import { TurnSummary } from '../answers.d.ts' */
/** @import { UseChat } from './branch.jsx' */

/**
 * The parts stand in different places of a turn's heading.
 * @param {{ session: string, turn: number, summary?: TurnSummary, useChat?: UseChat }} props
 */
export function useRewind({ session, turn, summary, useChat }) {
  // What was asked for stays open while the summary follows the result.
  const [open, setOpen] = useState(/** @type {{ rewind: number } | { id: number | null } | undefined} */ (undefined))
  if (!summary) return {}
  const { id, rewound, rewoundBy } = summary
  const isRedo = rewound === 'wholly'
  const toggle = () => setOpen(open ? undefined : isRedo ? { id: rewoundBy } : { rewind: id })
  const state = rewound !== 'no' && <Tag tone="info">{nameOf('rewound', rewound)}</Tag>
  const button = (
    <Button variant="outline" size="sm" aria-expanded={Boolean(open)} onClick={toggle}>
      {!isRedo && <Icon name="undo" />}
      {t(isRedo ? 'redo' : 'rewind')}
    </Button>
  )
  const isRewind = open && 'rewind' in open
  const panel = open && (
    <Undo kind={isRewind ? 'rewind' : 'undo'} session={session} subject={open} onClose={() => setOpen(undefined)}>
      {isRewind && <BranchOffer session={session} turn={turn} useChat={useChat} />}
    </Undo>
  )
  return { state, button, panel }
}
