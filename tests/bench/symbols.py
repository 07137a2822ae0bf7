"""Measures naming, with inline chains and lines, beside llvm-symbolizer, as DWARF grows tenfold.

profkit's time is that of a whole report.
"""

import os
import random
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from timing import profkit_argument
from harness import run
from placed import place, section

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
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        build_unit()
        print(f"CPU time, median of 3; load average {os.getloadavg()[0]:.1f}")
        print(".debug_info addresses    profkit llvm-symbolizer ratio")
        for units in (15, 150):
            compare(profkit, units)


if __name__ == "__main__":
    main()
