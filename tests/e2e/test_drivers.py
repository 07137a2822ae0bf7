"""Other people's CPUs, with a stand-in for their driver in which every event is a page fault."""

import os

import pytest
from live import two_cpus
from machines import AMD_FORMAT, INTEL_FORMAT, MACHINES, core_pmu, intel, on_machine

HYBRID = (
    intel(0xBA, hybrid=True)
    | core_pmu("cpu_core", 4, INTEL_FORMAT, "0")
    | core_pmu("cpu_atom", 7, INTEL_FORMAT, "1")
)
GOLDEN_COVE = MACHINES["xeon-sapphirerapids"]
ZEN_3 = MACHINES["epyc-milan"] | core_pmu("cpu", 4, AMD_FORMAT, events={"branch-brs": 0xC4})


@pytest.fixture
def driver(program):
    def environment(machine, rules=""):
        library = program("counters/fake_pmu.c", "-shared", "-fPIC")
        sanitizer = os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
        return on_machine(machine, FAKE_PMU=rules, LD_PRELOAD=str(library), ASAN_OPTIONS=sanitizer)

    return environment


@pytest.fixture
def faults(program):
    return program("counters/faults.c")


def metrics(report):
    return {metric["name"]: metric["value"] for metric in report["metrics"]}


def hotspot_rate(report, name):
    row = next(item for item in report["items"] if item["func"] == "touch_pages")
    return row["metrics"][list(metrics(report)).index(name)]


def event(report, name):
    return next(event for event in report["events"] if event["name"] == name)


def on_both_cores(faults):
    return ("--", "sh", "-c", f"taskset -c 0 {faults} & taskset -c 1 {faults}; wait")


@two_cpus
def test_both_parts_of_a_cache_rate_cover_the_same_cores(profkit, driver, faults):
    report = profkit.json("cachemiss", "-c", 10, *on_both_cores(faults), env=driver(HYBRID))
    for name, expected in (("l1i-miss-rate", 100), ("l2i-miss-rate", 100), ("l2i-mpki", 1000)):
        assert metrics(report)[name] == pytest.approx(expected, rel=0.02)
    rows = [item for item in report["items"] if item["func"] == "touch_pages"]
    rates = [row["metrics"][0] for row in rows if row["metrics"][0] is not None]
    assert len(rows) == 4 and rates == pytest.approx([100, 100], rel=0.02)
    assert event(report, "l1i-refill")["total"] == pytest.approx(24000, rel=0.05)


@two_cpus
def test_a_metric_is_of_the_cores_that_have_both_its_events(profkit, driver, faults):
    def counted(events):
        return profkit.json("stat", "-e", events, *on_both_cores(faults), env=driver(HYBRID))

    named = counted("l1i-miss-rate")
    assert metrics(named) == {"l1i-miss-rate": pytest.approx(100)}
    assert "only on the cores of cpu_atom" in event(named, "l1i-refill")["description"]
    assert metrics(counted("l1i-refill,l1i-access")) == {}


def test_cycles_in_user_mode_are_not_divided_by_all_cpu_time(profkit, driver):
    def names(events):
        return metrics(profkit.json("stat", "-e", events, "--", "true", env=driver(GOLDEN_COVE)))

    assert "frequency:u" not in names("cycles:u,task-clock:u")
    assert ("frequency" in names("cycles,task-clock")) or os.geteuid() != 0


def test_both_parts_of_a_hotspots_rate_cover_the_same_time(profkit, driver, faults):
    flags = ("--mode", "dcache", "-c", 10)
    report = profkit.json("cachemiss", *flags, "--", faults, env=driver(GOLDEN_COVE, "turns"))
    for name in ("l1d-miss-rate", "l2d-miss-rate"):
        assert hotspot_rate(report, name) == pytest.approx(100, rel=0.03)


def test_a_guest_without_frontend_events_samples_the_counted_ones(profkit, driver, faults):
    report = profkit.json("cachemiss", "-c", 10, "--", faults, env=driver(GOLDEN_COVE, "kvm"))
    assert hotspot_rate(report, "l2i-miss-rate") == pytest.approx(100, rel=0.03)
    refills = event(report, "l2i-refill")
    assert refills["approximate"] and refills["source"] == "l2_rqsts.code_rd_miss"
    assert "frontend_retired.l2_miss is not available" in str(report["notes"])


def test_a_role_that_cannot_be_sampled_gives_hotspots_no_number(profkit, driver, faults):
    flags = ("--mode", "dcache", "-c", 10)
    report = profkit.json("cachemiss", *flags, "--", faults, env=driver(GOLDEN_COVE, "counts"))
    accesses = report["events"].index(event(report, "l1d-access"))
    assert {item["self"][accesses] for item in report["items"]} == {None}
    assert metrics(report)["l1d-miss-rate"] == pytest.approx(100, rel=0.02)
    assert "l1d-access can be counted here, but not sampled" in str(report["notes"])


def test_the_command_for_bolt_works_on_zen_3(profkit, driver):
    branches = ("record", "-j", "any,u", "--call-graph", "none")
    result = profkit(*branches, "--", "true", env=driver(ZEN_3, "brs"))
    assert "every 400,401 taken branches" in result.stderr
    assert profkit.json("report")["events"][0]["name"] == "branch-brs"
    other = profkit(*branches, "-e", "cycles", "--", "true", env=driver(ZEN_3, "brs"), status=125)
    assert "only with the event branch-brs" in other.stderr


def test_precise_samples_of_user_mode_on_amd(profkit, driver):
    command = ("record", "--precise", 2, "--no-kernel", "--", "true")
    old = ZEN_3 | core_pmu("ibs_op", 11, {"cnt_ctl": "config:19"})
    refusal = profkit(*command, env=driver(old, "ibs"), status=125).stderr
    assert "IBS, which on this kernel cannot leave out the kernel" in refusal
    new = old | core_pmu("ibs_op", 11, {"swfilt": "config2:0"})
    assert "wrote" in profkit(*command, env=driver(new, "swfilt")).stderr


def test_a_group_that_races_with_new_threads_is_opened_and_read_again(profkit, driver, spawn):
    target = spawn("sh", "-c", "while :; do /bin/true; done")
    arguments = ("-e", "{cycles,instructions}", "-p", target.pid, "-I", 100, "-d", 0.35)
    report = profkit.json("stat", *arguments, env=driver(GOLDEN_COVE, "churn"))
    intervals = [row["values"] for row in report["counters"] if row["interval"]]
    assert all(cycles and instructions for cycles, instructions in intervals[:2])
