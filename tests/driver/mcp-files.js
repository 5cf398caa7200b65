// A small MCP server on stdio that reads, writes, moves and deletes files below the folder that it is given, and
// runs SQL on `server.db` there.

import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { resolve, sep } from 'node:path'
import { createInterface } from 'node:readline'
import { DatabaseSync } from 'node:sqlite'

const METHOD_NOT_FOUND = -32601
const root = resolve(process.argv[2])

function inRoot(path) {
  const absolute = resolve(root, path)
  if (!absolute.startsWith(root + sep)) throw new Error(`${path} is outside ${root}`)
  return absolute
}

const TOOLS = {
  read_text_file: { keys: ['path'], run: ({ path }) => readFileSync(inRoot(path), 'utf8') },
  list_directory: { keys: ['path'], run: ({ path }) => readdirSync(inRoot(path)).join('\n') },
  write_file: { keys: ['path', 'content'], run: ({ path, content }) => writeFileSync(inRoot(path), content) },
  move_file: {
    keys: ['source', 'destination'],
    run: ({ source, destination }) => renameSync(inRoot(source), inRoot(destination)),
  },
  delete_path: { keys: ['path'], run: ({ path }) => rmSync(inRoot(path), { recursive: true }) },
  execute_sql: { keys: ['query'], run: ({ query }) => new DatabaseSync(inRoot('server.db')).exec(query) },
}

const describe = ([name, { keys }]) => ({
  name,
  description: name.replaceAll('_', ' '),
  inputSchema: {
    type: 'object',
    properties: Object.fromEntries(keys.map((key) => [key, { type: 'string' }])),
    required: keys,
  },
})

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'files', version: '1.0.0' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: Object.entries(TOOLS).map(describe) }),
  'tools/call'({ name, arguments: args }) {
    try {
      return { content: [{ type: 'text', text: TOOLS[name].run(args) ?? 'done' }] }
    } catch (error) {
      return { isError: true, content: [{ type: 'text', text: error.message }] }
    }
  },
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  const answer = METHODS[method]
    ? { result: METHODS[method](params) }
    : { error: { code: METHOD_NOT_FOUND, message: `no method ${method}` } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
