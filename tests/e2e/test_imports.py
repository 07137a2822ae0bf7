"""Other tools' profiles as inputs: files whose content the tests choose."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
from foreign_profiles import (
    Pprof,
    cpuprofile,
    evented,
    message,
    one_of_each,
    sampled,
    speedscope,
    v8_node,
)
from harness import CONFIGS, run

EACH = one_of_each()
MS = 1_000_000
each_format = pytest.mark.parametrize("content", EACH.values(), ids=EACH)


def save(content, name="input"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    return name


def fold(profkit, content, *flags):
    return set(profkit("report", save(content), "-f", "folded", *flags).stdout.splitlines())


def events(report):
    return [(e["name"], e["unit"], e["samples"], e["total"]) for e in report["events"]]


def refusal(profkit, content):
    result = profkit.capped("report", save(content), status=1, seconds=10, mebibytes=1024)
    assert "input: " in result.stderr and not result.stdout
    return result.stderr


def frames(profkit, path):
    return {row["func"]: row for row in profkit.json("report", path, "--call-stack")["frames"]}


def cases(table):
    return pytest.mark.parametrize("content, expected", table, ids=range(len(table)))


# ---- Every format ----


@each_format
def test_a_file_reads_the_same_gzipped_and_from_every_kind_of_pipe(profkit, spawn, content):
    report = profkit.json("report", save(content), "--sort", "func")
    weights = {item["func"]: item["self"][0] for item in report["items"]}
    assert weights["work"] == 5 * weights["main"] > 0
    flags = ["report", "-f", "folded"]
    expected = profkit(*flags, "input").stdout
    assert profkit(*flags, save(gzip.compress(content), "packed")).stdout == expected
    for piped in (content, gzip.compress(content)):
        assert profkit(*flags, "-i", "-", input=piped, text=False).stdout.decode() == expected
    with open("input") as redirected:
        assert profkit(*flags, "-i", "-", stdin=redirected).stdout == expected
    os.mkfifo("fifo")
    spawn("sh", "-c", "{ head -c 5 input; sleep 0.05; tail -c +6 input; } >fifo")
    assert profkit(*flags, "fifo").stdout == expected


@each_format
def test_files_of_a_folder_are_sources_that_add_up(profkit, content):
    Path("runs").mkdir()
    one = profkit.json("report", save(content, "runs/1"))
    save(content, "runs/2")
    save("Measured on Monday.\n", "runs/README")
    result = profkit("report", "runs", "-i", "-", "-f", "json", input=content, text=False)
    three = json.loads(result.stdout)
    assert [source["file"] for source in three["sources"]] == ["-", "runs/1", "runs/2"]
    assert three["events"][0]["total"] == 3 * one["events"][0]["total"]
    assert b"passed over 1 file" in result.stderr


@each_format
def test_a_profile_survives_a_recording_and_pprof(profkit, content):
    flags = ["--sort", "comm,pid,tid,dso,func,srcline,labels", "--children"]
    before = profkit.json("report", save(content), *flags)
    for saved in ("perfdata", "pprof"):
        profkit("report", "input", "-f", saved, "-o", saved)
        after = profkit.json("report", saved, *flags)
        rows = [[dict(row, samples=0) for row in report["items"]] for report in (before, after)]
        assert rows[0] == rows[1]
        assert saved == "pprof" or events(after) == events(before)
        assert after["events"][0].get("scale") == before["events"][0].get("scale")
        assert after["meta"]["duration_ns"] == before["meta"]["duration_ns"]


@each_format
def test_a_profile_equals_itself(profkit, content):
    lines = profkit("diff", save(content), "input", "--fail-above", "0", "-f", "folded").stdout
    assert lines and all(line.split()[-1] == line.split()[-2] for line in lines.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        (CONFIGS / "cpu.yaml").read_bytes(),
        b"frequency: 99\nduration: 5\n",
        b'{"a": "x;y",\n "b;c": 5\n}\n',
        b'[{"name": "' + b"a;b " * 30000 + b'"}]',
        b'{"traceEvents": [{"args": {"nodes": [{"callFrame": {}}], "timeDeltas": []}}]}',
        b'{"head": {"callFrame": {}, "selfSize": 0, "children": []}, "samples": []}',
        b"app 7 1.5: 1001001 cpu-clock:\n\t11e8 Ljava/Foo;::run+0x18 (/tmp/perf-7.map)\n\n",
        b"int main() {\n    for (int i = 0; i < 5; i++)\n        run(i);\n}\n",
        b"\n\nNotes\n\n\n",
        gzip.compress(b"Notes\n"),
        bytes(range(256)),
    ],
    ids=range(11),
)
def test_other_content_gets_the_list_of_formats(profkit, content):
    known = refusal(profkit, content).split("These are known")[1]
    assert all(name in known for name in ("perf.data", "folded", "pprof", "cpuprofile", "speeds"))


@pytest.mark.parametrize("name", ["cpuprofile", "sampled"])
def test_json_reads_the_same_as_an_editor_saves_it(profkit, name):
    text = json.dumps(json.loads(EACH[name]), indent="\t", sort_keys=True)
    assert fold(profkit, f"\n{text}\n\n".replace("\n", " \r\n")) == fold(profkit, EACH[name])


@pytest.mark.parametrize("name", ["folded", "cpuprofile", "sampled"])
def test_a_byte_order_mark_is_skipped_and_utf_16_is_named(profkit, name):
    text = "\ufeff" + EACH[name].decode()
    assert fold(profkit, text) == fold(profkit, EACH[name])
    for encoding in ("utf-16-le", "utf-16-be"):
        assert "it is UTF-16 text; convert it" in refusal(profkit, text.encode(encoding))


def test_damaged_and_inflated_gzip_is_refused(profkit):
    packed = gzip.compress(b"".join(b"main;f%d 1\n" % i for i in range(20000)))
    assert "the gzip stream is cut short" in refusal(profkit, packed[:-2000])
    assert "the gzip stream is damaged" in refusal(profkit, packed[:-8] + bytes(8))
    assert "500 times its size" in refusal(profkit, gzip.compress(b"a;b 1\n" * (1 << 20)) * 40)


@pytest.mark.parametrize("name, limit", [("folded", "1 GiB"), ("cpuprofile", "256 MiB")])
def test_a_file_over_the_limit_is_not_read(profkit, name, limit):
    os.truncate(save(EACH[name] * 8000), 2 << 30)
    assert f"over the limit of {limit}" in profkit.capped("report", "input", status=1).stderr


def test_only_profiles_with_times_take_a_window(profkit):
    assert fold(profkit, EACH["evented"], "--time", "1.5ms,4ms") == {
        "main 500000",
        "main;work 2000000",
    }
    assert fold(profkit, cpuprofile(), "--time", "2ms,5ms") == {"main;work 3000000"}
    for name in ("folded", "pprof", "sampled"):
        result = profkit("report", save(EACH[name]), "--time", "0,1s", status=1)
        assert "has only sums" in result.stderr


def test_a_pipeline_names_the_reader(profkit):
    def collect(*inputs, status=1):
        collectors = [{"plugin": "folded", "inputs": inputs}]
        return profkit.pipeline({"collectors": collectors, "exporters": ["folded"]}, status=status)

    assert collect(save("a;b 1"), "input", status=0).stdout == "a;b 2\n"
    assert "missing: cannot open it" in collect("missing").stderr
    assert "it is a folder" in collect(".").stderr


# ---- Folded stacks ----


@cases(
    [
        ("a;b 2\r\n\r\n  \r\na;c 3", {"a;b 2", "a;c 3"}),
        ("a;b 2\ra;b\t3  \r", {"a;b 5"}),
        ("\ufeffa;b 2\r\n\ufeffa;b 3\r\n", {"a;b 5"}),
        ("# by hand\nmain 4\n#0 x 0\n", {"main 4"}),
        ("my app;f(int, char) 2\nmy app;pool 1 3\n", {"my app;f(int, char) 2", "my app;pool 1 3"}),
        ("pool 1\t3\n", {"pool 1 3"}),
        ("[unknown];é_[k] 1\n{main};f_[j] 2\n", {"[unknown];é_[k] 1", "{main};f_[j] 2"}),
        ("a;b 1\n 2\n", {"a;b 1", "[no stack] 2"}),
        ("a;b 0.4\na;c .35\na;b 2\na 1e-3\n", {"a;b 2.4", "a;c 0.35", "a 0.001"}),
        ("a;b 3.0\na 1.5e3\n", {"a;b 3", "a 1500"}),
        ("a;b 9007199254740993\n", {"a;b 9007199254740993"}),
        ("function;" * 8000 + "leaf 1\n", {"function;" * 8000 + "leaf 1"}),
        ("a;" * 9000 + "b 1\n", {"[truncated];" + "a;" * 8191 + "b 1"}),
    ]
)
def test_folded_stacks_come_out_as_they_went_in(profkit, content, expected):
    assert fold(profkit, content) == expected
    piped = profkit("report", "-i", "-", "-f", "folded", input=content.encode(), text=False)
    assert set(piped.stdout.decode().splitlines()) == expected


@cases(
    [
        ("a;b 1\n\na;c\na 2\n", "line 3: it ends in 'a;c', which is no weight; write each"),
        ("a;b 1,5\n", "line 1: it ends in '1,5'"),
        ("stack count\na;b 1\n", "line 1: it ends in 'count'"),
        ("a;b 1\na;c nan\n", "line 2: it ends in 'nan'"),
        ("a;b 1\r\na;c -2\r\n", "line 2: the weight is negative"),
        ("a;b 1e19\n", "line 1: the weight is over the limit"),
        ("a;b 9e18\na;c 9e18\n", "the sum of samples is over the limit"),
        ("a;b 1 2\na;c 0 4\n", "every line has two weights"),
        ("a;b 1\n" * 999 + "a\0;c 1\n", "line 1000: it has a NUL byte"),
    ]
)
def test_bad_folded_stacks_are_refused(profkit, content, expected):
    assert expected in refusal(profkit, content)


def test_the_sum_of_several_files_cannot_overflow(profkit):
    result = profkit("report", save("a;b 9e18"), "input", status=1)
    assert "with the files before it: the sum of samples" in result.stderr


def test_marks_of_kernel_and_jit_code_are_understood(profkit):
    found = frames(profkit, save("a;b_[j];c_[k] 1\n"))
    assert found["c_[k]"]["dso"] == "[kernel]" and found["b_[j]"]["kind"] == "jit"


def test_a_weight_is_that_many_samples_in_a_diff(profkit):
    assert events(profkit.json("report", save("a;b 1000\na;c 3000\n"))) == [
        ("samples", "count", 4000, 4000)
    ]
    profkit("diff", "input", save("a;b 1050\na;c 3000\n", "near"), "--fail-above", "1")
    profkit("diff", "input", save("a;b 1500\na;c 3000\n", "far"), "--fail-above", "1", status=1)


def test_nanoseconds_of_one_period_keep_their_noise(profkit):
    for name, count in {"before": 1000, "after": 1050}.items():
        save(f"a;b {count * 1001001}\na;c {3001 * 1001001}\n", name)
    assert profkit.json("report", "before")["events"][0]["samples"] == 4001
    assert "multiples of 1,001,001" in profkit("diff", "before", "after", "--fail-above=1").stderr
    assert "cannot tell their noise" in profkit("report", save("a;b 5000000001\na 7\n")).stderr


@pytest.mark.parametrize(
    "period, counts",
    [
        (1001001, [600, 300]),
        (1001001, [869]),
        (10101010, [4, 6]),
        (1001001, range(2, 100, 2)),
        (3003003, range(1, 50)),  # 333 Hz, although its period is three of 999 Hz
    ],
)
def test_counts_that_share_a_factor_do_not_lengthen_the_period(profkit, period, counts):
    save("".join(f"a;f{row} {count * period}\n" for row, count in enumerate(counts)))
    assert profkit.json("report", "input")["events"][0]["samples"] == sum(counts)


def test_a_function_that_doubles_fails_a_diff_although_the_counts_are_round(profkit):
    for name, count in {"before": 600, "after": 1200}.items():
        save(f"a;b {count * 1001001}\na;c {300 * 1001001}\n", name)
    profkit("diff", "before", "after", "--fail-above=10", "--fail-status=3", status=3)


def test_decimals_are_shown_merged_and_compared(profkit):
    save("a;b 3000\n", "whole")
    assert "samples: 0.125\n" in profkit("report", save("a;b 0.125\n")).stdout
    assert profkit("report", "whole", "input", "-f", "folded").stdout == "a;b 3000.125\n"
    assert profkit("diff", "whole", "input", "-f", "folded").stdout == "a;b 3000 0.125\n"
    profkit("diff", "whole", save("a;b 3000.5\n"), "--fail-above", "1")
    profkit("diff", "input", "whole", "--fail-above", "1")
    profkit("diff", "whole", save("a;b 4000.5\n"), "--fail-above", "1", status=1)


def test_rounding_is_told_and_keeps_the_total(profkit):
    result = profkit("report", save("a;b 0.0000000004\n" * 1000), "-f", "folded")
    assert result.stdout == "a;b 0.0000004\n" and "rounded to 9 decimals" in result.stderr


# ---- pprof ----


@pytest.mark.parametrize(
    "types, default, expected",
    [
        ("samples/count cpu/nanoseconds", "", [("cpu", "ns", 2, 30)]),
        ("samples/count cpu/milliseconds", "samples", [("cpu", "ns", 2, 30 * MS)]),
        ("a-samples/count a/bytes", "", [("a", "bytes", 2, 30)]),
        ("samples/count x/count", "", [("x", "count", 1, 30), ("samples", "count", 2, 2)]),
        ("locks/count delay/us", "locks", [("locks", "count", 1, 2), ("delay", "ns", 1, 30000)]),
        ("a/count a/count", "", [("a", "count", 1, 30), ("a#0", "count", 1, 2)]),
    ],
)
def test_sample_types_become_events(profkit, types, default, expected):
    profile = Pprof(*types.split()).sample(["f"], 2, 30)
    profile.add(14, default)
    assert events(profkit.json("report", save(profile))) == expected


def test_pprof_carries_code_labels_and_facts(profkit):
    profile = Pprof()
    mapping = profile.mapping("/nowhere/app", 0x400000, 0x1000, "ab01")
    inner, outer = profile.function("inner", "a.h", 2), profile.function("_Z5outeri", "a.cc", 30)
    place = profile.location((inner, 4), (outer, 33), mapping=mapping, address=0x400010)
    profile.sample([place], 1, 10, tenant="a", size=64, process="app", thread="io", pid=7, tid=8)
    for field in [(9, 10**18), (10, 5 * MS), (13, "on battery"), (13, "Label: zone=a=b")]:
        profile.add(*field)
    report = profkit.json("report", save(profile), "--call-stack", "--sort", "pid,tid,func")
    found = [(f["func"], f["dso"], f["file"], f["line"], f["inlined"]) for f in report["frames"]]
    assert found == [
        ("inner", "/nowhere/app", "a.h", 4, True),
        ("outer(int)", "/nowhere/app", "a.cc", 33, False),
    ]
    (stack,) = report["stacks"]
    assert (stack["comm"], stack["pid"], stack["tid"]) == ("io", 7, 8)
    assert stack["labels"] == {"tenant": "a", "size": "64"}
    meta = report["meta"]
    assert (meta["duration_ns"], meta["labels"]) == (5 * MS, {"zone": "a=b"})
    assert meta["properties"]["started"] == "2001-09-09T01:46:40Z"
    assert "on battery" in report["notes"][0]["text"]
    assert "ab01" in profkit("dump", "input").stdout


def test_a_bare_location_is_named_from_its_file(profkit, program):
    binary = program("spin.c", "-O1", "-g")
    address = int(re.search(r"^(\w+) T main$", run("nm", binary).stdout, re.M)[1], 16)
    segments = run("readelf", "-lW", binary).stdout
    offset, start = (int(n, 16) for n in re.search(r"LOAD +(\w+) (\w+) .* R E", segments).groups())
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    for given, name in [(build_id, "main"), ("00" * 20, f"spin+{address - start + offset:#x}")]:
        profile = Pprof()
        mapping = profile.mapping(str(binary), 1 << 40, offset, given)
        place = profile.location(mapping=mapping, address=(1 << 40) + address - start)
        assert fold(profkit, profile.sample([place], 1, 10)) == {f"{name} 10"}


def test_profkits_own_marks_are_read_back(profkit):
    profile = Pprof("x-samples/count", "x/count", "samples/count", "cpu/nanoseconds")
    profile.sample(["f", "[truncated]"], 2, 20, 2, 20).sample(["[no stack]"], 1, 10, 1, 10)
    for comment in ("Alias: cpu", "x: simulated", "x: 1,200 samples lost"):
        profile.add(13, comment)
    (event,) = profkit.json("report", save(profile))["events"]
    assert (event["samples"], event["truncated"], event["lost"]) == (3, 2, 1200)
    assert event["simulated"]
    assert fold(profkit, profile) == {"[truncated];f 20", "[no stack] 10"}


def with_field(number, value):
    profile = Pprof().sample(["f"], 1, 1)
    profile.add(number, value)
    return profile


def with_location(*lines, **fields):
    profile = Pprof()
    return profile.sample([profile.location(*lines, **fields)], 1, 1)


def with_many_inlined():
    profile = Pprof()
    place = profile.location(*[(profile.function("f"), 1)] * 1000)
    profile.sample([place] * 1000, 1, 1)
    profile.fields += profile.fields[-1:] * 600
    return profile


@cases(
    [
        (Pprof().sample(["f"], -1, -5), "offset 0x27: the sample has a negative value"),
        (Pprof().sample(["f"], 1), "1 values for 2 sample types"),
        (Pprof().sample([77], 1, 1), "needs the location with the id 77"),
        (with_location((78, 1)), "needs the function with the id 78"),
        (with_location("f", mapping=79), "needs the mapping with the id 79"),
        (with_field(14, 99), "there is no string 99"),
        (with_field(5, message((1, 1002))), "two functions have the id 1002"),
        (with_field(2, b"\x0a\x05"), "the sample is damaged"),
        (bytes(with_field(9, 1))[:-1], "damaged or cut short"),
        (Pprof("a/seconds").sample(["f"], 1 << 62), "the sum of a is over the limit"),
        (Pprof().sample(["f"], 1, 1, **{f"k{i}": "v" for i in range(65)}), "limit of 64 labels"),
        (Pprof(*["a/count"] * 257), "257 sample types"),
        (with_many_inlined(), "limit of 500,000,000 frames in the stacks"),
    ]
)
def test_bad_pprof_is_refused(profkit, content, expected):
    assert expected in refusal(profkit, content)


def test_pprof_that_would_fill_the_memory_is_refused(profkit):
    many_lines, one_long_line = b"\x22\x00" * 9_000_000, message((4, b"\x78\x00" * 9_000_000))
    for location in (many_lines, one_long_line):
        assert "limit of 8,000,000 locations, lines" in refusal(profkit, with_field(4, location))


# ---- V8 ----

V8_STACKS = {"main 1000000", "main;work 5000000", "(garbage collector) 1000000"}


def test_v8_keeps_idle_time_apart(profkit):
    assert fold(profkit, cpuprofile()) == V8_STACKS
    report = profkit.json("report", "input")
    assert events(report) == [("cpu", "ns", 4, 7 * MS), ("idle", "ns", 1, 3 * MS)]
    assert report["meta"]["duration_ns"] == 10 * MS
    found = frames(profkit, "input")
    assert (found["work"]["file"], found["work"]["line"]) == ("/srv/my app/a.js", 10)
    assert found["(idle)"]["kind"] == found["(garbage collector)"]["kind"] == "synthetic"


def test_v8_samples_out_of_order_are_sorted(profkit):
    swapped = cpuprofile(samples=[2, 3, 5, 3, 4], timeDeltas=[1000, 2000, 4000, -1000, 4000])
    assert fold(profkit, swapped) == V8_STACKS


def test_v8_hit_counts_share_the_duration(profkit):
    assert fold(profkit, cpuprofile(samples=None, timeDeltas=None)) == V8_STACKS
    assert "main;work 5" in fold(profkit, cpuprofile(samples=[], startTime=None, endTime=None))


def test_v8s_nested_form_is_read(profkit):
    work = {"functionName": "", "url": "a.js", "lineNumber": 3, "id": 2, "hitCount": 2}
    head = {"functionName": "(root)", "id": 1, "hitCount": 0, "children": [work]}
    profile = {"head": head, "startTime": 2, "endTime": 2.5}
    assert fold(profkit, json.dumps(profile)) == {"(anonymous a.js:3) 500000000"}
    profile |= {"samples": [2, 2], "timestamps": [2001000, 2003000]}
    assert fold(profkit, json.dumps(profile)) == {"(anonymous a.js:3) 3000000"}


def v8_chain(length, samples):
    nodes = [v8_node(i, "f", [i + 1] if i < length else []) for i in range(1, length + 1)]
    return cpuprofile(nodes=nodes, samples=samples, timeDeltas=[1] * len(samples))


@cases(
    [
        (cpuprofile()[:-9], "the JSON is invalid, cut short"),
        (cpuprofile(samples=[2, 3, 9, 5, 4]), "sample 2: there is no node with the id 9"),
        (cpuprofile(nodes=[v8_node(1, "a", [9])]), "node 0: there is no node with the id 9"),
        (cpuprofile(nodes=[v8_node(1, "a", [2]), v8_node(2, "b", [1])]), "form a cycle"),
        (cpuprofile(nodes=[v8_node(1, "a"), v8_node(1, "b")]), "node 1: the id 1 is used twice"),
        (cpuprofile(nodes=[v8_node(1, "a", [2]), v8_node(2, "b", parent=2)]), "two parents"),
        (cpuprofile(timeDeltas=[1]), "differ in length"),
        (cpuprofile(timeDeltas=[1, "2", 3, 4, 5]), "sample 1: its time must be a number"),
        (cpuprofile(timeDeltas=[1e300] * 5), "sample 0: its time is over the limit"),
        (v8_chain(8000, [8000] * 70000), "limit of 500,000,000 frames"),
        (v8_chain(12000, list(range(1, 12000))), "limit of 20,000,000 nodes"),
    ]
)
def test_bad_v8_profiles_are_refused(profkit, content, expected):
    assert expected in refusal(profkit, content)


def test_json_that_would_fill_the_memory_is_refused(profkit):
    content = b'{"timeDeltas": [' + b"1," * 17_000_000 + b"1]}"
    assert "limit of 16,000,000 JSON values" in refusal(profkit, content)


# ---- speedscope ----


@pytest.mark.parametrize(
    "unit, event, weight",
    [
        ("none", ("samples", "count"), "2.5"),
        ("bytes", ("bytes", "bytes"), "2.5"),
        ("nanoseconds", ("time", "ns"), "3"),
        ("microseconds", ("time", "ns"), "2500"),
        ("milliseconds", ("time", "ns"), "2500000"),
        ("seconds", ("time", "ns"), "2500000000"),
    ],
)
def test_speedscope_has_every_unit(profkit, unit, event, weight):
    for profile in (sampled([[0, 1]], [2.5], unit), evented("O0@0 O1@0 C1@2.5 C0@2.5", unit)):
        assert fold(profkit, speedscope(profile)) == {f"main;work {weight}"}
        assert events(profkit.json("report", "input"))[0][:2] == event


def test_speedscopes_profiles_are_threads_on_one_clock(profkit):
    content = speedscope(
        evented("O0@100 C0@102 O1@105 C1@106", start=100, end=106),
        evented("O0@0.104 C0@0.11", "seconds", "two", start=0.104, end=0.11),
    )
    assert fold(profkit, content) == {"one;main 2000000", "one;work 1000000", "two;main 6000000"}
    assert fold(profkit, content, "--time", "3ms,5ms") == {"two;main 1000000"}
    work = frames(profkit, "input")["work"]
    assert (work["file"], work["line"]) == ("/srv/a.py", 7)


def test_a_frame_that_stays_open_lasts_to_the_end(profkit):
    result = profkit("report", save(speedscope(evented("O0@4"))), "-f", "folded")
    assert result.stdout == "main 6000000\n" and "never closed" in result.stderr


@cases(
    [
        (speedscope(sampled([[0], [2]], [1, 1])), "profile 0, sample 1: there is no frame 2"),
        (speedscope(sampled([[0.5]], [1])), "must be a whole number"),
        (speedscope(sampled([[0]], [1, 1])), "differ in length"),
        (speedscope(sampled([[0]], [-1], "seconds")), "the weight is negative"),
        (speedscope(sampled([[0]], [1e30], "seconds")), "over the limit"),
        (speedscope(sampled([[0]], [1], "days")), 'profile 0: its "unit" must be'),
        (speedscope(evented("O0@1 O1@2 C0@3")), "event 2: it closes frame 0, which is not"),
        (speedscope(evented("C0@1")), "event 0: it closes frame 0"),
        (speedscope(evented("O0@2 C0@1")), "event 1: it is earlier than the event before"),
        (speedscope(), "it has no profiles"),
    ]
)
def test_bad_speedscope_files_are_refused(profkit, content, expected):
    assert expected in refusal(profkit, content)


def test_the_text_has_no_column_for_threads_that_a_file_lacks(profkit):
    Path("stacks").write_text("main;parse 3\n")
    text = profkit("report", "-i", "stacks").stdout
    assert "parse" in text and "Thread" not in text and "[unknown]" not in text
