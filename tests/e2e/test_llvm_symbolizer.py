"""Functions, inline chains and lines agree with llvm-symbolizer on real binaries."""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from harness import WORKLOADS, need, run
from placed import build_id, place, section

pytestmark = pytest.mark.large
ADDRESSES = 10_000


def demangled(names):
    bare = "".join(name.split("@")[0].removesuffix(".abi0") + "\n" for name in names)
    return run("c++filt", "--no-verbose", input=bare).stdout.splitlines()


def llvm_chains(binary, addresses, naming):
    question = "\n".join(map(hex, addresses))
    flags = ("--no-demangle", "--output-style=JSON", f"--functions={naming}")
    answers = run("llvm-symbolizer", *flags, "-e", binary, input=question).stdout
    return [json.loads(answer)["Symbol"] for answer in answers.splitlines()]


def function_starts(binary):
    """{name: addresses}. Names that share an address are aliases, of which each tool picks one."""
    listing = run("nm", "--defined-only", "--without-symbol-versions", binary).stdout
    rows = [row.split(maxsplit=2) for row in listing.splitlines()]
    starts = defaultdict(set)
    for row, name in zip(rows, demangled(row[2] for row in rows)):
        starts[name].add(row[0])
    return starts


def disagreements(profkit, binary, debug_file, addresses):
    report = profkit.json("report", "-i", place(binary, addresses), "--call-stack")
    ours = {s["comm"]: [report["frames"][i] for i in s["frames"]] for s in report["stacks"]}
    theirs = llvm_chains(debug_file, addresses, "linkage")
    short_names = llvm_chains(debug_file, addresses, "short")
    linkage = sorted({frame["FunctionName"] for chain in theirs for frame in chain})
    plain = dict(zip(linkage, demangled(linkage)))
    starts = function_starts(debug_file)

    def same_frame(our, their, short):
        name, short_name = plain[their["FunctionName"]], short["FunctionName"]
        if our["inlined"]:
            named = our["func"] in (name, short_name) or our["func"].endswith("::" + name)
        else:
            named = our["func"] == name or starts[our["func"]] & starts[name]
        same_file = Path(our["file"] or "").name == Path(their["FileName"]).name
        return named and (our["line"] or 0) == their["Line"] and (same_file or not our["line"])

    for address, chain, shorts in zip(addresses, theirs, short_names):
        found = ours[f"{address:x}"]
        if len(found) != len(chain) or not all(map(same_frame, found, chain, shorts)):
            yield hex(address), found, chain


def check(profkit, binary, debug_file=None):
    """At addresses drawn from all of the functions, not only the hot ones."""
    need("llvm-symbolizer")
    debug_file = debug_file or binary
    text = section(binary, ".text")
    rows = (
        row.split() for row in run("nm", "-S", "--defined-only", debug_file).stdout.splitlines()
    )
    bodies = {(int(r[0], 16), int(r[1], 16)) for r in rows if len(r) > 3 and r[2] in "tTwW"}
    code = [
        at for start, size in sorted(bodies) if start in text for at in range(start, start + size)
    ]
    addresses = sorted(set(random.Random(1).sample(code, min(ADDRESSES, len(code)))))
    wrong = list(disagreements(profkit, binary, debug_file, addresses))
    print(f"{binary}: {len(wrong)} of {len(addresses)} differ", file=sys.stderr)
    assert len(addresses) > 1000 and len(wrong) <= len(addresses) / 1000, wrong[:3]


def test_the_c_library(profkit):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    identity = build_id(libc)
    debug_file = Path("/usr/lib/debug/.build-id", identity[:2], identity[2:] + ".debug")
    if not debug_file.exists():
        pytest.skip("libc6-dbg is not installed")
    check(profkit, libc, debug_file)


def test_profkit_itself(profkit):
    # gcc's LTO marks each unit's DWARF with a symbol, which llvm-symbolizer takes for a function.
    run("objcopy", "--wildcard", "--strip-symbol=*.c.????????", profkit.path, "unmarked")
    check(profkit, profkit.path, "unmarked")


@pytest.mark.parametrize(
    "source, compiler, flags",
    [
        ("templates.cpp", "g++", "-O2 -g -flto"),
        ("templates.cpp", "clang++", "-O2 -g"),
        ("generics.rs", "rustc", "-O -g"),
    ],
)
def test_compiled_languages(profkit, program, source, compiler, flags):
    need(compiler)
    check(profkit, program(source, *flags.split(), compiler=compiler))


def test_go(profkit, workdir, monkeypatch):
    need("go")
    monkeypatch.setenv("GOCACHE", str(workdir.parent / "go-cache"))
    run("go", "build", "-o", "methods", WORKLOADS / "methods.go")
    check(profkit, "methods")
