"""Running deja in a sealed environment, timing it, and printing figures."""

import json
import os
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path


class Deja:
    def __init__(self, home, data):
        self.program, self.home, self.data = str(Path(os.environ["DEJA"]).resolve()), home, data
        self.env = {"HOME": str(home), "DEJA_HOME": str(data), "XDG_CONFIG_HOME": str(data.parent / "config"), "TZ": "UTC"}

    def start(self, *args, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | streams
        return subprocess.Popen([self.program, *args], env=self.env, cwd=self.data.parent, **streams)

    def run(self, *args, stdin=b""):
        done = subprocess.run([self.program, *args], env=self.env, cwd=self.data.parent, input=stdin, capture_output=True)
        if done.returncode:
            raise SystemExit(f"deja {args[0]} failed: {done.stderr.decode()}")
        return done.stdout

    def json(self, command, *args):
        return json.loads(self.run(command, "--json", *args))

    def measure(self, *args):
        """Seconds, and peak resident megabytes."""
        began = time.perf_counter()
        child = self.start(*args)
        peak = 0
        # The kernel's own figure for a child counts the memory of the parent that forked it.
        while child.poll() is None:
            peak = max(peak, status(child.pid, "VmHWM"))
            time.sleep(0.02)
        if child.returncode:
            raise SystemExit(f"deja {args[0]} failed")
        return time.perf_counter() - began, peak

    @contextmanager
    def watching(self):
        indexer = self.start("watch")
        try:
            while not (self.data / "control.sock").exists():
                time.sleep(0.01)
            self.run("index")
            yield indexer.pid
        finally:
            self.run("stop")
            indexer.wait()


def status(pid, field):
    """A field of /proc/PID/status, in megabytes."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith(field + ":")), 0)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def seconds(work, *args, **options):
    began = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - began


def median_seconds(work, times):
    return statistics.median(seconds(work) for _ in range(times))


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def disk_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*") if path.is_file())


def duration(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"


def report(name, figure):
    print(f"{name:58} {figure}", flush=True)


def sample_lines(home, limit_bytes=40 << 20):
    """Real records to build other stores from: a list of lines for each transcript."""
    transcripts, size = [], 0
    for path in sorted(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.name):
        transcripts.append([line + b"\n" for line in path.read_bytes().split(b"\n") if line.startswith(b"{") and line.endswith(b"}")])
        size += path.stat().st_size
        if size >= limit_bytes:
            break
    if not transcripts:
        raise SystemExit(f"this part needs Claude Code transcripts under {home}")
    return transcripts


def turn(text, cwd="/srv/bench"):
    record = {"type": "user", "cwd": cwd, "timestamp": "2026-03-14T09:00:00Z", "message": {"role": "user", "content": text}}
    return json.dumps(record).encode() + b"\n"


def append(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(content)
