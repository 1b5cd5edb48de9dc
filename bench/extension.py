"""Reasonix's side of the extension protocol, as far as timing needs it."""

import json
import subprocess
import time

POINTS = ["input.receive", "agent.before_start", "tool.after", "compaction.prepare", "session.start"]


class Extension:
    def __init__(self, deja, project):
        began = time.perf_counter()
        self.process, self.count = deja.start("reasonix-ext", stdin=subprocess.PIPE, stdout=subprocess.PIPE), 0
        self.call("extension/initialize", {
            "protocolVersion": "2",
            "protocolId": "reasonix.extension.v2",
            "manifest": {"intercepts": POINTS, "capabilities": ["interceptors", "ui"]},
            "session": {"sessionId": "boot-1", "workspaceRoot": project, "generation": 1},
        })
        self.handshake = time.perf_counter() - began
        self.send({"method": "extension/initialized", "params": {}})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def call(self, method, params):
        self.count += 1
        self.send({"id": self.count, "method": method, "params": params})
        while "method" in (message := json.loads(self.process.stdout.readline())):
            self.send({"id": message["id"], "result": {"accepted": True}})
        return message["result"]

    def intercept(self, event, payload):
        """Seconds from request to answer, and the replacement if there is one."""
        began = time.perf_counter()
        result = self.call("extension/intercept", {"event": event, "seq": self.count, "payload": payload, "timeoutMillis": 5000})
        return time.perf_counter() - began, result.get("replacement")

    def prompt(self, text, session):
        answer = self.intercept("input.receive", {"text": text})
        self.intercept("agent.before_start", {"model": "bench", "toolCount": 1, "sessionId": session})
        return answer

    def close(self):
        self.process.stdin.close()
        self.process.wait()
