"""What the tests of live runs share."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import as_ordinary_user

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

USERS = [
    pytest.param({}, id="root", marks=pytest.mark.root),
    pytest.param(
        as_ordinary_user(),
        id="ordinary",
        marks=pytest.mark.skipif(PARANOID > 2, reason="ordinary users may not use perf events"),
    ),
]

SAMPLERS = ["perf", pytest.param("bpf", marks=pytest.mark.root), "ptrace"]

at_paranoid_2 = pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid=2")
without_pmu = pytest.mark.skipif(
    any(
        pmu.name.startswith(("cpu", "armv"))
        for pmu in Path("/sys/bus/event_source/devices").iterdir()
    ),
    reason="needs a machine without a PMU",
)
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


def start_team(spawn, program, *arguments, **options):
    """Starts tests/workloads/team.c, and waits until its threads are there."""
    team = spawn(program("team.c"), *arguments, stdout=subprocess.PIPE, **options)
    assert team.stdout.readline() == b"ready\n"
    return team


def tid_of(process, name):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return next(int(task.name) for task in tasks if (task / "comm").read_text() == name + "\n")


def recorded(profkit, *arguments, sort="comm,dso,func", **options):
    """Records, and returns the JSON report with the recorder's messages under "stderr"."""
    result = profkit("record", *arguments, **options)
    report = json.loads(profkit("report", "-f", "json", "--children", "--sort", sort).stdout)
    return dict(report, stderr=result.stderr, stdout=result.stdout)


def seen(report, key="func"):
    return {item[key] for item in report["items"]}
