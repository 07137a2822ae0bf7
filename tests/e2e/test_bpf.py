"""The sampler bpf, and the choice between samplers."""

import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import as_ordinary_user, run, stack_share, wait_until

pytestmark = pytest.mark.root
BPF = ("--sampler", "bpf", "-e", "cpu-clock")


def sampler_of(profkit):
    return profkit.json("report")["meta"]["properties"]["sampler"]


def event_named(profkit, name):
    return next(event for event in profkit.json("report")["events"] if event["name"] == name)


# ---- The choice ----


def test_auto_takes_bpf_only_where_it_is_of_use(profkit):
    profkit("record", "true")
    assert sampler_of(profkit) == "bpf"
    assert re.search(r"^Sampler +bpf: .*best", profkit("report").stdout, re.M)
    profkit("record", "--stacks", "fp", "true")
    assert sampler_of(profkit) == "perf"


def test_an_ordinary_user_gets_a_note_from_auto_and_an_error_by_name(profkit):
    user = as_ordinary_user()
    assert "not bpf: it needs root, or CAP_BPF" in profkit("record", "true", **user).stderr
    assert sampler_of(profkit) == "perf"
    result = profkit("record", *BPF, "touch", "ran", status=125, **user)
    assert "sampler bpf: it needs root, or CAP_BPF" in result.stderr and not Path("ran").exists()


def test_two_capabilities_are_enough(profkit, program):
    nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    keep = ("--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon")
    run(*nobody, *keep, profkit.path, "record", *BPF, program("deep.c"), "altstack", 0.1)
    assert stack_share(profkit.folded("report"), lambda frames: "interrupted" in frames) > 90


def test_an_event_that_it_cannot_give_is_refused_by_name_and_passed_over_by_auto(profkit):
    mounted = ("unshare", "-m", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; "$@"', "-")
    record = (*mounted, profkit.path, "record", "-e", "sched:sched_process_exit")
    result = run(*record, "--sampler", "bpf", "true", status=125)
    assert "sched:sched_process_exit" in result.stderr and "--sampler perf can" in result.stderr
    run(*record, "true")
    assert sampler_of(profkit) == "perf"


# ---- Stacks ----


@pytest.mark.threaded
@pytest.mark.whole_stacks
def test_a_change_far_down_the_stack_is_never_missed(profkit, program):
    profkit("record", *BPF, "--no-kernel", "-F", 4000, program("shifting.c"), 0.5)
    stacks = [s for s in profkit.folded("report", "--no-inline") if s[-1].startswith("work_for_")]
    assert len(stacks) == 2
    for stack in stacks:
        side = stack[-1].removeprefix("work_for_")
        assert stack[-85:-1] == ("main", *["choose"] * 21, side, *["descend"] * 61)


@pytest.mark.sampled
@pytest.mark.whole_stacks
def test_a_very_deep_stack_is_sampled_less_often_and_weighs_the_same(profkit, program):
    large_stack = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_STACK, (64 << 20,) * 2)}
    result = profkit("record", *BPF, program("deep.c"), "deep", 1, 2400, **large_stack)
    assert "sampled less often" in result.stderr
    stacks = profkit.folded("report", "--focus", "^work$")
    assert {stack.count("descend") for stack in stacks} == {2400}
    event = event_named(profkit, "cpu-clock")
    assert event["samples"] < 200
    assert event["total"] * (1 + event["lost"] / event["samples"]) == pytest.approx(1e9, rel=0.25)


@pytest.mark.sampled
def test_two_events_share_the_samples_of_a_deep_stack(profkit, program):
    profkit("record", *BPF, "-e", "task-clock", program("deep.c"), "deep", 0.6)
    totals = [event["total"] for event in profkit.json("report")["events"]]
    assert totals == pytest.approx([0.6e9] * 2, rel=0.25)


@pytest.mark.whole_stacks
def test_a_stack_that_is_larger_than_the_ring_comes_in_parts(profkit, program):
    profkit("record", *BPF, "-F", 49, "--ring-size", "512K", program("deep.c"), "deep", 0.5)
    event = event_named(profkit, "cpu-clock")
    assert event["samples"] > 10 and event["lost"] == event["truncated"] == 0


@pytest.mark.whole_stacks
def test_a_stack_beyond_the_limit_is_marked(profkit, program):
    result = profkit("record", *BPF, "--stack-size", "100K", program("deep.c"), "deep", 0.1)
    assert "deeper than sample.stack-size" in result.stderr
    stacks = profkit.folded("report", "--focus", "^work$")
    assert all(s[1] == "[truncated]" and 23 <= s.count("descend") <= 25 for s in stacks) and stacks


@pytest.mark.whole_stacks
def test_a_full_ring_loses_samples_and_spoils_none(profkit, program, spawn):
    flags = (*BPF, "--no-kernel", "--ring-size", "512K")
    recorder = spawn(profkit.path, "record", *flags, program("shifting.c"), 600)
    for size in (30000, 60000):
        wait_until(
            lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > size, "it"
        )
        recorder.send_signal(signal.SIGSTOP)
        run("sleep", 0.2)
        recorder.send_signal(signal.SIGCONT)
    recorder.terminate()
    recorder.wait()
    assert event_named(profkit, "cpu-clock")["lost"] > 0
    for stack in profkit.folded("report", "--no-inline", "--focus", "^work_for"):
        assert stack[1] == "_start" and ("left" in stack) == ("work_for_left" in stack)


def test_raw_copies_can_be_kept(profkit, program):
    profkit("record", *BPF, "--keep-stacks", program("shares.c"), 0.1)
    assert profkit.folded("report", "--unwind-again") == profkit.folded("report")


# ---- Waits ----


def waits(profkit, *flags):
    return profkit.folded("report", "--event", "off-cpu", *flags)


@pytest.mark.sampled
def test_short_waits_are_summed_in_the_kernel_and_each_switch_counts(profkit, program):
    profkit("record", *BPF, "--offcpu", program("churn.c"), "ping-pong", 50000)
    switches = event_named(profkit, "context-switches")
    assert switches["total"] == pytest.approx(100000, rel=0.05)
    assert switches["samples"] < switches["total"] / 10
    assert stack_share(waits(profkit), lambda s: "answer" in s or "ping_pong" in s) > 90
    assert not [frame for stack in waits(profkit) for frame in stack if "bpf_" in frame]


@pytest.fixture
def stuck(program, spawn):
    process = spawn(program("nap.c"), 0, 600)
    wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text(), "its sleep")
    return process


@pytest.mark.parametrize("target", ["-p", "-t", "-a"])
@pytest.mark.sampled
def test_a_process_that_is_stuck_gets_its_stack_and_its_wait(profkit, stuck, target):
    chosen = [target] if target == "-a" else [target, stuck.pid]
    profkit("record", *BPF, "--offcpu", "-d", "0.3s", *chosen)
    stacks = waits(profkit, "--pids", stuck.pid)
    assert stack_share(stacks, lambda s: s[1] == "_start" and "rest" in s) > 99
    duration = profkit.json("report")["meta"]["duration_ns"]
    assert sum(stacks.values()) == pytest.approx(duration, rel=0.1)


def test_waits_in_a_cgroup(profkit, cgroup, stuck, spawn):
    outsider = spawn("sleep", 600)
    (cgroup / "inner" / "cgroup.procs").write_text(str(stuck.pid))
    profkit("record", *BPF, "--offcpu", "-d", "0.2s", "-G", cgroup)
    assert stack_share(waits(profkit), lambda s: "rest" in s) > 99
    assert not waits(profkit, "--pids", outsider.pid)


@pytest.mark.sampled
def test_time_outside_the_cgroup_is_not_taken_for_running(profkit, cgroup, program, spawn):
    target = spawn(program("spin.c"), 600)
    joins = f"sleep 0.4; echo {target.pid} > {cgroup}/cgroup.procs; sleep 0.2"
    profkit("record", *BPF, "--offcpu", "-G", cgroup, "--", "sh", "-c", joins)
    report = profkit.json("report", "--sort", "pid")
    running, _, waited, wall = report["items"][0]["self"]
    assert waited > 0.39e9 and running + waited == pytest.approx(wall, rel=0.1)


def test_no_thread_has_more_wall_time_than_the_run(profkit):
    profkit("record", *BPF, "-F", 10000, "--offcpu", "-a", "-d", "0.3s", "--stacks", "fp")
    report = profkit.json("report", "--sort", "tid", "--event", "wall")
    *_, second, longest = sorted(item["self"][0] for item in report["items"])
    # A last sum of short waits can count twice, and is longer in a thread with a deep stack.
    duration = report["meta"]["duration_ns"]
    assert second < duration + 2e6 and longest < 1.1 * duration


def test_waits_alone_and_without_stacks(profkit, program):
    flags = ("--sampler", "bpf", "--offcpu", "-e", "context-switches", "--stacks", "none")
    profkit("record", *flags, program("nap.c"), 0, 0.1)
    assert list(waits(profkit)) == [("nap", "[no stack]")]


@pytest.mark.sampled
def test_a_wait_is_cut_to_the_time_between_pauses(profkit, stuck, spawn):
    flags = ("--offcpu", "--control", "run.sock", "--paused", "-p", stuck.pid)
    spawn(profkit.path, "record", *BPF, *flags)
    wait_until(lambda: not profkit("control", "run.sock", "status", status=None).returncode, "it")
    for command in ("start", "pause", "start", "pause", "stop"):
        run("sleep", 0.15)
        profkit("control", "run.sock", command)
    duration = profkit.json("report")["meta"]["duration_ns"]
    assert sum(waits(profkit, "--focus", "^rest$").values()) == pytest.approx(duration, rel=0.1)


@pytest.mark.sampled
def test_waits_are_those_of_the_target_in_a_pid_namespace(profkit, program):
    record = (profkit.path, "record", *BPF, "--offcpu", program("nap.c"), 0, 0.2)
    slept = float(run("unshare", "-pf", "--mount-proc", *record).stdout)
    assert sum(waits(profkit, "--focus", "^rest$").values()) == pytest.approx(slept * 1e9, rel=0.05)
    assert {stack[0] for stack in waits(profkit)} == {"nap"}


# ---- Hard targets ----


@pytest.mark.threaded
@pytest.mark.parametrize("loop", ["mappings 40000", "threads 5000"])
def test_code_that_is_loaded_amid_a_loop_has_names(profkit, program, loop):
    script = f"{program('churn.c')} {loop} && {program('shares.c')} 0.2"
    result = profkit("record", "sh", "-c", script, stdout=subprocess.DEVNULL)
    report = json.loads(profkit("report", "-f", "json", "--comms", "shares").stdout)
    assert report["items"][0]["func"] == "sixty", result.stderr
