"""Measures `annotate` beside `perf annotate --stdio`, on recordings that perf makes."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from timing import cost, profkit_argument
from harness import WORKLOADS, run
from symbols import build_unit

UNITS = 150
SCRIPT = "for (let i = 0; i < 3e6; i++) JSON.parse(JSON.stringify({ i, text: `${i}` }))"


def compare(profkit: Path, binary: Path, *arguments: object) -> None:
    run("perf", "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data", "--", binary, *arguments)
    table = run("perf", "report", "--stdio", "--dsos", binary.name, "--sort", "sym").stdout
    name = re.findall(r"\[\.\] (.*\S)", table)[0]
    ours, theirs = (profkit, "annotate", name), ("perf", "annotate", "--stdio", "-n", "-s", name)
    costs = cost(*ours), cost(*theirs, output="perf.txt")

    counts = re.findall(r"^ +(\d+) +: +[0-9a-f]+: ", Path("perf.txt").read_text(), re.M)
    listings = json.loads(run(*ours, "-f", "json").stdout)["annotations"]
    assert sum(map(int, counts)) == sum(one["samples"][0] for one in listings) > 0
    size, ratio = binary.stat().st_size / 1e6, costs[1].seconds / costs[0].seconds
    print(f"{binary.name:8} {size:4.0f} MB {len(counts):12} {costs[0]} {costs[1]} {ratio:6.1f}")


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        build_unit()
        source = WORKLOADS / "regressions" / "orders.cpp"
        run("g++", "-O2", "-g", "-pthread", source, *["unit.o"] * UNITS, "-o", "orders")
        print(f"The hottest function; medians of 5; load average {os.getloadavg()[0]:.1f}")
        print("binary      size instructions            profkit      perf annotate  ratio")
        compare(profkit, Path("orders").resolve(), 1000)
        compare(profkit, Path(shutil.which("node")).resolve(), "-e", SCRIPT)


if __name__ == "__main__":
    main()
