"""The collector `count`, through `profkit stat`."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import CONFIGS, as_ordinary_user, need, run, wait_until
from live import USERS, at_paranoid_2, start_team, tid_of, two_cpus, without_pmu
from machines import core_pmu, cpuinfo, write_machine

# What tests/workloads/family.c takes, beside a few for starting up.
FAULTS = {"family": 1000, "helper": 2000, "child": 4000}


def faults(profkit, *arguments, **options):
    return profkit.json("stat", "-e", "page-faults", *arguments, **options)


def exactly_apart(report):
    if "does not tell their inherited counts apart" in str(report["notes"]):
        pytest.skip("this kernel does not tell the counts of threads that end")
    return report


def totals(report):
    return {event["name"]: event["total"] for event in report["events"]}


def rows(report, key):
    return [row for row in report["counters"] if row[key] is not None and not row["interval"]]


def about(count):
    return pytest.approx(count + 100, abs=100)


@pytest.mark.parametrize("user", USERS)
@pytest.mark.sampled
def test_page_faults_agree_with_perf_stat(profkit, program, user):
    need("perf")
    command = ("--", program("family.c"), 0, program("family.c"))
    theirs = run("perf", "stat", "-x,", "-e", "page-faults", *command, **user).stderr
    ours = totals(faults(profkit, *command, **user))["page-faults"]
    assert ours == pytest.approx(int(theirs.split(",")[0]), rel=0.02)
    assert ours > 2 * sum(FAULTS.values())


def test_the_count_pipeline(profkit, program):
    text = profkit("run", CONFIGS / "count.yaml", "--", program("family.c")).stdout
    assert re.search(r"7,\d\d\d +page-faults", text) and "cpus-utilized" in text


@pytest.mark.sampled
def test_cpu_time_and_its_metric(profkit, program):
    report = profkit.json("stat", "--", program("shares.c"), 0.2)
    time = totals(report)["task-clock"]
    assert time == pytest.approx(0.2e9, rel=0.2)
    utilized = next(m["value"] for m in report["metrics"] if m["name"] == "cpus-utilized")
    assert utilized == pytest.approx(time / report["meta"]["duration_ns"], rel=0.1)


def test_without_inherit(profkit, program):
    report = faults(profkit, "--no-inherit", "--", program("family.c"))
    assert totals(report)["page-faults"] == about(FAULTS["family"])


@pytest.mark.parametrize("user", USERS)
def test_each_thread_has_its_own_count(profkit, program, user):
    arguments = ("--per", "thread", "--", program("family.c"), 0.02)
    report = exactly_apart(faults(profkit, *arguments, **user))
    counts = {row["comm"]: row["values"][0] for row in rows(report, "tid")}
    assert counts == {comm: about(count) for comm, count in FAULTS.items()}
    assert sum(counts.values()) == totals(report)["page-faults"]


@pytest.mark.threaded
def test_each_process_has_its_own_count(profkit, program):
    report = exactly_apart(
        faults(profkit, "--per", "process", "--", program("family.c"), 0, "true")
    )
    counts = {row["comm"]: row["values"][0] for row in rows(report, "pid")}
    assert counts == {"family": about(3000), "child": about(4000), "true": about(0)}


@pytest.mark.parametrize("kind, key", [("thread", "tid"), ("process", "pid")])
def test_thousands_of_brief_threads_each_get_a_row(profkit, program, kind, key):
    command = (program("swarm.c"), {"tid": "threads", "pid": "processes"}[key], 2000, 0)
    report = exactly_apart(faults(profkit, "--per", kind, "--", *command))
    counts = [row["values"][0] for row in rows(report, key)]
    assert len(counts) == 2001 and min(counts) >= 5 and not report["notes"]
    assert sum(counts) == totals(report)["page-faults"]


def test_threads_that_could_not_be_followed_are_warned_of_and_in_the_total(profkit, program, spawn):
    """One ring overflows while profkit is stopped, and no later record comes to tell of it."""
    cpu = min(os.sched_getaffinity(0))
    script = f"touch began; read go; exec taskset -c {cpu} {program('swarm.c')} threads 3000 0"
    arguments = ("-e", "page-faults", "--per", "thread", "-f", "json", "-o", "out.json")
    stat = spawn(profkit.path, "stat", *arguments, "--", "sh", "-c", script, stdin=subprocess.PIPE)
    wait_until(Path("began").exists, "the command to begin")
    stat.send_signal(signal.SIGSTOP)
    child = Path(f"/proc/{stat.pid}/task/{stat.pid}/children").read_text().split()[0]
    stat.stdin.close()
    wait_until(lambda: ") Z" in Path(f"/proc/{child}/stat").read_text(), "the command's end")
    stat.send_signal(signal.SIGCONT)
    assert stat.wait() == 0
    report = json.loads(Path("out.json").read_text())
    assert "too fast to follow" in str(report["notes"])
    assert totals(exactly_apart(report))["page-faults"] > 5 * 3000


@pytest.mark.sampled
def test_new_threads_have_intervals_of_their_own(profkit, program):
    arguments = ("-e", "task-clock", "--per", "thread", "-I", 50, "--", program("family.c"), 0.3)
    report = profkit.json("stat", *arguments)
    for row in rows(report, "tid"):
        own = [
            r["values"][0] for r in report["counters"] if r["interval"] and r["tid"] == row["tid"]
        ]
        assert sum(own) == row["values"][0] == pytest.approx(0.3e9, rel=0.3)
        assert max(own) < row["values"][0] / 2
    assert {row["comm"] for row in rows(report, "tid")} == set(FAULTS)
    assert "a moment after they began (2)" in str(report["notes"])


def test_a_process_that_outlives_the_run_is_warned_of(profkit):
    script = "sleep 1 >/dev/null 2>&1 &"
    report = exactly_apart(faults(profkit, "--per", "process", "--", "sh", "-c", script))
    assert "towards an ancestor" in str(report["notes"])


@two_cpus
def test_each_cpu_has_its_own_count(profkit, program):
    cpu = max(os.sched_getaffinity(0))
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {cpu})}
    report = faults(profkit, "--per", "cpu", "--", program("family.c"), **pinned)
    counts = {row["cpu"]: row["values"][0] for row in rows(report, "cpu")}
    assert counts.pop(cpu) == about(7000) and set(counts.values()) == {0}


def test_a_running_process_and_one_of_its_threads(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    counted = ("stat", "-e", "task-clock", "--per", "thread", "-d", 0.2)
    for target, busy in (
        (("-p", team.pid), {"left", "right"}),
        (("-t", tid_of(team, "right")), {"right"}),
    ):
        report = profkit.json(*counted, *target)
        assert {row["comm"] for row in rows(report, "tid") if row["values"][0] > 1e6} == busy


def test_a_group_attaches_to_a_process_whose_threads_come_and_go(profkit, program, spawn):
    team = start_team(spawn, program, "storm")
    group = "{task-clock,page-faults,minor-faults,major-faults}"
    for _ in range(15):
        counts = totals(profkit.json("stat", "-e", group, "-p", team.pid, "-d", "20ms"))
        assert None not in counts.values()


@pytest.mark.root
@pytest.mark.sampled
def test_the_whole_system(profkit):
    report = profkit.json("stat", "-a", "-e", "cpu-clock", "--per", "cpu", "-d", 0.2)
    assert len(rows(report, "cpu")) == os.cpu_count()
    for row in rows(report, "cpu"):
        assert row["values"][0] == pytest.approx(row["end_ns"], rel=0.2)


def test_the_system_has_no_counts_for_threads(profkit):
    assert "for each CPU" in profkit("stat", "-a", "--per", "thread", "-d", 1, status=2).stderr


def test_intervals_add_up_to_the_total(profkit, program):
    report = faults(profkit, "-I", 50, "--", program("family.c"), 0.2)
    intervals = [row for row in report["counters"] if row["interval"]]
    assert len(intervals) >= 3
    assert [row["begin_ns"] for row in intervals[1:]] == [row["end_ns"] for row in intervals[:-1]]
    assert sum(row["values"][0] for row in intervals) == totals(report)["page-faults"]


@pytest.mark.sampled
def test_repeats_give_the_mean_and_its_spread(profkit, program):
    script = f"test -e again && {program('family.c')}; touch again"
    total = faults(profkit, "-r", 2, "--", "sh", "-c", script)["counters"][0]
    assert total["values"][0] == pytest.approx(3700, abs=250)
    assert total["spread"][0] == pytest.approx(7100 / 2**0.5, rel=0.05)


@without_pmu
def test_what_the_machine_lacks_is_never_zero_and_spares_its_group(profkit, program):
    report = profkit.json("stat", "-e", "{cycles,page-faults}", "--", program("family.c"))
    assert totals(report) == {"cycles": None, "page-faults": about(7000)}
    assert "not supported" in profkit("stat", "-e", "cycles", "--", "true").stdout


@at_paranoid_2
def test_what_only_happens_in_the_kernel_is_never_zero_for_an_ordinary_user(profkit):
    report = profkit.json("stat", "--", "sleep", 0.01, **as_ordinary_user())
    assert totals(report)["context-switches"] is None
    user_only = {event["name"]: event["user_only"] for event in report["events"]}
    assert user_only["page-faults"] and not user_only["task-clock"]


@pytest.fixture
def tick_pmu(workdir, monkeypatch):
    """Declares PMUs whose event `ticks` is really the time-stamp counter, which any x86 has."""
    msr = Path("/sys/bus/event_source/devices/msr/type")
    if not msr.exists():
        pytest.skip("needs the msr PMU as a stand-in")
    monkeypatch.setenv("PROFKIT_MACHINE", str(workdir / "machine"))
    write_machine(cpuinfo({"vendor_id": "Nobody"}, os.cpu_count()), workdir / "machine")

    def declare(name, **lists):
        files = core_pmu(name, int(msr.read_text()), {"event": "config:0-7"}, events={"ticks": 0})
        files |= {f"sys/bus/event_source/devices/{name}/{key}": v for key, v in lists.items()}
        write_machine(files, workdir / "machine")

    return declare


@pytest.mark.root
@two_cpus
@pytest.mark.sampled
def test_core_types_add_up_and_neither_is_scaled(profkit, program, tick_pmu):
    tick_pmu("cpu_core", cpus="0")
    tick_pmu("cpu_atom", cpus="1")
    script = f"taskset -c 0 {program('shares.c')} 0.1; taskset -c 1 {program('shares.c')} 0.3"
    events = "ticks,cpu_core/ticks/,cpu_atom/ticks/"
    total = profkit.json("stat", "-e", events, "--", "sh", "-c", script)["counters"][0]
    both, core, atom = total["values"]
    assert both == pytest.approx(core + atom, rel=0.01)
    assert atom / core == pytest.approx(3, rel=0.25)
    assert total["values"] == pytest.approx(total["raw"], rel=0.001)


@pytest.mark.root
@pytest.mark.sampled
def test_uncore_boxes_add_up_whatever_the_target_does(profkit, tick_pmu):
    for box in range(2):
        tick_pmu(f"uncore_imc_{box}", cpumask="0")
    events = "uncore_imc/ticks/,uncore_imc_0/ticks/"
    report = profkit.json("stat", "-e", events, "--", "sleep", 0.3)
    total = report["counters"][0]
    assert total["values"][0] == pytest.approx(2 * total["values"][1], rel=0.1)
    assert total["running_ns"][1] > 0.29e9
    assert "whole machine" in str(report["notes"])
    assert "profkit stat" in profkit("record", "-e", events, "--", "true", status=None).stderr
