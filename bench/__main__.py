"""deja's benchmark.

    python3 bench HOME [PART...]

HOME is any directory with agents' stores in it; it is only read. The parts are `history` (the
default), `live`, `idle`, `small`, `large`, `sqlite`, `appends` and `sync`, or `all`. All but `history`
and `sync` build their stores in a temporary directory, from the Claude Code transcripts in HOME.
It needs Linux, `zstd` and `rg`, and builds the release binary unless DEJA names one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import history
import live
import shapes
import sync

PARTS = {
    "history": history.run,
    "live": live.latency,
    "idle": live.idle,
    "small": shapes.small_sessions,
    "large": shapes.large_session,
    "sqlite": shapes.database,
    "appends": live.appends,
    "sync": sync.run,
}


def main():
    names = list(PARTS) if sys.argv[2:] == ["all"] else sys.argv[2:] or ["history"]
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir() or set(names) - set(PARTS):
        sys.exit(__doc__)
    missing = [program for program in ("zstd", "rg") if not shutil.which(program)]
    if missing and "history" in names:
        sys.exit(f"The yardsticks need {' and '.join(missing)} on PATH.")
    if "DEJA" not in os.environ:
        root = Path(__file__).resolve().parent.parent
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=root, check=True)
        os.environ["DEJA"] = str(root / "target/release/deja")
    for name in names:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="deja-bench-") as scratch:
            PARTS[name](Path(sys.argv[1]).resolve(), Path(scratch))


main()
