"""Stores of unusual shape: very many sessions, one very long one, and one very large database."""

import itertools
import json
import re
import sqlite3

from support import Deja, append, disk_bytes, duration, median_seconds, report, sample_lines, seconds, turn

ID = re.compile(rb'(?<=")(?:[0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?:toolu|msg|req)_)')


def endless_lines(home):
    """The sample's records over and over, each round under ids of its own."""
    lines = [line for transcript in sample_lines(home) for line in transcript]
    for number in itertools.count():
        yield from (ID.sub(lambda found: b"%s%d" % (found[0], number), line) for line in lines)


def write_long_session(home, path, megabytes):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        for line in itertools.takewhile(lambda _: file.tell() < megabytes * 1e6, endless_lines(home)):
            file.write(line)


def write_small_sessions(home, target, count=20_000):
    lines = (line for line in endless_lines(home) if len(line) < 2000)
    for number in range(count):
        opening = turn(f"small session number{number}", f"/srv/bench/p{number % 100}")
        append(target / f".claude/projects/p{number % 100}/s{number}.jsonl", opening + b"".join(itertools.islice(lines, 6)))


def report_first_index(deja, name):
    took, peak = deja.measure("index")
    report(f"{name}: first index", f"{duration(took)}, {peak:.0f} MB at its peak, {disk_bytes(deja.data) / 1e6:.0f} MB on disk")


def small_sessions(home, scratch):
    deja = Deja(scratch / "home", scratch / "data")
    write_small_sessions(home, deja.home)
    report_first_index(deja, f"20,000 sessions, {disk_bytes(deja.home) / 1e6:.0f} MB")
    report("deja index with nothing new", duration(median_seconds(lambda: deja.run("index"), 5)))
    report("deja search, whole process, no indexer", duration(median_seconds(lambda: deja.run("search", "failing test"), 5)))
    with deja.watching():
        report("deja search, whole process, beside an indexer", duration(median_seconds(lambda: deja.run("search", "failing test"), 11)))


def large_session(home, scratch):
    deja = Deja(scratch / "home", scratch / "data")
    path = deja.home / ".claude/projects/p/large.jsonl"
    write_long_session(home, path, 500)
    report_first_index(deja, "One session of 500 MB")
    numbers = itertools.count()
    one_more = lambda: (append(path, turn(f"one more {next(numbers)}")), deja.run("index"))
    report("deja index after one more line", duration(median_seconds(one_more, 5)))


def database(home, scratch):
    """opencode's tables and indexes, with the sample's records as tool output."""
    deja = Deja(scratch / "home", scratch / "data")
    path = deja.home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    store = sqlite3.connect(path)
    store.executescript("""
        PRAGMA journal_mode = WAL;
        CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created, time_updated, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created, time_updated, data);
        CREATE INDEX message_session ON message (session_id, time_created, id);
        CREATE INDEX part_message ON part (message_id, id);
        CREATE INDEX part_session ON part (session_id);
    """)
    outputs, now = (line.decode(errors="replace") for line in endless_lines(home)), 1_773_000_000_000
    for session in (f"ses_{number:05}" for number in itertools.takewhile(lambda _: path.stat().st_size < 1e9, itertools.count())):
        store.execute("INSERT INTO session VALUES (?, NULL, '/srv/bench', ?, ?, ?)", (session, session, now, now))
        for step in range(100):
            message, now = f"msg_{session}_{step:03}", now + 1
            tool = {"type": "tool", "tool": "read" if step % 4 else "bash", "callID": message,
                    "state": {"status": "completed", "input": {"command": "make"}, "output": next(outputs), "metadata": {"exit": 0}}}
            part = tool if step else {"type": "text", "text": f"question of {session}"}
            store.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (message, session, now, now, json.dumps({"role": "assistant" if step else "user"})))
            store.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", (f"prt_{message}", message, session, now, now, json.dumps(part)))
        store.commit()
    report_first_index(deja, f"SQLite store of {path.stat().st_size / 1e9:.1f} GB")
    changed = json.dumps({"type": "text", "text": "a changed row"})
    store.execute("UPDATE part SET data = ?, time_updated = ? WHERE id = 'prt_msg_ses_00007_000'", (changed, now + 1))
    store.execute("UPDATE session SET time_updated = ? WHERE id = 'ses_00007'", (now + 1,))
    store.commit()
    report("deja index after one changed row", duration(seconds(deja.run, "index")))
    if deja.json("show", "opencode:ses_00007")["turns"][0]["text"] != "a changed row":
        raise SystemExit("the changed row was not indexed")
