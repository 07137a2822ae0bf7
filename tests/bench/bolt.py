"""Measures profkit's profiles for BOLT.

  speed    converts one recording of CPython with profkit and with perf2bolt
  effect   optimises SQLite from each kind of profile, and times the results
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import profkit_argument
from paired import Command, compare
import bolt_tools
from harness import WORKLOADS, run


def speed(profkit: Path, rounds: int) -> None:
    python = bolt_tools.link_python(Path("python").resolve())
    timer = ["-e", "cpu-clock:u", "-F", "10000", "-o", "perf.data"]
    run("perf", "record", "--no-buildid-cache", *timer, python, WORKLOADS / "interpreter.py", "10")
    perf2bolt = bolt_tools.tool("perf2bolt")
    commands: dict[str, Command] = {
        "perf2bolt": [perf2bolt, python, "-nl", "-p", "perf.data", "-o", "theirs.fdata"],
        "profkit": [profkit, "report", "-f", "fdata", "-o", "ours.fdata"],
    }
    compare(commands, rounds)
    ours, theirs = (bolt_tools.read_fdata(f"{whose}.fdata")[1] for whose in ("ours", "theirs"))
    if ours != theirs:
        sys.exit("the profiles differ")
    print(f"both have the same {len(ours)} records, of {ours.total()} samples")


def optimise(messages: str, name: str) -> str:
    """Runs the command that profkit printed."""
    bolt_tools.optimise(bolt_tools.next_commands(messages)[0], **{"database.bolt": name})
    return name


def effect(profkit: Path, rounds: int) -> None:
    source = bolt_tools.SOURCES / "database.c"
    run("gcc", "-O2", source, bolt_tools.RELOCATIONS, "-l:libsqlite3.a", "-lm", "-o", "database")
    training, trial = "1", "2"  # seeds: the profile is not of the run that is timed

    run(
        profkit, "record", "-F", "9999", "--call-graph", "none", "--", "./database", 40000, training
    )
    timer = optimise(run(profkit, "report", "-f", "fdata").stderr, "timer")
    simulate = ["cachemiss", "--simulate", "--bolt", "cycles"]
    edges = optimise(run(profkit, *simulate, "--", "./database", 500, training).stderr, "edges")

    binaries = {
        "original": "database",
        "a copy of it": shutil.copy("database", "copy"),
        "timer samples": timer,
        "simulated edges": edges,
    }
    commands: dict[str, Command] = {
        name: [f"./{binary}", 2000, trial] for name, binary in binaries.items()
    }
    if len({run(*command).stdout for command in commands.values()}) != 1:
        sys.exit("the binaries give different results")
    compare(commands, rounds)


def main() -> None:
    profkit = profkit_argument(__doc__)
    if not bolt_tools.tool("llvm-bolt"):
        sys.exit("llvm-bolt is not installed; ./dev test --all installs what this needs")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        speed(profkit, rounds=7)
        effect(profkit, rounds=60)


if __name__ == "__main__":
    main()
