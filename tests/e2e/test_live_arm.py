"""What only a PMU with too few counters, or a kernel with modules, can show."""

import json
import re

import pytest
from arm import arm  # noqa: F401

pytestmark = pytest.mark.large

TURNS = 50_000_000
INSTRUCTIONS = 2 * (TURNS + TURNS // 10)


@pytest.fixture(scope="module")
def guest(arm):  # noqa: F811
    loop = arm.program("counters/exact_loop.c")
    both = f"sh -c 'taskset 1 {loop} {TURNS}; taskset 2 {loop} {2 * TURNS}; :'"
    twelve = ",".join(["instructions:u"] * 12)
    script = f"""
        profkit stat -f json -o process --per process -e {twelve} -- {both}
        profkit stat -f json -o cpu --per cpu -e {twelve} -- {both}
        profkit stat -e '{{{twelve}}}' -- true 2>group || true
        profkit record -e cpu-clock -F 5000 -- sh -c 'for i in 1 2 3; do ls -lR ../profkit; done'
        profkit report -f json --children -o modules
        profkit hiperf stat -e raw-instruction-retired:u,raw-inst-retired:u -o raw {loop} {TURNS}
        added="record -e cpu-clock --add-counter instructions:u,cycles:u"
        profkit $added {loop} 1 2>inherited || true
        profkit $added --no-inherit --cpu-limit 100 {loop} {10 * TURNS}
        profkit report -f json -o added
    """
    work = arm.shell(script, cpus=2)
    return lambda name: (work / name).read_text()


@pytest.mark.parametrize("scope, key", [("process", "pid"), ("cpu", "cpu")])
def test_multiplexed_counts_are_scaled_within_each_scope(guest, scope, key):
    rows = [row for row in json.loads(guest(scope))["counters"] if row[key] is not None]
    busiest = sorted(rows, key=lambda row: row["values"][0] or 0)[-2:]
    for row, loops in zip(busiest, (1, 2)):
        assert row["values"] == pytest.approx([loops * INSTRUCTIONS] * 12, rel=0.1)
        assert max(row["raw"]) < 0.8 * loops * INSTRUCTIONS


def test_a_group_that_does_not_fit_is_refused(guest):
    assert "split" in guest("group")


def test_the_functions_of_the_kernel_and_its_modules_are_named(guest):
    items = json.loads(guest("modules"))["items"]
    assert any(item["func"] == "el0_svc" for item in items)
    assert any(item["dso"] == "[9p]" and item["func"].startswith("v9fs_") for item in items)


def test_hiperfs_raw_events_count(guest):
    counts = re.findall(r"([\d,]+) +(?:raw-instruction-retired|inst_retired)", guest("raw"))
    counts = [int(count.replace(",", "")) for count in counts]
    assert counts == pytest.approx([INSTRUCTIONS] * 2, rel=0.05)


def test_hardware_counters_are_read_at_a_timers_samples(guest):
    assert "before Linux 6.12" in guest("inherited") and "--no-inherit" in guest("inherited")
    report = json.loads(guest("added"))
    assert report["events"][1]["total"] == pytest.approx(10 * INSTRUCTIONS, rel=0.05)
    assert report["items"][0]["self"][1] > 0.9 * report["events"][1]["total"]
    assert "ipc:u" in [metric["name"] for metric in report["metrics"]]
