"""What the tests of runtime plugins share."""

import subprocess

import pytest
from harness import stack_share

SHARES = {"sixty": 60, "thirty": 30, "ten": 10}


def follows(frames, *names):
    """Whether the frames have these names, one directly below the other."""
    return any(frames[i : i + len(names)] == names for i in range(len(frames)))


def below(frames, *names):
    """Whether the frames have these names in this order, with any others between them."""
    rest = iter(frames)
    return all(name in rest for name in names)


def under(stacks, name):
    """The stacks that have this frame."""
    found = {frames: weight for frames, weight in stacks.items() if name in frames}
    assert found, f"no stack has {name}: {sorted(stacks, key=stacks.get)[-3:]}"
    return found


def assert_shares(stacks, caller, prefix=""):
    """The functions of SHARES have their shares of `caller`, which calls them directly."""
    stacks = under(stacks, caller)
    for name, wanted in SHARES.items():
        found = stack_share(stacks, lambda frames: follows(frames, caller, prefix + name))
        assert found == pytest.approx(wanted, abs=3), name


def false_call_share(stacks, calls):
    """The percentage of stacks in which a function of `calls` has a caller that never calls it.

    `calls` maps each function to those that it calls. Stacks without any of them do not count.
    """
    callees = set().union(*calls.values())
    known = {frames: w for frames, w in stacks.items() if callees.intersection(frames)}

    def has_false_call(frames):
        pairs = zip(frames, frames[1:])
        return any(callee in callees and callee not in calls.get(by, ()) for by, callee in pairs)

    return stack_share(known, has_false_call)


def start_ready(spawn, *command, **options):
    """Starts a program, and waits until it prints "ready"."""
    process = spawn(*command, stdout=subprocess.PIPE, **options)
    assert process.stdout.readline() == b"ready\n"
    return process


def record(profkit, *arguments, **options):
    """Records into perf.data, and returns the folded stacks and the recorder's messages."""
    messages = profkit("record", *arguments, **options).stderr
    return profkit.folded("report"), messages
