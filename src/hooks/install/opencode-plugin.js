// deja's plugin for opencode, written by `deja install opencode-auto`.
// opencode has no command hooks, so this hands each event to `deja hook opencode`.
import { spawn } from "node:child_process"

const DEJA = "__DEJA__"
// deja keeps a shorter deadline of its own. This one is for a binary that cannot.
const DEADLINE_MS = 5000

// Resolves to the text that deja has for the model, which is "" after any failure.
const ask = (payload) =>
  new Promise((resolve) => {
    const child = spawn(DEJA, ["hook", "opencode"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
    const timer = setTimeout(() => {
      child.kill()
      resolve("")
    }, DEADLINE_MS)
    const finish = (text) => {
      clearTimeout(timer)
      resolve(text)
    }
    let printed = ""
    child.stdout.setEncoding("utf8").on("data", (chunk) => (printed += chunk))
    child.on("error", () => finish("")).on("close", () => finish(printed))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then((printed) => JSON.parse(printed).hookSpecificOutput.additionalContext ?? "")
    .catch(() => "")

export const Deja = async ({ directory }) => {
  const tell = (event, session, fields) => ask({ hook_event_name: event, session_id: session, cwd: directory, ...fields })
  return {
    "chat.message": async (_input, output) => {
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      if (typed.length === 0) return
      const { id: messageID, sessionID } = output.message
      const text = await tell("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      // Parts are ordered by id.
      if (text) output.parts.push({ id: `${output.parts.at(-1).id}z`, messageID, sessionID, type: "text", synthetic: true, text })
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
