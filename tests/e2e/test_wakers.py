"""Who ends a wait, and how much of it was only for a CPU."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import TIMEOUT, WORKLOADS, stack_share
from live import SAMPLERS
from script import with_a_wait

BPF = ("record", "--sampler", "bpf", "-e", "cpu-clock", "--offcpu")
WAITS = ("--event", "off-cpu")
ON_ONE_CPU = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}


def under(stacks, function):
    return {frames: weight for frames, weight in stacks.items() if function in frames}


def waker_of(frames):
    """The frame that names the waker, and those after it."""
    joints = [i for i, name in enumerate(frames) if name.startswith(("[woken by", "[preempted"))]
    return frames[joints[0] :] if joints else ("",)


@pytest.fixture(scope="module")
def contended(profkit, program, scratch):
    path = scratch / "contended.data"
    profkit(*BPF, "-o", path, "--", program("contended.c"))
    return path


@pytest.mark.root
@pytest.mark.sampled
def test_a_wait_for_a_mutex_leads_to_its_holder(profkit, contended):
    stacks = profkit.folded("report", "-i", contended, *WAITS, "--wakers", "--comms", "waiter")
    asleep = {frames: weight for frames, weight in stacks.items() if "[preempted]" not in frames}

    def leads_to_the_holder(frames):
        joint, *calls = waker_of(frames)
        return (
            "wait_for_lock" in frames
            and joint == "[woken by holder]"
            and "hold" in calls
            and calls.index("holder") < calls.index("hold")
        )

    assert stack_share(asleep, leads_to_the_holder) > 90
    assert not [frames for frames in stacks if any("bpf_" in name for name in frames)]


@pytest.mark.root
def test_wakers_change_no_total_and_show_only_when_asked(profkit, contended):
    plain = profkit.folded("report", "-i", contended, *WAITS)
    joined = profkit.folded("report", "-i", contended, *WAITS, "--wakers")
    cut = {}
    for frames, weight in joined.items():
        own = frames[: -len(waker_of(frames))] if waker_of(frames)[0] else frames
        cut[own] = cut.get(own, 0) + weight
    assert cut == plain != joined
    names = [event["name"] for event in profkit.json("report", "-i", contended)["events"]]
    assert names == ["cpu-clock", "context-switches", "off-cpu", "wall"]


@pytest.mark.root
def test_a_filtered_recording_keeps_joined_wakers(profkit, contended):
    view = ("--wakers", "--focus", "^wait_for_lock$")
    profkit("report", "-i", contended, *view, "-f", "perfdata", "-o", "part.data")
    expected = profkit.folded("report", "-i", contended, *view, *WAITS)
    assert profkit.folded("report", "-i", "part.data", *WAITS) == expected
    assert under(expected, "hold")


@pytest.mark.root
def test_a_timer_is_not_blamed_on_the_thread_that_it_interrupts(profkit, program):
    rivals = f"{program('shares.c')} 0.6 & {program('contended.c')} 1; wait"
    profkit(*BPF, "--", "sh", "-c", rivals, **ON_ONE_CPU)
    dozing = under(profkit.folded("report", *WAITS, "--wakers"), "doze")
    assert stack_share(dozing, lambda frames: waker_of(frames) == ("[woken by timer]",)) > 70
    assert not under(dozing, "[woken by shares]")


@pytest.mark.root
@pytest.mark.sampled
def test_softirqs_runtimes_and_strangers_are_each_told(profkit, spawn):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    recorder = spawn(profkit.path, *BPF, "--", "/usr/bin/python3", WORKLOADS / "woken.py", **pipes)
    assert recorder.stdout.readline() == b"ready\n"
    time.sleep(0.3)
    recorder.communicate(b"\n", TIMEOUT)
    stacks = profkit.folded("report", *WAITS, "--wakers")
    stranger = f"[woken by {Path('/proc/self/comm').read_text().strip()}]"
    assert (
        stack_share(under(stacks, "on_socket"), lambda f: waker_of(f) == ("[woken by softirq]",))
        > 70
    )
    assert stack_share(under(stacks, "on_queue"), lambda f: "hand_over" in waker_of(f)) > 70
    # The stack of a thread outside the target is none of the recording's business.
    assert stack_share(under(stacks, "on_input"), lambda f: waker_of(f) == (stranger,)) > 70


@pytest.mark.root
@pytest.mark.sampled
@pytest.mark.parametrize("sampler", ["bpf", "perf"])
def test_a_lack_of_cpu_is_told_from_sleep(profkit, program, sampler):
    rivals = f"{program('shares.c')} 0.3 & {program('shares.c')} 0.3 & sleep 0.5; wait"
    profkit("record", "--sampler", sampler, "--offcpu", "--", "sh", "-c", rivals, **ON_ONE_CPU)
    waited, runnable = (
        {
            item["comm"]: item["self"][0]
            for item in profkit.json("report", "--event", event, "--sort", "comm")["items"]
        }
        for event in ("off-cpu", "runnable")
    )
    assert waited["shares"] > 0.3e9 and runnable["shares"] == pytest.approx(
        waited["shares"], rel=0.05
    )
    assert waited["sleep"] >= 0.5e9 and waited["sleep"] - runnable.get("sleep", 0) == pytest.approx(
        0.5e9, rel=0.1
    )


def test_preemption_is_a_part_of_the_waits(script):
    profile = with_a_wait(script)
    assert profile.folded("--event", "runnable") == {"demo;main": 200_000_000}
    assert profile.folded(*WAITS, "--wakers") == {
        "demo;main;sleep": 2_500_000_000,
        "demo;main;[preempted]": 200_000_000,
    }
    assert [event.get("runnable") for event in profile.json()["events"]] == [
        None,
        None,
        200_000_000,
        None,
    ]
    assert (
        "Of that, runnable (approximate, derived: only after preemption): 200.00 ms"
        in profile.text()
    )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_sampler_that_cannot_know_says_so(profkit, sampler):
    profkit("record", "--sampler", sampler, "--offcpu", "--", "sleep", 0.05)
    said = profkit("report", "--wakers").stderr
    assert ("does not say who woke its threads" in said) == (sampler != "bpf")
