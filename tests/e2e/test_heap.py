"""--heap: what is allocated, what is never freed, and what is live at the peak."""

import glob
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from arm import arm  # noqa: F401
from harness import WORKLOADS, as_ordinary_user, need, run
from html_profiles import everywhere
from runtimes import below, start_ready

MB = 1_000_000
MIB = 1 << 20
EVENTS = ["alloc-bytes", "alloc-count", "live-bytes", "peak-bytes"]
EXACT = ("--heap-every", 1)


@pytest.fixture(scope="module")
def heap(program):
    return program("heap.c", "-O2", "-g", "-D_GNU_SOURCE", "-fno-ipa-cp", "-pthread")


@pytest.fixture(scope="module")
def news(program):
    return program("news.cpp", "-O2", "-g", "-std=c++17", compiler="g++")


def table(profkit, *flags, key="func"):
    """{function: {event: its own weight}}"""
    report = profkit.json("report", "--no-inline", "--sort", key, *flags)
    names = [event["name"] for event in report["events"]]
    return {item[key]: dict(zip(names, item["self"])) for item in report["items"]}


def figures(row):
    return [row[event] for event in EVENTS]


def library(pattern):
    found = glob.glob(f"/usr/lib/*/{pattern}")
    return found[0] if found else pytest.skip(f"{pattern} is not installed")


# ---- Totals ----

THREE = {
    "churn": [4000 * MB, 400_000, 0],
    "leak": [200 * MB, 40_000, 200 * MB, 200 * MB],
    "hold": [300 * MB, 100_000, 0, 300 * MB],
}


@pytest.mark.threaded
def test_churn_leak_and_peak_are_told_apart_for_an_ordinary_user(profkit, heap):
    profkit("record", "--heap", "--", heap, "three", **as_ordinary_user())
    rows = table(profkit)
    for function, wanted in THREE.items():
        assert figures(rows[function])[: len(wanted)] == pytest.approx(wanted, rel=0.1), function
    assert rows["churn"]["peak-bytes"] < MB
    stacks = profkit.folded("report", "--event", "live-bytes")
    assert all(below(frames, "_start", "main", "leak") for frames in stacks)


@pytest.mark.large
def test_they_are_exact_with_every_byte(profkit, heap):
    profkit("record", *EXACT, "--", heap, "three")
    rows = table(profkit)
    for function, wanted in THREE.items():
        assert figures(rows[function]) == [*wanted, 0][:4], function


@pytest.mark.large
def test_totals_of_a_real_program_are_valgrinds(profkit, news):
    need("valgrind", "objdump")
    command = ("objdump", "-d", "-l", "--demangle", news)
    summary = run("valgrind", "--run-libc-freeres=no", *command).stderr.replace(",", "")
    count, size = re.search(r"(\d+) allocs \d+ frees (\d+) bytes allocated", summary).groups()
    live = re.search(r"in use at exit: (\d+) bytes", summary)[1]
    profkit("record", *EXACT, "--", *command)
    totals = [event["total"] for event in profkit.json("report")["events"]]
    assert totals[:3] == [int(size), int(count), int(live)] and int(count) > 500


def test_the_whole_malloc_family_is_seen(profkit, heap):
    profkit("record", *EXACT, "--", heap, "family")
    live = 1000 + 2048 + 3000 + 4000 + 5000 + 70_000
    assert figures(table(profkit)["use_family"]) == [live + 6000, 8, live, live]


def test_anonymous_mappings_count_and_may_be_unmapped_in_part(profkit, heap):
    profkit("record", "--heap", "--", heap, "mappings")
    rows = table(profkit)
    assert figures(rows["map"]) == [32 * MIB, 3, 7 * MIB, 27 * MIB]
    assert figures(rows["remap"]) == [5 * MIB, 1, 5 * MIB, 0]
    assert rows.keys() == {"map", "remap"}


@pytest.mark.parametrize("allocator", [None, "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_new_is_seen_once_with_any_allocator_and_still_throws(profkit, news, allocator):
    command = [news]
    if allocator:
        flags = ("-O2", "-g", "-std=c++17", "-Wl,--no-as-needed", library(allocator))
        run("g++", WORKLOADS / "news.cpp", "-o", command := "./linked", *flags)
        command = [command]
    assert profkit("record", *EXACT, "--", *command).stdout == "bad_alloc\n"
    live, allocated = (profkit.folded("report", "--event", e) for e in ("live-bytes", EVENTS[0]))
    assert sum(size for frames, size in live.items() if "leak" in frames) == 54_724
    assert sum(size for frames, size in allocated.items() if "churn" in frames) == 6072
    assert not any("churn" in frames for frames in live)
    assert sum(allocated.values()) < MB, "the allocator's own mappings do not count"


def test_a_cpp_library_that_python_loads_has_names_and_still_throws(profkit, program):
    plugin = program("news.cpp", "-O2", "-std=c++17", "-shared", "-fPIC", compiler="g++")
    script = f"import ctypes; ctypes.CDLL('{plugin}').run()"
    assert "bad_alloc" in profkit("record", *EXACT, "/usr/bin/python3", "-Sc", script).stdout
    live = profkit.folded("report", "--event", "live-bytes")
    assert sum(size for f, size in live.items() if below(f, "<module>", "run", "leak")) == 54_724


@pytest.mark.large
def test_rusts_allocator_is_seen(profkit):
    need("rustc")
    source = "#[inline(never)] fn lose() { std::hint::black_box(vec![1u8; 9_000_000].leak()); }"
    Path("lose.rs").write_text(source + " fn main() { lose(); }")
    run("rustc", "-g", "lose.rs")
    profkit("record", "--heap", "./lose")
    live = profkit.folded("report", "--event", "live-bytes")
    assert sum(size for frames, size in live.items() if "lose::lose" in frames) == 9 * MB


@pytest.mark.threaded
def test_threads_forks_and_execs_are_followed(profkit, heap):
    profkit("record", *EXACT, "--", heap, "threads")
    rows = table(profkit)
    assert figures(rows["churn"])[:3] == [8 * MB, 80_000, 0]
    assert rows["leak"]["live-bytes"] == 4 * MB + 2 * 10_000
    assert rows["leak_late"]["live-bytes"] == 7 * MB
    # The workers free four blocks, and a child's free of its copy is not the parent's.
    assert figures(rows["main"])[:3] == [7 * MB, 5, 3 * MB]
    assert table(profkit, key="comm")["worker"]["alloc-count"] == 84_000
    assert len(table(profkit, key="pid")) == 3


def test_what_a_program_left_is_not_charged_to_the_one_that_it_execs(profkit, heap):
    profkit("record", *EXACT, "--", "sh", "-c", f"exec {heap} late")
    rows = table(profkit, key="comm")
    assert rows["heap"]["live-bytes"] == 7 * MB and rows["sh"]["live-bytes"] > 0


def test_each_event_counts_the_stacks_that_were_joined_by_a_guess(profkit):
    Path("deep.c").write_text(
        "#include <stdlib.h>\n"
        "int down(int depth) { char frame[1 << 16]; frame[0] = !malloc(1);"
        " return (depth ? down(depth - 1) : 0) + frame[0]; }"
        "int main(void) { return down(30); }"
    )
    run("gcc", "-fomit-frame-pointer", "deep.c", "-o", "deep")
    profkit("record", *EXACT, "--set", "unwind.join=true", "./deep")
    joined = [event.get("joined", 0) for event in profkit.json("report")["events"]]
    assert joined == [joined[0]] * len(EVENTS) and joined[0] > 10


def test_a_killed_target_still_gives_its_profile(profkit, heap):
    profkit("record", "--heap", "--", heap, "killed", status=128 + signal.SIGKILL)
    assert table(profkit)["leak"]["live-bytes"] == 100 * MB


@pytest.mark.large
def test_stacks_and_totals_on_arm64(profkit, arm):  # noqa: F811
    binary = arm.program("heap.c", "-O2", "-g", "-D_GNU_SOURCE", "-fno-ipa-cp", "-pthread")
    work = arm.shell(f"profkit record --heap-every 1 -- {binary} family")
    live = profkit.folded("report", "-i", work / "perf.data", "--event", "live-bytes")
    assert [(f[1], f[-2:], size) for f, size in live.items()] == [
        ("_start", ("main", "use_family"), 85_048)
    ]


# ---- Time, other events and other formats ----


def test_time_chooses_by_when_a_block_was_allocated(profkit, heap):
    profkit("record", "--heap", "--", heap, "phases")
    assert table(profkit, "--time", "0.85,")["leak_late"]["live-bytes"] == 7 * MB
    report = profkit.json("report")
    end = report["sources"][0]["duration_ns"] / 1e9
    assert table(profkit, "--time", f",{end - 0.75}").keys() <= {"leak"}
    (level,) = report["levels"]
    sizes = [round(size / MB) for size in level["values"]]
    changes = [size for before, size in zip([0, *sizes], sizes) if size != before]
    assert changes in ([50, 150, 50, 57], [50, 150, 50, 57, 0])


def test_cpu_time_can_be_recorded_beside_it(profkit, heap):
    profkit("record", "--heap", "-e", "cpu-clock", "--offcpu", "--", heap, "three")
    report = profkit.json("report")
    totals = {event["name"]: event["total"] for event in report["events"]}
    assert totals["live-bytes"] == pytest.approx(200 * MB, rel=0.1) and totals["cpu-clock"] > 0
    assert 0 < totals["wall"] <= report["sources"][0]["duration_ns"]


def test_a_filtered_recording_keeps_what_was_derived(profkit, heap):
    profkit("record", "--heap", "--", heap, "phases")
    wanted = table(profkit)["hold"]
    profkit("report", "--focus", "^hold$", "-f", "perfdata", "-o", "part.data")
    assert table(profkit, "-i", "part.data") == {"hold": wanted}
    assert figures(wanted) == [100 * MB, 1, 0, 100 * MB]


@pytest.mark.large
def test_pprof_knows_it_for_a_heap_profile(profkit, heap):
    need("go")
    profkit("record", "--heap", "--", heap, "phases")
    profkit("report", "-f", "pprof")
    for flag, row in (
        ("-inuse_space", r"50000000B .* leak\n"),
        ("-alloc_space", r"100000000B .* hold\n"),
        ("-alloc_objects", r" 1\S* .* leak_late\n"),
    ):
        assert re.search(
            row, run("go", "tool", "pprof", "-top", "-unit=B", flag, "profile.pb.gz").stdout
        )


@pytest.mark.large
@everywhere
def test_the_timeline_shows_live_memory(profkit, heap, browser):
    profkit("record", "--heap", "--", heap, "phases")
    profkit("report", "-f", "html")
    browser.open("profile.html", "view=table&event=live-bytes&unit=value")
    assert "47.68 MiB" in browser.rows("#view")[0]
    page_down = "\ue00f"
    readings = set()
    for _ in range(10):
        browser.press("l", page_down)
        readings.add(browser.text("#moment").split(" · ", 1)[1])
    assert {"live heap · 47.68 MiB", "live heap · 143.05 MiB"} <= readings


SCRIPTS = {
    "/usr/bin/python3": "import time\ndef hoard():\n  return bytearray(30_000_000)\n"
    "kept = hoard()\ntime.sleep(0.2)",
    "ruby": "def hoard; 'x' * 30_000_000; end\nkept = hoard\nsleep 0.2",
    "php": "<?php function hoard() { return str_repeat('x', 30000000); }"
    "$kept = hoard(); usleep(200000);",
}


@pytest.mark.parametrize(
    "runtime", [r if "python" in r else pytest.param(r, marks=pytest.mark.large) for r in SCRIPTS]
)
def test_a_runtimes_frames_are_above_the_allocation(profkit, runtime):
    need(runtime)
    Path("script").write_text(SCRIPTS[runtime])
    profkit("record", "--heap", runtime, "script")
    peak = profkit.folded("report", "--event", "peak-bytes")
    hoarded = sum(size for frames, size in peak.items() if any(f.endswith("hoard") for f in frames))
    assert hoarded == pytest.approx(30 * MB, rel=0.1)


@pytest.mark.large
def test_stacks_go_through_code_that_node_compiles(profkit):
    need("node")
    script = "function hoard() { return Buffer.alloc(1e6) }; for (i = 0; i < 300; i++) hoard()"
    profkit("record", "--heap", "node", "-e", script)
    stacks = profkit.folded("report")
    assert sum(size for frames, size in stacks.items() if "hoard" in frames) >= 300 * MB


# ---- Pauses and deaths ----


def ask(process):
    process.stdin.write(b"x")
    process.stdin.flush()
    assert process.stdout.readline() == b"done\n"


def test_only_what_is_allocated_while_observing_counts(profkit, heap, spawn):
    flags = ("--heap", "--control", "run.sock", "--paused")
    recorder = start_ready(
        spawn, profkit.path, "record", *flags, heap, "on-request", stdin=subprocess.PIPE
    )
    for command in ("start", "pause", "start", "pause"):
        ask(recorder)
        profkit("control", "run.sock", command)
    recorder.stdin.close()
    assert recorder.wait() == 0
    rows = table(profkit)
    assert figures(rows["leak"])[:3] == [2 * MB, 2, 2 * MB] and rows["churn"]["live-bytes"] == 0


def test_the_target_runs_on_if_profkit_dies(profkit, heap, spawn):
    recorder = start_ready(
        spawn, profkit.path, "record", *EXACT, heap, "on-request", stdin=subprocess.PIPE
    )
    recorder.kill()
    recorder.wait()
    ask(recorder)
    ask(recorder)
    recorder.stdin.close()
    assert recorder.stdout.read() == b""


@pytest.mark.large
def test_a_stalled_profkit_holds_the_target_only_briefly_and_says_what_is_missing(
    profkit, heap, spawn
):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    recorder = start_ready(spawn, profkit.path, "record", *EXACT, heap, "on-request", **pipes)
    recorder.send_signal(signal.SIGSTOP)
    ask(recorder)
    recorder.send_signal(signal.SIGCONT)
    assert b"what it freed after that shows as live" in recorder.communicate()[1]
    assert "is incomplete" in profkit("report").stdout


def test_the_target_keeps_its_descriptors(profkit):
    listing = ("sh", "-c", "ls /proc/$$/fd")
    assert profkit("record", *EXACT, "--", *listing).stdout == run(*listing).stdout


# ---- What cannot be recorded ----


def test_a_running_process_is_refused(profkit):
    for target in (("-p", os.getpid()), ("-a", "true")):
        result = profkit("record", "--heap", *target, status=None)
        assert result.returncode and "cannot attach" in result.stderr
    assert not Path("perf.data").exists()


def test_a_static_program_is_refused_and_as_a_child_is_named(profkit, program):
    static = program("heap.c", "-static", "-D_GNU_SOURCE")
    assert "linked statically" in profkit("record", "--heap", static, status=125).stderr
    assert not Path("perf.data").exists()
    messages = profkit("record", "--heap", "sh", "-c", f"sleep 2 | {static} on-request").stderr
    assert "the heap of heap is not recorded" in messages


@pytest.mark.root
def test_a_setuid_program_is_refused(profkit, heap):
    Path(shutil.copy(heap, "privileged")).chmod(0o4755)
    result = profkit("record", "--heap", "./privileged", status=125, **as_ordinary_user())
    assert "set-user-ID" in result.stderr


def test_an_allocator_inside_the_program_is_named(profkit):
    Path("own.c").write_text(
        "static char arena[1 << 20], *next = arena;"
        "void *malloc(unsigned long size) { return (next += size + 15 & -16) - (size + 15 & -16); }"
        "void free(void *block) {} int main(void) { return !malloc(1000); }"
    )
    run("gcc", "-w", "own.c", "-o", "own")
    assert "own has its own malloc" in profkit("record", "--heap", "./own").stderr
    assert "cannot be interposed" in profkit("report").stdout


def test_a_profile_without_allocations_says_why(profkit):
    assert "no allocation was sampled" in profkit("record", "--heap-every", "1G", "true").stderr
