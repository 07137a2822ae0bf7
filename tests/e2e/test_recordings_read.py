"""Reading perf.data: the forms that writers use, and files that are cut short or damaged."""

import gzip
import json
import os
import random
import re
import resource
import struct
from pathlib import Path

import pytest

import perf_file as perf
import recording_format_1 as format_1
from harness import CONFIGS, need, run

PROCESS = [perf.comm("app"), perf.mmap("/nowhere/app")]
SAMPLES = [perf.sample(time, period=10) for time in range(1, 101)]
WHOLE = perf.file(PROCESS + SAMPLES)
FIRST_SAMPLE = WHOLE.index(SAMPLES[0])


@pytest.fixture
def read(profkit):
    """Reports on these bytes, and gives the report and the messages."""

    def report(content, *arguments):
        Path("perf.data").write_bytes(content)
        result = profkit("report", "-f", "json", *arguments)
        return json.loads(result.stdout), result.stderr

    return report


def totals(report):
    return {event["name"]: (event["samples"], event["total"]) for event in report["events"]}


def patched(content, offset, replacement):
    return content[:offset] + replacement + content[offset:][len(replacement) :]  # noqa: E203


@pytest.mark.parametrize(
    "content",
    [WHOLE, perf.pipe(PROCESS + SAMPLES), gzip.compress(WHOLE)],
    ids=["file", "pipe", "gzip"],
)
def test_each_form_reads_from_a_file_and_from_a_pipe(profkit, read, content):
    report, _ = read(content)
    assert totals(report) == {"cpu-clock": (100, 1000)}
    piped = profkit("report", "-f", "json", "-i", "-", input=content, text=False).stdout
    assert json.loads(piped)["items"] == report["items"]


@pytest.mark.parametrize("size", [64, 72, 136, 256])
def test_an_attr_may_have_any_size(read, size):
    for build in perf.file, perf.pipe:
        report, _ = read(build(PROCESS + SAMPLES, [perf.event("e", size=size)]))
        assert totals(report) == {"e": (100, 1000)}


@pytest.mark.parametrize("kind", [81, 83])
def test_records_span_compressed_records_of_both_kinds(read, kind):
    need("zstd")
    many = [perf.sample(time, period=time) for time in range(1, 20001)]
    report, messages = read(perf.file([perf.compressed(b"".join(PROCESS + many), kind, 1001)]))
    assert totals(report) == {"cpu-clock": (20000, 20000 * 20001 // 2)}
    assert "perf.data" not in messages


def test_unknown_records_are_skipped_and_counted(read):
    strangers = [perf.record(200, b"odd"), perf.record(40, bytes(64)), perf.record(99999)]
    report, messages = read(perf.file(PROCESS + SAMPLES[:50] + strangers + SAMPLES[50:]))
    assert totals(report) == {"cpu-clock": (100, 1000)}
    assert "skipped 3 record(s) of unknown type, the first of type 200" in messages


def test_sample_fields_of_a_later_kernel_get_a_warning(read):
    events = [perf.event("e", fields=perf.USUAL | 1 << 28)]
    report, messages = read(perf.file([*PROCESS, perf.sample(1, more=bytes(16))], events))
    assert totals(report) == {"e": (1, 1)} and "newer than this profkit" in messages


@pytest.mark.parametrize("build", [perf.file, perf.pipe])
def test_deferred_user_stacks_are_joined_to_their_samples(profkit, build):
    other, kernel = perf.PID + 1, [0xFFFFFFFF81000000]
    records = [
        *PROCESS,
        perf.mmap("[kernel.kallsyms]_text", kernel[0], -1, perf.KERNEL),
        perf.comm("other", other),
        perf.mmap("/nowhere/other", pid=other),
        perf.deferring_sample(1, 7, kernel, period=1),
        perf.deferring_sample(2, 7, kernel, period=2),
        # Another thread has the same cookie, and its stack was in an earlier ring.
        perf.deferred_chain(4, 7, [perf.TEXT + 0x14, perf.TEXT + 0x31, 0], other),
        perf.deferring_sample(3, 7, period=4, pid=other),
        # The first thread sleeps through rounds, after which its code is replaced.
        perf.mmap("/nowhere/later", time=5),
        *[perf.ROUND] * 3,
        perf.deferred_chain(6, 7, [perf.TEXT + 0x40, perf.TEXT + 0x51]),
        perf.deferring_sample(7, 8, kernel, period=8),
    ]
    Path("perf.data").write_bytes(build(records))
    stacks = profkit.folded("report")
    assert {frames[:-1]: weight for frames, weight in stacks.items()} == {
        ("app", "app+0x50", "app+0x40"): 3,
        ("other", "other+0x30"): 4,
        ("app", "[truncated]"): 8,
    }
    assert ("other", "other+0x30", "other+0x10") in stacks
    messages = profkit("report").stderr
    assert "1 sample(s) lack the user stack" in messages and "unknown type" not in messages

    Path("both.yaml").write_text(
        "collectors: [{plugin: perfdata}]\n"
        "exporters: [{plugin: dump, output: dump.txt}, {plugin: folded, output: folded.txt}]\n"
    )
    profkit("run", "both.yaml")
    assert Path("folded.txt").read_text() == profkit("report", "-f", "folded").stdout
    shown = re.findall(
        r"^(sample|SAMPLE|CALLCHAIN_DEFERRED) (.*)", Path("dump.txt").read_text(), re.M
    )
    periods = [re.search(r"period (\d)|$", fields)[1] for _, fields in shown]
    assert periods == ["1", "2", None, "4", None, "8"]


def test_a_deferred_stack_is_waited_for_while_many_others_pass(read):
    stack = range(perf.TEXT, perf.TEXT + 4000)
    chain = perf.deferred_chain(2, 1, stack)
    others = [patched(chain, 8, perf.words(cookie)) for cookie in range(2, 1200)]
    records = [*PROCESS, perf.deferring_sample(1, 1), *others, chain]
    report, messages = read(perf.file(records))
    assert (report["events"][0]["samples"], report["events"][0]["truncated"]) == (1, 0)
    assert "lack the user stack" not in messages


def test_one_event_is_merged_across_core_types(read):
    names = ["cpu_atom/cycles/u", "cpu_core/cycles/u", "cpu_atom/instructions/", "x", "x"]
    events = [perf.event(name, perf.HARDWARE) for name in names]
    samples = [perf.sample(n, period=10**n, event=n) for n in (1, 2, 4, 5)]
    report, _ = read(perf.file(PROCESS + samples, events))
    assert totals(report) == {
        "cycles:u": (2, 110),
        "instructions": (0, 0),
        "x": (1, 10**4),
        "x#5": (1, 10**5),
    }


def test_nameless_events_are_merged_across_core_types_too(read):
    events = [perf.event("", perf.HARDWARE, core_type << 32 | 1) for core_type in (4, 10)]
    report, _ = read(perf.file([*PROCESS, perf.sample(1), perf.sample(2, event=2)], events))
    assert totals(report) == {"instructions": (2, 2)}


def test_an_empty_first_event_is_not_the_default(profkit):
    events = [perf.event("empty"), perf.event("full")]
    Path("perf.data").write_bytes(perf.file(PROCESS + [perf.sample(1, period=7, event=2)], events))
    assert list(profkit.folded("report").values()) == [7]


def test_a_made_up_fork_keeps_the_mappings_of_its_process(read):
    fork = perf.sideband(7, struct.pack("<IIIIQ", perf.PID, 1, perf.PID, 1, 0))
    report, _ = read(perf.file([perf.mmap("/nowhere/init", pid=1), *PROCESS, fork, *SAMPLES]))
    assert [(item["comm"], item["dso"]) for item in report["items"]] == [("app", "/nowhere/app")]


def test_a_mapping_from_a_later_round_still_comes_first(read):
    late = perf.mmap("/nowhere/library", time=5)
    report, _ = read(perf.file([*PROCESS, perf.sample(9), perf.ROUND, late, perf.ROUND]))
    assert [item["dso"] for item in report["items"]] == ["/nowhere/library"]


def test_losses_that_perf_repeats_at_the_end_count_once(read):
    events = [perf.event("cycles", perf.HARDWARE, read_format=16), perf.event("dummy", config=9)]
    in_ring = perf.sideband(2, perf.words(2, 30), time=50, event=2)
    summary = perf.sideband(13, perf.words(34))
    report, _ = read(perf.file([*PROCESS, *SAMPLES, in_ring, summary], events))
    assert [event["lost"] for event in report["events"]] == [34, 0]


@pytest.mark.parametrize(
    "late_period, in_ring, lost", [(1, 0, 400), (301, 0, 0), (301, 50, 100), (301, 400, 400)]
)
def test_ticks_that_a_timer_missed_are_no_losses(read, late_period, in_ring, lost):
    records = [perf.sample(1), perf.sample(2, period=late_period)]
    records += [perf.sideband(2, perf.words(1, in_ring), time=3)] * bool(in_ring)
    records += [perf.sideband(13, perf.words(200))] * 2  # one for each CPU
    report, said = read(perf.file(PROCESS + records, [perf.event("cpu-clock", read_format=16)]))
    assert (report["events"][0]["lost"], report["events"][0]["total"]) == (lost, 1 + late_period)
    assert ("the timer missed 99.3% of its ticks" in said) == (late_period > 1)


@pytest.mark.parametrize(
    "features, waits",
    [({}, False), ({195: perf.string("on")}, True), ({129: b"trace_offcpu\0true\0"}, True)],
    ids=["plain", "hiperf", "simpleperf"],
)
def test_switch_samples_are_waits_only_if_the_writer_says_so(read, features, waits):
    events = [
        perf.event("cycles", perf.HARDWARE),
        perf.event("sched:sched_switch", perf.TRACEPOINT),
    ]
    samples = [perf.sample(1000), perf.sample(2000, event=2), perf.sample(9000)]
    found = totals(read(perf.file(PROCESS + samples, events, features))[0])
    assert found.get("off-cpu", (0, 0))[1] == (7000 if waits else 0)


def test_the_waits_of_perfs_bpf_program_are_nanoseconds(read):
    events = [
        perf.event("cpu-clock"),
        perf.event("offcpu-time", config=10, fields=perf.USUAL | perf.RAW),
    ]
    raw = struct.pack("<II", perf.PID, perf.PID) + perf.words(
        5000, 2, perf.USER_CONTEXT, perf.TEXT, 0
    )
    raw = struct.pack("<I", len(raw) + 4) + raw + bytes(4)
    wait = perf.sample(2**64 - 2**32, (2**63,), event=2, pid=0, misc=perf.KERNEL, more=raw)
    report, _ = read(perf.file([*PROCESS, *SAMPLES, wait], events), "--sort", "comm,dso")
    assert (report["events"][1]["unit"], report["meta"]["duration_ns"]) == ("ns", 99)
    assert [(item["comm"], item["self"]) for item in report["items"]] == [("app", [1000, 5000])]


@pytest.mark.parametrize(
    "before",
    [
        [],
        [perf.sideband(7, struct.pack("<4IQ", perf.PID, 1, perf.PID, 1, 1), time=1)],
        [perf.comm("app", misc=1 << 13, time=1)],
        [perf.mmap("//anon", 0x7000, time=1)],
    ],
    ids=["alone", "fork", "exec", "mapped"],
)
def test_simpleperfs_symbol_map_names_its_process_without_a_mapping(read, before):
    entry = f"perf-{perf.PID}.map\0".encode() + struct.pack("<IQI", 4, 0, 2)
    entry += (
        struct.pack("<QI", 0x900000, 16) + b"far\0" + struct.pack("<QI", 0x7000, 16) + b"near\0"
    )
    samples = [perf.sample(2, [0x7004], 1), perf.sample(3, [0x90000F], 2)]
    samples += [perf.sample(4, [0x7004], 4, pid=perf.PID + 1)]
    features = {128: struct.pack("<I", len(entry)) + entry}
    report, _ = read(perf.file([*PROCESS, *before, *samples], features=features))
    weights = {item["func"]: item["self"][0] for item in report["items"]}
    assert weights == {"near": 1, "far": 2, "[unknown]+0x7004": 4}


def test_simpleperfs_kernel_symbols_may_be_split(read):
    base = 0xFFFFFFFF81000000
    lines = [f"{base + 16 * n:x} T function{n}\n" for n in range(9000)]
    text = "".join(lines + [f"{base + 2**24:x} t in_module\t[driver]\n"]).encode()
    size = 12 + len(text)
    whole = struct.pack("<IHHI", 32769, size >> 16, size & 0xFFFF, len(text)) + text
    pieces = [perf.record(32772, whole[at:][:65000]) for at in range(0, size, 65000)]
    maps = [
        perf.mmap("[kernel.kallsyms]", 0, -1, perf.KERNEL, 2**64 - 1),
        perf.mmap("/nowhere/driver.ko", base + 2**24, -1, perf.KERNEL),
    ]
    stack = (base + 2**24 + 4, base + 16 * 8000 + 4)
    records = [
        *pieces,
        perf.record(32773),
        *maps,
        *PROCESS,
        perf.sample(1, stack, misc=perf.KERNEL),
    ]
    report, _ = read(perf.file(records), "--children")
    assert {item["func"] for item in report["items"]} == {"in_module", "function8000"}


def test_a_folder_is_merged_and_its_damaged_files_are_named(profkit):
    os.makedirs("spool/host/.unfinished")
    contents = {"a": WHOLE, "b": b"notes", "b.gz": gzip.compress(b"notes"), "host/d": WHOLE}
    contents["c"] = patched(WHOLE, FIRST_SAMPLE, bytes(8))
    for name, content in {**contents, ".partial": WHOLE, "host/.unfinished/e": WHOLE}.items():
        Path("spool", name).write_bytes(content)
    os.mkfifo("spool/fifo")
    os.symlink("..", "spool/host/loop")
    result = profkit("report", "-f", "json", "-i", "spool")
    assert totals(json.loads(result.stdout)) == {"cpu-clock": (200, 2000)}
    assert "passed over 2 file(s) that are not recordings, such as spool/b" in result.stderr
    assert f"spool/c is left out: offset {FIRST_SAMPLE:#x}" in result.stderr


@pytest.mark.parametrize("names", [[], ["notes"]])
def test_a_folder_without_a_recording_is_an_error(profkit, names):
    os.mkdir("spool")
    for name in names:
        Path("spool", name).write_text("notes")
    assert "recording" in profkit("report", "-i", "spool", status=1).stderr


@pytest.mark.parametrize("build", [perf.file, perf.pipe])
@pytest.mark.parametrize("into_record", [1, 8, 30])
def test_a_cut_file_gives_every_whole_record(read, build, into_record):
    content = build(PROCESS + SAMPLES)
    cut = content.index(SAMPLES[60])
    report, messages = read(content[: cut + into_record])
    assert report["events"][0]["samples"] == 60
    assert f"cut short at offset {cut:#x}" in messages


def test_a_file_cut_in_its_features_loses_no_sample(read):
    report, messages = read(WHOLE[:-20])
    assert report["events"][0]["samples"] == 100
    assert "cut short" in messages


@pytest.mark.parametrize("build", [perf.file, perf.pipe])
@pytest.mark.parametrize("sector", [5, 6, 7, 8])
def test_records_that_a_power_cut_turned_to_zeros_are_left_out(read, build, sector):
    content = build(PROCESS + SAMPLES)
    kept = content[: 512 * sector]
    whole = sum(sample in kept.ljust(len(content), b"\0") for sample in SAMPLES)
    report, messages = read(kept.ljust(len(content), b"\0"))
    assert (report["events"][0]["samples"], report["events"][0]["total"]) == (whole, 10 * whole)
    assert len(report["items"]) == 1 and "cut short" in messages


def test_zeros_may_end_what_comes_through_a_pipe(profkit):
    content = perf.pipe(PROCESS + SAMPLES) + bytes(4096)
    result = profkit("report", "-f", "json", "-i", "-", input=content, text=False)
    assert json.loads(result.stdout)["events"][0]["samples"] == 100
    assert b"cut short" in result.stderr


def test_an_unfinished_file_may_end_in_zeros(read):
    unfinished = patched(WHOLE, 48, bytes(8))[: WHOLE.index(SAMPLES[60])]
    report, messages = read(unfinished + bytes(4096))
    assert report["events"][0]["samples"] == 60
    assert "cut short" in messages


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "offset 0x0: it is empty"),
        (b"\x7fELF" + bytes(200), "offset 0x0: it is not a recording"),
        (gzip.compress(bytes(1000)), "offset 0x0: it is not a recording"),
        (b"2ELIFREP" + bytes(200), "big-endian"),
        (WHOLE[:40], "before the end of its header"),
        (patched(WHOLE, 16, bytes(8)), "offset 0x10"),
        (patched(WHOLE, 32, perf.words(2**62)), "before the end of its events"),
        (patched(WHOLE, 40, perf.words(2**63)), "offset 0x28"),
        (patched(WHOLE, FIRST_SAMPLE + 6, bytes(2)), f"offset {FIRST_SAMPLE:#x}"),
        (patched(WHOLE, FIRST_SAMPLE + 6, b"\xff\xff"), f"offset {FIRST_SAMPLE:#x}"),
        (patched(WHOLE, FIRST_SAMPLE + 48, perf.words(2**61)), f"offset {FIRST_SAMPLE:#x}"),
        (perf.file([perf.record(81, b"not zstd")]), "a compressed record is damaged"),
    ],
    ids=range(12),
)
def test_a_damaged_or_foreign_file_is_an_error(profkit, content, message):
    Path("bad.data").write_bytes(content)
    result = profkit("report", "-i", "bad.data", status=1)
    assert "bad.data" in result.stderr and message in result.stderr
    assert result.stdout == ""


def test_a_missing_default_file_says_how_to_make_one(profkit):
    assert "profkit record" in profkit("report", status=1).stderr


def test_random_damage_never_crashes(profkit):
    Path("perf.data").write_bytes(perf.file(PROCESS + SAMPLES[:3], features={3: perf.string("h")}))
    profkit("report", "-f", "perfdata", "-o", "own.data")
    chance = random.Random(1)
    os.mkdir("spool")
    for number in range(600):
        content = bytearray(Path("own.data" if number % 2 else "perf.data").read_bytes())
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.choice([0, 1, 0x7F, 0xFF])
        Path("spool", str(number)).write_bytes(content)
    assert "is left out" in profkit("report", "-i", "spool").stderr


def test_memory_does_not_follow_the_size_of_a_file(profkit):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer cannot start under a limit on memory")
    block = b"".join(perf.sample(1, range(perf.TEXT, perf.TEXT + 100)) for _ in range(1000))
    content = perf.pipe(PROCESS + [block, perf.ROUND] * 150)
    limit = 100 << 20
    assert len(content) > limit
    result = profkit(
        *("report", "-f", "json", "-i", "-"),
        input=content,
        text=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    assert json.loads(result.stdout)["events"][0]["samples"] == 150000


def test_dump_shows_the_chosen_parts_and_no_escape_codes(profkit):
    records = [perf.comm("a\x1b[2J"), perf.record(200, perf.words(0xABC)), perf.sample(5)]
    Path("perf.data").write_bytes(perf.file(records, features={3: perf.string("box")}))
    marks = {
        "header": "magic PERFILE2",
        "attrs": "sample_type IP TID TIME CALLCHAIN PERIOD IDENTIFIER",
        "features": "host = box",
        "records": "time 0.000000005 pid 70 tid 70 event cpu-clock period 1\n  user       0x400010",
    }
    for part, mark in marks.items():
        dump = profkit("dump", "--parts", part).stdout
        assert [other for other in marks.values() if other in dump] == [mark]
    dump = profkit("dump").stdout
    assert "\x1b" not in dump and re.search(r"UNKNOWN type 200 .*\n +words +0xabc", dump)


def test_no_text_of_a_recording_reaches_the_terminal_as_codes(profkit):
    code = "\x1b[2J\x9b\r"
    own = format_1.Writer()
    names = format_1.named(0, (code, code, code, 1, 0, 0, 0, 0))
    chunks = [
        own.chunk(format_1.BEGIN, 2, code),
        own.chunk(format_1.BEGIN, 1, code),
        own.chunk(format_1.PROPERTY, code, code),
        own.chunk(format_1.COMMAND, [code]),
        own.chunk(format_1.EVENT, format_1.Id(0), *[code] * 5, 0),
        own.chunk(format_1.METRIC, *[code] * 5, 0),
        own.chunk(format_1.NAMES, format_1.identity(code), [names]),
        own.chunk(format_1.NOTE, 1, code),
    ]
    build_id = perf.record(0, bytes(range(28)) + perf.name(code), perf.USER)
    records = [perf.comm(code), perf.mmap(code), perf.mmap(code, misc=1 << 13), perf.sample(1)]
    features = {2: build_id, 3: perf.string(code)}
    Path("own").write_bytes(perf.pipe(chunks))
    Path(code).write_bytes(perf.file(records, [perf.event(code)], features))
    for path in "own", code:
        result = profkit("dump", "-i", path, text=False)
        shown = (result.stdout + result.stderr).decode()
        assert shown.count("[2J") > 5 and not set(shown) & set("\x1b\x9b\r")


def test_dump_into_head_is_no_error(profkit):
    Path("perf.data").write_bytes(perf.file(PROCESS + SAMPLES * 100))
    result = run("bash", "-o", "pipefail", "-c", '"$0" dump | head -n 1', profkit.path)
    assert result.stdout == "source perf.data\n" and "error" not in result.stderr


def test_the_report_pipeline(profkit):
    Path("perf.data").write_bytes(WHOLE)
    assert "app+0x10" in profkit("run", CONFIGS / "report.yaml").stdout
    assert Path("profile.folded").read_text() == "app;app+0x10 1000\n"
