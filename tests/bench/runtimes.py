"""Measures what sampling with mixed stacks costs CPython and Java, beside py-spy.

Each target times its own work, so the start and end of a profiler do not count. Run it as root on
an idle machine.
"""

import os
import statistics
import tempfile
from pathlib import Path

from timing import ROOT, profkit_argument
from harness import WORKLOADS, run

ROUNDS = 15
PY_SPY = ROOT / "build" / "conda" / "py-spy" / "bin" / "py-spy"
PYTHON = f"""
import runpy, sys, time
sys.argv[1:] = [10]
began = time.perf_counter()
runpy.run_path({str(WORKLOADS / "interpreter.py")!r})
print("took", time.perf_counter() - began)
"""
JAVA = """
import java.util.*;
import java.util.regex.*;
import java.util.stream.*;

public class Words {
    static int round(String text) {
        return Pattern.compile("[a-z]+").matcher(text).results().map(MatchResult::group)
            .collect(Collectors.groupingBy(String::toUpperCase, TreeMap::new,
                                           Collectors.counting())).size();
    }

    public static void main(String[] arguments) {
        String text = new Random(1).ints(50000).mapToObj(n -> Integer.toString(n, 36))
            .collect(Collectors.joining(" "));
        for (int i = 0; i < 20; i++) round(text);
        long began = System.nanoTime();
        for (int i = 0; i < 60; i++) round(text);
        System.out.println("took " + (System.nanoTime() - began) / 1e9);
    }
}
"""


def seconds(*command: object) -> float:
    # py-spy fails now and then when its target ends, after the work is done.
    return float(run(*command, status=None).stdout.split("took ")[1].split()[0])


def compare(title: str, target: tuple[object, ...], tools: dict[str, tuple[object, ...]]) -> None:
    """The tools take turns, and each ratio is to the plain run of its own round."""
    rounds = [[seconds(*tool, *target) for tool in [(), *tools.values()]] for _ in range(ROUNDS)]
    print(f"{title}: {statistics.median(times[0] for times in rounds):.2f} s alone")
    for column, name in enumerate(tools, 1):
        low, middle, high = statistics.quantiles(times[column] / times[0] for times in rounds)
        print(f"  {name}: {middle:.3f} times as long (quartiles {low:.3f} and {high:.3f})")


def main() -> None:
    profkit = profkit_argument(__doc__)
    ours: dict[str, tuple[object, ...]] = {
        name: (profkit, "record", "--sampler", name, "--") for name in ("bpf", "perf", "ptrace")
    }
    theirs: dict[str, tuple[object, ...]] = {}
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
