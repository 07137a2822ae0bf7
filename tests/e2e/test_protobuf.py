"""The protobuf exporters, read by pprof and protoc."""

import ast
import gzip
import os
import platform
import re
import shutil
import struct
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from branch_recording import record_branches
from harness import WORKLOADS, from_conda_forge, need, run

HIPERF_RECORD = "OHOS.Developtools.Hiperf.Proto.HiperfRecord"
PERFPROFD_PROFILE = "wireless_android_play_playlog.AndroidPerfProfile"
HIPERF_HEADER = b"HIPERF_PB_\x01\x00"
ODD_NAME = r"""
#include <sys/prctl.h>
int main() {
    prctl(PR_SET_NAME, "a\xff\033[2J");
    for (volatile int i = 0; i < 50000000; i++) continue;
}
"""


def parse_message(lines):
    """protoc's text format, as {field: [values]}."""
    message = defaultdict(list)
    for line in map(str.strip, lines):
        if line == "}":
            break
        if line.endswith("{"):
            message[line[:-2]].append(parse_message(lines))
            continue
        field, value = line.split(": ", 1)
        if value[0] == '"':
            value = ast.literal_eval("b" + value).decode(
                errors="strict" if field != "str" else "replace"
            )
        elif value.lstrip("-").isdigit():
            value = int(value)
        message[field].append(value)
    return message


def decode(profkit, schema, message, content, folder=None):
    """Decodes with the schemas that are installed."""
    need("protoc")
    folders = [f"-I{path}" for path in (profkit.prefix / "share/profkit/proto", folder) if path]
    result = run("protoc", *folders, f"--decode={message}", schema, input=content, text=False)
    assert not result.stderr
    return parse_message(iter(result.stdout.decode().splitlines()))


def split_hiperf(content):
    assert content.startswith(HIPERF_HEADER)
    records, offset = [], len(HIPERF_HEADER)
    while size := struct.unpack_from("<I", content, offset)[0]:
        records.append(content[offset + 4 : offset + 4 + size])
        offset += 4 + size
    assert offset + 4 == len(content)
    return records


def read_hiperf(profkit, *arguments):
    """The records of a report, as (type, message). One call of protoc decodes them all."""
    content = profkit("report", "-f", "hiperf", "-o", "-", *arguments, text=False).stdout
    listed = b""
    for record in split_hiperf(content):
        size = len(record)  # as a varint of three bytes
        listed += bytes([0x0A, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + record
    Path("list.proto").write_text(
        'syntax = "proto2"; import "hiperf.proto";'
        f"message List {{ repeated {HIPERF_RECORD} r = 1; }}"
    )
    records = decode(profkit, "list.proto", "List", listed, folder=".")["r"]
    return [(kind, message) for record in records for kind, (message,) in record.items()]


def read_perfprofd(profkit, *arguments):
    content = profkit("report", "-f", "perfprofd", "-o", "-", *arguments, text=False).stdout
    return decode(profkit, "perfprofd.proto", PERFPROFD_PROFILE, content)


def perfprofd_rows(profile, kind):
    """(the program's name, the module's name, the row) for address_samples or range_samples."""
    for program in profile["programs"]:
        for module in program["modules"]:
            name = profile["load_modules"][module["load_module_id"][0]]["name"][0]
            yield from ((program["name"][0], name, row) for row in module[kind])


def pprof(*arguments):
    need("go")
    return run("go", "tool", "pprof", *arguments).stdout


def pprof_top(*arguments, unit="ns"):
    """{function: (flat, cumulative)}"""
    table = pprof("-top", f"-unit={unit}", "-nodefraction=0", "-nodecount=100000", *arguments)
    rows = re.findall(r"^ *(-?\d+)\S* +\S+% +\S+% +(-?\d+)\S* +\S+% +(.*)$", table, re.M)
    return {re.sub(r" \((partial-)?inline\)$", "", f): (int(a), int(b)) for a, b, f in rows}


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


@pytest.fixture(scope="module")
def spin(program):
    return program("spin.c", "-O2", "-g", "-fno-ipa-cp", "-fno-ipa-sra")


@pytest.fixture(scope="module")
def recording(profkit, program, spin, scratch):
    """Two programs, and two events."""
    path = scratch / "protobuf.data"
    script = f"{spin} 0.2 & {program('shares.c')} 0.2; wait"
    profkit("record", "-e", "cpu-clock,page-faults", "-o", path, "--", "sh", "-c", script)
    return path


@pytest.fixture
def report(profkit, recording):
    """The JSON report of the recording, which is perf.data in the test's folder."""
    Path("perf.data").symlink_to(recording)
    return profkit.json("report", "--sort", "func", "--children")


# ---- pprof ----


def test_pprof_is_gzipped_and_has_a_default_name(profkit, report):
    profkit("report", "-f", "protobuf")
    assert b"nanoseconds" in gzip.decompress(Path("profile.pb.gz").read_bytes())


@pytest.mark.large
@pytest.mark.parametrize("event, unit", [(0, "ns"), (1, "count")])
def test_pprof_agrees_on_every_function(profkit, report, event, unit):
    profkit("report", "-f", "pprof")
    ours = {
        item["func"]: (item["self"][event], item["inclusive"][event])
        for item in report["items"]
        if item["inclusive"][event]
    }
    chosen = f"-sample_index={report['events'][event]['name']}"
    assert ours and pprof_top(chosen, "profile.pb.gz", unit=unit) == ours


@pytest.mark.large
def test_pprof_top_has_the_shares_of_the_text_report(profkit, report):
    profkit("report", "-f", "pprof")
    text = profkit("report", "--sort", "func", "--event", report["events"][0]["name"]).stdout
    top = pprof("-top", "profile.pb.gz")
    for function in ("inl", "sixty", "thirty", "ten"):
        pattern = rf"([\d.]+)%.* {function}\b"
        ours, theirs = (float(re.search(pattern, table)[1]) for table in (text, top))
        assert ours == pytest.approx(theirs, abs=0.06)


@pytest.mark.large
def test_pprof_has_build_ids_lines_and_labels(profkit, report, spin):
    profkit("report", "-f", "pprof")
    raw = pprof("-raw", "profile.pb.gz")
    assert re.search(rf"{spin} {build_id(spin)} \[FN\]\[FL\]\[LN\]\[IN\]", raw)
    assert re.search(r" inl \S*spin\.c:\d+.*\n +hot \S*spin\.c:\d+", raw)
    assert {"inl", "sixty"} & set(pprof_top("-tagfocus=thread=spin", "profile.pb.gz")) == {"inl"}
    tids = {item["tid"] for item in profkit.json("report", "--sort", "tid")["items"]}
    assert set(map(int, re.findall(r" tid:\[(\d+)", raw))) == tids


@pytest.mark.large
def test_pprof_finds_the_same_code_from_the_addresses_alone(profkit, report):
    profkit("report", "-f", "pprof", "--comms", "spin,shares")
    ours, theirs = (pprof_top(f"-symbolize={how}", "profile.pb.gz") for how in ("none", "force"))
    assert all(theirs[name][1] == ours[name][1] for name in ("hot", "mid", "sixty"))


def raw_pprof(profkit, *arguments):
    content = profkit("report", "-f", "pprof", "-o", "-", *arguments, text=False).stdout
    return decode(profkit, "pprof.proto", "perftools.profiles.Profile", gzip.decompress(content))


@pytest.mark.large
def test_pprof_has_the_ids_and_types_that_servers_need(profkit, program):
    profkit("record", "-e", "cpu-clock:u", program("shares.c"), 0.2)
    profile = raw_pprof(profkit, "--focus", "^thirty$")
    for table in ("location", "function", "mapping"):
        assert sorted(row["id"][0] for row in profile[table]) == list(
            range(1, len(profile[table]) + 1)
        )
    texts = profile["string_table"]
    assert [(texts[t["type"][0]], texts[t["unit"][0]]) for t in profile["sample_type"]] == [
        ("cpu-clock_u-samples", "count"),
        ("cpu-clock_u", "nanoseconds"),
        ("samples", "count"),
        ("cpu", "nanoseconds"),
    ]
    assert all(sample["value"][:2] == sample["value"][2:] for sample in profile["sample"])


@pytest.mark.large
def test_go_inlines_a_hot_call_by_our_profile(profkit, scratch):
    go = from_conda_forge("go-nocgo", "go")
    env = {**os.environ, "GOCACHE": str(scratch / "go-cache"), "GOTOOLCHAIN": "local"}
    shutil.copy(WORKLOADS / "hot_call.go", ".")

    def inlines(*flags):
        build = run(go, "build", "-gcflags=-m", *flags, "hot_call.go", env=env)
        return "inlining call to mix" in build.stderr

    assert not inlines()
    profkit("record", "-e", "cpu-clock:u", "./hot_call")
    profkit("report", "-f", "pprof")
    assert inlines("-pgo=profile.pb.gz")


@pytest.mark.large
def test_pprof_shows_a_diff_and_counts(profkit, program):
    for name, seconds in (("before", "0.3"), ("after", "0.1")):
        profkit("record", "-e", "cpu-clock", "-o", name, "--", program("shares.c"), seconds)
    profkit("diff", "before", "after", "-f", "pprof")
    change = sum(flat for flat, _ in pprof_top("profile.pb.gz").values())
    totals = [profkit.json("report", "-i", name)["events"][0] for name in ("before", "after")]
    assert change == totals[1]["total"] - totals[0]["total"]

    profkit("stat", "-e", "page-faults", "-f", "pprof", "--", "true")
    assert pprof_top("profile.pb.gz", unit="count")["[no stack]"][0] > 10


# ---- hiperf ----


@pytest.mark.large
def test_hiperf_holds_every_sample_in_order(profkit, report, spin):
    records = read_hiperf(profkit)
    assert re.fullmatch("if+[ts]+S", order_of(records))
    files = {m["id"][0]: m for kind, m in records if kind == "file"}
    samples = [message for kind, message in records if kind == "sample"]
    assert [s["time"] for s in samples] == sorted(s["time"] for s in samples)
    assert records[-1][1]["count"] == [len(samples)]

    assert records[0][1]["config_name"] == [event["name"] for event in report["events"]]
    for index, event in enumerate(report["events"]):
        own = [s["event_count"][0] for s in samples if s["config_name_id"] == [index]]
        assert (len(own), sum(own)) == (event["samples"], event["total"])

    def names(sample):
        for frame in sample["callStackFrame"][:4]:
            if frame["function_name_id"] != [-1]:
                file = files[frame["symbols_file_id"][0]]
                yield file["path"][0], file["function_name"][frame["function_name_id"][0]]

    commonest = Counter(tuple(names(sample)) for sample in samples).most_common(2)
    assert tuple((str(spin), name) for name in ("inl", "hot", "mid", "main")) in dict(commonest)


def order_of(records):
    return "".join("S" if kind == "statistic" else kind[0] for kind, _ in records)


@pytest.mark.large
def test_hiperf_follows_filters_and_names_threads_first(profkit, report):
    names, weight = {}, 0
    for kind, message in read_hiperf(profkit, "--comms", "spin", "--event", "cpu-clock"):
        if kind == "thread":
            names[message["tid"][0]] = message["name"][0]
        elif kind == "sample":
            assert names[message["tid"][0]] == "spin"
            weight += message["event_count"][0]
    items = profkit.json("report", "--sort", "comm")["items"]
    assert weight == next(item["self"][0] for item in items if item["comm"] == "spin")


def test_hiperf_follows_a_view_that_moves_samples(profkit, program):
    partly_named = ("--strip-symbol=hot", "--strip-debug")
    run("strip", *partly_named, program("spin.c", "-O0"), "-o", "spin")
    profkit("record", "--", "./spin", "0.05")
    profkit("report", "-f", "hiperf", "--charge-named", "--focus", "^mid$")
    text = profkit("dump", "-i", "perf.proto").stdout
    assert " mid (" in text and "spin+0x" not in text


def test_dump_reads_hiperf_back(profkit, report, spin):
    profkit("report", "-f", "hiperf")
    text = profkit("dump", "-i", "perf.proto").stdout
    weights = re.findall(r"sample time=\d+ tid=\d+ event=cpu-clock\S* weight=(\d+)", text)
    assert sum(map(int, weights)) == report["events"][0]["total"]
    assert f" mid ({spin})" in text and "name=shares" in text
    assert f"statistic samples={sum(event['samples'] for event in report['events'])} " in text
    pipeline = {"collectors": ["hiperf"], "exporters": ["text"]}
    assert "profkit dump" in profkit.pipeline(pipeline, status=2).stderr


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"HIPERF_PB_", "offset 0x0: the file is cut short"),
        (b"HIPERF_PB_\x02\x00", "version 2"),
        (HIPERF_HEADER, "offset 0xc: the file is cut short"),
        (HIPERF_HEADER + b"\x09\0\0\0abc", "offset 0x10: the file is cut short"),
        (HIPERF_HEADER + b"\x02\0\0\0\x0a\x7f", "offset 0xc: a record is damaged"),
        (HIPERF_HEADER + b"\xff\xff\xff\xff", "past the limit"),
    ],
)
def test_dump_refuses_a_damaged_hiperf_report(profkit, content, complaint):
    Path("bad.proto").write_bytes(content)
    said = profkit("dump", "-i", "bad.proto", status=1).stderr
    assert "bad.proto" in said and complaint in said


def test_dump_allows_for_ids_that_lead_nowhere(profkit):
    record = b"\x0a\x0a\x1a\x06\x08\x10\x10\x07\x18\x09\x28\x05"  # file 7, function 9, event 5
    Path("odd.proto").write_bytes(HIPERF_HEADER + struct.pack("<I", 12) + record + bytes(4))
    assert "0x10 [unknown] ([unknown])" in profkit("dump", "-i", "odd.proto").stdout


# ---- perfprofd ----


@pytest.mark.large
def test_perfprofd_counts_add_up_under_true_modules(profkit, report, spin):
    profile = read_perfprofd(profkit)
    rows = list(perfprofd_rows(profile, "address_samples"))
    event = report["events"][0]
    assert sum(row["count"][0] for *_, row in rows) == event["samples"]
    assert sum(row["weight"][0] for *_, row in rows) == event["total"]
    assert (profile["total_samples"], profile["event"]) == ([event["samples"]], ["CYCLE"])

    counts = Counter()
    for program, module, row in rows:
        counts[program, module] += row["count"][0]
    items = profkit.json("report", "--sort", "comm,dso")["items"]
    assert counts == {(i["comm"], i["dso"]): i["samples"][0] for i in items if i["samples"][0]}

    modules = {m["name"][0]: m["build_id"] for m in profile["load_modules"]}
    assert list(modules) == sorted(modules) and modules[str(spin)] == [build_id(spin)]
    hottest = max((row for _, name, row in rows if name == str(spin)), key=lambda r: r["count"])
    of_frames = [Path(list(modules)[index]).name for index in hottest["load_module_id"]]
    assert of_frames[:4] == ["spin", "spin", "spin", "libc.so.6"]
    offsets = map(hex, hottest["address"][:3])
    assert run("addr2line", "-fe", spin, *offsets).stdout.splitlines()[::2] == [
        "inl",
        "mid",
        "main",
    ]


@pytest.mark.large
@pytest.mark.root
def test_perfprofd_keeps_the_process_of_a_kernel_sample(profkit):
    profkit("record", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=10000")
    rows = perfprofd_rows(read_perfprofd(profkit), "address_samples")
    assert max(rows, key=lambda row: row[2]["count"])[:2] == ("dd", "[kernel.kallsyms]")


@pytest.mark.large
def test_perfprofd_mixes_branches_with_call_chains(profkit, program, report):
    if platform.machine() != "x86_64":
        pytest.skip("the branch recorder knows only x86-64")
    base = 0x400000
    binary = program("bolt/branches.c", "-O1", "-no-pie")
    expected = Counter()
    for sample in record_branches(program("bolt/stepper.c"), binary, "100"):
        for (_, start), (end, to) in zip(sample, sample[1:]):
            if start < 2 * base:
                expected[start - base, end - base, *([to - base] if to < 2 * base else [])] += 1

    profkit("record", "-e", "cpu-clock", "-o", "chains.data", "--", program("shares.c"), "0.05")
    as_timer = bytearray(Path("branches.data").read_bytes())
    as_timer[104] = 1  # the event's type: cycles become cpu-clock
    Path("branches.data").write_bytes(as_timer)
    profile = read_perfprofd(profkit, "-i", "branches.data", "-i", "chains.data")
    assert profile["event"] == ["BRANCH"]
    assert expected == {
        (*row["start"], *row["end"], *row["to"]): row["count"][0]
        for _, module, row in perfprofd_rows(profile, "range_samples")
        if module == str(binary)
    }
    depths = {len(row["address"]) for *_, row in perfprofd_rows(profile, "address_samples")}
    assert min(depths) == 1 and max(depths) > 3


# ---- All three ----


@pytest.mark.large
def test_names_that_are_not_text_stay_valid(profkit):
    run("gcc", "-xc", "-", "-o", "odd", input=ODD_NAME)
    profkit("record", "--", "./odd")
    repaired = r"a\xff\x1b[2J"
    assert [repaired] in [m["name"] for kind, m in read_hiperf(profkit) if kind == "thread"]
    assert [repaired] in [program["name"] for program in read_perfprofd(profkit)["programs"]]
    content = gzip.decompress(profkit("report", "-f", "pprof", "-o", "-", text=False).stdout)
    profile = decode(profkit, "pprof.proto", "perftools.profiles.Profile", content)
    assert repaired in profile["string_table"]
    profkit("report", "-f", "hiperf")
    assert "\033" not in profkit("dump", "-i", "perf.proto").stdout


@pytest.mark.large
@pytest.mark.parametrize(
    "name",
    [
        "hiperf-arm64-fp-callchain.data",
        "perf-3.4-x86_64-raw-callchain-lbr.data",
        "perf-4.4-x86_64-lost-samples.data",
        "simpleperf-arm64-java-app.data",
    ],
)
def test_real_recordings_add_up(profkit, shared, name):
    source = ("-i", shared / "corpus" / name, "--no-offcpu")
    events = profkit.json("report", *source)["events"]
    statistic = read_hiperf(profkit, *source)[-1][1]
    assert statistic["count"] == [sum(event["samples"] for event in events)]
    assert statistic["lost"] == [sum(event["lost"] for event in events)]
    first = next(event for event in events if event["samples"])
    assert read_perfprofd(profkit, *source)["total_samples"] == [first["samples"]]
    profkit("report", *source, "-f", "pprof")
    top = pprof_top("profile.pb.gz", unit=first["unit"])
    assert sum(flat for flat, _ in top.values()) == first["total"]
