"""deja's plugin for Hermes Agent, which hands each event to `deja hook`."""

import json
import subprocess
from typing import Any

from agent.runtime_cwd import resolve_agent_cwd  # type: ignore[import-not-found]

DEJA = "__DEJA__"
# deja keeps a shorter deadline of its own. This one is for a binary that cannot.
DEADLINE_SECONDS = 5
# Elsewhere Hermes talks to whoever writes to it in a chat, and they may not read this history.
LOCAL_PLATFORMS = {"cli", "tui", "desktop"}

# The sessions that deja speaks to, each with the fields that name it in a payload.
listeners: dict[str, dict[str, str]] = {}


def tell(event: str, session: str, **fields: object) -> str:
    """Return the text that deja has for the model, which is "" after any failure."""
    if session not in listeners:
        return ""
    try:
        payload = {"hook_event_name": event, "cwd": str(resolve_agent_cwd()), **listeners[session], **fields}
        printed = subprocess.run(
            [DEJA, "hook", "hermes"],
            input=json.dumps(payload).encode(),
            capture_output=True,
            timeout=DEADLINE_SECONDS,
            check=False,
        ).stdout
        return str(json.loads(printed)["hookSpecificOutput"]["additionalContext"])
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""


def before_turn(session_id: str, user_message: object, platform: str, **_: object) -> str:
    """Return what Hermes appends to the prompt."""
    if platform in LOCAL_PLATFORMS:
        listeners[session_id] = {"session_id": session_id}
    return tell("UserPromptSubmit", session_id, prompt=user_message)


def subagent_starts(parent_session_id: str, child_session_id: str, **_: object) -> None:
    """Let a sub-agent hear what its parent may."""
    if parent_session_id in listeners:
        listeners[child_session_id] = {**listeners[parent_session_id], "agent_id": child_session_id}


def after_tool(session_id: str, tool_name: str, args: object, result: str, **_: object) -> str | None:
    """Return the result with deja's line as a field. Hermes takes an edit for failed if its JSON breaks."""
    try:
        report = json.loads(result)
    except (TypeError, ValueError):
        return None
    if not isinstance(report, dict):
        return None
    line = tell("PostToolUse", session_id, tool_name=tool_name, tool_input=args, tool_response=report)
    return json.dumps({**report, "history": line}, ensure_ascii=False) if line else None


def register(host: Any) -> None:
    """Called by Hermes as it loads the plugin."""
    host.register_hook("pre_llm_call", before_turn)
    host.register_hook("subagent_start", subagent_starts)
    host.register_hook("transform_tool_result", after_tool)
