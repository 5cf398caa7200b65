// A loopback stand-in for the DeepSeek endpoint that plays back a script. It speaks Messages (DSH 0.2) and chat
// completions (DSH 0.1); `requests` holds both in the shape of a chat completion.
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

import { randomUUID } from 'node:crypto'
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

  function classify(headers, body) {
    if (headers[COMPACTION_HEADER]) return 'compaction'
    if (body.tools?.length) {
      rootSession ??= headers[SESSION_HEADER]
      return headers[SESSION_HEADER] === rootSession ? 'agent' : 'subagent'
    }
    // Nothing on the wire marks a title request, so go by its prompt.
    const opening = String(body.messages[0]?.content).slice(0, 80)
    return /\btitle\b/i.test(opening) ? 'title' : 'plugin'
  }

  async function serve(req, res) {
    const isMessages = req.url.endsWith('/messages')
    if (req.method !== 'POST' || !(isMessages || req.url.endsWith('/chat/completions'))) return sendError(res, 404)
    const sent = JSON.parse(Buffer.concat(await req.toArray()))
    const body = isMessages ? asChat(sent) : sent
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
    const toolCalls = [reply]
      .flat()
      .filter(({ tool }) => tool)
      .map(({ tool, args = {} }) => ({ id: `call_${randomUUID()}`, name: tool, json: JSON.stringify(args) }))
    const send = isMessages ? sendMessage : sendChat
    send(res, reply, toolCalls)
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

function sendChat(res, { reasoning, text, finish }, toolCalls) {
  const send = (chunk) => res.write(`data: ${JSON.stringify(chunk)}\n\n`)
  const delta = (value, reason = null) => send({ choices: [{ index: 0, delta: value, finish_reason: reason }] })
  if (reasoning) delta({ reasoning_content: reasoning })
  if (text) delta({ content: text })
  toolCalls.forEach(({ id, name, json }, index) => {
    delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: json } }] })
  })
  delta({}, finish ?? (toolCalls.length ? 'tool_calls' : 'stop'))
  send({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } })
  res.end('data: [DONE]\n\n')
}

function sendMessage(res, { reasoning, text, finish }, toolCalls) {
  const event = (type, rest) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`)
  let index = 0
  const block = (content_block, delta) => {
    event('content_block_start', { index, content_block })
    event('content_block_delta', { index, delta })
    event('content_block_stop', { index: index++ })
  }
  event('message_start', { message: { id: 'm', model: 'scripted', usage: { input_tokens: 10, output_tokens: 0 } } })
  if (reasoning) block({ type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking: reasoning })
  if (text) block({ type: 'text', text: '' }, { type: 'text_delta', text })
  for (const { id, name, json } of toolCalls)
    block({ type: 'tool_use', id, name, input: {} }, { type: 'input_json_delta', partial_json: json })
  const stop_reason = finish === 'length' ? 'max_tokens' : toolCalls.length ? 'tool_use' : 'end_turn'
  event('message_delta', { delta: { stop_reason }, usage: { output_tokens: 5 } })
  event('message_stop')
  res.end()
}

/** A Messages request in the shape of a chat completion, so that tests read both alike. */
function asChat({ system, messages, tools, ...rest }) {
  const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text = '' }) => text).join(''))
  const flat = messages.flatMap(({ role, content }) =>
    (typeof content === 'string' ? [{ type: 'text', text: content }] : content).flatMap((block) => {
      if (block.type === 'tool_result')
        return { role: 'tool', tool_call_id: block.tool_use_id, content: textOf(block.content) }
      if (block.type === 'tool_use')
        return { role, content: '', tool_calls: [{ id: block.id, function: { name: block.name } }] }
      return block.type === 'text' ? { role, content: block.text } : []
    }),
  )
  const functions = tools?.map(({ input_schema, ...tool }) => ({ function: { ...tool, parameters: input_schema } }))
  return {
    ...rest,
    tools: functions,
    messages: [...(system ? [{ role: 'system', content: textOf(system) }] : []), ...flat],
  }
}
