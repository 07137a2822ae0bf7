"""`profkit cachemiss --simulate`, against known counts and callgrind's own."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import as_ordinary_user, need, run
from machines import on_machine

CACHES = ("--l1i", "32K,8,64", "--l1d", "32K,8,64", "--l2", "512K,8,64")
CELLS = 1024 * 1024
READS = {"before": 100000, "in_child": 20000, "after": 3000, "in_leaf": 400, "on_request": 50}


@pytest.fixture
def valgrind():
    need("valgrind")


@pytest.fixture
def simulate(profkit, valgrind):
    def simulation(*arguments, **options):
        flags = ("--simulate", "--mode", "dcache", *CACHES)
        return profkit.json("cachemiss", *flags, *arguments, **options)

    return simulation


def column(report, event):
    return [row["name"] for row in report["events"]].index(event)


def by_function(report, event):
    weights = {}
    for item in report["items"]:
        weights[item["func"]] = weights.get(item["func"], 0) + item["self"][column(report, event)]
    return weights


def assert_ran(report, **calls):
    """Each reader ran that often, and no other did. A call reads its return address too."""
    accesses = by_function(report, "l1d-access")
    found = {name: accesses.get(name, 0) for name in READS}
    assert found == {name: calls.get(name, 0) * (reads + 1) for name, reads in READS.items()}


@pytest.mark.large
def test_the_column_walk_comes_first_and_totals_are_callgrinds(simulate, program):
    matrix = program("counters/matrix.c", "-O2", "-g", "-static")
    report = simulate("--sort", "l1", "--", matrix)
    refills = by_function(report, "l1d-refill")
    assert report["items"][0]["func"] == "by_columns"
    assert refills["by_columns"] > 5 * refills["by_rows"] >= 5 * CELLS // 16
    assert by_function(report, "l1d-access")["by_rows"] == CELLS + 1
    assert all(event["simulated"] for event in report["events"])

    geometry = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=524288,8,64")
    own = run(
        shutil.which("valgrind.bin") or "valgrind",
        "--tool=callgrind",
        "--cache-sim=yes",
        *geometry,
        matrix,
    ).stderr
    costs = map(int, re.search(r"Collected : (.*)", own)[1].split())
    ir, dr, dw, i1mr, d1mr, d1mw, ilmr, dlmr, dlmw = costs
    assert {event["name"]: event["total"] for event in report["events"]} == {
        "instructions": ir,
        "l1i-access": ir,
        "l1i-refill": i1mr,
        "l2i-access": i1mr,
        "l2i-refill": ilmr,
        "l1d-access": dr + dw,
        "l1d-refill": d1mr + d1mw,
        "l2d-access": d1mr + d1mw,
        "l2d-refill": dlmr + dlmw,
    }


@pytest.mark.large
def test_the_text_says_simulated_and_nothing_is_left_behind(profkit, valgrind, program):
    temporary = Path("100% temporary").resolve()
    temporary.mkdir()
    temporary.chmod(0o777)
    command = ("cachemiss", "--simulate", "--", program("counters/lineage.c"), "leaf")
    result = profkit(*command, env=os.environ | {"TMPDIR": str(temporary)}, **as_ordinary_user())
    assert "simulated" in result.stdout and "l1i-refill" in result.stdout
    assert not list(temporary.iterdir())


@pytest.mark.large
def test_cache_sizes_come_from_sysfs_as_far_as_they_can(profkit, valgrind):
    names = ("level", "type", "size", "ways_of_associativity", "coherency_line_size")
    caches = [(1, "Data", "64K", 4, 64), (2, "Unified", "3072K", 16, 64)]
    files = {
        f"sys/devices/system/cpu/cpu0/cache/index{index}/{name}": value
        for index, cache in enumerate(caches)
        for name, value in zip(names, cache)
    }
    report = profkit.json("cachemiss", "--simulate", "--", "true", env=on_machine(files))
    assert report["meta"]["properties"]["caches"].replace(", 64 B lines", "") == (
        "l1i 32 KiB, 8 ways; l1d 64 KiB, 4 ways; l2 3 MiB, 24 ways"
    )
    assert len(report["notes"]) == 2


@pytest.mark.large
def test_code_outside_the_text_section_is_named(simulate, program):
    flags = ("-O2", "-no-pie", '-DCOLUMN_SECTION=".far"', "-Wl,--section-start=.far=0x10000000")
    report = simulate("--sort", "l1", "--", program("counters/matrix.c", *flags))
    assert report["items"][0]["func"] == "by_columns"


@pytest.mark.large
@pytest.mark.parametrize(
    "how, calls, processes",
    [
        ("fork", {"before": 1, "in_child": 1, "after": 1}, 2),
        ("spawn", {"before": 1, "in_leaf": 1, "after": 1}, 2),
        ("exec", {"before": 1, "in_leaf": 1}, 1),
    ],
)
def test_every_process_is_counted_once(simulate, program, how, calls, processes):
    report = simulate("--", program("counters/lineage.c"), how)
    assert_ran(report, **calls)
    assert len({item["pid"] for item in report["items"]}) == processes


@pytest.mark.large
def test_a_child_that_cannot_be_told_from_its_parent_is_left_out(simulate, program):
    report = simulate("--", program("counters/lineage.c"), "raw-fork")
    assert_ran(report, before=1, after=1)
    assert "cannot be told from its parent" in json.dumps(report)


@pytest.mark.large
def test_a_program_that_is_deleted_keeps_its_names(simulate, program):
    script = f"cp {program('counters/lineage.c')} gone; ./gone leaf; rm gone"
    assert_ran(simulate("--", "sh", "-c", script), in_leaf=1)


class Server:
    """The workload `lineage serve` under simulation. It ignores SIGTERM, and mostly sleeps."""

    def __init__(self, profkit, spawn, program, *flags):
        command = (profkit.path, "cachemiss", "--simulate", "--mode", "dcache", *flags)
        command += ("-f", "json", "-o", "out.json", "--", program("counters/lineage.c"), "serve")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = spawn(*command, **pipes, bufsize=0, start_new_session=True)
        assert self.process.stdout.readline() == b"ready\n"

    def request(self):
        self.process.stdin.write(b"x")
        assert self.process.stdout.readline() == b"served\n"

    def report(self):
        self.process.wait(timeout=120)
        self.process.stdin.close()
        return json.loads(Path("out.json").read_text())


@pytest.mark.large
def test_ctrl_c_delivers_the_counts(profkit, valgrind, spawn, program):
    server = Server(profkit, spawn, program)
    server.request()
    os.killpg(server.process.pid, signal.SIGINT)
    assert_ran(server.report(), before=1, on_request=1, in_child=1)


@pytest.mark.large
def test_only_the_time_between_start_and_pause_is_simulated(profkit, valgrind, spawn, program):
    flags = ("--paused", "--control", "socket")
    server = Server(profkit, spawn, program, *flags)
    for command in ("start", "pause", "resume", "stop"):
        server.request()
        profkit("control", "socket", command)
    report = server.report()
    assert_ran(report, on_request=2, in_child=2)
    assert {row["comm"] for row in report["counters"] if row["pid"]} == {"lineage"}
    assert not report["notes"]


@pytest.mark.large
def test_a_program_that_starts_after_the_warm_up_is_simulated(profkit, valgrind, spawn, program):
    command = (profkit.path, "cachemiss", "--simulate", "--paused", "--control", "socket")
    script = f"echo; read line; {program('spin.c')} 1; :"
    command += ("-f", "json", "-o", "out.json", "--", "sh", "-c", script)
    process = spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    profkit("control", "socket", "start")
    process.communicate(b"\n", timeout=120)
    report = json.loads(Path("out.json").read_text())
    assert report["items"][0]["func"] == "hot"
    assert ["after the warm-up" in note["text"] for note in report["notes"]] == [True]


@pytest.mark.large
def test_the_end_of_the_duration_delivers_the_counts(simulate, program):
    report = simulate("-d", "4s", "--", program("spin.c"), "1000")
    assert by_function(report, "instructions")["hot"] > 0 and not report["notes"]


@pytest.mark.large
def test_libraries_that_take_turns_at_one_address_keep_their_names(simulate, program):
    flags = ("-O2", "-shared", "-fPIC")
    libraries = [
        shutil.copy(program("loadable.c", *flags, f"-DSPINNER={name}"), f"./{name}.so")
        for name in ("first", "second")
    ]
    report = simulate("--", program("reload.c"), "0.2", *libraries)
    owners = {item["func"]: Path(item["dso"]).name for item in report["items"]}
    assert (owners["first"], owners["second"]) == ("first.so", "second.so")


@pytest.mark.large
def test_a_killed_process_is_reported_missing(simulate):
    report = simulate("--", "sh", "-c", "sh -c 'sh -c \"kill -9 $$\"; :'; :")
    assert "without writing its counts" in json.dumps(report)


def test_attaching_is_refused(profkit):
    result = profkit("cachemiss", "--simulate", "-p", os.getpid(), status=2)
    assert "cannot attach" in result.stderr


def test_a_missing_valgrind_is_named(profkit):
    result = profkit("cachemiss", "--simulate", "--", "/bin/true", env={"PATH": "."}, status=None)
    assert result.returncode != 0 and "install the package valgrind" in result.stderr
