import { defineRow } from '../row.js'

export const name = 'destructive-command-review'
export const apply = defineRow(name, () => {})
