// The common settings. Each change is saved and applied at once.

import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { useId, useState } from 'react'
import { useAction, useAnswer } from '../connection.js'
import { nameOf, t } from '../locale.js'
import { Failure, FOLLOW_MS, Loaded, Select } from '../parts.jsx'

/** @import { FormField, Setting } from './answers.d.ts' */

/** Choices whose values each need a sentence. */
const EXPLAINED = ['judge', 'failureMode']

/** @param {{ onChanged: () => void }} props */
export function SettingsForm({ onChanged }) {
  const answer = useAnswer('settings', undefined, FOLLOW_MS)
  const changed = () => {
    answer.reload()
    onChanged()
  }
  return (
    <Loaded answer={answer}>
      {(rows) => (
        <>
          <p className="sk-meta">{t('form_hint')}</p>
          {rows.map(({ row, fields }) => (
            <div key={row} className="sk-form">
              <h3>{nameOf('row', row)}</h3>
              {fields.length === 0 && <p className="sk-meta">{t('form_row_off', { row })}</p>}
              <ul className="sk-rows">
                {fields.map((field) => (
                  <Field key={field.key} row={row} field={field} onChanged={changed} />
                ))}
              </ul>
            </div>
          ))}
        </>
      )}
    </Loaded>
  )
}

/** @param {{ row: string, field: FormField, onChanged: () => void }} props */
function Field({ row, field, onChanged }) {
  const { key, value, overrides, schema } = field
  const change = useAction('change-setting', onChanged)
  const [dropped, setDropped] = useState(false)
  const set = (/** @type {Setting | null} */ value) => {
    setDropped(false)
    return change.run({ row, key, value })
  }
  const label = nameOf(row, key)
  const spell = (/** @type {Setting} */ value) =>
    typeof value === 'boolean' ? t(value ? 'on' : 'off') : nameOf(row, key, String(value))
  const options = (schema.enum ?? []).map((id) => ({ id, label: spell(id), hint: nameOf(row, key, id, 'hint') }))
  const isExplained = EXPLAINED.includes(key)

  const control = () => {
    if (typeof value === 'number')
      return <NumberInput {...{ label, value, schema }} onChange={set} onDrop={() => setDropped(true)} />
    if (typeof value === 'string') return !isExplained && <Select {...{ label, value, options }} onChange={set} />
    return (
      <button
        type="button"
        className="sk-switch"
        role="switch"
        aria-label={label}
        aria-checked={value}
        onClick={() => set(!value)}
      />
    )
  }
  return (
    <li>
      <div className="sk-field">
        <div className="sk-grow">
          <div>{label}</div>
          <p className="sk-meta">{nameOf(row, key, 'hint')}</p>
          {overrides !== null && (
            <p className="sk-overridden">
              {t('form_overridden')}
              <button type="button" className="sk-link" onClick={() => set(null)}>
                {t('form_reset', { value: spell(overrides) })}
              </button>
            </p>
          )}
        </div>
        {control()}
      </div>
      {isExplained && <Choices {...{ label, value, options }} onChange={set} />}
      {dropped ? (
        <p className="sk-note" data-tone="warn" role="alert">
          {t('form_dropped')}
        </p>
      ) : (
        <Failure error={change.error} retry={change.retry} />
      )}
    </li>
  )
}

/**
 * @param {object} props
 * @param {string} props.label
 * @param {Setting} props.value
 * @param {{ id: string, label: string, hint: string }[]} props.options
 * @param {(id: string) => void} props.onChange
 */
function Choices({ label, value, options, onChange }) {
  const name = useId()
  return (
    <div className="sk-choices" role="radiogroup" aria-label={label}>
      {options.map(({ id, label, hint }) => (
        <label key={id}>
          <input type="radio" name={name} checked={id === value} onChange={() => onChange(id)} />
          <span>
            {label}
            <span className="sk-meta">{hint}</span>
          </span>
        </label>
      ))}
    </div>
  )
}

/**
 * Enter, or leaving the field, saves. Esc gives the edit up, since half a quota would make the vault drop copies.
 * @param {object} props
 * @param {string} props.label
 * @param {number} props.value
 * @param {FormField['schema']} props.schema
 * @param {(value: number) => Promise<void>} props.onChange
 * @param {() => void} props.onDrop
 */
function NumberInput({ label, value, schema, onChange, onDrop }) {
  const [typed, setTyped] = useState(/** @type {string | undefined} */ (undefined))
  const drop = () => {
    setTyped(undefined)
    onDrop()
  }
  const save = () => {
    if (typed === '') drop()
    else if (typed !== undefined)
      onChange(Number(typed)).then(() => setTyped((now) => (now === typed ? undefined : now)))
  }
  /** @param {import('react').KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.key === 'Enter') save()
    if (event.key !== 'Escape' || typed === undefined) return
    // The settings stay open, or nobody would see that it was not saved.
    event.preventDefault()
    event.stopPropagation()
    drop()
  }
  return (
    <Input
      className="sk-number"
      type="number"
      aria-label={label}
      min={schema.minimum}
      value={typed ?? value}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={save}
      onKeyDown={onKeyDown}
    />
  )
}
