"""`profkit annotate`, against perf annotate and objdump."""

import json
import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import WORKLOADS, need, run
from regressions import PYTHON, record_orders
from script import PID

SKID = "A sample tends to land just after the slow instruction"


def instructions(annotation):
    return [row for row in annotation["rows"] if row["kind"] == "instruction"]


def annotate(profkit, data, *arguments):
    return profkit.json("annotate", "-i", data, *arguments)["annotations"]


@pytest.fixture(scope="module")
def orders(profkit, program, scratch):
    return record_orders(profkit, program, scratch, "NEW_CALL")


@pytest.fixture
def shares(profkit):
    """A program of the test's own, so that it can be rebuilt, with its source."""
    for name in ("shares.c", "busy.h"):
        shutil.copy2(WORKLOADS / name, name)

    def build_and_record(*flags):
        run("gcc", "-O2", "-g", *flags, "shares.c", "-o", "shares")
        profkit("record", "--", "./shares", 0.2)

    return build_and_record


@pytest.mark.large
def test_each_instruction_has_the_count_that_perf_annotate_gives(profkit, program):
    need("perf", "objdump")
    binary = program("regressions/orders.cpp", "-O2", "-g", "-pthread", compiler="g++")
    run(
        "perf",
        "record",
        "-N",
        "-e",
        "cpu-clock:u",
        "-F",
        5000,
        "-o",
        "perf.data",
        "--",
        binary,
        200,
    )
    for name in ("rank_orders", "count_ways"):
        text = run("perf", "annotate", "--stdio", "-n", "--no-source", "-s", name).stdout
        theirs = {
            int(at, 16): int(n) for n, at in re.findall(r"^ +(\d+) +: +([0-9a-f]+): ", text, re.M)
        }
        rows = [row for one in annotate(profkit, "perf.data", name) for row in instructions(one)]
        assert {int(row["addr"], 16): row["samples"][0] for row in rows} == theirs
        assert sum(theirs.values()) > 20


# ---- Against objdump ----


def objdump(tool, binary):
    """{address: text}"""
    text = run(tool, "-d", "--no-show-raw-insn", binary).stdout
    return {int(at, 16): line for at, line in re.findall(r"^ +([0-9a-f]+):\t(.*)", text, re.M)}


def registers(text):
    return Counter(
        re.findall(r"%(?!ds)\w+|\b[zpxwv]\d+\b", re.split(r" [<#] ?[a-z0-9_]{3}|//", text)[0])
    )


def disassemble(script, binary, *functions):
    """Has one sample at the start of each function, and annotates them all."""
    profile = script()
    profile.add("map", pid=PID, path=binary, start=1 << 32, length=os.path.getsize(binary))
    starts = {
        name: int(at, 16)
        for at, _, name in re.findall(r"^(\w+) (\w) (\w+)", run("nm", "-D", binary).stdout, re.M)
    }
    for name in functions:
        profile.add("sample", pid=PID, time=1, stack=(1 << 32) + starts[name])
    pipeline = {"collectors": [profile.entry()], "exporters": ["json"], "report": {"annotate": "*"}}
    return json.loads(profile.profkit.pipeline(pipeline).stdout)["annotations"]


def assert_same_code(annotations, theirs):
    for annotation in annotations:
        ours = {int(row["addr"], 16): row for row in instructions(annotation)}
        assert list(ours) == [at for at in theirs if min(ours) <= at <= max(ours)]
        for at, row in ours.items():
            if "nop" in theirs[at] or theirs[at].startswith("xchg"):
                continue
            assert registers(row["text"]) == registers(theirs[at]), (row["text"], theirs[at])
            target = re.search(
                r"^(?:j\S+|call|b|bl|b\.\S+|[ct]bn?z)\s.*?\b([0-9a-f]+) <([^>+]+)(\+\w+)?>$",
                theirs[at].split(" //")[0].rstrip(),
            )
            if target and "*" not in theirs[at] and "target" in row:
                assert int(row["target"], 16) == int(target[1], 16)
            elif target and "*" not in theirs[at] and not target[3]:
                assert "callee" in row, theirs[at]


def mnemonics(annotation):
    return [row["text"].split()[0] for row in instructions(annotation)]


@pytest.mark.large
@pytest.mark.parametrize(
    "target, flags, tool, mark",
    [
        (
            "x86_64",
            ["-march=skylake-avx512", "-mprefer-vector-width=512"],
            "x86_64-linux-gnu-objdump",
            r"%zmm\d+ \{%k\d\}",
        ),
        ("aarch64", ["-march=armv8.2-a+sve"], "aarch64-linux-gnu-objdump", r"z\d+\.s.*, p\d/z"),
    ],
)
def test_vector_code_reads_as_objdump_reads_it(script, target, flags, tool, mark):
    need("clang", "ld.lld", tool)
    binary = Path("vectors.so").resolve()
    options = [
        "-O3",
        "-g",
        "-ffreestanding",
        "-nostdlib",
        "-shared",
        "-fPIC",
        "-fuse-ld=lld",
        "-Wl,-z,separate-loadable-segments",
    ]
    run(
        "clang",
        f"--target={target}-linux-gnu",
        *flags,
        *options,
        WORKLOADS / "vectors.c",
        "-o",
        binary,
    )
    (annotation,) = disassemble(script, binary, "scale")
    theirs = objdump(tool, binary)
    assert_same_code([annotation], theirs)
    rows = instructions(annotation)
    assert any(re.search(mark, row["text"]) for row in rows)
    assert "report@plt" in [row.get("callee") for row in rows]
    for row, ours in zip(rows, mnemonics(annotation)):
        # Only the suffixes that give the sizes of operands differ.
        if re.search(r"%[yz]mm|\b[zp]\d", row["text"]):
            assert ours.startswith(theirs[int(row["addr"], 16)].split()[0])


@pytest.mark.large
def test_the_c_library_reads_as_objdump_reads_it(script):
    need("objdump")
    library = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    annotations = disassemble(
        script, library, "malloc", "qsort_r", "getaddrinfo", "pthread_mutex_trylock", "fork"
    )
    assert sum(len(instructions(one)) for one in annotations) > 1000
    assert_same_code(annotations, objdump("objdump", library))


# ---- What it shows ----


def test_instructions_come_with_source_inlined_calls_jumps_and_callees(profkit, orders):
    text = profkit("annotate", "-i", orders, "--event", "cpu-clock", "rank_orders").stdout
    assert SKID in text and "std::sort(prices.begin(), prices.end());" in text
    assert re.search(r"inlined std::sort > std::\S+, stl_algo.h:\d+  \S", text)
    assert re.search(r" m?s +[0-9a-f]+ +[> ] \S+ +0x[0-9a-f]+  <std::__introsort_loop>", text)
    loop, whole = text.split("The hottest loop")[1].split("The whole function")
    target = re.search(r"0x([0-9a-f]+)  \(back\)$", loop.rstrip())[1]
    assert f" {target}  > " in loop and len(loop) < len(whole) / 2


def test_the_rows_add_up_to_the_functions_of_the_report(profkit, orders):
    report = profkit.json("annotate", "-i", orders, "--no-inline", "--sort", "func")
    assert len(report["annotations"]) == 5
    items = {item["func"]: item for item in report["items"]}
    for annotation in report["annotations"]:
        assert sum(row.get("self", [0])[0] for row in annotation["rows"]) == annotation["self"][0]
        assert annotation["self"] == items[annotation["func"]]["self"]
        assert annotation["inclusive"] == items[annotation["func"]]["inclusive"]


def test_an_inlined_function_is_shown_in_the_function_that_holds_it(profkit, orders):
    names = [
        one["func"]
        for one in annotate(profkit, orders, "std::sort<__gnu_cxx::__normal_iterator<long*, ...>>")
    ]
    assert names == ["rank_orders(int)"]


def test_a_script_has_source_lines(profkit):
    source = WORKLOADS / "regressions/invoices.py"
    profkit("record", "--", PYTHON, source)
    (annotation,) = annotate(profkit, "perf.data", "bill")
    assert {row["kind"] for row in annotation["rows"]} == {"source"}
    lines = source.read_text().splitlines()
    assert all(row["text"] == lines[row["line"] - 1] for row in annotation["rows"])
    # The two calls take about the same time, so either may be the hotter.
    whole = annotation["inclusive"][0]
    hot = [row["text"].strip() for row in annotation["rows"] if row["inclusive"][0] > whole / 8]
    assert hot == ["total = price(amount)", "total += tax(amount)"]
    text = profkit("annotate", "tax").stdout
    assert "total += amount * step % 7" in text and SKID not in text


@pytest.mark.large
def test_jit_code_comes_from_the_jitdump(profkit):
    need("node")
    flags = ["--perf-prof", "--no-turbo-inlining"]
    profkit("record", "--no-runtimes", "--", "node", *flags, WORKLOADS / "hot.js", 0.5)
    hottest = annotate(profkit, "perf.data")[0]
    assert "inner" in hottest["func"] and hottest["problem"] is None
    sampled = [row for row in instructions(hottest) if row["samples"][0]]
    assert sum(row["samples"][0] for row in sampled) == hottest["samples"][0] > 50
    assert all(row["text"] != "(bad)" for row in sampled)
    assert any(
        row["kind"] == "source" and row["file"].endswith("hot.js") for row in hottest["rows"]
    )
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    assert "no jitdump holds this JIT code" in annotate(profkit, "perf.data")[0]["problem"]


@pytest.mark.large
def test_miss_rates_and_branch_counts_are_shown(profkit, program):
    need("valgrind")
    Path("walk.c").write_text(
        "volatile char cells[1 << 24];\n"
        "__attribute__((noinline)) void walk(void) {"
        " for (int i = 0; i < 50000; i++) cells[i * 256]; }\n"
        "int main(void) { walk(); }\n"
    )
    run("gcc", "-O1", "-g", "walk.c", "-o", "walk")
    pipeline = {
        "collectors": [{"plugin": "cachesim", "mode": "dcache"}],
        "exporters": [{"plugin": "json", "output": "walk.json"}, "text"],
        "report": {"annotate": "walk"},
    }
    text = profkit.pipeline(pipeline, "--", "./walk").stdout
    assert "Taken" in text and "49,999" in text and "100.00%" in text and SKID not in text
    report = json.loads(Path("walk.json").read_text())
    rows = instructions(report["annotations"][0])
    rate = [metric["name"] for metric in report["metrics"]].index("l1d-miss-rate")
    load = next(row for row in rows if row["text"].startswith(("movz", "ldrb")))
    assert load["metrics"][rate] == pytest.approx(100, abs=0.1)
    assert [row["taken"] for row in rows if "target" in row and "taken" in row] == [49999]


# ---- Bad input ----


def test_an_unknown_function_lists_the_nearest_names(profkit, orders):
    said = profkit("annotate", "-i", orders, "validte_order", status=1)
    assert "the nearest names are 'validate_order'" in said.stderr and not said.stdout
    assert "lists those that have" in profkit("annotate", "-i", orders, "zzzzqqqq", status=1).stderr


def test_an_ambiguous_name_lists_candidates_that_can_each_be_given(profkit, orders):
    said = profkit("annotate", "-i", orders, "__introsort_loop", status=1).stderr
    candidates = re.findall(r"'(std::[^']+)' in ", said)
    assert len(candidates) == 2
    for name in candidates:
        (annotation,) = annotate(profkit, orders, name)
        assert ("double*" in annotation["func"]) == ("double*" in name)


def test_namesakes_in_two_modules_are_chosen_with_dsos(script):
    profile = script("main", "work").sample("main;work")
    profile.load("/srv/other", ["main", "work"], pid=8).sample("main;work", pid=8)
    said = profile.run("--annotate", "work", status=1).stderr
    assert "'work' in /bin/demo" in said and "'work' in /srv/other" in said
    (annotation,) = profile.json("--annotate", "work", "--dsos", "other")["annotations"]
    assert annotation["dso"] == "/srv/other"


@pytest.mark.parametrize("change", ["removed", "rebuilt", "overwritten without an id"])
def test_another_binary_is_never_disassembled(profkit, shares, change):
    shares(*["-Wl,--build-id=none"][: "id" in change])
    os.mkdir("kept")
    shutil.copy("shares", "kept")
    run("gcc", "-O0", "shares.c", "-o", "other")
    if change == "overwritten without an id":
        shutil.copyfile("other", "shares")
        os.utime("shares", (time.time() + 5,) * 2)
    else:
        os.rename("other", "shares") if change == "rebuilt" else os.unlink("shares")
    result = profkit("annotate", "sixty")
    assert "sixty is not disassembled" in result.stderr and "--symbol-dir" in result.stderr
    assert "BUSY_FOR" in result.stdout and not instructions(
        annotate(profkit, "perf.data", "sixty")[0]
    )
    assert instructions(annotate(profkit, "perf.data", "sixty", "--symbol-dir", "kept")[0])


def test_newer_source_is_flagged_and_moved_source_is_found(profkit, shares):
    shares()
    assert "newer" not in profkit("annotate", "sixty").stderr
    os.utime("shares.c", (time.time() + 5,) * 2)
    result = profkit("annotate", "sixty")
    assert all(
        "shares.c is newer than the code that ran" in said
        for said in (result.stderr, result.stdout)
    )
    os.mkdir("moved")
    os.rename("shares.c", "moved/shares.c")
    result = profkit("annotate", "sixty")
    assert "--source-dir" in result.stderr and "BUSY_FOR" not in result.stdout
    assert "BUSY_FOR" in profkit("annotate", "sixty", "--source-dir", "moved").stdout


def test_source_text_cannot_steer_a_terminal(profkit, shares):
    source = Path("shares.c")
    source.write_bytes(
        source.read_bytes().replace(b"0.6);", b"0.6); /* \x1b[2J\xff */").replace(b"\n", b"\r\n")
    )
    shares()
    text = profkit("annotate", "sixty").stdout
    assert "\\x1b[2J\\xff */\n" in text and "\x1b" not in text


def test_a_diff_is_refused(profkit, orders):
    assert (
        "annotate each side"
        in profkit("diff", orders, orders, "--annotate", "main", status=1).stderr
    )
