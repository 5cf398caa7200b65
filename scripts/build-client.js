// Bundles client/ into dist/client.js: one classic script, in the wrapper that DSH's module loader expects.

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { root, run, targetDir } from './run.js'

const { name, devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/**
 * In a checkout where nobody ran `npm install`, esbuild alone is fetched, into the build folder.
 * @returns {typeof import('esbuild')}
 */
function loadEsbuild() {
  const prefix = join(targetDir, `esbuild-${devDependencies.esbuild}`)
  const require = createRequire(import.meta.url)
  try {
    return require(require.resolve('esbuild', { paths: [root, prefix] }))
  } catch {
    // The flags of an npm that is running this script would otherwise be inherited.
    const flags = ['--no-global', '--no-dry-run', '--no-save', '--no-audit', '--no-fund', '--ignore-scripts']
    run('npm', ['install', '--prefix', prefix, ...flags, `esbuild@${devDependencies.esbuild}`], {
      stdio: ['ignore', 2, 2],
    })
    return require(join(prefix, 'node_modules', 'esbuild'))
  }
}

loadEsbuild().buildSync({
  absWorkingDir: root,
  entryPoints: ['client/index.js'],
  outfile: 'dist/client.js',
  bundle: true,
  format: 'cjs',
  target: 'es2022',
  charset: 'utf8',
  jsx: 'automatic',
  loader: { '.css': 'text' },
  external: ['react', 'react/jsx-runtime', '@deepseek-ai/dsh-client-ui-primitives'],
  banner: { js: `window.__ModuleLoader__.load({ id: ${JSON.stringify(name)}, factory(require) { const module = {};` },
  footer: { js: 'return module.exports } })' },
})
