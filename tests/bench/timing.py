"""Wall time and peak memory of commands, for the benchmarks."""

import argparse
import os
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))

from harness import run  # noqa: E402


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.mebibytes:5.0f} MiB"


def cost(*command: object, rounds: int = 5, output: str = os.devnull) -> Cost:
    """The medians of several runs. GNU time gives the memory: a child of ours would count ours."""
    times, peaks = [], []
    for _ in range(rounds):
        with open(output, "w") as file:
            began = time.perf_counter()
            result = run("time", "-f", "\n%M", *command, stdout=file, timeout=3600)
            times.append(time.perf_counter() - began)
        peaks.append(int(result.stderr.split()[-1]) / 1024)
    return Cost(statistics.median(times), statistics.median(peaks))


def profkit_argument(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--profkit", type=Path, default=ROOT / "build" / "bin" / "profkit")
    return Path(parser.parse_args().profkit).resolve()
