"""Measures reporting beside Linux perf and samply, and checks that they agree.

The two recordings take a minute to make and 0.8 GB. They stay in build/bench until it is removed.
"""

import json
import os
import re
import sys
from pathlib import Path

from timing import ROOT, Cost, cost, profkit_argument
from harness import WORKLOADS, parse_folded, run

SAMPLY = ROOT / "build" / "conda" / "samply" / "bin" / "samply"
PERF_ROW = re.compile(r"^ +[\d.]+% +([\d.]+)% +\S+ +(\S+) .*?\[[.k]\] (?!0x)", re.MULTILINE)


def record(name: str, *arguments: object) -> None:
    if not Path(name).exists():
        env = {**os.environ, "NODE_PATH": str(Path("node_modules").resolve())}
        run("perf", "record", "-q", "-e", "cpu-clock", "-o", "unfinished", *arguments, env=env)
        Path("unfinished").rename(name)


def make_recordings() -> None:
    """In build/bench, which becomes the working directory."""
    folder = ROOT / "build" / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    python = run("python3", "-c", "import sys; print(sys.executable)").stdout.strip()
    stacks = ["--call-graph", "dwarf", *(["--user-callchains"] if os.geteuid() else [])]
    record("dwarf.data", "-F", 4000, *stacks, python, WORKLOADS / "interpreter.py", 40)
    if not Path("node_modules").exists():
        run("npm", "install", "--silent", "--prefix", ".", "typescript@5.6")
    node = ["node", "--perf-basic-prof", WORKLOADS / "transpile.js", 35]
    record("fp.data", "-F", 25000, "-g", *(["--user-callchains"] if os.geteuid() else []), *node)


def show(work: str, ours: Cost, peers: dict[str, Cost]) -> None:
    print(f"{work}\n  {'profkit':14}{ours}")
    for name, theirs in peers.items():
        print(f"  {name:14}{theirs} {theirs.seconds / ours.seconds:6.1f} times as long")


def check(what: str, agrees: bool) -> None:
    if not agrees:
        sys.exit(f"the answers differ: {what}")
    print(f"  agreed: {what}")


def check_against_perf(profkit: Path, recording: str, table: str) -> None:
    flags = ["-i", recording, "--no-inline", "--sort", "dso,func", "-f", "json"]
    report = json.loads(run(profkit, "report", *flags).stdout)
    event = report["events"][0]
    stats = run("perf", "report", "-i", recording, "--stats").stdout
    check(
        f"{event['samples']} samples",
        bool(re.search(rf"SAMPLE events: +{event['samples']}", stats)),
    )

    # By rank, because perf shortens C++ names, and of two aliases may pick the other. It names
    # overlapping JIT code by another rule, and splits an unnamed function by address.
    rows = [(float(share), dso) for share, dso in PERF_ROW.findall(table) if dso != "[JIT]"]
    native = [
        item for item in report["items"] if item["dso"] != "[anon]" and "+0x" not in item["func"]
    ]
    pairs = list(zip(native, sorted(rows, reverse=True)))[:10]
    gap = max(abs(100 * item["self"][0] / event["total"] - share) for item, (share, _) in pairs)
    same = len(pairs) == 10 and all(item["dso"].endswith(dso) for item, (_, dso) in pairs)
    check(f"the ten hottest named native functions, within {gap:.2f} points", same and gap < 0.05)


def tables(profkit: Path, recording: str) -> None:
    flags = ["-i", recording, "--children", "--no-inline"]
    ours = cost(profkit, "report", *flags)
    peers = {
        "perf report": cost("perf", "report", *flags, "-g", "none", rounds=3, output="perf.txt")
    }
    if SAMPLY.exists():
        save = ["--save-only", "-o", "samply.json"]
        peers["samply import"] = cost(SAMPLY, "import", *save, recording, rounds=3)
    show(f"report --children --no-inline, {recording}", ours, peers)
    flags = ["-i", recording]
    default = {}
    if recording == "dwarf.data":  # on the other, perf takes 17 GB
        default["perf report"] = cost("perf", "report", *flags, "--stdio", rounds=1)
    show(f"report with no flags, {recording}", cost(profkit, "report", *flags), default)
    check_against_perf(profkit, recording, Path("perf.txt").read_text(errors="replace"))


def folded(profkit: Path) -> None:
    ours = cost(profkit, "report", "-i", "dwarf.data", "-f", "folded", output="ours.txt")
    theirs = cost("perf", "script", "-i", "dwarf.data", "--inline", rounds=3, output="perf.txt")
    show("report -f folded with inline frames, dwarf.data", ours, {"perf script": theirs})
    periods = re.findall(r" (\d+) +cpu-clock", Path("perf.txt").read_text(errors="replace"))
    total = sum(parse_folded(Path("ours.txt").read_text()).values())
    check(f"a total weight of {total}", total == sum(map(int, periods)))


def script(profkit: Path, recording: str) -> None:
    ours = cost(profkit, "script", "-i", recording)
    theirs = cost("perf", "script", "-i", recording, rounds=1)
    show(f"script, {recording}", ours, {"perf script": theirs})
    fields = ["script", "-i", recording, "-F", "tid,time,period"]
    mine, perfs = (sorted(run(tool, *fields).stdout.splitlines()) for tool in (profkit, "perf"))
    check(f"the thread, time and period of {len(mine)} samples", mine == perfs)


def main() -> None:
    profkit = profkit_argument(__doc__)
    make_recordings()
    tables(profkit, "dwarf.data")
    folded(profkit)
    tables(profkit, "fp.data")
    script(profkit, "dwarf.data")
    script(profkit, "fp.data")
    print(f"medians of wall time; load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} CPUs")


if __name__ == "__main__":
    main()
