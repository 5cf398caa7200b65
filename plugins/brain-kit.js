import { defineRow } from './row.js'

export const name = 'brain-kit'
export const apply = defineRow(name, () => {})
