"""Real recordings by perf, simpleperf and hiperf, against the figures of their manifest."""

import csv
import gzip
import re

import pytest

from harness import need, run, stack_share


@pytest.fixture
def corpus(shared):
    return shared / "corpus"


@pytest.fixture
def manifest(corpus):
    with open(corpus / "MANIFEST.tsv") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row["writer"] != "jitdump"]


def figures(report):
    return [(event["samples"], event["total"]) for event in report["events"] if event["samples"]]


def test_every_recording_has_its_figures_and_names(profkit, corpus, manifest):
    assert len(manifest) >= 44
    for row in manifest:
        report = profkit.json("report", "-i", corpus / row["file"], "--no-offcpu", "--children")
        listed = [entry.rsplit("=", 1)[1].split("/") for entry in row["events"].split(";")]
        expected = [(int(samples), int(total)) for samples, total in listed if samples != "0"]
        assert figures(report) == expected, row["file"]
        names = {item["func"] for item in report["items"]}
        names |= {name.split("(")[0] for name in names}
        assert set(filter(None, row["expect"].split(";"))) <= names, row["file"]
        lost = re.search(r"LOST\w* records total (\d+)", row["notes"])
        assert sum(e["lost"] for e in report["events"]) == (int(lost[1]) if lost else 0), row[
            "file"
        ]


def test_every_recording_reports_the_same_once_saved_again(profkit, corpus, manifest):
    view = ("--call-stack", "--sort", "comm,pid,tid,cpu,dso,func,addr")
    for row in manifest:
        original = profkit.json("report", "-i", corpus / row["file"], *view)
        profkit("report", "-i", corpus / row["file"], "-f", "perfdata", "-o", "saved")
        saved = profkit.json("report", "-i", "saved", *view)
        assert saved["events"] == original["events"], row["file"]
        assert saved["items"] == original["items"], row["file"]


def test_perf_opens_them_all_once_saved_again(profkit, corpus, manifest):
    need("perf")
    for row in manifest:
        profkit("report", "-i", corpus / row["file"], "-f", "perfdata", "-o", "saved")
        samples = sum(n for n, _ in figures(profkit.json("report", "-i", "saved", "--no-offcpu")))
        listing = run("perf", "script", "-i", "saved", "-F", "tid").stdout
        assert len(listing.split()) == samples, row["file"]


def test_a_dump_has_every_sample(profkit, corpus, manifest):
    for row in manifest:
        dump = profkit("dump", "-i", corpus / row["file"]).stdout
        assert dump.count("\nSAMPLE ") == int(row["samples"]), row["file"]


@pytest.mark.parametrize(
    "file, func, column, weight",
    [
        ("hiperf-armv7-symbols", "arm_copy_from_user", "self", 26152),
        ("hiperf-armv7-symbols", "__clock_gettime64", "self", 26152),
        ("hiperf-armv7-symbols", "finish_task_switch", "self", 3825 + 949),
        ("simpleperf-arm64-java-app", "MterpInvokeVirtual", "self", 2500000),
        ("simpleperf-arm64-java-app", "MterpInvokeVirtual", "inclusive", 51500000),
    ],
)
def test_weights_are_those_of_the_writers_own_tests(profkit, corpus, file, func, column, weight):
    report = profkit.json("report", "-i", corpus / f"{file}.data", "--sort", "func", "--children")
    assert [item[column][0] for item in report["items"] if item["func"] == func] == [weight]


@pytest.mark.parametrize(
    "file, kinds",
    [("java-app", (".jar", ".dex", "jit_app_cache")), ("offcpu-v2", (".jar", ".vdex"))],
)
def test_every_java_frame_is_named(profkit, corpus, file, kinds):
    report = profkit.json("report", "-i", corpus / f"simpleperf-arm64-{file}.data", "--children")
    for kind in kinds:
        names = [item["func"] for item in report["items"] if kind in item["dso"]]
        assert names and not [name for name in names if "+0x" in name]


def test_deduplicated_stacks_are_restored(profkit, corpus):
    stacks = profkit.folded("report", "-i", corpus / "hiperf-arm64-dwarf-dedup-stacks.data")
    assert max(map(len, stacks)) > 20
    assert stack_share(stacks, lambda frames: any("AppExecFwk::Event" in f for f in frames)) > 50


def test_gzip_is_unpacked(profkit, corpus, workdir):
    original = corpus / "hiperf-arm64-fp-callchain.data"
    (workdir / "packed").write_bytes(gzip.compress(original.read_bytes()))
    assert profkit.folded("report", "-i", "packed") == profkit.folded("report", "-i", original)


@pytest.mark.parametrize(
    "file, names",
    [
        ("perf-6.6-x86_64-hybrid-zstd-dwarf", ["cycles:Pu"]),
        ("perf-x86_64-pipe-uprobe", ["probe_untitled1:main"]),
        ("simpleperf-x86_64-symbols", ["cycles"]),
        ("simpleperf-arm64-tracepoint", ["sched:sched_switch", "cpu-cycles"]),
        ("simpleperf-arm64-offcpu-v1", ["cpu-cycles", "sched:sched_switch", "off-cpu", "wall"]),
        ("simpleperf-arm64-offcpu-v2", ["cpu-clock", "sched:sched_switch", "off-cpu", "wall"]),
        ("perf-5.18-x86_64-zstd-dwarf-offcpu", ["cycles", "sched:sched_switch", "off-cpu", "wall"]),
    ],
)
def test_events_are_named_and_waits_derived_only_where_meant(profkit, corpus, file, names):
    report = profkit.json("report", "-i", corpus / f"{file}.data")
    assert [event["name"] for event in report["events"] if event["total"]] == names


def test_simpleperf_waits_have_the_share_that_it_finds(profkit, corpus):
    view = ("--event", "wall", "--comms", "simpleperf_runt")
    stacks = profkit.folded("report", "-i", corpus / "simpleperf-arm64-offcpu-v1.data", *view)
    asleep = stack_share(stacks, lambda frames: "SleepFunction(unsigned long long)" in frames)
    assert asleep == pytest.approx(38.76, abs=2)
