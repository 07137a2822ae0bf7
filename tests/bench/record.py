"""Measures recording beside Linux perf: its start, its cost to the target, and what it keeps.

Run it as root on an idle machine.
"""

import itertools
import json
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import cost, profkit_argument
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


def own_times(rounds: int, *commands: tuple[object, ...]) -> list[float]:
    """The median of the seconds that each command's target prints. They take turns."""
    times = [[float(run(*command).stdout) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def first_event(profkit: Path) -> dict[str, int]:
    event: dict[str, int] = json.loads(run(profkit, "report", "-f", "json").stdout)["events"][0]
    return event


def slowdown(profkit: Path) -> None:
    run("gcc", "-O2", WORKLOADS / "churn.c", "-o", "churn")
    theirs = (*PERF, "-g", "-F999")
    for work, flags, samplers in (
        (("ping-pong", 200000), ("--offcpu",), ("bpf", "perf")),
        (("threads", 30000), (), ("bpf", "perf")),
        (("mappings", 300000), (), ("bpf", "perf")),
        (("compute", 400000000), (), ("bpf", "perf", "ptrace")),
    ):
        recorders = [(profkit, "record", "--sampler", name, *flags) for name in samplers]
        recorders += [] if flags else [theirs]
        alone, *times = own_times(9, *((*prefix, "./churn", *work) for prefix in [(), *recorders]))
        ratios = [f"{name} {t / alone:.3f}" for name, t in zip([*samplers, "perf -g"], times)]
        print(
            f"{' '.join([work[0], *flags])}: {alone:.2f} s alone; as a ratio, {', '.join(ratios)}"
        )


def crowd(profkit: Path) -> None:
    for sampler, flags in itertools.product(("bpf", "perf"), ((), ("--offcpu",))):
        run(profkit, "record", "--sampler", sampler, *flags, "./churn", "crowd", 5000)
        event = first_event(profkit)
        lost = event["lost"] / (event["lost"] + event["samples"])
        print(
            f"5,000 runnable threads, {' '.join([sampler, *flags])}: {lost:.1%} of the samples lost"
        )


def compiler(profkit: Path) -> None:
    source = '#include <regex>\nbool f(char *s) { return std::regex_match(s, std::regex("a+")); }'
    Path("pattern.cpp").write_text(source)
    for sampler in ("bpf", "perf", "ptrace"):
        run(profkit, "record", "--sampler", sampler, "clang++", "-O2", "-c", "pattern.cpp")
        event = first_event(profkit)
        print(f"clang++, {sampler}: {event['truncated'] / event['samples']:.1%} truncated")


def memory(profkit: Path) -> None:
    run("gcc", "-O2", WORKLOADS / "new_stacks.c", "-o", "new_stacks")
    for seconds in (2, 20):
        peak = cost(profkit, "record", "-F", 20000, "./new_stacks", seconds, rounds=1).mebibytes
        print(f"{20000 * seconds:,} samples of ever new stacks: {peak:.0f} MiB")


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measures = (start_to_exit, time_added, rate_sustained, slowdown, crowd, compiler, memory)
        for measure in measures:
            measure(profkit)
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} CPUs")


if __name__ == "__main__":
    main()
