import { defineRow } from './row.js'

export const name = 'turn-cleanup'
export const apply = defineRow(name, () => {})
