"""The running indexer: how soon a line can be found, and what running costs."""

import itertools
import json
import statistics
import time
from pathlib import Path

from shapes import endless_lines, write_long_session, write_small_sessions
from support import Deja, append, cpu_seconds, disk_bytes, duration, median_seconds, percentile, report, status, turn

ROUNDS = 40
IDLE_SECONDS = 300
APPENDS = 50_000
APPENDS_A_SECOND = 250


def until_found(deja, word):
    """Seconds until another process finds a word. An exact phrase, so that no near spelling counts."""
    began = time.perf_counter()
    while not deja.json("search", "--", f'"{word}"')["hits"]:
        if time.perf_counter() - began > 60:
            raise SystemExit(f"{word} was never indexed")
        time.sleep(0.005)
    return time.perf_counter() - began


def latency(home, scratch):
    deja = Deja(scratch / "home", scratch / "data")
    projects, words = deja.home / ".claude/projects", (f"marker{number}x" for number in itertools.count())
    write_long_session(home, projects / "p/large.jsonl", 200)
    write_long_session(home, projects / "p/small.jsonl", 0.1)
    places = {
        "Line in a small session": lambda word: projects / "p/small.jsonl",
        "Line in a 200 MB session": lambda word: projects / "p/large.jsonl",
        "New file": lambda word: projects / f"p/{word}.jsonl",
        "New directory": lambda word: projects / f"{word}/{word}.jsonl",
    }
    deja.run("index")
    with deja.watching() as indexer:
        for name, place in places.items():
            times, cpu = [], cpu_seconds(indexer)
            for word in itertools.islice(words, ROUNDS):
                time.sleep(0.3)
                append(place(word), turn(word))
                times.append(until_found(deja, word))
            cpu = (cpu_seconds(indexer) - cpu) / ROUNDS
            report(f"{name}: median / p95 / CPU each", " / ".join(map(duration, (statistics.median(times), percentile(times, 0.95), cpu))))
        time.sleep(0.3)
        lines = [{"type": "session", "id": "first", "cwd": "/srv/bench"}, {"type": "message", "message": {"role": "user", "content": "newagentx"}}]
        append(deja.home / ".pi/agent/sessions/--srv-bench--/t_first.jsonl", "".join(json.dumps(line) + "\n" for line in lines).encode())
        report("An agent's first session ever", duration(until_found(deja, "newagentx")))
        time.sleep(35)
        append(projects / "p/large.jsonl", turn("restedx"))
        report("Line in the 200 MB session after a rest", duration(until_found(deja, "restedx")))


def idle(home, scratch):
    deja = Deja(scratch / "home", scratch / "data")
    write_small_sessions(home, deja.home)
    with deja.watching() as indexer:
        time.sleep(40)
        written = lambda: int(Path(f"/proc/{indexer}/io").read_text().split("\nwrite_bytes:")[1].split()[0])
        cpu, before = cpu_seconds(indexer), written()
        time.sleep(IDLE_SECONDS)
        share = 100 * (cpu_seconds(indexer) - cpu) / IDLE_SECONDS
        figures = f"{share:.3f}% of a core, {status(indexer, 'VmRSS'):.0f} MB resident, {written() - before} bytes written"
        report(f"Idle for {IDLE_SECONDS} s after indexing 20,000 transcripts", figures)


def appends(home, scratch):
    """One line at a time, to 25 sessions in turn, of which five are active at once."""
    live, fresh = Deja(scratch / "home", scratch / "live"), Deja(scratch / "home", scratch / "fresh")
    live.home.mkdir()
    streams = [itertools.islice(endless_lines(home), 2000 * number, None) for number in range(5)]
    with live.watching():
        began = time.perf_counter()
        for number in range(APPENDS):
            append(live.home / f".claude/projects/p/s{number // 10_000}-{number % 5}.jsonl", next(streams[number % 5]))
            time.sleep(max(0, began + number / APPENDS_A_SECOND - time.perf_counter()))
        live.run("index")
    for name, deja in (("fresh index", fresh), (f"after {APPENDS:,} live appends", live)):
        deja.run("index")
        took = median_seconds(lambda: deja.run("search", "why does the test fail after the commit"), 41)
        events = deja.json("doctor", "--deep")["verified"]["events"]
        report(f"Search and disk, {name}", f"{duration(took)}, {disk_bytes(deja.data) / 1e6:.1f} MB, {events} events")
