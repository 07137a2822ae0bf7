"""Measures profkit's profiles for BOLT.

  speed    converts one recording of CPython with profkit and with perf2bolt
  effect   optimises SQLite from each kind of profile, and times the results

The candidates take turns, in a new order each round, and each is compared with the first one's
run of the same round. So a load that comes and goes does not favour any of them.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import profkit_argument
import bolt_tools
from harness import WORKLOADS, run

Command = list[object]


class Cost(NamedTuple):
    cpu: float  # seconds, children included
    memory: float  # MiB; never below that of this script, from which the command is forked


def measure(command: Command) -> Cost:
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([str(word) for word in command], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def interval_of_median(values: list[float]) -> str:
    """Where the median lies with 95% confidence, by resampling."""
    medians = [statistics.median(random.choices(values, k=len(values))) for _ in range(2000)]
    cuts = statistics.quantiles(medians, n=40)
    return f"{cuts[0]:.3f} to {cuts[-1]:.3f}"


def compare(commands: dict[str, Command], rounds: int) -> None:
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            costs[name].append(measure(commands[name]))

    print(f"{rounds} rounds, load average {os.getloadavg()[0]:.1f}")
    print(f"{'':18}{'CPU s':>7}{'MiB':>6}{'ratio':>7}  {'its quartiles':16}  its 95% interval")
    for name, runs in costs.items():
        ratios = [cost.cpu / base.cpu for cost, base in zip(runs, next(iter(costs.values())))]
        low, middle, high = statistics.quantiles(ratios)
        cpu = statistics.median(cost.cpu for cost in runs)
        memory = max(cost.memory for cost in runs)
        spread = f"{low:.3f} to {high:.3f}    {interval_of_median(ratios)}"
        print(f"{name:18}{cpu:7.3f}{memory:6.0f}{middle:7.3f}  {spread}")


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
