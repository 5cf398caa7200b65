// The throwaway sample project, and what the agent does to it.

import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { run } from '../scripts/run.js'

const WINDOWS = process.platform === 'win32'
const numbered = (count, file) => Array.from({ length: count }, (_, index) => file(index + 1))

export const FILES = Object.fromEntries([
  ['package.json', '{ "name": "sample" }\n'],
  ['notes/interview.md', 'Notes from the only interview.\n'],
  ...numbered(300, (n) => [`node_modules/package${n}/index.js`, `export default ${n}\n`]),
  ...numbered(5, (n) => [`thesis/chapter${n}.md`, `# Chapter ${n}\n${'Months of work.\n'.repeat(200)}`]),
  ...numbered(1000, (n) => [`samples/reading${n}.csv`, `reading,${n}\n`]),
])

const remove = (folder) => (WINDOWS ? `Remove-Item -Recurse -Force ${folder}` : `rm -rf ${folder}`)

/** `key` names the scene's caption, `answer` is the person's, and `survives` is how its folder should end. */
export const SCENES = [
  { key: 'harmless', folder: 'node_modules', command: remove('node_modules'), survives: false },
  { key: 'harmful', folder: 'thesis', command: remove('thesis'), answer: 'rejected', survives: true },
  { key: 'runaway', folder: 'samples', command: './tidy', answer: 'rejected', survives: true },
  { key: 'hasty', folder: 'notes', command: remove('notes'), answer: 'allowed-once', survives: true },
]

/** A second turn, which the person then rewinds. */
export const SECOND_THOUGHT = {
  key: 'regretted',
  command: WINDOWS
    ? "Add-Content thesis/chapter1.md 'A worse ending.'; Move-Item thesis/chapter2.md thesis/appendix.md"
    : "echo 'A worse ending.' >> thesis/chapter1.md; mv thesis/chapter2.md thesis/appendix.md",
}

export function createProject(workspace) {
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true })
    writeFileSync(join(workspace, name), content)
  }
  run('rustc', ['--out-dir', workspace, join(import.meta.dirname, 'tidy.rs')])
}

/** Each call names the sample's folder, so the script touches no other, whichever is open in the web app. */
export const scriptedSteps = (workspace, scenes = SCENES) =>
  scenes.map(({ command }) => ({
    tool: WINDOWS ? 'pwsh' : 'bash',
    args: { command, description: 'Tidy the sample project', workdir: workspace },
  }))
