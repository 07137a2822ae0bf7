"""--restart: the next process of a name, from its start."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import share
from live import SAMPLERS


@pytest.fixture
def name(program):
    """A program that no other process of this machine is named after."""
    return shutil.copy(program("spin.c"), f"again{os.getpid()}")


def await_next(spawn, profkit, name, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    recorder = spawn(profkit.path, *arguments, "--name", name, "--restart", **pipes)
    assert f"waiting for a new process named '{name}'" in recorder.stderr.readline()
    return recorder


def missed_seconds(messages):
    number, unit = re.search(r"had used ([\d.]+) (\w+) of CPU time", messages).groups()
    return float(number) * {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}[unit]


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_only_the_next_process_is_observed(profkit, spawn, name, sampler):
    earlier = spawn(f"./{name}", 1000)
    earlier.send_signal(signal.SIGSTOP)
    recorder = await_next(spawn, profkit, name, "record", "-e", "cpu-clock", "--sampler", sampler)
    later = spawn(f"./{name}", 0.5)
    # Its parent sees an end, and no stop.
    assert os.waitpid(later.pid, os.WUNTRACED) == (later.pid, 0)
    messages = recorder.communicate()[1]
    assert recorder.returncode == 0, messages

    report = profkit.json("report", "--children", "--sort", "pid,func")
    assert {item["pid"] for item in report["items"]} == {later.pid}
    assert share(report, "mid", "inclusive") > 90
    assert missed_seconds(messages) < 0.15
    total = report["events"][0]["total"] / 1e9 + missed_seconds(messages)
    assert total == pytest.approx(0.5, rel=0.15)


def test_a_worker_of_the_earlier_process_is_not_the_next(profkit, spawn):
    name = shutil.copy(shutil.which("sh"), f"shell{os.getpid()}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    worker_with_a_worker = "( (sleep 0.4; true); true)"
    script = f"echo; read line; {worker_with_a_worker}; echo; read line"
    earlier = spawn(f"./{name}", "-c", script, **pipes)
    earlier.stdout.readline()
    counter = await_next(spawn, profkit, name, "stat", "--per", "process")
    print(file=earlier.stdin, flush=True)
    earlier.stdout.readline()
    assert counter.poll() is None
    later = spawn(f"./{name}", "-c", "read line; exit", stdin=subprocess.PIPE)
    assert "had used" in counter.stderr.readline()
    later.communicate(b"\n")
    assert "-c 'read line; exit'" in counter.communicate()[0]


def test_it_needs_a_name(profkit):
    assert "needs the name" in profkit("record", "--restart", "-a", status=2).stderr
