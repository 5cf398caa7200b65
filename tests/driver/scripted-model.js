// A loopback stand-in for the DeepSeek chat-completions endpoint that plays back a script.
//
// A reply is one of:
//   'text'                              plain assistant text
//   { tool, args }                      one tool call
//   [{ tool, args }, ...]               several tool calls in one assistant message
//   { text, reasoning, finish }         text with a thinking part or another finish_reason
//   { status }                          an HTTP error
//   { hang: true }                      headers, then silence until the client gives up
//   (request) => reply                  decided when the request arrives; may be async
// Any object reply may also carry delayMs.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'

const SESSION_HEADER = 'x-deepseek-harness-session-id'
const COMPACTION_HEADER = 'x-deepseek-harness-compact'

/**
 * @param {object} script
 * @param {Array} [script.steps] replies to the top-level agent; "done" once they run out
 * @param {Array} [script.subagentSteps] replies to every other agent, in arrival order
 * @param {Array} [script.reviewer] replies to a plugin's own requests; HTTP 400 once they run out
 * @returns {Promise<{url: string, requests: object[], close: () => Promise<void>}>}
 */
export async function startScriptedModel({ steps = [], subagentSteps = [], reviewer = [] } = {}) {
  const queues = { agent: [...steps], subagent: [...subagentSteps], plugin: [...reviewer] }
  const fallback = {
    agent: 'done',
    subagent: 'done',
    plugin: { status: 400 },
    title: 'Scripted run',
    compaction: 'summary',
  }
  const requests = []
  let rootSession
  let calls = 0

  function classify(headers, body) {
    if (headers[COMPACTION_HEADER]) return 'compaction'
    if (body.tools?.length) {
      rootSession ??= headers[SESSION_HEADER]
      return headers[SESSION_HEADER] === rootSession ? 'agent' : 'subagent'
    }
    // Nothing on the wire marks a title request, so go by its prompt and its small token cap.
    const opening = String(body.messages[0]?.content).slice(0, 80)
    return body.max_tokens <= 64 && /\btitle\b/i.test(opening) ? 'title' : 'plugin'
  }

  async function serve(req, res) {
    if (req.method !== 'POST' || !req.url.endsWith('/chat/completions')) return sendError(res, 404)
    const body = JSON.parse(Buffer.concat(await req.toArray()))
    const kind = classify(req.headers, body)
    const request = { kind, at: Date.now(), sessionId: req.headers[SESSION_HEADER], body }
    requests.push(request)

    let reply = queues[kind]?.shift() ?? fallback[kind]
    if (typeof reply === 'function') reply = await reply(request)
    if (typeof reply === 'string') reply = { text: reply }
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false })
    if (reply.status) return sendError(res, reply.status)

    res.writeHead(200, { 'content-type': 'text/event-stream' })
    if (reply.hang) return res.flushHeaders()
    const send = (chunk) => res.write(`data: ${JSON.stringify(chunk)}\n\n`)
    const delta = (value, finish = null) => send({ choices: [{ index: 0, delta: value, finish_reason: finish }] })
    const toolCalls = Array.isArray(reply) ? reply : reply.tool ? [reply] : []

    if (reply.reasoning) delta({ reasoning_content: reply.reasoning })
    if (reply.text) delta({ content: reply.text })
    toolCalls.forEach(({ tool, args = {} }, index) => {
      const call = { name: tool, arguments: JSON.stringify(args) }
      delta({ tool_calls: [{ index, id: `call_${++calls}`, type: 'function', function: call }] })
    })
    delta({}, reply.finish ?? (toolCalls.length ? 'tool_calls' : 'stop'))
    send({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } })
    res.end('data: [DONE]\n\n')
  }

  const failures = []
  const server = createServer((req, res) => {
    serve(req, res).catch((error) => {
      failures.push(error)
      if (res.headersSent) res.end()
      else sendError(res, 400)
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Stops the server and rethrows the first error from a scripted function, such as an assertion. */
    async close() {
      server.close()
      server.closeAllConnections()
      if (failures.length) throw failures[0]
    },
  }
}

function sendError(res, status) {
  res.writeHead(status, { 'content-type': 'application/json' })
  res.end(JSON.stringify({ error: { message: `scripted HTTP ${status}` } }))
}
