"""No run loses a user's file, leaves one behind, or reports success for one that is gone."""

import os
import resource
import signal
from pathlib import Path

import pytest
from harness import wait_until


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def disk_of(size):
    """Options for a run that can write only so many bytes to a file."""

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit_files, "restore_signals": False}


@pytest.fixture
def earlier(profkit, program):
    for _ in range(2):
        profkit("record", program("shares.c"), 0.05)
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old"]
    return files()


def test_a_recording_that_is_being_written_is_not_replaced(profkit, program, spawn):
    recorder = spawn(profkit.path, "record", program("shares.c"), 600)
    wait_until(lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 9999, "it")
    for command in (["record"], ["record"], ["stat", "-o", "perf.data"]):
        result = profkit(*command, "--", "touch", "ran", status=2)
        assert "another run is writing" in result.stderr and "perf.data" in result.stderr
    recorder.terminate()
    assert recorder.wait() == 0 and os.listdir() == ["perf.data"]
    assert profkit.json("report")["items"][0]["func"] == "sixty"
    profkit("record", "true")


def test_runs_that_write_nothing_replace_nothing(profkit, earlier):
    for _ in range(2):
        result = profkit("record", "sleep", 600, status=125, **disk_of(0))
        assert "sleep was still running when the run failed, so profkit ended it" in result.stderr
        assert files() == earlier


def test_runs_that_fail_half_way_keep_their_part_beside_the_earlier_ones(profkit, program, earlier):
    for _ in range(2):
        result = profkit("record", program("shares.c"), 600, status=125, **disk_of(50001))
        assert "what this run wrote is in" in result.stderr and "perf.data.partial" in result.stderr
    assert profkit.json("report", "-i", "perf.data.partial")["items"][0]["func"] == "sixty"
    os.remove("perf.data.partial")
    assert files() == earlier


def test_a_command_that_outlasts_the_duration_is_said_to_be_ended(profkit):
    assert "so profkit ended it" in profkit("record", "-d", "0.1s", "sleep", 600).stderr
    assert "ended it" not in profkit("record", "true").stderr


def test_a_plugin_that_crashes_leaves_no_file(profkit, script):
    if profkit.c_flags:
        pytest.skip("a sanitizer would report the crash")
    profile = script("main").sample("main").add("crash")
    exporters = [{"plugin": "json", "output": "out.json"}, "perfdata", "hiperf"]
    pipeline = {"collectors": [profile.entry()], "exporters": exporters}
    no_core = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))}
    profkit.pipeline(pipeline, status=-signal.SIGABRT, **no_core)
    assert os.listdir() == ["pipeline.yaml"]
