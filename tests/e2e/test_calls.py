"""--calls and --syscalls: the count and the latency of calls."""

import re
import subprocess
from pathlib import Path

import pytest
from arm import arm  # noqa: F401
from harness import WORKLOADS, as_ordinary_user, need, run, wait_until
from html_profiles import everywhere
from runtimes import below, start_ready

pytestmark = pytest.mark.root

MS = 1_000_000


@pytest.fixture(scope="module", autouse=True)
def bpf():
    if not Path("/sys/kernel/btf/vmlinux").exists():
        pytest.skip("the kernel has no BTF")


@pytest.fixture(scope="module")
def latency(program):
    return program("latency.cpp", "-O2", "-g", "-pthread", compiler="g++")


def latencies(profkit, *flags):
    return {row["func"]: row for row in profkit.json("report", *flags)["latencies"]}


def counts(profkit, *flags):
    return {name: row["calls"] for name, row in latencies(profkit, *flags).items()}


@pytest.fixture(scope="module")
def served(profkit, latency, scratch):
    profkit("record", "--calls", "serve", "-o", scratch / "served.data", "--", latency, "serve")
    return scratch / "served.data"


# ---- Functions ----


@pytest.mark.sampled
def test_count_and_percentiles_of_a_function_that_is_sometimes_slow(profkit, latency):
    profkit("record", "--calls", "serve", "--", latency, "serve")
    row = latencies(profkit)["serve"]
    assert (row["calls"], row["errors"]) == (500, 0)
    assert MS <= row["p50_ns"] < 1.2 * MS and 30 * MS <= row["p99_ns"] < 36 * MS
    assert row["p99_ns"] <= row["max_ns"] == row["slowest"][0]["length_ns"]
    assert sum(bucket["calls"] for bucket in row["histogram"]) == 500
    assert ["serve", "slow_client", "main"] in [call["stack"][:3] for call in row["slowest"]]


def test_filters_hold_for_latencies_and_a_slow_calls_time_leads_to_its_samples(profkit, served):
    row = latencies(profkit, "-i", served, "--focus", "slow_client")["serve"]
    assert row["calls"] == 10 and row["p50_ns"] >= 30 * MS
    start, length = (row["slowest"][0][key] / 1e9 for key in ("start_ns", "length_ns"))
    during = ("--time", f"{start + 0.001:.6f},{start + length - 0.001:.6f}")
    sampled = profkit.json("report", "-i", served)["events"][1]["name"]
    stacks = profkit.folded("report", "-i", served, "--event", sampled, *during)
    assert stacks and all(below(frames, "slow_client", "serve") for frames in stacks)


def test_text_has_percentiles_a_histogram_and_the_slowest_calls(profkit, served):
    text = profkit("report", "-i", served).stdout
    assert re.search(r"Calls +Total +p50 +p90 +p99 +Max +Function\n +500 .* serve\n", text)
    assert re.search(r"\n *(524.29 us|1.05 ms) +\d+  #{40}\n", text)
    assert re.search(r"ms from [\d.]+ s to [\d.]+ s, called by slow_client <- main", text)
    assert re.search(r"tracing added at least [\d.]+ [nu]s to each of 500 calls", text)


@pytest.mark.large
@everywhere
def test_the_page_leads_from_a_slow_call_to_its_moment(profkit, served, browser):
    profkit("report", "-i", served, "--focus", "slow_client", "-f", "html")
    browser.open("profile.html")
    assert browser.rows("#latency")[0][:2] == ["serve", "10"]
    assert "slow_client" in browser.text("#calls-0")
    start = latencies(profkit, "-i", served, "--focus", "slow_client")["serve"]["slowest"][0][
        "start_ns"
    ]
    browser.click("#calls-0 .moment")
    first, past = map(float, re.match(r"([\d.]+) s to ([\d.]+) s", browser.text("#range")).groups())
    assert first <= start / 1e9 < first + 0.01 and past >= first + 0.03
    assert not browser.all("#timeline .warning")


@pytest.mark.sampled
def test_recursion_threads_longjmp_exceptions_and_tail_calls(profkit, latency):
    names = "descend,risky,delegate,doze"
    messages = profkit("record", "--calls", names, "--", latency, "mix").stderr
    rows = latencies(profkit)
    assert counts(profkit) == {"descend": 10, "risky": 10, "delegate": 7, "doze": 7}
    assert rows["descend"]["total_ns"] >= 2 * (1 + 2 + 3 + 4 + 5) * MS
    # After each call that is left, the caller spins for 20 ms and calls again from the same place.
    assert 0.2 * MS <= rows["risky"]["p50_ns"] < 10 * MS
    assert "20 of 30 calls of risky are not counted" in messages
    assert rows["delegate"]["p50_ns"] >= 2 * MS
    assert "7 calls of doze ended by jumping to another library" in messages


@pytest.mark.parametrize(
    "words, functions, calls",
    [
        ("shop::order", 2, 14),
        ("shop::order(int)", 1, 7),
        ("_ZN4shop5orderEi", 1, 7),
        ("shop::*", 3, 22),
        ("latency:^shop::(c|x).*", 1, 8),
        ("libc:usleep", 1, 7),
        ("usleep", 1, 7),
    ],
)
@pytest.mark.large
def test_names_patterns_and_files_choose_functions_in_children_too(
    profkit, latency, words, functions, calls
):
    profkit("record", "--calls", words, "--", latency, "mix")
    found = counts(profkit)
    assert (len(found), sum(found.values())) == (functions, calls), found


@pytest.mark.large
def test_go_survives_and_its_calls_pair_up_on_stacks_that_move(profkit, scratch, monkeypatch):
    need("go")
    monkeypatch.setenv("GOCACHE", str(scratch / "go-cache"))
    run("go", "build", "-o", "growing", WORKLOADS / "growing.go")
    result = profkit("record", "--calls", "main.descend", "./growing")
    assert result.stdout == "done\n" and "not counted" not in result.stderr
    row = latencies(profkit)["main.descend"]
    assert row["calls"] == 800 and row["histogram"][0]["from_ns"] >= MS


def test_a_short_function_is_counted_exactly_with_a_warning(profkit, latency):
    messages = profkit("record", "--calls", "tiny", "--", latency, "tiny", 20_000).stderr
    assert counts(profkit) == {"tiny": 20_000} and "tracing distorts tiny" in messages


def ask(process):
    process.stdin.write(b"x")
    process.stdin.flush()
    assert process.stdout.readline() == b"done\n"


def first_byte_of_serve(process, binary):
    address = int(re.search(r"(\w+) T serve\n", run("nm", binary).stdout)[1], 16)
    base = int(Path(f"/proc/{process.pid}/maps").read_text().split("-")[0], 16)
    with open(f"/proc/{process.pid}/mem", "rb") as memory:
        memory.seek(base + address)
        return memory.read(1)


@pytest.mark.parametrize("dies", [False, True])
def test_a_running_process_is_traced_and_no_probe_stays_behind(profkit, latency, spawn, dies):
    target = start_ready(spawn, latency, "on-request", stdin=subprocess.PIPE)
    original = first_byte_of_serve(target, latency)
    flags = ("--calls", "serve", "--control", "run.sock", "-p", target.pid)
    recorder = spawn(profkit.path, "record", *flags)
    wait_until(
        lambda: profkit("control", "run.sock", "status", status=None).stdout == "running\n", "it"
    )
    for _ in range(20):
        ask(target)
    assert first_byte_of_serve(target, latency) != original
    recorder.kill() if dies else profkit("control", "run.sock", "stop")
    recorder.wait()
    wait_until(lambda: first_byte_of_serve(target, latency) == original, "the probe to go")
    ask(target)
    assert dies or counts(profkit) == {"serve": 20}


@pytest.mark.parametrize(
    "word, message",
    [
        (
            "sevre",
            "no function 'sevre' in the program or its libraries; the nearest names are serve",
        ),
        ("folded_in", "is inlined everywhere"),
        ("libnone:serve", "the target has no file 'libnone'"),
        ("libc:strlen", "only chooses among several versions"),
        ("libc:*", "name fewer"),
    ],
)
def test_what_cannot_be_traced_is_refused_before_the_command_runs(profkit, latency, word, message):
    result = profkit("record", "--calls", word, "--", latency, status=None)
    assert result.returncode and message in result.stderr
    assert not result.stdout and not Path("perf.data").exists()


@pytest.mark.parametrize(
    "code, message",
    [
        ("jmp 1f + 1; 1: mov $0xc3c3c3c3, %eax; ret", "leads into an instruction"),
        ("ret; .byte 0x06, 0xc3", "no known instruction"),
        ("dec %edi; jg odd; ret", "a loop leads back"),
    ],
)
def test_code_that_a_probe_could_break_is_refused(profkit, code, message):
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the code is for x86-64")
    function = f".text; .type odd, @function; odd: {code}; .size odd, . - odd"
    Path("odd.c").write_text(f'asm("{function}"); int main(void) {{}}')
    run("gcc", "odd.c", "-o", "odd")
    assert message in profkit("record", "--calls", "odd", "./odd", status=125).stderr


def test_an_ordinary_user_is_told_what_it_needs(profkit):
    result = profkit("record", "--syscalls", "true", status=125, **as_ordinary_user())
    assert "--syscalls: it needs root" in result.stderr


@pytest.mark.large
def test_calls_and_system_calls_on_arm64_and_an_older_kernel(profkit, arm):  # noqa: F811
    binary = arm.program("heap.c", "-O2", "-g", "-D_GNU_SOURCE", "-fno-ipa-cp", "-pthread")
    work = arm.shell(f"profkit record --calls map --syscalls -e cpu-clock -- {binary} mappings")
    found = counts(profkit, "-i", work / "perf.data", "--focus", "^use_mappings$")
    assert found == {"map": 3, "mmap": 4, "munmap": 2, "mremap": 1}


# ---- System calls ----


def by_strace(*command):
    """{name: (calls, errors)}"""
    need("strace")
    run("strace", "-f", "-c", "-U", "name,calls,errors", "-o", "summary", *command, status=None)
    rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", Path("summary").read_text(), re.M)
    return {name: (int(calls), int(errors or 0)) for name, calls, errors in rows if name != "total"}


@pytest.mark.parametrize("real", [False, True])
def test_counts_and_errors_equal_straces(profkit, latency, real):
    command = ("ls", "-lR", WORKLOADS, "/nonexistent") if real else (latency, "syscalls", 1000)
    profkit("record", "--syscalls", "--no-runtimes", "--", *command, status=2 if real else 0)
    ours = {name: (row["calls"], row["errors"]) for name, row in latencies(profkit).items()}
    assert ours == by_strace(*command)


@pytest.mark.whole_stacks
def test_errors_have_names_and_stacks(profkit, latency):
    profkit("record", "--syscalls", "--", "sh", "-c", f"{latency} syscalls 1000; true")
    rows = latencies(profkit, "--focus", "fail_to_open")
    assert rows.keys() == {"openat"} and rows["openat"]["errnos"] == {"ENOENT": 20, "ENOTDIR": 10}
    (frames,) = profkit.folded("report", "--sample-labels", "errno=ENOTDIR")
    assert below(frames, "_start", "main", "fail_to_open") and frames[-1] == "openat"
    assert profkit("script").stdout.count("syscall-time: errno=EBADF") >= 250


@pytest.mark.large
def test_a_flood_of_calls_is_counted_exactly(profkit, latency):
    messages = profkit("record", "--syscalls", "--", latency, "syscalls", 2_000_000).stderr
    rows = latencies(profkit)
    assert rows["getppid"]["calls"] == 1_500_000 and rows["close"]["errnos"] == {"EBADF": 500_000}
    event = profkit.json("report")["events"][0]
    assert event["truncated"] < 0.005 * event["samples"] or "similar ones were summed" in messages


def test_python_frames_are_above_a_system_call(profkit):
    script = (
        "import os, time\ndef probe():\n  os.getppid()\ntime.sleep(0.3)\nprobe()\ntime.sleep(0.3)"
    )
    profkit("record", "--syscalls", "/usr/bin/python3", "-c", script)
    assert any(below(f, "<module>", "probe", "getppid") for f in profkit.folded("report"))


def test_a_traced_function_of_the_interpreter_stays_the_leaf(profkit):
    script = "import time\ndef wipe():\n  {1: 2}.clear()\ntime.sleep(0.3)\nwipe()\ntime.sleep(0.3)"
    Path("script").write_text(f"#!/usr/bin/env /usr/bin/python3\n{script}")
    Path("script").chmod(0o755)
    profkit("record", "--calls", "PyDict_Clear", "./script")
    assert counts(profkit).keys() == {"PyDict_Clear"}
    assert any(below(f, "<module>", "wipe", "PyDict_Clear") for f in profkit.folded("report"))


def test_the_whole_system_can_be_traced_without_profkit_itself(profkit, spawn, latency):
    recorder = spawn(profkit.path, "record", "-a", "--syscalls", "--", latency, "syscalls", 1000)
    assert recorder.wait() == 0
    assert counts(profkit, "--comms", "latency")["getppid"] == 750
    # Another profkit may be running beside this one.
    traced = profkit.json("report", "--event", "syscall-time", "--sort", "pid")["items"]
    assert traced and recorder.pid not in {item["pid"] for item in traced}


def test_the_programs_leave_room_under_the_verifiers_limit(profkit):
    """Some kernels take more steps than others, and the limit is a million."""
    script = "cat /proc/$PPID/fdinfo/* 2>/dev/null; true"
    flags = ("--syscalls", "--calls", "libc:getpid", "--offcpu", "--sampler", "bpf")
    result = profkit("record", *flags, "sh", "-c", script)
    steps = [int(count) for count in re.findall(r"verified_insns:\s*(\d+)", result.stdout)]
    assert len(steps) > 10 and max(steps) < 250_000
