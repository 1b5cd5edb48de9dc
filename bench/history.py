"""A history as it is, against two yardsticks taken in the same run."""

import json
import os
import random
import shutil
import statistics
import subprocess
import time

from extension import Extension
from support import Deja, disk_bytes, duration, median_seconds, percentile, report, seconds

SAMPLED_SESSIONS = 150
PROMPT_CHARACTERS = 400
PROJECTS = 5
NEWEST_SESSIONS = 50


def yardsticks(home):
    """Z: every transcript through zstd. R: one phrase through ripgrep."""
    pipe = "find . -type f -print0 | xargs -0 cat | zstd -1 --single-thread >/dev/null"
    search = ["rg", "-j2", "-c", "-i", "-F", "--hidden", "--no-ignore", "shadow branch", str(home)]
    quiet = {"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
    # On a virtual machine the pipe is at times three times slower than usual, which would flatter deja.
    return (min(seconds(lambda: subprocess.run(pipe, shell=True, cwd=home, check=True)) for _ in range(5)),
            median_seconds(lambda: subprocess.run(search, **quiet), 9))


def workload(deja):
    """The prompts and tool calls of some sessions, by project, to be asked again."""
    sessions = [session for session in deja.json("sessions")["sessions"] if session["project"]]
    busiest = statistics.multimode(session["project"] for session in sessions)[:PROJECTS]
    sessions = [session for session in sessions if session["project"] in busiest]
    work = {}
    for session in random.Random(1).sample(sessions, min(SAMPLED_SESSIONS, len(sessions))):
        shown = deja.json("show", session["session"])
        prompts, tools = work.setdefault(session["project"], ([], []))
        prompts += [turn["text"][:PROMPT_CHARACTERS] for turn in shown["turns"] if turn["role"] == "user"][:5]
        tools += [{"name": "bash", "arguments": json.dumps({"command": call["command"]}), "result": call["output"], "isError": call["ok"] is False}
                  for call in shown["commands"][:8]]
        tools += [{"name": "edit_file", "arguments": json.dumps({"path": edit["path"], "old_string": "a", "new_string": "b"}), "result": "edited"}
                  for edit in shown["edits"][:4]]
    return work


def newest_prompts(deja, sessions):
    """The project that was worked on last, and the prompts of its latest transcripts."""
    sessions = sorted((session for session in sessions if session["project"]), key=lambda session: -os.stat(session["source"]).st_mtime)
    project = sessions[0]["project"]
    shown = [deja.json("show", session["session"]) for session in sessions if session["project"] == project and session in sessions[:NEWEST_SESSIONS]]
    return project, [turn["text"][:PROMPT_CHARACTERS] for session in shown for turn in session["turns"] if turn["role"] == "user"]


def first_index_beside_a_host(deja, project, prompts):
    began = time.perf_counter()
    extension, times, first_recall = Extension(deja, project), [], None
    progress, has_begun = deja.data / "state/progress.json", False
    while progress.exists() or not has_begun and time.perf_counter() - began < 5:
        has_begun |= progress.exists()
        took, replacement = extension.prompt(prompts[len(times) % len(prompts)], "bench")
        times.append(took)
        if replacement and first_recall is None:
            first_recall = time.perf_counter() - began
        time.sleep(0.05)
    extension.close()
    deja.run("stop")
    return times, first_recall


def run(home, scratch):
    deja = Deja(home, scratch / "data")
    z, r = yardsticks(home)
    in_z = lambda value: f"{duration(value)} = {value / z:.2f} Z"
    in_r = lambda value: f"{duration(value)} = R / {r / value:.1f}"
    report("Z", duration(z))
    report("R", duration(r))

    took, peak = deja.measure("index")
    size = sum(source["bytes"] for source in deja.json("sources")["sources"])
    report("Transcripts", f"{size / 2**20:.0f} MiB, {deja.json('status')['sessions']} sessions")
    report("First index", in_z(took))
    report("Its peak memory", f"{peak:.0f} MB")
    report("Disk: log and views", f"{100 * disk_bytes(deja.data) / size:.1f}% (log {100 * disk_bytes(deja.data / 'log') / size:.1f}%)")
    report("deja replay", in_z(deja.measure("replay")[0]))
    report("deja index with nothing new", in_r(median_seconds(lambda: deja.run("index"), 21)))

    work = workload(deja)
    queries = [" ".join(prompt.split()[:12]) for prompts, _ in work.values() for prompt in prompts][:100]
    report("deja search, whole process, no indexer", in_r(statistics.median(seconds(deja.run, "search", "--", query) for query in queries)))

    handshakes, received, after, hooked, spoke = [], [], [], [], 0
    with deja.watching():
        for number, (project, (prompts, tools)) in enumerate(work.items()):
            extension = Extension(deja, project)
            time.sleep(0.5)
            handshakes.append(extension.handshake)
            answers = [extension.prompt(prompt, f"bench-{number}") for prompt in prompts]
            received += [took for took, _ in answers]
            spoke += sum(bool(replacement) for _, replacement in answers)
            after += [extension.intercept("tool.after", tool)[0] for tool in tools]
            extension.close()
            payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"hook-{number}", "cwd": project}
            hooked += [seconds(deja.run, "hook", "claude-code", stdin=json.dumps(payload | {"prompt": prompt}).encode()) for prompt in prompts[:40]]
    report("Extension: start to handshake, median", duration(statistics.median(handshakes)))
    report(f"input.receive, median of {len(received)} ({spoke} answered)", in_r(statistics.median(received)))
    report("input.receive, p99", in_r(percentile(received, 0.99)))
    report(f"tool.after, median of {len(after)}", in_r(statistics.median(after)))
    report("deja hook on a prompt, whole process, median / p95", f"{duration(statistics.median(hooked))} / {duration(percentile(hooked, 0.95))}")

    sessions = deja.json("sessions")["sessions"]
    report("deja forget of one session", in_z(seconds(deja.run, "forget", "--yes", sessions.pop(len(sessions) // 2)["session"])))

    project, prompts = newest_prompts(deja, sessions)
    shutil.rmtree(deja.data)
    times, first_recall = first_index_beside_a_host(deja, project, prompts)
    report(f"input.receive during a first index, p99 of {len(times)}", in_r(percentile(times, 0.99)))
    report("From the extension's start to its first recall", duration(first_recall) if first_recall else "none")
