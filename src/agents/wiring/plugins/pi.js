// deja's extension for pi and its forks. They have no command hooks, so this hands each event to `deja hook`.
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

/** @type {(event: string, session: import("@earendil-works/pi-coding-agent").ExtensionContext, fields?: object) => Promise<string>} */
const tell = (event, { cwd, sessionManager }, fields) =>
  ask({ hook_event_name: event, session_id: sessionManager.getSessionId(), cwd, ...fields })

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  pi.on("before_agent_start", async (event, session) => {
    // Another extension may start a run too.
    if (!("prompt" in event)) return
    const content = await tell("UserPromptSubmit", session, { prompt: event.prompt })
    if (content) return { message: { customType: "deja", content, display: false } }
  })
  pi.on("tool_result", async ({ toolName, input, content, structuredContent, isError, parentToolCallId }, session) => {
    // The result of a call inside a script goes to the script.
    if (parentToolCallId) return
    const printed = content.map((part) => (part.type === "text" ? part.text : "")).join("\n")
    const tool_response = { output: printed.replace(/\nCommand exited with code \d+$/, ""), exit_code: Number(isError) }
    const text = await tell("PostToolUse", session, { tool_name: toolName, tool_input: input, tool_response })
    if (text) return { content: [...content, { type: "text", text }], structuredContent }
  })
  pi.on("session_compact", async (_event, session) => {
    await tell("PostCompact", session)
  })
}
