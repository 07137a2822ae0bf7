"""When the kernel says no: the run goes on with a notice, or the error names cause and cure."""

import itertools
import os
import re
import resource
import shutil
from pathlib import Path

import pytest
from harness import as_ordinary_user, need, run
from live import at_paranoid_2, recorded, seen, start_team, without_pmu


def limited(kind, soft, hard=None):
    """Options for subprocess that lower a limit."""
    limits = (soft, resource.getrlimit(kind)[1] if hard is None else hard)
    return {"preexec_fn": lambda: resource.setrlimit(kind, limits)}


def refused(profkit, *arguments, **options):
    """The message of a recording that fails, and whose command therefore never runs."""
    result = profkit("record", *arguments, "--", "touch", "ran", status=None, **options)
    assert result.returncode in (1, 2, 125) and not os.path.exists("ran")
    return result.stderr


@at_paranoid_2
@without_pmu
def test_an_ordinary_user_without_a_pmu_is_told_what_was_given_up(profkit, program):
    report = recorded(profkit, "--", program("shares.c"), 0.1, **as_ordinary_user())
    assert report["events"][0]["name"] == "cpu-clock" and "sixty" in seen(report)
    assert report["stderr"].count("no PMU") == 1
    assert re.search(r"kernel is left out.*CAP_PERFMON.*paranoid=1.*it is 2", report["stderr"])


@pytest.mark.root
def test_cap_perfmon_is_enough_for_the_kernel_and_the_system(profkit):
    need("setpriv")
    capable = ("setpriv", "--reuid=65534", "--inh-caps=+perfmon", "--ambient-caps=+perfmon")
    result = run(*capable, profkit.path, "record", "-a", "--offcpu", "-d", 0.1)
    assert "paranoid" not in result.stderr
    assert any("kernel" in dso for dso in seen(profkit.json("report", "--event", "off-cpu"), "dso"))


@without_pmu
def test_a_named_event_is_never_replaced(profkit):
    assert re.search("cycles.*does not have it", refused(profkit, "-e", "cycles"))


@without_pmu
def test_branches_and_precision_need_a_pmu(profkit):
    assert "need a PMU" in refused(profkit, "-b")
    assert "need a PMU" in refused(profkit, "--precise", 1)


@pytest.mark.parametrize("clock", ["boottime", "realtime", "tai"])
def test_a_clock_that_only_software_events_accept(profkit, clock):
    """A breakpoint is bound by the same rule as a hardware counter."""
    event = ("-e", "mem:0x1000")
    if (
        "not supported"
        in (counted := profkit("stat", *event, "--", "true")).stdout + counted.stderr
    ):
        pytest.skip("this machine has no breakpoints")
    assert "--clock monotonic" in refused(profkit, *event, "--clock", clock)
    counted = profkit("stat", *event, "--clock", clock, "--", "true")
    assert re.search(r"\b0 +mem:0x1000", counted.stdout + counted.stderr)


def test_branches_need_hardware(profkit):
    assert "LBR" in refused(profkit, "-e", "cpu-clock", "-b")


@at_paranoid_2
@pytest.mark.parametrize(
    "arguments, words",
    [
        (("-a",), "whole CPUs.*paranoid=0"),
        (("-e", "cpu-clock:k"), "the kernel.*paranoid=1"),
        (("-e", "context-switches"), "the kernel.*paranoid=1"),
        (("-e", "cycles", "-j", "hv"), "the kernel.*paranoid=1"),
    ],
)
def test_what_the_paranoid_level_forbids(profkit, arguments, words):
    assert re.search(words, refused(profkit, *arguments, **as_ordinary_user()))


@at_paranoid_2
@pytest.mark.root
def test_another_users_process(profkit, spawn):
    result = profkit("record", "-p", spawn("sleep", 1000).pid, status=1, **as_ordinary_user())
    error = result.stderr.splitlines()[-1]
    assert "another user's" in error and "paranoid" not in error


@pytest.mark.parametrize("command", ["record", "stat"])
def test_seccomp_is_not_taken_for_the_paranoid_level(profkit, program, command):
    flags = ("--sampler", "perf") if command == "record" else ()
    result = run(program("filtered.c"), profkit.path, command, *flags, "--", "true", status=125)
    assert "seccomp" in result.stderr
    assert "paranoid" not in result.stderr and "PMU" not in result.stderr


@pytest.mark.root
def test_a_folder_that_is_no_cgroup(profkit, workdir):
    assert "no cgroup" in profkit("record", "-G", workdir, "-d", 0.1, status=None).stderr


def test_a_cpu_that_is_not_online(profkit):
    assert "4095" in refused(profkit, "-C", 4095)


@at_paranoid_2
def test_rings_shrink_to_fit_locked_memory(profkit, program):
    # The kernel's allowance is for each user, and another suite may be profiling as nobody.
    user = as_ordinary_user() and {"user": 54324, "group": 54324, "extra_groups": []}
    options = {**limited(resource.RLIMIT_MEMLOCK, 0, 0), **user}
    report = recorded(profkit, "--", program("shares.c"), 0.2, **options)
    assert re.search("rings are shrunk from 4 MiB.*ulimit -l", report["stderr"])
    assert "sixty" in seen(report)


@at_paranoid_2
@pytest.mark.root
@pytest.mark.parametrize("cpus", [64, 256])
def test_rings_keep_the_kernels_allowance_on_a_machine_with_many_cpus(profkit, cpus):
    """Each CPU has the share of the usual 8 MiB that it would have among that many."""
    if Path("/proc/sys/kernel/perf_event_mlock_kb").read_text() != "516\n":
        pytest.skip("needs the default perf_event_mlock_kb")
    limit = (8 << 20) * os.cpu_count() // cpus
    user = {"user": 54323, "group": 54323, "extra_groups": []}
    result = profkit(
        "record", "--", "true", **limited(resource.RLIMIT_MEMLOCK, limit, limit), **user
    )
    assert re.search("to 512 KiB .* about 15 samples", result.stderr)


@at_paranoid_2
@pytest.mark.root
def test_no_locked_memory_at_all_is_named_and_leaves_no_child(profkit, program):
    """Each collector takes what the ones before it have left."""
    user = {"user": 54321, "group": 54321, "extra_groups": []}
    stray = shutil.copy(program("shares.c"), "./stray")
    pipeline = {"collectors": ["sample"] * 8, "exporters": ["text"]}
    options = {**limited(resource.RLIMIT_MEMLOCK, 0, 0), **user}
    result = profkit.pipeline(pipeline, "--", stray, 1000, status=125, **options)
    assert re.search("cannot lock.*ulimit -l.*perf_event_mlock_kb", result.stderr)
    assert run("pgrep", "-U", user["user"], status=None).stdout == ""


def test_the_soft_limit_on_descriptors_is_raised_for_profkit_alone(profkit, program, spawn):
    options = limited(resource.RLIMIT_NOFILE, 256)
    team = start_team(spawn, program, "idle", 300)
    assert "left" in seen(recorded(profkit, "-p", team.pid, "-d", 0.3, **options))
    profkit("stat", "-r", 2, "--", "sh", "-c", "ulimit -Sn >> limits", **options)
    assert Path("limits").read_text().split() == ["256", "256"]


def test_a_hard_limit_on_descriptors_says_how_many_are_needed(profkit, program, spawn):
    team = start_team(spawn, program, "idle", 300)
    arguments = ("record", "-p", team.pid, "-d", 0.1)
    result = profkit(*arguments, status=1, **limited(resource.RLIMIT_NOFILE, 256, 256))
    needed = int(re.search(r"301 threads need about (\d+) .*ulimit -n", result.stderr)[1])
    profkit(*arguments, **limited(resource.RLIMIT_NOFILE, needed, needed))


@pytest.mark.parametrize("command", [("record",), ("stat", "--per", "thread", "-e", "page-faults")])
@pytest.mark.large
def test_every_low_limit_on_descriptors_gives_a_clear_error_or_a_whole_result(
    profkit, program, command
):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer needs descriptors of its own")
    arguments = (*command, "--", program("shares.c"), 0.03)
    successes = 0
    for limit in itertools.count(5):
        result = profkit(*arguments, status=None, **limited(resource.RLIMIT_NOFILE, limit, limit))
        if result.returncode:
            assert not successes and result.returncode in (2, 125) and not os.listdir()
            assert "open files" in result.stderr and "ulimit -n" in result.stderr
            continue
        if command[0] == "record":
            assert "sixty" in seen(profkit.json("report")) and "ulimit -n" in result.stderr
        else:
            assert re.search(r"shares \d+/\d+ +\d\d", result.stdout)
        if (successes := successes + 1) == 4:
            break


def test_a_low_soft_limit_on_descriptors_costs_nothing(profkit, program):
    options = limited(resource.RLIMIT_NOFILE, 10)
    report = recorded(profkit, "--", program("shares.c"), 0.1, **options)
    assert "sixty" in seen(report) and "open files" not in report["stderr"]


def test_new_threads_that_find_no_descriptor_are_warned_of(profkit, program):
    limit = 64 + 4 * os.cpu_count()
    arguments = ("--per", "thread", "-I", 1000, "-d", 1, "--", program("team.c"), "idle", limit)
    result = profkit("stat", *arguments, **limited(resource.RLIMIT_NOFILE, limit, limit))
    assert re.search(r"threads \(\d+\) are not counted at all.*ulimit -n", result.stderr)


@at_paranoid_2
@pytest.mark.root
def test_threads_are_counted_apart_with_no_locked_memory_of_the_users_own(profkit, program):
    user = {"user": 54322, "group": 54322, "extra_groups": []}
    options = {**limited(resource.RLIMIT_MEMLOCK, 0, 0), **user}
    report = profkit.json("stat", "--per", "thread", "--", program("family.c"), 0.1, **options)
    assert {row["comm"] for row in report["counters"]} >= {"family", "helper", "child"}
