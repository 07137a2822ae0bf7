"""What ABI 2 adds: processors, symbolic frames, labels, custom records, replay and snapshots."""

import os
import re
from pathlib import Path

import pytest
import sdk_examples
from harness import ROOT, parse_folded
from script import PID, SAMPLED, SPAN, SWITCH, SWITCH_OUT, column


def request(profile, time, name):
    return profile.add("custom", time=time, pid=PID, type="test.request/1", data=name)


@pytest.fixture
def served(script):
    """The records of requests come before the samples, so the host must put them in order."""
    profile = script("main", "get", "put")
    for time, name in ((10, "a"), (30, "b"), (35, "secret"), (50, "")):
        request(profile, time, name)
    for time, stack in ((5, "main"), (15, "main;get"), (20, "main;get"), (32, "main;put")):
        profile.sample(stack, time=time)
    return profile.sample("main;put", time=40)


def by_request(report, event):
    return {item["labels"].get("request"): item["self"][event] for item in report["items"]}


def test_a_processor_labels_drops_weighs_and_derives_samples(served, plugin):
    processor = {"plugin": plugin("requests"), "times": 3}
    report = served.json("--sort", "labels", processors=[processor])
    assert [(e["name"], e["total"], e["derived"]) for e in report["events"]] == [
        ("cycles", 12, False),
        ("latency", 40, True),
    ]
    assert by_request(report, 0) == {None: 3, "a": 6, "b": 3, "secret": 0}
    assert by_request(report, 1) == {None: 0, "a": 20, "b": 5, "secret": 15}
    flags = ["--event", "latency", "--sample-labels", "request=a"]
    assert served.folded(*flags, processors=[processor]) == {"demo;main;get": 20}


def test_custom_records_can_be_processed_long_after(profkit, served, plugin):
    served.run(exporter="perfdata")
    pipeline = {"collectors": ["perfdata"], "processors": [plugin("requests")]}
    later = profkit.pipeline({**pipeline, "exporters": ["folded"]}, "--event", "latency").stdout
    assert later == served.text(
        "--event", "latency", exporter="folded", processors=[plugin("requests")]
    )
    assert sum(parse_folded(later).values()) == 40


@pytest.mark.parametrize("call", ["record", "stack", "report"])
@pytest.mark.parametrize("exporter", ["text", "perfdata", "pprof"])
def test_a_processor_that_fails_is_named_and_spoils_no_output(served, plugin, call, exporter):
    Path("out").write_text("earlier")
    processor = {"plugin": plugin("requests"), "fail-in": call}
    result = served.run(
        exporter={"plugin": exporter, "output": "out"}, processors=[processor], status=1
    )
    assert result.stderr.count("processor requests: as asked") == 1
    assert Path("out").read_text() == "earlier"
    assert sorted(os.listdir()) == ["out", "pipeline.yaml"]


def test_the_example_processor_changes_a_run(profkit, script, scratch):
    profile = script("main", "secret").sample("main;secret").sample("secret")
    profile.add("comm", pid=PID, tid=8, name="key-agent").sample("main", tid=8)
    env = sdk_examples.environment(profkit, scratch)
    assert len(profile.folded(env=env)) == 3
    redact = {"plugin": "redact", "drop-threads": ["key"]}
    text = profile.text(exporter="folded", processors=[redact], env=env)
    long, short = sorted(parse_folded(text), key=len, reverse=True)
    assert re.fullmatch("fn_[0-9a-f]{16}", long[1]) and long[1] != long[2] == short[1]
    for exporter in ("json", "html", "perfdata", "hiperf"):
        profile.run(exporter={"plugin": exporter, "output": "out"}, processors=[redact], env=env)
        content = Path("out").read_bytes()
        assert b"secret" not in content and b"demo.c" not in content, exporter


@pytest.fixture
def mixed(script):
    """An interpreter runs handle, which calls native code, which calls back."""
    profile = script("main", "eval", "qsort")
    profile.add("frame", frame=0, name="handle", file="app.py", line=3)
    profile.add("frame", frame=1, name="compare", file="app.py", line=9)
    profile.sample("main;eval;qsort;eval", symbolic="1,0,0,2", labels="route:/a,user:x", weight=2)
    return profile.add("sample", pid=PID, time=9, symbolic="0,0", labels="route:/b", weight=5)


MIXED = {"demo;main;eval;handle;qsort;eval;compare": 2, "demo;handle": 5}


def test_symbolic_frames_stand_among_native_ones(mixed):
    assert mixed.folded() == MIXED
    assert mixed.folded("--hide", "eval", "--focus", "compare") == {
        "demo;main;handle;qsort;compare": 2
    }
    stacks = mixed.json("--call-stack")["stacks"]
    assert sorted(stack["labels"]["route"] for stack in stacks) == ["/a", "/b"]
    items = mixed.json("--sort", "dso,func,srcline")["items"]
    assert [(i["dso"], i["func"], i["srcline"]) for i in items] == [
        ("[script]", "handle", "app.py:3"),
        ("[script]", "compare", "app.py:9"),
    ]


def test_a_recording_keeps_symbolic_frames_and_labels(profkit, mixed):
    mixed.run(exporter="perfdata")
    assert {";".join(s): w for s, w in profkit.folded("report").items()} == MIXED
    items = profkit.json("report", "--sort", "labels")["items"]
    assert [item["labels"] for item in items] == [{"route": "/b"}, {"route": "/a", "user": "x"}]
    assert column(profkit.json("report", "--sample-labels", "route=/a")) == {"compare": 2}


def test_a_recording_keeps_a_sample_that_has_no_stack(profkit, script):
    script("main").add("sample", pid=PID, time=1).run(exporter="perfdata")
    assert profkit.folded("report") == {("demo", "[no stack]"): 1}


def test_a_frame_that_was_never_defined_is_refused(script):
    result = script("main").sample("main", symbolic="4,0").run(status=1)
    assert "collector script" in result.stderr and "frame" in result.stderr


def observed(text, word):
    return [line.split()[1:] for line in text.splitlines() if line.startswith(word)]


def test_a_replay_gives_the_samples_of_the_view_in_order(script, plugin):
    profile = script("work", "sleep", "noise")
    profile.add("event", event=1, name="cs", flags=SAMPLED | SWITCH_OUT)
    profile.add("bare", kind=SPAN, time=100).add("bare", kind=SPAN, time=900, flags=1)
    profile.sample("sleep", event=1, time=100).add("bare", kind=SWITCH, time=100, pid=PID, flags=1)
    profile.add("bare", kind=SWITCH, time=700, pid=PID)
    profile.sample("work", time=800).sample("work;noise", time=750).sample("noise", time=760)
    flags = ["--focus", "work|sleep", "--hide", "noise"]
    samples = observed(profile.text(*flags, exporter=plugin("observer")), "sample")
    assert [sample for sample in samples if sample[1] in ("cycles", "off-cpu")] == [
        ["100", "off-cpu", "600", "sleep"],
        ["750", "cycles", "1", "work"],
        ["800", "cycles", "1", "work"],
    ]
    times = [int(sample[0]) for sample in samples]
    assert times == sorted(times)


def test_snapshots_grow_and_leave_the_final_report_whole(profkit, program, plugin):
    exporters = [
        {"plugin": plugin("observer", "-DSNAPSHOTS"), "output": "seen"},
        {"plugin": "folded", "output": "live"},
        "perfdata",
    ]
    pipeline = {"collectors": [{"plugin": "sample", "events": "cpu-clock"}], "exporters": exporters}
    profkit.pipeline(pipeline, "--", program("shares.c"), 1.5)
    snapshots = observed(Path("seen").read_text(), "snapshot")
    totals = [int(total) for total, *_ in snapshots]
    assert len(set(totals)) >= 3 and totals == sorted(totals)
    assert "sixty" in {name for _, name, *_ in snapshots}
    stacks = parse_folded(Path("live").read_text())
    assert stacks == profkit.folded("report")
    replayed = observed(Path("seen").read_text(), "sample")
    assert sum(int(sample[2]) for sample in replayed) == sum(stacks.values()) >= totals[-1]


def test_a_third_partys_reader_is_chosen_by_content(profkit, plugin):
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": str(plugin("reader").parent)}
    Path("small").write_text("ACME 1\n")
    Path("large").write_text("ACME;folded;too 12\n")
    assert profkit.json("report", "-i", "large", env=env)["events"][0]["total"] == 19
    assert profkit.json("report", "-i", "-", input="ACME", env=env)["events"][0]["total"] == 4
    events = profkit.json("diff", "small", "large", env=env)["events"]
    assert [event["total"] for event in events] == [7, 19]


def includes_of(path):
    return re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)


def test_plugins_include_nothing_of_the_core():
    folders = {folder.name for folder in (ROOT / "core").iterdir()}
    for source in [*(ROOT / "plugins").rglob("*.[ch]"), *(ROOT / "sdk").rglob("*.[ch]")]:
        assert not [name for name in includes_of(source) if name.split("/")[0] in folders], source


def test_every_header_of_the_sdk_is_installed_unless_listed_as_private(profkit):
    listed = re.search(r"set\(private (.*?)\)", (ROOT / "sdk" / "CMakeLists.txt").read_text(), re.S)
    private = {f"{name}.h" for name in listed[1].split()}
    installed = {path.name for path in profkit.prefix.rglob("*.h")}
    assert {path.name for path in (ROOT / "sdk").rglob("*.h")} - installed == private


def test_the_files_of_the_core_include_only_those_listed_before_them():
    core = ROOT / "core"
    listed = re.findall(r"(\w+/\w+)\.c", (core / "CMakeLists.txt").read_text())
    assert len(listed) == len(list(core.glob("*/*.c")))
    for place, name in enumerate(name for name in listed if not name.startswith("cli/")):
        for path in core.glob(f"{name}.[ch]"):
            later = {header[:-2] for header in includes_of(path)} & set(listed[place + 1 :])
            assert not later, path
