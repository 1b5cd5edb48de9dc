// deja's plugin for opencode and its forks. They have no command hooks, so this hands each event to `deja hook`.
import { execFile } from "node:child_process"

const DEJA = "__DEJA__"
const AGENT = "__AGENT__"
// deja keeps a shorter deadline of its own. This one is for a binary that cannot.
const DEADLINE_MS = 5000

/**
 * The text that deja has for the model, which is "" after any failure.
 * @param {object} payload
 * @returns {Promise<string>}
 */
const ask = (payload) =>
  new Promise((resolve) => {
    const child = execFile(DEJA, ["hook", AGENT], { timeout: DEADLINE_MS, windowsHide: true }, (_, printed) => resolve(printed))
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then((printed) => JSON.parse(printed).hookSpecificOutput.additionalContext)
    .catch(() => "")

/** @type {(cwd: string) => (event: string, session: string, fields?: object) => Promise<string>} */
const teller = (cwd) => (event, session, fields) => ask({ hook_event_name: event, session_id: session, cwd, ...fields })

/**
 * What version 1 calls.
 * @type {import("@opencode-ai/plugin").Plugin}
 */
const server = async ({ directory }) => {
  const tell = teller(directory)
  return {
    "chat.message": async (_input, { message, parts }) => {
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []))
      if (typed.length === 0) return
      const { id: messageID, sessionID } = message
      const text = await tell("UserPromptSubmit", sessionID, { prompt: typed.join("\n") })
      // Parts are ordered by id.
      if (text) parts.push({ id: `${parts.at(-1)?.id}z`, messageID, sessionID, type: "text", synthetic: true, text })
    },
    "tool.execute.after": async (input, output) => {
      // An MCP tool's result has another shape, and nothing that deja comments on.
      if (typeof output?.output !== "string") return
      const tool_response = { output: output.output, exit_code: output.metadata?.exit }
      const text = await tell("PostToolUse", input.sessionID, { tool_name: input.tool, tool_input: input.args, tool_response })
      if (text) output.output += `\n${text}`
    },
    "experimental.session.compacting": async (input, output) => {
      const text = await tell("PreCompact", input.sessionID)
      if (text) output.context.push(text)
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") await tell("PostCompact", event.properties.sessionID)
    },
  }
}

/**
 * What version 2 calls. Its summarizer is reached only through the system prompt, at the cost of the prefix cache.
 * @type {import("@opencode/plugin").Plugin.Plugin["setup"]}
 */
const setup = async (host) => {
  // Late releases of version 1 call this too, with less to offer.
  if (!host.session?.hook || !host.tool?.hook) return
  const tell = teller(host.location.directory)
  await host.session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await tell("UserPromptSubmit", sessionID, { prompt: prompt.text })
    if (text) await host.session.synthetic({ sessionID, text, resume: false }).catch(() => {})
  })
  await host.tool.hook("execute.after", async (call) => {
    if (call.status !== "completed") return
    const { output, metadata, content = [] } = call.result
    const tool_response = { output: output?.output, exit_code: metadata?.exit }
    const text = await tell("PostToolUse", call.sessionID, { tool_name: call.tool, tool_input: call.input, tool_response })
    if (!text) return
    call.result = { ...call.result, content: typeof content === "string" ? `${content}\n${text}` : [...content, { type: "text", text }] }
  })
  const unloaded = new AbortController()
  const follow = async () => {
    for await (const event of host.event.subscribe({ signal: unloaded.signal })) {
      if (event.type === "session.compaction.ended") await tell("PostCompact", event.data.sessionID)
    }
  }
  follow().catch(() => {})
  return () => unloaded.abort()
}

export default { id: "deja", server, setup }
