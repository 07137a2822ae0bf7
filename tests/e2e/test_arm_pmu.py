"""Hardware events on QEMU's emulated Arm PMU, where each instruction takes two cycles."""

import json
import re

import pytest
from arm import arm  # noqa: F401
from harness import share
from machines import MACHINES, encodings, write_machine

pytestmark = pytest.mark.large

TURNS = 100_000_000
INSTRUCTIONS = 2 * (TURNS + TURNS // 10)
LIBPFM_PMUS = {"neoverse-n1": "arm_n1", "neoverse-v2": "arm_v2", "kunpeng-920": "arm_kunpeng"}


@pytest.fixture(scope="module")
def guest(arm):  # noqa: F811
    """Runs everything in one boot, and returns a reader of the files that it made."""
    brief = arm.program("counters/exact_loop.c")
    loop = f"{brief} {TURNS}"
    children = f"sh -c '{brief}; {brief}; :'"
    oracle = arm.program("counters/pfm_encode.c", "-lpfm")
    twelve = ",".join(["instructions:u"] * 12)
    crowded = "r8:uD,'{r8,r8,r8,r8,r8,r8}:u'"
    perfmon = arm.program("counters/with_perfmon.c")
    script = f"""
        profkit stat -f json -o single -e instructions:u,cycles:u,l1d-refill -- {loop}
        profkit stat -f json -o spellings -e r8:u,inst_retired:u,armv8_pmuv3/event=8/u -- {loop}
        profkit stat -f json -o multiplexed -e {twelve} -- {loop}
        profkit stat -f json -o group -e '{{cycles,instructions}}:u,{twelve}' -- {loop}
        profkit stat -f json -o tracepoints -e 'sched:sched_process_ex*' -- {children}
        profkit record -e cycles -- {loop}
        profkit report -f json -o sampled
        profkit list -f json -o list
        profkit cachemiss -- true 2>cachemiss || echo failed >>cachemiss
        profkit record --precise 2 -- true 2>precise
        profkit record -c 10000000 -e cycles:uD,{twelve} -- {loop} 2>uneven
        profkit record -c 10000000 -e {crowded} -- {brief} 2>unsampled
        mkdir -p watched/proc/sys/kernel; ln -s /sys watched; cp /proc/cpuinfo watched/proc
        echo 1 >watched/proc/sys/kernel/nmi_watchdog
        PROFKIT_MACHINE=watched profkit stat -f json -o watchdog -e {crowded} -- {brief}
        cp -r {arm.folder}/profkit /tmp/copy; chmod -R a+rX /tmp
        for level in 3 2; do
            echo $level >/proc/sys/kernel/perf_event_paranoid
            (cd /; {perfmon} /tmp/copy/bin/profkit stat -e cycles:k -- true) >level$level 2>&1 || :
        done
    """
    for machine, pmu in LIBPFM_PMUS.items():
        folder = write_machine(MACHINES[machine], arm.folder / machine)
        script += f"""
            PROFKIT_MACHINE={folder} profkit list raw -f json -o {machine}
            names=$(grep -o '"name":"[a-z0-9_]*"' {machine} | cut -d '"' -f 4)
            LIBPFM_FORCE_PMU={pmu} {oracle} $names l1i_cache_access l2d_cache_access >{pmu}
        """
    work = arm.shell(script)
    return lambda name: (work / name).read_text()


def totals(report):
    return [event["total"] for event in json.loads(report)["events"]]


def test_a_loop_of_known_length_counts_within_a_percent(guest):
    instructions, cycles, refills = totals(guest("single"))
    assert instructions == pytest.approx(INSTRUCTIONS, rel=0.01)
    assert cycles == pytest.approx(2 * INSTRUCTIONS, rel=0.01)
    assert refills is None, "a code that the core lacks would open, and count 0"
    assert totals(guest("spellings")) == pytest.approx([INSTRUCTIONS] * 3, rel=0.01)


def test_twelve_multiplexed_events_scale_within_two_percent(guest):
    counts = json.loads(guest("multiplexed"))["counters"][0]
    assert counts["values"] == pytest.approx([INSTRUCTIONS] * 12, rel=0.02)
    assert max(counts["raw"]) < 0.7 * INSTRUCTIONS


def test_a_group_reads_together(guest):
    report = json.loads(guest("group"))
    counts = report["counters"][0]
    assert counts["running_ns"][0] == counts["running_ns"][1] < 0.9 * counts["enabled_ns"][0]
    assert counts["raw"][0] / counts["raw"][1] == pytest.approx(2, rel=0.001)
    assert {metric["name"]: metric["value"] for metric in report["metrics"]} == {
        "ipc:u": pytest.approx(0.5, rel=0.001)
    }


def test_cycle_sampling_finds_the_hot_function(guest):
    report = json.loads(guest("sampled"))
    assert report["events"][0]["name"] == "cycles"
    assert share(report, "hot") > 80 and share(report, "hot") / share(report, "cold") > 7


def test_tracepoints_are_counted_by_pattern(guest):
    events = json.loads(guest("tracepoints"))["events"]
    assert {event["name"] for event in events} == {
        "sched:sched_process_exec",
        "sched:sched_process_exit",
    }
    assert totals(guest("tracepoints"))[0] == 3


def test_the_list_tells_what_the_emulator_has(guest):
    available = {event["name"]: event["available"] for event in json.loads(guest("list"))["events"]}
    assert available["cycles"] and available["inst_retired"] and available["sched:sched_switch"]
    assert not available["l1d-refill"] and not available["branch-misses"]


def test_cachemiss_takes_no_counter_that_stays_at_zero(guest):
    assert "--simulate" in guest("cachemiss") and guest("cachemiss").endswith("failed\n")


def test_precision_that_the_driver_ignores_is_warned_of(guest):
    assert "cycles is not sampled precisely" in guest("precise")


def test_a_ratio_of_events_that_took_turns_is_warned_of(guest):
    factor = re.search(r"ipc:u is off by a factor of (\S+),", guest("uneven"))
    assert float(factor[1]) == pytest.approx(0.5, abs=0.1)


def test_a_group_that_finds_a_counter_held_says_so(guest):
    """A pinned event holds it, as the NMI watchdog's does."""
    assert totals(guest("watchdog"))[1:] == [None] * 6
    assert guest("watchdog").count("kernel.nmi_watchdog=0") == 1
    assert guest("unsampled").count("never got a counter") == 1


def test_debians_paranoid_level_asks_for_more_than_cap_perfmon(guest):
    assert re.search("CAP_SYS_ADMIN.*paranoid=2.*CAP_PERFMON is not enough", guest("level3"))
    assert re.search(r"\d +cycles:k", guest("level2"))


@pytest.mark.parametrize("machine", LIBPFM_PMUS)
def test_arm_events_are_encoded_as_libpfm_does(guest, machine):
    lines = map(str.split, guest(LIBPFM_PMUS[machine]).splitlines())
    theirs = {name.replace("cache_access", "cache"): (one, two) for name, one, two in lines}
    ours = encodings(json.loads(guest(machine)))
    assert len(ours) > 15 and ours.items() <= theirs.items()
