import { defineRow } from './row.js'

export const name = 'fs-extra'
export const apply = defineRow(name, () => {})
