"""Measures what sampling with mixed stacks costs CPython and Java, beside py-spy.

Each target repeats a unit of about 0.1 ms for a second, 20 calls deep, and times every unit. Most
units are not sampled, so their median is what the work takes when it is left alone, at the speed
that the machine has just then. Run it as root on an idle machine.
"""

import os
import statistics
import tempfile
from pathlib import Path

from timing import ROOT, profkit_argument
from harness import run

Command = tuple[object, ...]

ROUNDS = 9
BLOCK = 100  # units
PY_SPY = ROOT / "build" / "conda" / "py-spy" / "bin" / "py-spy"
PYTHON = """
import collections, re, time
TEXT = " ".join(f"{n * n:x}" for n in range(300))

def unit(depth):
    if depth:
        return unit(depth - 1)
    return sorted(collections.Counter(word.upper() for word in re.findall("[a-f]+", TEXT)))

marks = [time.perf_counter_ns()]
while marks[-1] - marks[0] < 1e9:
    unit(20)
    marks.append(time.perf_counter_ns())
open("marks", "w").write(" ".join(map(str, marks)))
"""
JAVA = """
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import java.util.stream.*;

public class Words {
    static final Pattern WORD = Pattern.compile("[a-f]+");
    static final String TEXT = IntStream.range(0, 900).mapToObj(n -> Integer.toHexString(n * n))
        .collect(Collectors.joining(" "));

    static Map<String, Long> unit(int depth) {
        return depth > 0 ? unit(depth - 1) : WORD.matcher(TEXT).results().map(MatchResult::group)
            .collect(Collectors.groupingBy(String::toUpperCase, Collectors.counting()));
    }

    static String repeat() {
        long[] marks = new long[1000000];
        int count = 0;
        for (marks[0] = System.nanoTime(); marks[count] - marks[0] < 1e9; unit(20))
            marks[++count] = System.nanoTime();
        return Arrays.toString(Arrays.copyOf(marks, count)).replaceAll("[^0-9]+", " ");
    }

    public static void main(String[] arguments) throws Exception {
        repeat(); // until it is compiled
        Files.writeString(Path.of("marks"), repeat());
    }
}
"""


def measure(*command: object) -> tuple[float, int]:
    """The time that the units took over what their medians would have, and their number."""
    # py-spy fails now and then when its target ends, after the work is done.
    run(*command, status=None)
    marks = [int(mark) for mark in Path("marks").read_text().split()]
    os.unlink("marks")
    times = [end - start for start, end in zip(marks, marks[1:])]
    blocks = [times[start : start + BLOCK] for start in range(0, len(times), BLOCK)]
    return sum(times) / sum(len(block) * statistics.median(block) for block in blocks), len(times)


def compare(title: str, target: Command, tools: dict[str, Command]) -> None:
    """The tools take turns, and each ratio is to the plain run of its own round."""
    rounds = [[measure(*tool, *target) for tool in [(), *tools.values()]] for _ in range(ROUNDS)]
    print(f"{title}: slowdown by interruptions; and by units done, with quartiles")
    for column, name in enumerate(tools, 1):
        interrupted = statistics.median(row[column][0] / row[0][0] for row in rounds)
        low, middle, high = statistics.quantiles(row[0][1] / row[column][1] for row in rounds)
        print(f"  {name}: {interrupted:.3f}; {middle:.2f} ({low:.2f} to {high:.2f})")


def main() -> None:
    profkit = profkit_argument(__doc__)
    ours: dict[str, Command] = {
        name: (profkit, "record", "--sampler", name, "--") for name in ("bpf", "perf", "ptrace")
    }
    theirs: dict[str, Command] = {}
    if PY_SPY.exists():
        spy = (PY_SPY, "record", "-r", 999, "-f", "raw", "-o", "spy.txt")
        theirs = {"py-spy": (*spy, "--"), "py-spy --native": (*spy, "--native", "--")}
    else:
        print("py-spy is left out: ./dev installs it from conda-forge, with micromamba")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare("CPython", ("/usr/bin/python3", "-c", PYTHON), ours | theirs)
        Path("Words.java").write_text(JAVA)
        run("javac", "Words.java")
        compare("Java", ("java", "Words"), ours)


if __name__ == "__main__":
    main()
