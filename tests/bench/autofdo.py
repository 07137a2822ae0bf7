"""Builds the JavaScript engine Duktape with each kind of sample profile, and times the results."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import profkit_argument
from paired import Command, compare
from harness import WORKLOADS, run

DUKTAPE = Path("/usr/share/duktape")
SCRIPT = WORKLOADS / "autofdo" / "mix.js"
# Debian's Valgrind cannot read clang's DWARF 5.
FLAGS = ("-O2", "-gdwarf-4", "-gline-tables-only", "-fdebug-info-for-profiling", f"-I{DUKTAPE}")


def build(name: str, *flags: str) -> str:
    sources = (DUKTAPE / "duktape.c", WORKLOADS / "autofdo" / "javascript.c")
    run("clang", *FLAGS, *flags, *sources, "-lm", "-o", name)
    return f"./{name}"


def effect(profkit: Path, rounds: int) -> None:
    original = build("original")
    training, trial = 1, 2  # seeds: the profile is not of the run that is timed
    timer = ("record", "-e", "cpu-clock", "-F", 9999, "--call-graph", "none")
    run(profkit, *timer, "--", original, SCRIPT, 3000, training)
    run(profkit, "report", "-f", "autofdo", "-o", "timer.prof")
    simulate = ("cachemiss", "--simulate", "-f", "autofdo", "-o", "edges.prof")
    run(profkit, *simulate, "--", original, SCRIPT, 20, training)

    binaries = {
        "original": original,
        "a copy of it": shutil.copy(original, "./copy"),
        "timer samples": build("timer", "-fprofile-sample-use=timer.prof"),
        "simulated edges": build("edges", "-fprofile-sample-use=edges.prof"),
    }
    commands: dict[str, Command] = {
        name: [binary, SCRIPT, 100, trial] for name, binary in binaries.items()
    }
    if len({run(*command).stdout for command in commands.values()}) != 1:
        sys.exit("the binaries give different results")
    compare(commands, rounds, user_only=True)


def main() -> None:
    profkit = profkit_argument(__doc__)
    if not DUKTAPE.exists():
        sys.exit("duktape-dev is not installed; ./dev bench autofdo installs what this needs")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        effect(profkit, rounds=40)


if __name__ == "__main__":
    main()
