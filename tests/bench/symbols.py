"""Measures naming, with inline chains and lines, beside llvm-symbolizer, as DWARF grows tenfold.

Run it with the Python that has pytest. profkit's time is that of a whole report.
"""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))

from harness import run  # noqa: E402
from placed import place, section  # noqa: E402

SOURCE = '#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex("a+")); }'
ADDRESSES_PER_UNIT = 100


def build_unit() -> None:
    """An object with over 1 MB of DWARF, which can be linked any number of times."""
    Path("unit.cpp").write_text(SOURCE)
    run("g++", "-O2", "-g", "-fPIC", "-fno-gnu-unique", "-c", "unit.cpp", "-o", "grouped.o")
    run("ld", "-r", "--force-group-allocation", "grouped.o", "-o", "unit.o")
    run("objcopy", "--keep-global-symbol=none", "unit.o")


def cpu_seconds(*command: object, text: str = "") -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(3):
        before = so_far()
        run(*command, input=text, stdout=subprocess.DEVNULL)
        times.append(so_far() - before)
    return statistics.median(times)


def compare(profkit: Path, units: int) -> None:
    run("g++", "-shared", "-fuse-ld=lld", *["unit.o"] * units, "-o", "big.so")
    addresses = random.Random(1).sample(section("big.so", ".text"), units * ADDRESSES_PER_UNIT)
    ours = cpu_seconds(profkit, "report", "-i", place("big.so", addresses), "-f", "folded")
    theirs = cpu_seconds("llvm-symbolizer", "-e", "big.so", text="\n".join(map(hex, addresses)))
    size = len(section("big.so", ".debug_info")) / 1e6
    print(f"{size:8.0f} MB {len(addresses):9} {ours:8.2f} s {theirs:13.2f} s {theirs / ours:5.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profkit", type=Path, default=ROOT / "build" / "bin" / "profkit")
    profkit = parser.parse_args().profkit.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        build_unit()
        print(f"CPU time, median of 3; load average {os.getloadavg()[0]:.1f}")
        print(".debug_info addresses    profkit llvm-symbolizer ratio")
        for units in (15, 150):
            compare(profkit, units)


if __name__ == "__main__":
    main()
