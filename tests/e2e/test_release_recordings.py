"""Recordings of format 1 read whole for good, and so do those that a later profkit adds to."""

import json
import re
from pathlib import Path

import pytest

import recording_format_1 as format_1
from harness import ROOT
from recording_format_1 import Writer

STACKS = {
    ("worker", "main", "work()", "inner"): 1,
    ("worker", "main", "schedule"): 2,
    ("worker", "main", "helper"): 4,
    ("worker", "[truncated]", "helper"): 8,
    ("worker", "main", "jit7"): 48,
}
WRITERS = {
    "as-released": {},
    "later-fields": {"later_fields": (77, "text", [1, 2, 3])},
    "later-chunks": {"later_kind": 300},
    "later-module-kind": {"library_kind": 40},
}


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def assert_whole(profkit):
    assert profkit.folded("report") == STACKS
    result = profkit("report", "-f", "json", "--sort", "pid,tid,cpu,dso,func,srcline")
    assert not re.search("cut short|damaged|unknown type|no event", result.stderr)
    report = json.loads(result.stdout)
    assert pick(report["meta"], "command", "duration_ns", "labels", "properties") == (
        ["app", "--twice", "--twice"],
        8000,
        {"team": "storage"},
        {"host": "box", "arch": "x86_64"},
    )
    assert {"level": "warning", "text": "the needle was stuck"} in report["notes"]
    clock, loads, misses = report["events"]
    assert pick(clock, "name", "unit", "samples", "total", "lost") == ("cpu-clock", "ns", 8, 63, 11)
    assert clock["truncated_by"] == {"copy": 1}
    assert pick(loads, "name", "total", "source", "description") == ("loads", 400, "r40", "Reads")
    assert pick(misses, "name", "total", "simulated") == ("misses", 100, True)
    assert pick(report["metrics"][0], "name", "unit", "value") == ("miss-rate", "%", 25)
    assert pick(report["counters"][0], "raw", "enabled_ns", "running_ns") == (
        [None, 200, 100],
        [0, 8000, 8000],
        [0, 4000, 8000],
    )
    threads = {pick(item, "pid", "tid", "cpu") for item in report["items"]}
    assert threads == {(format_1.PID, format_1.TID, format_1.CPU)}
    places = {item["func"]: pick(item, "dso", "srcline") for item in report["items"]}
    assert places["inner"] == ("/nowhere/app", "app.c:3")
    assert places["helper"] == ("/nowhere/library.so", None)

    branches = profkit.json("report", "--branch")["items"]
    assert [(*pick(item, "from_func", "func"), item["self"][0]) for item in branches] == [
        ("main", "helper", 11),
        ("main", "inner", 1),
    ]
    dump = profkit("dump").stdout
    assert "image 8 bytes path [vdso]" in dump and f"build-id {format_1.LONG_ID.hex()}" in dump
    assert re.search(rf"raw +{b'odd'.hex()}\n", dump) and "cycles 9 mispredicted" in dump
    return result.stderr


@pytest.mark.parametrize("form", [Writer.file, Writer.pipe], ids=["file", "pipe"])
@pytest.mark.parametrize("name", WRITERS)
def test_format_1_reads_whole(profkit, name, form):
    Path("perf.data").write_bytes(form(Writer(**WRITERS[name])))
    assert ("a later profkit" in assert_whole(profkit)) == (name == "later-chunks")


def test_format_1_is_whole_once_saved_again(profkit):
    Path("old.data").write_bytes(Writer().file())
    profkit("report", "-i", "old.data", "-f", "perfdata", "-z", "-o", "perf.data")
    assert_whole(profkit)


def test_the_writer_has_every_kind_of_format_1_and_each_is_documented():
    writer = Writer()
    writer.file()
    documented = re.findall(
        r"^\| (\d+) \| [a-z]+ \|", (ROOT / "docs/recordings.md").read_text(), re.M
    )
    assert writer.kinds == format_1.KINDS <= set(map(int, documented))
