"""Compares the ten hottest functions of real programs with py-spy's, rbspy's and JFR's.

Both profilers watch the same run. A sample counts for its innermost function in the language, since
the peers see no native frames. Exits with 1 if a share differs by more than sampling explains.
"""

import json
import os
import re
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import ROOT, profkit_argument
from harness import run

CONDA = ROOT / "build" / "conda"
PYTHON = CONDA / "python-3.12"
JDK = CONDA / "openjdk-21" / "lib" / "jvm"
TOLERANCE = 3  # points


def our_stacks(profkit: Path, *command: object) -> Iterator[list[dict[str, Any]]]:
    run(profkit, "record", "-o", "ours.data", "--", *command, status=None, timeout=900)
    with open("ours.jsonl", "w") as file:
        run(profkit, "script", "-i", "ours.data", "-f", "jsonl", stdout=file, timeout=900)
    with open("ours.jsonl") as file:
        yield from (json.loads(line)["stack"] for line in file)


def key(function: str, file: str) -> str:
    """The tools qualify names differently, so only the last word counts."""
    return f"{re.split(r'[ .#]', function)[-1]} {Path(file).name}"


def interpreted(
    profkit: Path, suffix: str, frame: str, *command: object
) -> tuple[Counter[str], Counter[str]]:
    """`command` has the peer write folded stacks to peer.txt, with frames that match `frame`."""
    ours: Counter[str] = Counter()
    for stack in our_stacks(profkit, *command):
        names = (key(one["func"], one["dso"]) for one in stack if one["dso"].endswith(suffix))
        ours[next(names, "")] += 1
    theirs: Counter[str] = Counter()
    for line in Path("peer.txt").read_text().splitlines():
        frames, count = line.rsplit(" ", 1)
        matches = (re.fullmatch(frame, one) for one in reversed(frames.split(";")))
        theirs[next((key(*one.groups()) for one in matches if one), "")] += int(count)
    return ours, theirs


def python(profkit: Path) -> tuple[Counter[str], Counter[str]]:
    spy = (CONDA / "py-spy/bin/py-spy", "record", "-r", 200, "-f", "raw", "-o", "peer.txt", "--")
    packages = sorted((PYTHON / "lib" / "python3.12").glob("*/__init__.py"))
    target = (PYTHON / "bin/python3", "-m", "lib2to3", *(file.parent for file in packages))
    return interpreted(profkit, ".py", r"(.*) \((.*\.py):\d+\)", *spy, *target)


def ruby(profkit: Path) -> tuple[Counter[str], Counter[str]]:
    spy = (CONDA / "rbspy/bin/rbspy", "record", "-r", 200, "--silent", "--raw-file", "raw.gz")
    output = ("--format", "collapsed", "--file", "peer.txt", "--")
    target = ("ruby", "/usr/bin/rdoc", "-q", "--ri", "-o", "ri", "/usr/lib/ruby/3.1.0")
    return interpreted(profkit, ".rb", r"(.*) - (.*\.rb):\d+", *spy, *output, *target)


def java(profkit: Path) -> tuple[Counter[str], Counter[str]]:
    with zipfile.ZipFile(JDK / "lib" / "src.zip") as sources:
        names = [name for name in sources.namelist() if name.startswith("java.base/java/")]
        sources.extractall(members=names)
    Path("files").write_text("\n".join(name for name in names if name.endswith(".java")))
    options = (
        "-J-XX:StartFlightRecording=filename=peer.jfr,settings=none,"
        "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=2ms",
        "-J-XX:+UnlockDiagnosticVMOptions",
        "-J-XX:+DebugNonSafepoints",
    )
    compile_all = ("--patch-module", "java.base=java.base", "-nowarn", "-d", "classes", "@files")
    ours: Counter[str] = Counter()
    for leaf, *_ in our_stacks(profkit, JDK / "bin" / "javac", *options, *compile_all):
        # JFR samples a thread only while it runs Java code.
        if (leaf["file"] or "").endswith(".java"):
            ours[leaf["func"].split("(")[0]] += 1
    printed = run(JDK / "bin" / "jfr", "print", "--stack-depth", 1, "peer.jfr").stdout
    return ours, Counter(re.findall(r"stackTrace = \[\s+([^\s(]+)\(", printed))


def compare(peer: str, ours: Counter[str], theirs: Counter[str]) -> bool:
    del ours[""], theirs[""]
    our_top, their_top = ([name for name, _ in one.most_common(10)] for one in (ours, theirs))
    print(f"profkit has {ours.total()} samples, and {peer} {theirs.total()}")
    worst = 0.0
    for name in dict.fromkeys(our_top + their_top):
        shares = [100 * one[name] / one.total() for one in (ours, theirs)]
        worst = max(worst, abs(shares[0] - shares[1]))
        print(f"  {shares[0]:5.1f}% {shares[1]:5.1f}%  {name}")
    print(f"  {len({*our_top} & {*their_top})} of ten in common, within {worst:.1f} points")
    return worst <= TOLERANCE


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        peers = {"py-spy": python, "rbspy": ruby, "JFR": java}
        agreed = [compare(peer, *measure(profkit)) for peer, measure in peers.items()]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
