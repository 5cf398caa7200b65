// What makes a part of the page hard to read, as the browser has laid it out and coloured it.

/** Runs in the page. */
function findFaults(root) {
  const MIN_CONTRAST = 4.5
  const paint = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  /** Of colours that are laid one over the other. */
  const luminance = (colours) => {
    for (const colour of ['white', ...colours]) {
      paint.fillStyle = colour
      paint.fillRect(0, 0, 1, 1)
    }
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    const [red, green, blue] = [...paint.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
  }
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : []
  const contrast = (element, pseudo) => {
    const colours = behind(element)
    const both = [luminance(colours), luminance([...colours, getComputedStyle(element, pseudo).color])]
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05)
  }

  const faults = []
  const edge = root.getBoundingClientRect().right
  for (const element of root.querySelectorAll('*')) {
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE)
    const shown = element.placeholder || element.selectedOptions?.[0]?.text
    const text = shown || own.reduce((text, node) => text + node.data, '').trim()
    if (!text || !element.checkVisibility() || element.closest(':disabled')) continue
    const ratio = contrast(element, element.placeholder ? '::placeholder' : null)
    const { width, height, right } = element.getBoundingClientRect()
    if (ratio < MIN_CONTRAST) faults.push(`a contrast of ${ratio.toFixed(2)}: ${text}`)
    if (right > edge + 1) faults.push(`past the edge: ${text}`)
    if (text.length > 8 && width < 60 && height > width) faults.push(`squeezed: ${text}`)
  }
  return faults
}

/** Lists the faint, squeezed and cut-off text within a locator, in both themes. */
export async function illegible(locator) {
  const page = locator.page()
  const faults = []
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme })
    await page.waitForFunction(
      (dark) => document.body.hasAttribute('data-ds-dark-theme') === dark,
      colorScheme === 'dark',
    )
    await locator.evaluate((root) => root.getAnimations({ subtree: true }).map((animation) => animation.cancel()))
    faults.push(...(await locator.evaluate(findFaults)).map((fault) => `${colorScheme}: ${fault}`))
  }
  return faults
}
