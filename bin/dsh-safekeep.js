#!/usr/bin/env node
import { loadNative } from '../plugins/native.js'

try {
  process.exitCode = loadNative().runCli(process.argv.slice(2))
} catch (error) {
  const { describeFailure } = await import('../plugins/messages.js')
  const { zh, en } = describeFailure(error)
  console.error(`dsh-safekeep: ${zh === en ? en : `${zh}\n${en}`}`)
  process.exitCode = 1
}
