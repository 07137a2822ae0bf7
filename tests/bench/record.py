"""Measures recording beside Linux perf: start to exit, the time added, and the rate sustained.

Run it as root on an idle machine.
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import profkit_argument
from harness import WORKLOADS, run

PERF = ("perf", "record", "-o", "theirs.data")
PERF_DWARF = (*PERF, "--call-graph", "dwarf")
RATES = (4000, 8000, 16000, 24000, 32000)
SECONDS = 2  # of CPU time, for each of two threads


def wall_times(rounds: int, *commands: tuple[object, ...]) -> list[list[float]]:
    """The commands take turns, so that a change in load hits them all."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, times):
            began = time.perf_counter()
            run(*command)
            own.append(time.perf_counter() - began)
    return times


def start_to_exit(profkit: Path) -> None:
    times = wall_times(15, (profkit, "record", "--", "true"), (*PERF, "--", "true"))
    ours, theirs = map(statistics.median, times)
    print(
        f"record -- true: {ours * 1000:.0f} ms (at worst {max(times[0]) * 1000:.0f} ms), "
        f"perf {theirs * 1000:.0f} ms, {theirs / ours:.0f} times faster"
    )


def time_added(profkit: Path) -> None:
    work = (sys.executable, WORKLOADS / "interpreter.py", 10)
    times = wall_times(40, work, (profkit, "record", "--", *work), (*PERF_DWARF, "-F999", *work))
    # Means, because perf's times cluster a second apart, and a median jumps between the clusters.
    alone, ours, theirs = map(statistics.mean, times)
    error = statistics.stdev(b - a for a, b in zip(*times[:2])) / len(times[0]) ** 0.5
    print(
        f"added to {alone:.2f} s of CPython: {ours - alone:.2f} ± {error:.2f} s, "
        f"perf {theirs - alone:.2f} s, {(ours - alone) / (theirs - alone):.2f} of perf's"
    )


def rate_sustained(profkit: Path) -> None:
    run("gcc", "-O2", WORKLOADS / "deep_pair.c", "-o", "deep_pair")
    for rate in RATES:
        run(profkit, "record", "-F", rate, "--", "./deep_pair", SECONDS)
        ours = json.loads(run(profkit, "report", "-f", "json").stdout)["events"][0]
        run(*PERF_DWARF, "-F", rate, "./deep_pair", SECONDS)
        losses = run("perf", "script", "-i", "theirs.data", "-F", "tid", "--show-lost-events")
        lost = sum(map(int, re.findall(r"LOST lost (\d+)", losses.stdout)))
        kept = len(re.findall(r"^\s*\d+\s*$", losses.stdout, re.MULTILINE))
        os.unlink("theirs.data")
        due = 2 * SECONDS * rate / 100
        print(
            f"{rate} Hz: kept {ours['samples'] / due:.1f}% of the ticks, lost {ours['lost']} in "
            f"rings; perf kept {kept / due:.1f}%, lost {lost}"
        )


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for measure in (start_to_exit, time_added, rate_sustained):
            measure(profkit)
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} CPUs")


if __name__ == "__main__":
    main()
