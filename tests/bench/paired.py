"""Compares the CPU time of commands.

The candidates take turns, in a new order each round, and each is compared with the first one's
run of the same round. So a load that comes and goes does not favour any of them.
"""

import os
import random
import statistics
import subprocess
import sys
from typing import NamedTuple

Command = list[object]


class Cost(NamedTuple):
    cpu: float  # seconds, children included
    memory: float  # MiB; never below that of this script, from which the command is forked


def measure(command: Command, user_only: bool) -> Cost:
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([str(word) for word in command], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + (0 if user_only else usage.ru_stime), usage.ru_maxrss / 1024)


def interval_of_median(values: list[float]) -> str:
    """Where the median lies with 95% confidence, by resampling."""
    medians = [statistics.median(random.choices(values, k=len(values))) for _ in range(2000)]
    cuts = statistics.quantiles(medians, n=40)
    return f"{cuts[0]:.3f} to {cuts[-1]:.3f}"


def compare(commands: dict[str, Command], rounds: int, user_only: bool = False) -> None:
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            costs[name].append(measure(commands[name], user_only))

    print(f"{rounds} rounds, load average {os.getloadavg()[0]:.1f}")
    print(f"{'':18}{'CPU s':>7}{'MiB':>6}{'ratio':>7}  {'its quartiles':16}  its 95% interval")
    for name, runs in costs.items():
        ratios = [cost.cpu / base.cpu for cost, base in zip(runs, next(iter(costs.values())))]
        low, middle, high = statistics.quantiles(ratios)
        cpu = statistics.median(cost.cpu for cost in runs)
        memory = max(cost.memory for cost in runs)
        spread = f"{low:.3f} to {high:.3f}    {interval_of_median(ratios)}"
        print(f"{name:18}{cpu:7.3f}{memory:6.0f}{middle:7.3f}  {spread}")
