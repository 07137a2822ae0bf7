"""Runs LLVM's BOLT tools, reads their profiles, and builds programs for them."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

from harness import WORKLOADS, run

SOURCES = WORKLOADS / "bolt"
RELOCATIONS = "-Wl,--emit-relocs"


def tool(name):
    """The path of a BOLT tool, or None. perf2bolt only works under exactly that name."""
    bolt = shutil.which("llvm-bolt") or shutil.which("llvm-bolt-19")
    return bolt and Path(bolt).resolve().with_name(name)


def static_python():
    """Debian's static CPython library, or None."""
    return next(Path("/usr/lib/python3.11").glob("config-*/libpython3.11.a"), None)


def link_python(output):
    libraries = [static_python(), "-lm", "-lz", "-lexpat"]
    run(
        "gcc", SOURCES / "python_main.c", "-no-pie", RELOCATIONS, "-Wl,-E", *libraries, "-o", output
    )
    return output


def read_fdata(path):
    """The header's lines, and {the fields before the count: the count}."""
    header, counts = [], Counter()
    for line in Path(path).read_text().splitlines():
        if line[0].isdigit():
            *fields, count = re.findall(r"(?:\\.|\S)+", line)
            counts[tuple(fields)] += int(count)
        else:
            header.append(line)
    return header, counts


def by_function(path):
    """The counts of a no_lbr profile."""
    totals = Counter()
    for (_, name, _), count in read_fdata(path)[1].items():
        totals[name] += count
    return totals


def perf2bolt(binary, recording, *flags, output="reference.fdata"):
    run(tool("perf2bolt"), binary, "-p", recording, "-o", output, *flags)
    return output


def next_commands(messages):
    """The llvm-bolt commands that profkit printed, as lists of words."""
    return [shlex.split(line) for line in re.findall(r"next: (llvm-bolt .*)", messages)]


def optimise(command, **replacements):
    """Runs such a command, with some words replaced. Returns how many functions had a profile."""
    result = run(tool("llvm-bolt"), *(replacements.get(word, word) for word in command[1:]))
    said = result.stdout + result.stderr
    assert not re.search("invalid|stale|corrupt", said), said
    return int(re.search(r"(\d+) out of \d+ functions .* non-empty execution profile", said)[1])
