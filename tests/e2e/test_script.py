"""Samples in time: `profkit script`, `-f jsonl` and `--sort time`."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import perf_file
import pytest
from harness import need, run
from script import SPAN, with_a_wait

SECOND = 10**9


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(scope="module")
def burst(profkit, program, scratch):
    """A recording, and when its burst began and ended."""
    path = scratch / "burst.data"
    said = profkit("record", "-e", "cpu-clock", "-o", path, "--", program("one_burst.c"), 0.6, 0.4)
    return path, *map(float, said.stdout.split())


@pytest.mark.sampled
def test_a_burst_is_found_in_each_way(profkit, burst):
    path, begin, end = burst
    text = profkit("script", "-i", path, "--reltime").stdout
    printed = [float(time) for time in re.findall(r" ([\d.]+): .*\n\t +\w+ burst\+", text)]
    samples = lines_of(profkit("script", "-i", path, "-f", "jsonl").stdout)
    listed = [one["time_ns"] / 1e9 for one in samples if one["stack"][0]["func"] == "burst"]
    items = profkit.json("report", "-i", path, "--sort", "time,func", "--time-step", "10ms")[
        "items"
    ]
    stepped = [item["time_ns"] / 1e9 for item in items if item["func"] == "burst"]
    for times in (printed, listed, stepped):
        assert times == sorted(times)
        assert (times[0], times[-1]) == pytest.approx((begin, end), abs=0.1)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-F", "+pid", "--ns"),
        ("-F", "comm,tid,time"),
        ("-F", "ip,sym"),
        ("-F", "-period,-dso"),
        ("--max-stack", 2),
    ],
    ids=str,
)
def test_the_layout_is_that_of_perf(profkit, program, flags):
    need("perf")
    binary = program("one_burst.c", "-O2", "-g", "-fno-omit-frame-pointer", "-static")
    run(
        "perf",
        "record",
        "-o",
        "perf.data",
        "--no-buildid-cache",
        "-e",
        "cpu-clock:u",
        "-g",
        "--",
        binary,
        0,
        0,
    )
    ours = profkit("script", "--no-inline", *flags).stdout
    theirs = run("perf", "script", "-i", "perf.data", *flags).stdout
    if "comm,tid,time" in flags:
        assert ours == theirs
        return
    # The two differ in the addresses of a program that is not relocated, and in names for aliases.
    pairs = zip(
        *(re.sub(r"\t *\w+ ", "\t", text).strip().split("\n\n") for text in (ours, theirs)),
        strict=True,
    )
    leading = [
        (a.split("\n")[:3], b.split("\n")[:3]) for a, b in pairs if re.search(r"^\tburst", b, re.M)
    ]
    same = [a == b for a, b in leading if any(line.startswith("\tburst") for line in b[:2])]
    assert len(same) > 50 and sum(same) > 0.95 * len(same)


def test_samples_without_callers_take_one_line(profkit):
    Path("perf.data").write_bytes(
        perf_file.file(
            [
                perf_file.comm("app"),
                perf_file.mmap("/bin/app"),
                perf_file.sample(1_500_000_000, period=7),
            ]
        )
    )
    (line,) = profkit("script", "-F", "-cpu").stdout.splitlines()
    assert re.fullmatch(
        r" {13}app +\d+ {5}1\.500000: {10}7 cpu-clock: +10 app\+0x10\+0x0 \(/bin/app\)", line
    )


def test_a_wait_is_one_sample_at_its_start(script):
    samples = lines_of(with_a_wait(script).text(exporter="jsonl"))
    assert [one["time_ns"] for one in samples] == sorted(one["time_ns"] for one in samples)
    waits = [
        (one["time_ns"], one["weight"], one["stack"][0]["func"])
        for one in samples
        if one["event"] == "off-cpu"
    ]
    assert waits == [(2 * SECOND, 2_500_000_000, "sleep"), (5 * SECOND, 200_000_000, "main")]
    frame = {"dso": "/bin/demo", "file": "/src/demo.c", "line": 2}
    assert samples[0] == {
        "time_ns": SECOND // 2,
        "pid": 7,
        "tid": 7,
        "comm": "demo",
        "event": "cpu-clock",
        "weight": 10**8,
        "cpu": 1,
        "stack": [
            frame | {"func": "lex", "inlined": True},
            frame | {"func": "parse"},
            frame | {"func": "main", "line": 1},
        ],
    }


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--focus", "burst"),
        ("--hide", "main"),
        ("--tids", 8),
        ("--time", "3s,5.1s"),
        ("--funcs", "lex"),
        ("--event", "wall"),
        ("--event", "runnable"),
    ],
    ids=str,
)
def test_every_filter_holds(script, flags):
    profile = with_a_wait(script)
    samples = lines_of(profile.text(*flags, exporter="jsonl"))
    report = profile.json(*flags)
    for event in report["events"]:
        if event["name"] != "wall" or "wall" in flags:
            weights = [one["weight"] for one in samples if one["event"] == event["name"]]
            shown = event.get("shown", event)
            assert (len(weights), sum(weights)) == (shown["samples"], shown["total"])
    printed = re.findall(
        r"^demo .* (\d+) +([\w-]+): $", profile.text(*flags, exporter="script"), re.M
    )
    assert printed == [(str(one["weight"]), one["event"]) for one in samples] != []
    assert ("main" in {frame["func"] for one in samples for frame in one["stack"]}) == (
        "--hide" not in flags
    )


def test_steps_divide_a_wait(script):
    profile = with_a_wait(script)
    items = profile.json("--sort", "time", "--event", "off-cpu")["items"]
    assert [(item["time_ns"] / SECOND, item["self"][0] / SECOND) for item in items] == [
        (2, 1),
        (3, 1),
        (4, 0.5),
        (5, 0.2),
    ]
    items = profile.json("--time-step", "2s", "--event", "cpu-clock")["items"]
    assert [(item["time_ns"] // SECOND, item["func"], item["samples"][0]) for item in items] == [
        (0, "lex", 2),
        (2, "burst", 2),
        (4, "lex", 1),
    ]
    text = profile.text("--sort", "time,func", "--time-step", "250ms", "--event", "cpu-clock")
    assert re.findall(r"([\d.]+) s +(\w+)", text)[-4:] == [
        ("0.50", "lex"),
        ("1.50", "lex"),
        ("3.00", "burst"),
        ("5.50", "lex"),
    ]


def test_steps_in_one_view_leave_another_alone(script, profkit):
    profile = with_a_wait(script)
    exporters = [{"plugin": "json", "output": "steps", "report": {"sort": "time"}}, "folded"]
    pipeline = {
        "collectors": [profile.entry()],
        "symbolizers": ["embedded"],
        "exporters": exporters,
    }
    assert profkit.pipeline(pipeline).stdout == profile.text(exporter="folded")
    steps = [item["time_ns"] // SECOND for item in json.loads(Path("steps").read_text())["items"]]
    assert steps == list(range(7))  # the last holds what ran up to the very end


def test_a_terminal_gets_some_rows_of_every_step(script):
    profile = script(*(f"f{i}" for i in range(20))).add("bare", kind=SPAN, time=1)
    for step in range(5):
        for i in range(20):
            profile.sample(f"f{i}", time=1 + step * SECOND + i, weight=1 + i)
    rows = re.findall(
        r"(\d) s +(f\d+)", profile.text("--sort", "time,func", "--set", "text.rows=10")
    )
    assert rows == [(str(step), name) for step in range(5) for name in ("f19", "f18", "f17")]


def test_endless_steps_are_cut_off_with_a_warning(script):
    result = with_a_wait(script).run(
        "--sort", "time", "--time-step", "1us", "--event", "off-cpu", exporter="json"
    )
    assert "over 100,000 steps" in result.stderr
    assert sum(item["self"][0] for item in json.loads(result.stdout)["items"]) == 2_700_000_000


@pytest.mark.parametrize(
    "arguments",
    [
        ("script",),
        ("script", "-f", "jsonl"),
        ("report", "-f", "firefox"),
        ("report", "-f", "perfetto"),
        ("report", "--sort", "time"),
    ],
    ids=str,
)
def test_an_input_without_times_is_refused(profkit, arguments):
    Path("sums.folded").write_text("main;parse 3\n")
    result = profkit(*arguments, "-i", "sums.folded", status=1)
    assert "sums.folded has only sums, and no times" in result.stderr
    assert not result.stdout and os.listdir() == ["sums.folded"]


def test_an_empty_range_says_so(script):
    for exporter in ("script", "text"):
        result = with_a_wait(script).run("--time", "9s,10s", exporter=exporter)
        assert "that range has no samples; the recording lasts 6.00 s" in result.stderr


def test_an_unknown_field_is_refused(profkit, burst):
    assert (
        "'brstack' is not among comm, pid"
        in profkit("script", "-i", burst[0], "-F", "+brstack", status=2).stderr
    )


@pytest.mark.root
def test_a_full_temporary_disk_is_named(profkit, burst):
    need("unshare")
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    Path("small").mkdir()
    inside = 'mount -t tmpfs -o size=4k none small && TMPDIR=$PWD/small exec "$@"'
    result = run(
        "unshare", "-m", "sh", "-c", inside, "sh", profkit.path, "script", "-i", burst[0], status=1
    )
    assert re.search(r"/small\b.*No space left", result.stderr) and not result.stdout


def test_memory_does_not_follow_the_samples(profkit):
    """Each wait comes late, so the whole replay must be sorted."""
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer holds freed memory back")
    peaks = []
    for count in (100_000, 400_000):
        switch, out = 14, 1 << 13
        records = (
            perf_file.sideband(switch, misc=misc, time=10 * turn + at)
            for turn in range(count)
            for misc, at in ((out, 2), (0, 5))
        )
        events = [perf_file.event("cpu-clock", flags=perf_file.CONTEXT_SWITCH)]
        Path("perf.data").write_bytes(perf_file.file([perf_file.sample(1), *records], events))
        said = run(
            "/usr/bin/python3", "-c", PEAK, profkit.path, "script", "-F", "event", "-o", "out"
        ).stdout
        assert Counter(Path("out").read_text().split())["off-cpu:"] == count
        peaks.append(int(said))
    assert peaks[1] < peaks[0] + (24 << 10)


PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
