"""The collector `sample` on commands: shares, settings, children and waits."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import CONFIGS, as_ordinary_user, share, stack_share, wait_until
from live import USERS, at_paranoid_2, recorded, seen


def weight(report, event, func, column="inclusive"):
    index = [entry["name"] for entry in report["events"]].index(event)
    return sum(item[column][index] for item in report["items"] if item["func"] == func)


def total(report, event):
    return next(entry["total"] for entry in report["events"] if entry["name"] == event)


@pytest.mark.parametrize("user", USERS)
@pytest.mark.sampled
def test_shares_are_right_without_frame_pointers(profkit, program, user):
    shares = program("shares.c", "-O2", "-fomit-frame-pointer")
    pipeline = {
        "collectors": ["sample"],
        "report": {"children": True},
        "exporters": ["json"],
    }
    report = json.loads(profkit.pipeline(pipeline, "--", shares, 1.5, **user).stdout)
    for func, expected in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert share(report, func, "inclusive") == pytest.approx(expected, abs=3)
    assert share(report, "main", "inclusive") > 98


def test_the_cpu_pipeline_names_the_hot_function(profkit, program):
    assert "sixty" in profkit("run", CONFIGS / "cpu.yaml", "--", program("shares.c"), 0.2).stdout


def test_the_offcpu_pipeline_shows_wall_time(profkit, program):
    text = profkit("run", CONFIGS / "offcpu.yaml", "--", program("nap.c"), 0.1, 0.1).stdout
    assert "wall" in text and "compute" in text


@pytest.mark.parametrize("rate, samples", [(("-F", 200), 100), (("-c", 2_000_000), 250)])
@pytest.mark.sampled
def test_the_rate_is_as_asked(profkit, program, rate, samples):
    report = recorded(profkit, "-e", "cpu-clock", *rate, "--", program("shares.c"), 0.5)
    assert report["events"][0]["samples"] == pytest.approx(samples, rel=0.2)
    assert report["events"][0]["total"] == pytest.approx(0.5e9, rel=0.2)


def test_a_rate_above_the_kernels_limit_is_lowered(profkit):
    result = profkit("record", "-F", 2_000_000_000, "--stacks", "none", "--", "true")
    assert "perf_event_max_sample_rate" in result.stderr


def test_a_clocks_period_is_no_shorter_than_the_kernel_makes_it(profkit, program):
    flags = ("-e", "cpu-clock", "-c", 100, "--stacks", "none")
    report = recorded(profkit, *flags, "--", program("shares.c"), 0.01)
    event = report["events"][0]
    assert "raised to the kernel's least" in report["stderr"]
    assert event["total"] >= 10_000 * event["samples"] > 0


@pytest.mark.parametrize("kind", ["threads", "processes"])
@pytest.mark.sampled
def test_thousands_of_brief_threads_lose_nothing(profkit, program, kind):
    flags = ("-e", "page-faults", "-c", 1, "--stacks", "fp", "--ring-size", "16M")
    report = recorded(profkit, *flags, "--", program("swarm.c"), kind, 2000, 0)
    assert weight(report, "page-faults", "brief", "self") == pytest.approx(5 * 2000, rel=0.25)
    assert report["events"][0]["lost"] == 0 and "warning" not in report["stderr"]


@pytest.mark.parametrize("user", USERS)
def test_threads_that_end_within_a_period_are_warned_of(profkit, program, user):
    flags = ("-e", "cpu-clock", "-F", 100)
    report = recorded(profkit, *flags, "--", program("swarm.c"), "threads", 300, 500, **user)
    assert re.search(r"cover only \d+% of cpu-clock.*30\d threads ended", str(report["notes"]))


@pytest.mark.parametrize("event", ["page-faults", "minor-faults"])
def test_bursts_of_faults_have_their_true_total_by_default(profkit, program, event):
    flags = ("-e", event, "--stacks", "none", "--ring-size", "1M")
    report = recorded(profkit, *flags, "--", program("fault_phases.c"))
    assert weight(report, event, "burst", "self") == pytest.approx(30000, rel=0.05)
    assert total(report, event) == pytest.approx(30300, rel=0.05)
    assert "in bursts" not in report["stderr"]


@pytest.mark.root
def test_each_switch_is_sampled_by_default_and_a_clock_keeps_its_frequency(profkit):
    profkit("record", "-e", "context-switches,cpu-clock", "--", "true")
    rates = re.findall(r"\b(?:period|frequency) \d+", profkit("dump").stdout)
    assert rates[:2] == ["period 1", "frequency 999"]


@pytest.mark.parametrize(
    "flags, warnings",
    [
        (("-e", "cpu-clock,page-faults", "-F", 99), 1),
        (("-e", "page-faults/freq=99/"), 1),
        (("-e", "cpu-clock,page-faults/period=5/", "-F", 99), 0),
        (("-e", "cpu-clock", "-F", 99, "--add-counter", "page-faults", "--no-inherit"), 0),
    ],
)
def test_a_frequency_for_bursts_is_warned_of(profkit, flags, warnings):
    said = profkit("record", *flags, "--", "true").stderr
    assert len(re.findall("warning: .* comes in bursts.*-c", said)) == warnings


def test_frequency_and_period_exclude_each_other(profkit):
    assert "not both" in profkit("record", "-F", 99, "-c", 99, "--", "true", status=2).stderr


@pytest.mark.parametrize(
    "flags, reaches_main",
    [
        (("--stacks", "fp"), True),
        (("--stacks", "none"), False),
        (("--stack-size", "64K"), True),
    ],
)
def test_kinds_of_stack(profkit, program, flags, reaches_main):
    profkit("record", *flags, "--", program("shares.c", "-O0"), 0.3)
    stacks = profkit.folded("report")
    assert stack_share(stacks, lambda frames: frames[-1] == "sixty") > 40
    assert (stack_share(stacks, lambda frames: "main" in frames) > 90) == reaches_main


def test_a_copy_that_is_too_small_truncates_stacks(profkit, program):
    profkit("record", "--stack-size", 9, "--", program("shares.c"), 0.2)
    assert stack_share(profkit.folded("report"), lambda frames: frames[1] == "[truncated]") > 90


@pytest.mark.threaded
@pytest.mark.sampled
def test_each_event_of_a_group_takes_samples(profkit, program):
    events = "{cpu-clock,page-faults/period=10/}"
    report = recorded(profkit, "-e", events, "--", program("family.c"), 0.1)
    clock, faults = (event["name"] for event in report["events"])
    assert weight(report, clock, "in_child") > 0
    assert weight(report, faults, "in_child") == pytest.approx(4000, rel=0.02)


@pytest.mark.threaded
def test_children_that_fork_or_exec_are_unwound(profkit, program):
    profkit("record", "--", program("family.c"), 0.2, program("shares.c"), 0.2)
    stacks = profkit.folded("report")
    for comm, func in (("family", "in_parent"), ("child", "in_child"), ("shares", "sixty")):
        own = {frames: weight for frames, weight in stacks.items() if func in frames}
        assert stack_share(own, lambda f: f[:2] == (comm, "_start") and "main" in f) > 95
    assert any(frames[0] == "helper" and "in_thread" in frames for frames in stacks)


def test_without_inherit_only_the_first_thread_is_sampled(profkit, program):
    report = recorded(profkit, "--no-inherit", "--", program("family.c"), 0.1)
    assert "in_parent" in seen(report)
    assert seen(report, "comm") == {"family"}


@pytest.mark.parametrize("user", USERS)
@pytest.mark.sampled
def test_libraries_that_take_turns_at_one_address_keep_their_names(profkit, program, user):
    for name in ("first", "other"):
        library = program("loadable.c", "-O2", "-g", "-shared", "-fPIC", f"-DSPINNER={name}")
        shutil.copy(library, f"{name}.so")
    command = (program("reload.c"), 0.3, "./first.so", "./other.so")
    report = recorded(profkit, "--", *command, **user)
    assert len(set(report["stdout"].split())) == 1 and not os.path.exists("first.so")
    for name in ("first", "other"):
        assert share(report, name, "inclusive") == pytest.approx(50, abs=8)
        assert {Path(i["dso"]).stem for i in report["items"] if i["func"] == name} == {name}


@pytest.mark.parametrize("user", USERS)
def test_a_program_that_runs_from_memory(profkit, program, user):
    with open(os.memfd_create("copy"), "wb") as copy:
        copy.write(program("shares.c").read_bytes())
        copy.flush()
        options = {"pass_fds": [copy.fileno()], **user}
        report = recorded(profkit, "--", f"/proc/self/fd/{copy.fileno()}", 0.3, **options)
    assert share(report, "sixty") > 45 and share(report, "main", "inclusive") > 95


@pytest.mark.parametrize("copy, build_id", [("cp", "sha1"), ("rm -f a; cp", "none")])
@pytest.mark.sampled
def test_a_program_that_is_replaced_keeps_its_own_names(profkit, program, copy, build_id):
    first, second = (program(name, f"-Wl,--build-id={build_id}") for name in ("shares.c", "nap.c"))
    script = f"{copy} {first} a; ./a 0.2; {copy} {second} a; ./a 0.2 0"
    report = recorded(profkit, "--", "sh", "-c", script)
    assert share(report, "compute", "inclusive") == pytest.approx(50, abs=10)
    assert share(report, "sixty", "inclusive") == pytest.approx(30, abs=10)


def test_overwriting_a_program_without_a_build_id_is_warned_of(profkit, program):
    """One that is too large to be copied as a precaution."""
    first, second = (program(name, "-Wl,--build-id=none") for name in ("shares.c", "nap.c"))
    script = f"cp {first} a; truncate -s 40M a; ./a 0.2; cp {second} a; ./a 0.2 0"
    report = recorded(profkit, "--", "sh", "-c", script)
    assert "overwritten" in report["stderr"] and share(report, "compute", "inclusive") > 40


@pytest.mark.parametrize(
    "ending, status", [("exit 3", 3), ("ulimit -c 0; kill -ABRT $$", 128 + signal.SIGABRT)]
)
def test_a_failing_program_still_gives_its_profile(profkit, program, ending, status):
    script = f"{program('shares.c')} 0.2; {ending}"
    assert "sixty" in seen(recorded(profkit, "--", "sh", "-c", script, status=status))


@pytest.mark.threaded
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_gives_its_profile(profkit, program, spawn, number):
    script = f"{program('shares.c')} 0.3; touch done; exec sleep 1000"
    recorder = spawn(profkit.path, "record", "--", "sh", "-c", script, start_new_session=True)
    wait_until(Path("done").exists, "the work to be done")
    os.killpg(recorder.pid, number)
    assert recorder.wait() in (0, 128 + number)
    assert {"sixty", "ten"} <= seen(profkit.json("report"))


def event_of_stopped_recorder(profkit, spawn, work, *flags):
    arguments = (*flags, "--", "sh", "-c", f"touch began; read go; {work}; touch done")
    recorder = spawn(profkit.path, "record", *arguments, stdin=subprocess.PIPE)
    wait_until(Path("began").exists, "the command to begin")
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.close()
    wait_until(Path("done").exists, "the work to be done")
    recorder.send_signal(signal.SIGCONT)
    assert recorder.wait() == 0
    return profkit.json("report")["events"][0]


@pytest.mark.threaded
def test_lost_samples_are_counted(profkit, program, spawn):
    flags = ("-e", "page-faults", "-c", 1, "--ring-size", "64K")
    event = event_of_stopped_recorder(profkit, spawn, f"{program('family.c')} 0", *flags)
    assert event["lost"] > 6000
    assert 7000 < event["samples"] + event["lost"] < 8000


def test_a_timers_lost_samples_are_counted(profkit, program, spawn):
    flags = ("--sampler", "perf", "-e", "cpu-clock", "--ring-size", "512K")
    event = event_of_stopped_recorder(profkit, spawn, f"{program('spin.c')} 0.5", *flags)
    assert event["lost"] > 300 and event["samples"] < 100


@pytest.mark.root
@pytest.mark.sampled
def test_computing_and_sleeping_are_each_under_their_stack(profkit, program):
    report = recorded(profkit, "-e", "cpu-clock", "--offcpu", "--", program("nap.c"), 1, 2)
    assert weight(report, "cpu-clock", "compute") == pytest.approx(1e9, rel=0.1)
    assert weight(report, "off-cpu", "rest") == pytest.approx(2e9, rel=0.1)
    assert weight(report, "cpu-clock", "rest") < 0.01e9


@at_paranoid_2
def test_an_ordinary_user_gets_waits_without_stacks_and_is_told_why(profkit, program):
    report = recorded(profkit, "--offcpu", "--", program("nap.c"), 0.1, 0.5, **as_ordinary_user())
    assert "no stacks" in report["stderr"] and "CAP_PERFMON" in report["stderr"]
    assert weight(report, "off-cpu", "[no stack]") == total(report, "off-cpu")
    assert total(report, "off-cpu") > 0.45e9


@pytest.mark.parametrize("user", USERS)
@pytest.mark.sampled
def test_a_wait_that_outlasts_the_recording_counts(profkit, spawn, user):
    sleeper = spawn("sleep", 1000, **user)
    wait_until(lambda: "(sleep) S" in Path(f"/proc/{sleeper.pid}/stat").read_text(), "it to sleep")
    report = recorded(profkit, "--offcpu", "-p", sleeper.pid, "-d", 0.3, **user)
    assert total(report, "off-cpu") == pytest.approx(report["meta"]["duration_ns"], rel=0.02)
    assert total(report, "wall") == pytest.approx(total(report, "off-cpu"), rel=0.01)
    assert total(report, "off-cpu") > 0.29e9
