// Preloaded into `dsh web`, which otherwise does not start from the wheel, with or without this plugin: the wheel holds
// the directory picker only below the browse picker, where the workspace controller cannot see it.

const NAME = '@deepseek-ai/dsh-host-directory-picker'
const SNAPSHOT = process.platform === 'win32' ? 'file:///C:/snapshot' : 'file:///snapshot'
const url = `${SNAPSHOT}/node/node_modules/@deepseek-ai/dsh/node_modules/${NAME}-browse/node_modules/${NAME}/lib/index.js`

require('node:module').registerHooks({
  resolve: (name, context, next) => (name === NAME ? { url, shortCircuit: true } : next(name, context)),
})
