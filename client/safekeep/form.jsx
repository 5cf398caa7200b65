// The common settings. Each change is saved and applied at once.

import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import { useAction, useAnswer } from '../connection.js'
import { nameOf, t } from '../locale.js'
import { Failure, Loaded, Select } from '../parts.jsx'

/** @import { FormField, Setting } from '../answers.d.ts' */

/** @param {{ onChanged: () => void }} props */
export function SettingsForm({ onChanged }) {
  const answer = useAnswer('settings')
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
  const set = (/** @type {Setting | null} */ value) => change.run({ row, key, value })
  const label = nameOf(row, key)
  const spell = (/** @type {Setting} */ value) =>
    typeof value === 'boolean' ? t(value ? 'on' : 'off') : nameOf(row, key, String(value))

  const control = () => {
    if (typeof value === 'number') return <NumberInput key={value} {...{ label, value, schema }} onChange={set} />
    if (typeof value === 'string') {
      const options = (schema.enum ?? []).map((id) => ({ id, label: spell(id) }))
      return <Select {...{ label, value, options }} onChange={set} />
    }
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
      <Failure error={change.error} retry={change.retry} />
    </li>
  )
}

/** @param {{ label: string, value: number, schema: FormField['schema'], onChange: (value: number) => void }} props */
function NumberInput({ label, value, schema, onChange }) {
  const [typed, setTyped] = useState(String(value))
  const commit = () => {
    if (typed === '') setTyped(String(value))
    else onChange(Number(typed))
  }
  const [edited, setEdited] = useState(false)
  return (
    <Input
      className="sk-number"
      type="number"
      aria-label={label}
      min={schema.minimum}
      max={schema.maximum}
      value={typed}
      onChange={(event) => {
        setTyped(event.target.value)
        setEdited(true)
      }}
      onBlur={() => {
        if (edited) commit()
        setEdited(false)
      }}
      onKeyDown={(event) => event.key === 'Enter' && event.currentTarget.blur()}
    />
  )
}
