// A search box, and a list that scrolls.

import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useState } from 'react'

/** @import { ReactNode } from 'react' */

const TYPING_MS = 200

/**
 * `onSearch` must stay the same function, and hears the text once the typing pauses.
 * @param {{ label: string, onSearch: (text: string) => void }} props
 */
export function SearchBox({ label, onSearch }) {
  const [text, setText] = useState('')
  useEffect(() => {
    const timer = setTimeout(onSearch, TYPING_MS, text.trim())
    return () => clearTimeout(timer)
  }, [text, onSearch])
  return (
    <div className="sk-search">
      <Input aria-label={label} placeholder={label} value={text} onChange={({ target }) => setText(target.value)} />
    </div>
  )
}

/** @param {{ label: string, children: ReactNode }} props */
export const Scroller = ({ label, children }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: without the focus, the keyboard cannot scroll it
  <section className="sk-scroller" aria-label={label} tabIndex={0}>
    {children}
  </section>
)
