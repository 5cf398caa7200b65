// Starts the real `dsh web` from a fresh home, against the scripted model, and opens it in Chromium.

import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { chromium } from 'playwright-core'
import { copyInstalledProfile, hostEnvironment, spawnWebApp } from '../driver/run-host.js'
import { startScriptedModel } from '../driver/scripted-model.js'

const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe', 'msedge.exe']
const MACOS_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'
const WAIT_MS = 60_000

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => BROWSERS.map((name) => join(folder, name)))
  const found = process.env.SAFEKEEP_CHROMIUM ?? [...onPath, MACOS_CHROME].find(existsSync)
  if (!found) throw new Error('Chromium is not on PATH: install it, or name it in SAFEKEEP_CHROMIUM')
  return found
}

async function put(path, content) {
  await mkdir(dirname(path), { recursive: true })
  await writeFile(path, content)
}

/** Resolves to the address that DSH prints once it serves. */
function addressOf(dsh) {
  let output = ''
  return new Promise((resolve, reject) => {
    for (const stream of [dsh.stdout, dsh.stderr])
      stream.on('data', (text) => {
        output += text
        const address = output.match(/dsh web: (http\S+)\s/)?.[1]
        if (address) resolve(address)
      })
    dsh.on('close', () => reject(new Error(`dsh web ended:\n${output}`)))
  })
}

/**
 * @param {{ after(cleanup: () => unknown): void }} t
 * @param {object} options `files`, `patch`, `steps`, `subagentSteps`, `reviewer`, `prepare`, `root` and `host`, as for `runHost`
 */
export async function openApp(t, { files = {}, patch = [], steps, subagentSteps, reviewer, prepare, root, host }) {
  root ??= await realpath(await mkdtemp(join(tmpdir(), 'dsh-web-')))
  const cleanups = [() => rm(root, { recursive: true, force: true })]
  t.after(async () => {
    for (const cleanup of cleanups) await cleanup()
  })
  const model = await startScriptedModel({ steps, subagentSteps, reviewer })
  cleanups.unshift(model.close)
  // With SSH_CONNECTION, DSH picks folders in the page rather than in a native dialog.
  const env = { ...hostEnvironment(root), DEEPSEEK_BASE_URL: model.url, SSH_CONNECTION: 'test' }
  const workspace = join(root, 'project')
  const profileDir = join(env.DSH_HOME, 'profiles', 'web')
  for (const folder of [env.HOME, env.TMPDIR, workspace]) await mkdir(folder, { recursive: true })
  for (const [name, content] of Object.entries(files)) await put(join(workspace, name), content)
  await copyInstalledProfile(env.DSH_HOME, 'web')
  await put(join(profileDir, 'cordis.patch.yml'), JSON.stringify(patch))
  await prepare?.({ workspace, profileDir, env })

  const dsh = spawnWebApp({ host, cwd: env.HOME, env })
  const ended = once(dsh, 'close')
  cleanups.unshift(() => dsh.kill('SIGKILL') && ended)
  const url = await addressOf(dsh)
  const browser = await chromium.launch({ executablePath: findChromium() })
  cleanups.unshift(() => browser.close())
  const errors = []
  async function openWindow(storageState) {
    const context = await browser.newContext({ locale: 'en-US', viewport: { width: 1280, height: 860 }, storageState })
    context.setDefaultTimeout(WAIT_MS)
    const page = await context.newPage()
    page.on('pageerror', (error) => errors.push(error.message))
    await page.goto(url)
    return page
  }
  const page = await openWindow()
  const context = page.context()

  const button = (name, within = page) => within.getByRole('button', { name, exact: true })
  const composer = page.locator('[data-composer-input], textarea')
  // DSH may open with a welcome dialog.
  await page.addLocatorHandler(button('Continue'), (welcome) => welcome.click())

  return {
    page,
    button,
    env,
    workspace,
    profileDir,
    /** What the page threw and nobody caught. */
    errors,
    requests: model.requests,
    exists: (name) => existsSync(join(workspace, name)),
    read: (name) => readFile(join(workspace, name), 'utf8'),

    /** Starting DSH and Chromium is most of the cost, so a test is the steps of one visit, in order. */
    async step(title, run) {
      let passed = false
      await t.test(title, () => run().then(() => (passed = true)))
      if (passed) return
      const shown = await page.locator('.sk').allInnerTexts()
      throw new Error(`the later steps build on this one. The page showed:\n${shown.join('\n')}`)
    },

    /** In a window of its own: behind another tab, a page draws once a second and every click takes two. */
    openSecondTab: async () => openWindow(await context.storageState()),

    async openWorkspace() {
      await button('Choose workspace').click()
      const picker = page.getByRole('dialog', { name: 'Select Workspace Directory' })
      await button('Edit path', picker).click()
      await picker.getByRole('textbox', { name: 'Edit path' }).fill(workspace)
      await page.keyboard.press('Enter')
      await button('Open', picker).click()
      await picker.waitFor({ state: 'detached' })
      await page.getByRole('button', { name: /^Access mode/ }).click()
      await page.getByRole('menuitem', { name: /自动审查/ }).click()
      await page.getByRole('button', { name: /^Access mode.*自动审查/ }).waitFor()
    },

    async say(prompt) {
      await composer.fill(prompt)
      await composer.press('Enter')
    },

    /** Runs `visit` on one page of the settings, and closes them again. */
    async inSettings(section, visit) {
      await button('Account menu').click()
      await page.getByRole('menuitem', { name: 'Settings' }).click()
      const dialog = page.getByRole('dialog')
      await button(section, dialog).click()
      await visit(dialog)
      await page.keyboard.press('Escape')
      await dialog.waitFor({ state: 'detached' })
    },

    /** Sends a request as a script on this machine would. It has the browser's login. */
    async post(route, payload, headers) {
      const cookie = (await context.cookies()).map(({ name, value }) => `${name}=${value}`).join('; ')
      return fetch(new URL(route, url), {
        method: 'POST',
        headers: { 'content-type': 'application/json', cookie, ...headers },
        body: JSON.stringify({ type: 'client-request', rpcId: '1', method: 'call', payload }),
      })
    },
  }
}
