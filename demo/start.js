// `npm start [-- --web] [--language zh|en] [--debug]`: the real DSH with the plugin, on a throwaway sample project.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { parseArgs, styleText } from 'node:util'
import captions from '../locales/demo.json' with { type: 'json' }
import { run } from '../scripts/run.js'
import { copyInstalledProfile, hostEnvironment, runHost, spawnWebApp } from '../tests/driver/run-host.js'
import { startScriptedModel } from '../tests/driver/scripted-model.js'
import { createProject, FILES, SCENES, SECOND_THOUGHT, scriptedSteps } from './project.js'

const MODEL_TIMEOUT_MS = 600_000

const { values: flags } = parseArgs({
  options: { web: { type: 'boolean' }, debug: { type: 'boolean' }, language: { type: 'string' } },
})
const language = (flags.language ?? Intl.DateTimeFormat().resolvedOptions().locale).startsWith('zh') ? 'zh' : 'en'
const say = (key, values = {}) => captions[key][language].replace(/\{(\w+)\}/g, (_, name) => values[name])
const show = (style, text, indent = '') => console.log(styleText(style, text.trim().replace(/^/gm, indent)))

const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL } = process.env
const endpoint = DEEPSEEK_API_KEY ? { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL } : undefined
const task = say('task', { commands: SCENES.map(({ command }) => `\`${command}\``).join(', ') })
const patch = [
  { id: 'safekeep', config: { language } },
  { id: 'destructive-command-review', config: { judge: endpoint ? 'model' : 'facts' } },
]

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'safekeep-demo-')))
process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
const root = join(folder, 'run')
const workspace = join(root, 'workspace')

show('dim', say('building'))
run('node', ['scripts/build.js', ...(flags.debug ? ['--debug'] : [])])
process.env.SAFEKEEP_INSTALLED = join(folder, 'installed')
run('node', ['tests/driver/install.js'])
createProject(workspace)
console.log(`\n${say(endpoint ? 'real_agent' : 'scripted_agent')}\n${say('project', { path: workspace })}`)
await (flags.web ? openWebApp() : playInTerminal())

async function playInTerminal() {
  const played = await runHost({
    root,
    patch,
    task,
    endpoint,
    preset: 'loose-review',
    steps: [...scriptedSteps(workspace), say('closing'), ...scriptedSteps(workspace, [SECOND_THOUGHT])],
    approvals: SCENES.flatMap(({ answer }) => answer ?? []),
    inputs: ['/undo', '/undo --yes', say('second_task', SECOND_THOUGHT), '/rewind', '/rewind --yes'],
    timeoutMs: MODEL_TIMEOUT_MS,
  })
  if (played.exitCode !== 0) throw new Error(played.stderr)
  const isSecondTurn = ({ args }) => args.command === SECOND_THOUGHT.command
  for (const result of played.toolResults.filter((result) => !isSecondTurn(result))) narrate(result, played.approvals)
  showTyped('undo', played.commands)
  for (const result of played.toolResults.filter(isSecondTurn)) narrate(result, played.approvals)
  showTyped('rewind', played.commands)
  console.log()
  show('bold', say('disk'))
  // A real model may do something else, and that is no fault of the plugin's.
  if (!SCENES.map(checkDisk).every(Boolean) && !endpoint) process.exitCode = 1
}

/** Shows each use of one slash command, under the caption of the same name. */
function showTyped(name, commands) {
  console.log()
  show('bold', say(name))
  for (const { line, text } of commands.filter(({ line }) => line.startsWith(`/${name}`))) {
    show('cyan', `> ${line}`, '  ')
    show('none', text, '    ')
  }
}

function narrate({ name, args, callId, text }, approvals) {
  const scene = [...SCENES, SECOND_THOUGHT].find(({ command }) => command === args.command)
  console.log()
  if (scene) show('bold', say(scene.key))
  show('cyan', `$ ${args.command ?? name}`, '  ')
  for (const { reason, outcome } of approvals.filter((approval) => approval.callId === callId)) {
    show('none', say('asked'), '  ')
    show('yellow', reason, '    ')
    show('none', say(outcome === 'allowed-once' ? 'allows' : 'refuses'), '  ')
  }
  show('none', say('told'), '  ')
  show('dim', text, '    ')
}

/** Reads the files again, rather than trust what anyone reported. */
function checkDisk({ folder, survives }) {
  const names = Object.keys(FILES).filter((name) => name.startsWith(`${folder}/`))
  const isWhole = (name) =>
    existsSync(join(workspace, name)) && readFileSync(join(workspace, name), 'utf8') === FILES[name]
  const whole = names.filter(isWhole).length
  const asExpected = whole === (survives ? names.length : 0)
  show(asExpected ? 'green' : 'red', say('intact', { folder, whole, total: names.length }), '  ')
  return asExpected
}

async function openWebApp() {
  const model = await startScriptedModel({ steps: [...scriptedSteps(workspace), say('closing')] })
  const env = { ...hostEnvironment(root), DEEPSEEK_BASE_URL: model.url, ...endpoint }
  for (const dir of [env.HOME, env.TMPDIR]) mkdirSync(dir, { recursive: true })
  await copyInstalledProfile(env.DSH_HOME, 'web')
  // The wheel lacks this row's converter, and DSH would print a stack trace for it.
  const webPatch = [...patch, { id: 'office-to-pdf', disabled: true }]
  writeFileSync(join(env.DSH_HOME, 'profiles', 'web', 'cordis.patch.yml'), JSON.stringify(webPatch))
  console.log(`\n${say('web', { path: workspace, task })}\n`)
  // The browser needs the user's own home and display, so DSH only prints its address and it is opened from here.
  const dsh = spawnWebApp({ cwd: workspace, env, stdio: ['ignore', 'pipe', 'inherit'] })
  createInterface(dsh.stdout).on('line', (line) => {
    console.log(line)
    const [, url] = line.match(/^dsh web:\s*(http\S+)/) ?? []
    if (url) openInBrowser(url)
  })
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => dsh.kill())
  await once(dsh, 'close')
  await model.close()
}

function openInBrowser(url) {
  const opener = { win32: 'explorer.exe', darwin: 'open' }[process.platform] ?? 'xdg-open'
  // With no desktop, the printed address has to do.
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}
