"""Inputs large enough that a second thread applies the records while the first reads on."""

import json
import random
from collections import Counter
from pathlib import Path

import perf_file as perf
import pytest
from harness import need, parse_folded, run

pytestmark = pytest.mark.threaded
SAMPLES = 60_000


@pytest.fixture(scope="module")
def large():
    """Records in which a library is replaced now and then, and the weight of each true stack."""
    chance = random.Random(1)
    records, truth = [perf.comm("app")], Counter()
    for time in range(1, SAMPLES + 1):
        library = f"lib{(time - 1) // 7000}.so"
        if time % 7000 == 1:
            records.append(perf.mmap(f"/nowhere/{library}", time=time))
        offsets = [0x10 * chance.randrange(1, 4) for _ in range(chance.randrange(1, 12))]
        records.append(perf.sample(time, [perf.TEXT + offset for offset in offsets], period=time))
        names = [f"{library}+{offset - bool(i):#x}" for i, offset in enumerate(offsets)]
        truth["app", *reversed(names)] += time
        if time % 300 == 0:
            records.append(perf.ROUND)
    return records, truth


@pytest.mark.parametrize("rounds", [True, False])
def test_every_sample_meets_the_mappings_of_its_time(profkit, large, rounds):
    records, truth = large
    Path("perf.data").write_bytes(perf.file(r for r in records if rounds or r != perf.ROUND))
    assert profkit.folded("report") == truth


def test_warnings_and_a_second_file_may_come_in_the_middle(profkit, large):
    records, truth = large
    trace = perf.record(71, perf.words(0, 0, 0, 0, 0))
    middle = len(records) // 2
    mixed = [*records[:middle], *[trace] * 50, *records[middle:]]
    Path("perf.data").write_bytes(perf.file(mixed))
    result = profkit("report", "-f", "folded", "-i", "perf.data", "-i", "perf.data")
    assert parse_folded(result.stdout) == {stack: 2 * weight for stack, weight in truth.items()}
    assert result.stderr.count("a hardware trace") == 1


def test_a_streaming_exporter_gets_them_all(profkit, large):
    Path("perf.data").write_bytes(perf.file(large[0]))
    profkit("report", "-f", "perfdata", "-o", "copy.data")
    assert profkit.folded("report", "-i", "copy.data") == large[1]


def test_an_exporter_that_fails_midway_does_not_cost_the_others(profkit, large):
    Path("perf.data").write_bytes(perf.file(large[0]))
    exporters = [{"plugin": "perfdata", "output": "/dev/full"}, "json"]
    result = profkit.pipeline({"collectors": ["perfdata"], "exporters": exporters}, status=1)
    assert "No space left" in result.stderr
    assert json.loads(result.stdout)["events"][0]["samples"] == SAMPLES


def test_one_cpu_gives_the_same(profkit, large):
    Path("perf.data").write_bytes(perf.file(large[0]))
    result = run("taskset", "1", profkit.path, "report", "-f", "folded")
    assert parse_folded(result.stdout) == large[1]


@pytest.fixture(scope="module")
def distinct():
    """A recording of different stacks, and the self and inclusive weight of each address."""
    chance = random.Random(2)
    records, own, inclusive = (
        [perf.comm("app"), perf.mmap("/nowhere/app", length=1 << 20)],
        Counter(),
        Counter(),
    )
    for time in range(1, SAMPLES + 1):
        offsets = [0x10 * time, *(0x10 * (SAMPLES + chance.randrange(1, 9)) for _ in range(60))]
        addresses = [perf.TEXT + offset + bool(i) for i, offset in enumerate(offsets)]
        records.append(perf.sample(time, addresses, period=time) + perf.ROUND)
        own[f"app+{offsets[0]:#x}"] += time
        inclusive.update({f"app+{offset:#x}": time for offset in offsets})
    return perf.file(records), own, inclusive


@pytest.mark.large
def test_threads_share_the_sums_and_a_long_table_has_every_row(profkit, distinct):
    content, own, inclusive = distinct
    Path("perf.data").write_bytes(content)
    items = profkit.json("report", "--children")["items"]
    assert {item["func"]: item["inclusive"][0] for item in items} == inclusive
    assert {item["func"]: item["self"][0] for item in items if item["self"][0]} == own
    lines = profkit("report", "--children").stdout.splitlines()[-len(items) :]
    assert [line.split()[-1] for line in lines] == [item["func"] for item in items]
    assert len({line.index("app+") for line in lines}) == 1


@pytest.mark.large
def test_a_recorder_keeps_no_tree_of_stacks(profkit, distinct):
    need("time")
    Path("in.data").write_bytes(distinct[0])

    def mebibytes(*flags):
        command = ("time", "-f", "%M", profkit.path, "report", "-i", "in.data", "-f", "perfdata")
        return int(run(*command, *flags).stderr.split()[-1]) / 1024

    # A filter needs the tree, which has 3 million nodes.
    assert mebibytes("-o", "all.data") + 20 < mebibytes("-o", "some.data", "--comms", "app")
    assert profkit.folded("report", "all.data") == profkit.folded("report", "in.data")
