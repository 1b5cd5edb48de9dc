"""Two machines and one folder: what the first exchange costs, and what one more line does."""

import contextlib
import json
import statistics
import uuid
from pathlib import Path
from typing import Any

from support import Deja, append, disk_bytes, duration, median_seconds, report, seconds, turn

ROUNDS = 11


def machine(home: Path, scratch: Path, name: str) -> Any:
    """A machine with data and settings of its own. It is given the passphrase on every call, which is the slower way."""
    (scratch / name).mkdir()
    deja = Deja(home, scratch / name / "data")
    deja.env["DEJA_SYNC_PASSPHRASE"] = "a passphrase for the benchmark"
    return deja


def one_line(desk: Any, laptop: Any, transcript: Path, folder: Path, label: str) -> None:
    sending: list[float] = []
    receiving: list[float] = []
    written: list[int] = []
    for _ in range(ROUNDS):
        word = f"marker{uuid.uuid4().hex[:8]}x"
        before = set(folder.glob("*/*"))
        append(transcript, turn(word))
        sending.append(seconds(desk.run, "sync"))
        written.append(sum(file.stat().st_size for file in set(folder.glob("*/*")) - before))
        receiving.append(seconds(laptop.run, "sync"))
        if not laptop.json("search", "--", f'"{word}"')["hits"]:
            raise SystemExit(f"{word} did not arrive")
    for what, times in (("send", sending), ("receive", receiving)):
        report(
            f"One line, {label}: {what}, median / worst",
            f"{duration(statistics.median(times))} / {duration(max(times))}",
        )
    report("Bytes written for it, median / worst", f"{statistics.median(written)} / {max(written)}")


def run(home: Path, scratch: Path) -> None:
    folder, extra = scratch / "folder", scratch / "claude"
    (scratch / "empty").mkdir()
    desk, laptop = machine(home, scratch, "desk"), machine(scratch / "empty", scratch, "laptop")
    # HOME is only read, so the session that grows is a copy of its largest, in a root of its own.
    largest = max(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    transcript = extra / "projects/p/growing.jsonl"
    append(transcript, largest.read_bytes().replace(largest.stem.encode(), b"growing"))
    append(scratch / "desk/config/deja/config.toml", f"[roots]\nclaude-code = [{json.dumps(str(extra))}]\n".encode())

    desk.run("index")
    size = sum(source["bytes"] for source in desk.json("sources")["sources"])
    report(
        "Transcripts", f"{size / 2**20:.0f} MiB; the session that grows has {transcript.stat().st_size / 2**20:.1f} MiB"
    )
    for label, deja in (("send", desk), ("receive", laptop)):
        took, peak = deja.measure("sync", str(folder))
        report(f"First exchange: {label}", f"{duration(took)}, {peak:.0f} MB")
    if laptop.json("status")["sessions"] != desk.json("status")["sessions"]:
        raise SystemExit("the machines have different sessions")
    report(
        "The folder",
        f"{len(list(folder.glob('*/*')))} files, {100 * disk_bytes(folder) / size:.1f}% of the transcripts",
    )
    report("deja sync with nothing new", duration(median_seconds(lambda: desk.run("sync"), ROUNDS)))

    one_line(desk, laptop, transcript, folder, "no indexer")
    with contextlib.ExitStack() as indexers:
        for deja in (desk, laptop):
            indexers.enter_context(deja.watching())
        one_line(desk, laptop, transcript, folder, "indexers running")
