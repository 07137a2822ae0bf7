"""Measures what --heap, --syscalls and --calls add to a target's own time, beside their peers."""

import os
import re
import statistics
import tempfile

from timing import profkit_argument
from harness import WORKLOADS, run

ROUNDS = 9
# About 30 million allocations.
ALLOCATING = """
import time
began = time.perf_counter()
for round in range(100):
    rows = [(str(i), [i]) for i in range(300, 50_300)]
print("seconds", time.perf_counter() - began)
"""
SYSCALLS = 300_000
CALLS = 50_000


def seconds(*command: object) -> float:
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    output = run(*command, env=environment).stdout
    return float(re.findall(r"seconds (\S+)", output)[-1])


def compare(target: tuple, watchers: dict[str, tuple], rounds: int) -> dict[str, float]:
    """The medians of the seconds that each adds, with the time alone under the name "alone"."""
    ways = {"alone": (), **watchers}
    times = [{name: seconds(*way, *target) for name, way in ways.items()} for _ in range(rounds)]
    added = {
        name: statistics.median(row[name] - row["alone"] for row in times) for name in watchers
    }
    return {"alone": statistics.median(row["alone"] for row in times), **added}


def main() -> None:
    record = (profkit_argument(__doc__), "record")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run("g++", "-O2", "-g", WORKLOADS / "latency.cpp", "-o", "latency")
        python = ("/usr/bin/python3", "-c", ALLOCATING)
        for name, watcher, rounds in (
            ("profkit --heap", (*record, "--heap", "--"), ROUNDS),
            ("heaptrack", ("heaptrack",), 1),
        ):
            found = compare(python, {name: watcher}, rounds)
            print(
                f"{name:20} makes CPython take {1 + found[name] / found['alone']:.2f} times as long"
            )

        watchers = {
            "profkit --syscalls": (*record, "--syscalls", "--"),
            "strace -c": ("strace", "-c", "-o", "summary"),
        }
        found = compare(("./latency", "syscalls", SYSCALLS), watchers, 3)
        for name in watchers:
            print(f"{name:20} adds {1e6 * found[name] / SYSCALLS:.2f} us to a system call")
        watchers = {"profkit --calls": (*record, "--calls", "tiny", "--")}
        found = compare(("./latency", "tiny", CALLS), watchers, 3)
        for name in watchers:
            print(f"{name:20} adds {1e6 * found[name] / CALLS:.2f} us to a call")


if __name__ == "__main__":
    main()
