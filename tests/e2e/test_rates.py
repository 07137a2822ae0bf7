"""--cpu-limit and --add-counter: what a sample weighs when it is not simply one period."""

import os
import platform
import re
import subprocess
import time

import pytest
from harness import cpu_seconds, need, run, share, stack_share
from live import SAMPLERS, USERS, recorded, start_team

PAGES = 200_000
KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
reads_are_inherited = pytest.mark.skipif(KERNEL < (6, 12), reason="needs Linux 6.12")


def event_named(report, name):
    return next(i for i, event in enumerate(report["events"]) if event["name"] == name)


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.large
def test_a_cpu_limit_lowers_the_rate_and_keeps_the_total(profkit, program, spawn, sampler):
    flags = ("--sampler", sampler, "-e", "cpu-clock", "-F", 40000, "--cpu-limit", 2)
    # The shell's child inherits the events, so a new period alone would never reach it.
    command = ("sh", "-c", f"{program('spin.c')} 4; true")
    recorder = spawn(profkit.path, "record", *flags, *command, stderr=subprocess.PIPE, text=True)
    time.sleep(1)
    used, began = cpu_seconds(recorder.pid), time.monotonic()
    time.sleep(2.8)
    assert (cpu_seconds(recorder.pid) - used) / (time.monotonic() - began) < 0.03
    assert recorder.wait() == 0, recorder.stderr.read()

    report = profkit.json("report", "--children")
    assert report["events"][0]["total"] == pytest.approx(4e9, rel=0.1)
    assert 10 < report["events"][0]["samples"] < 0.9 * 4 * 40000
    assert share(report, "mid", "inclusive") > 95
    assert re.search("under 2% of a CPU|its CPU limit", profkit("report").stdout)


@pytest.mark.sampled
def test_a_limit_that_is_not_reached_changes_nothing(profkit, program):
    flags = ("-e", "cpu-clock", "-F", 500, "--call-graph", "none", "--cpu-limit", 100)
    report = recorded(profkit, *flags, program("spin.c"), 0.6)
    assert report["events"][0]["samples"] == pytest.approx(300, rel=0.2)
    assert "of a CPU" not in report["stderr"]


@pytest.mark.sampled
def test_weights_stay_right_for_an_event_with_a_period(profkit, program):
    flags = ("-e", "page-faults", "-c", 1, "--cpu-limit", 1, "--ring-size", "32M")
    report = recorded(profkit, *flags, "--call-graph", "fp", program("two_costs.c"), PAGES)
    faults = report["events"][0]
    assert faults["total"] + faults["lost"] == pytest.approx(PAGES, rel=0.05)
    assert faults["samples"] < 0.95 * PAGES


def test_a_breakpoint_is_opened_once_under_a_limit(profkit):
    flags = ("-e", "mem:0x1000:w", "true")
    if profkit("record", *flags, status=None).returncode:
        pytest.skip("this machine has no breakpoints")
    profkit("record", "--cpu-limit", 1, *flags)


@pytest.mark.sampled
def test_waits_stay_whole_under_a_limit(profkit, program):
    flags = ("-e", "cpu-clock", "-F", 40000, "--cpu-limit", 1, "--offcpu")
    report = recorded(profkit, *flags, "sh", "-c", f"{program('spin.c')} 0.5; exec sleep 0.5")
    assert report["events"][0]["total"] == pytest.approx(0.5e9, rel=0.15)
    assert report["events"][event_named(report, "off-cpu")]["total"] > 0.95e9


@pytest.mark.sampled
@reads_are_inherited
@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("more", [(), ("--cpu-limit", 50), ("--call-graph", "none")])
def test_an_added_counter_goes_to_the_function_that_causes_it(profkit, program, user, more):
    flags = ("-e", "cpu-clock", "-F", 4000, "--add-counter", "page-faults", *more)
    profkit("record", *flags, program("two_costs.c"), PAGES, **user)
    report = profkit.json("report")
    faults = report["events"][event_named(report, "page-faults")]
    # What a thread counts after its last sample on a CPU is never read.
    assert faults["total"] == pytest.approx(PAGES, rel=0.05)
    stacks = profkit.folded("report", "--event", "page-faults")
    assert stack_share(stacks, lambda frames: "compute" in frames) < 10
    if "none" not in more:
        assert stack_share(stacks, lambda frames: "touch" in frames) > 90
    clock = profkit.folded("report", "--event", "cpu-clock")
    computing = sum(weight for frames, weight in clock.items() if "compute" in frames)
    assert computing == pytest.approx(0.4e9, rel=0.15)


@reads_are_inherited
def test_perf_reads_the_added_counters(profkit, program):
    need("perf")
    profkit("record", "--add-counter", "page-faults,task-clock", program("two_costs.c"), 20000)
    report = profkit.json("report")
    theirs = run("perf", "report", "--stdio", "-g", "none", "-i", "perf.data").stdout
    totals = [int(count) for count in re.findall(r"Event count \(approx.\): (\d+)", theirs)]
    assert totals == [event["total"] for event in report["events"]] and len(totals) == 3


def test_counters_are_read_in_an_attached_process(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    flags = ("-e", "cpu-clock", "--add-counter", "task-clock", "--no-inherit", "-d", "500ms")
    report = recorded(profkit, *flags, "-p", team.pid)
    clock, added = report["events"]
    assert added["total"] >= 0.8 * clock["total"] > 0
    assert share(report, "left", "inclusive", 1) > 10 < share(report, "right", "inclusive", 1)


@pytest.mark.parametrize(
    "flags, message",
    [
        (("-e", "cpu-clock,page-faults", "--add-counter", "task-clock"), "name only one"),
        (("--add-counter", "page-falts"), "--add-counter.*page-falts.*page-faults"),
        (("--add-counter", "context-switches", "--offcpu"), "leave it out"),
        (("--add-counter", "page-faults", "--sampler", "ptrace"), "cannot read counters"),
        (("--cpu-limit", 101), "--cpu-limit.*100"),
    ],
)
def test_what_cannot_be_is_refused(profkit, flags, message):
    result = profkit("record", *flags, "touch", "ran", status=None)
    assert result.returncode and re.search(message, result.stderr)
    assert not os.path.exists("ran")
