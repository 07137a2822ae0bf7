"""Names for JIT code: perf maps and jitdumps, made up and from real runtimes."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import CONFIGS, WORKLOADS, as_ordinary_user, need, parse_folded, run, stack_share
from placed import PID, Named, Recording, make_endless, source_lines

CODE = 0x10000
MAP = f"perf-{PID}.map"
DUMP = f"jit-{PID}.dump"
CLEAN_MAP = "10000 10 first one\n0x10010 0x10 _ZN2ns3twoEv\n"


def place(samples, dump=None, forked_at=None, **options):
    """`samples` is {label: (address, time)}."""
    recording = Recording(**options)
    recording.map("//anon", CODE, 1 << 47)
    if dump:
        recording.map(Path(dump).resolve(), 0x1000, 0x1000)
    if forked_at:
        recording.fork(forked_at)
    for label, (address, time) in samples.items():
        recording.sample(label, address, time)
    return recording.save()


def from_map(profkit, **options):
    recording = place({"a": (CODE + 15, 1), "b": (CODE + 16, 1), "c": (CODE + 32, 1)})
    named = Named(profkit, recording, "--symbol-dir", ".", **options)
    known = {label: chain[0] for label, chain in named.chains.items() if "+0x" not in chain[0]}
    return known, named.messages


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_MAP,
        CLEAN_MAP.replace("\n", "\r\n"),
        CLEAN_MAP.replace("\n", "\r"),
        CLEAN_MAP.replace("\n", " \n\n  \n"),
        "\ufeff" + CLEAN_MAP,
        CLEAN_MAP.rstrip(),
        CLEAN_MAP.replace("0 ", "0\t"),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(profkit, text):
    Path(MAP).write_bytes(text.encode())
    names, messages = from_map(profkit)
    assert names == {"a": "first one", "b": "ns::two()"}
    assert MAP not in messages


@pytest.mark.parametrize(
    "content, message",
    [
        (CLEAN_MAP.encode("utf-16"), "UTF-16"),
        (b"\nstart size name\n", f"{MAP}:2: expected START SIZE NAME"),
        (b"\r\n\r\nstart size name\r\n", f"{MAP}:3: expected START SIZE NAME"),
        (bytes(2 << 20), "a line is longer than"),
        (b"", "it is empty"),
    ],
    ids=["utf-16", "words", "crlf", "zeros", "empty"],
)
def test_a_bad_map_is_explained(profkit, content, message):
    Path(MAP).write_bytes(content)
    names, messages = from_map(profkit)
    assert not names and message in messages


def test_the_newest_entry_wins_and_the_overlap_is_reported(profkit):
    Path(MAP).write_text("10000 30 old\n10008 9 new\n")
    names, messages = from_map(profkit)
    assert names == {"a": "new", "b": "new", "c": "old"}
    assert "overlap at 2 sampled addresses" in messages


@pytest.mark.parametrize("kind", ["fifo", "link", pytest.param("foreign", marks=pytest.mark.root)])
def test_an_untrusted_map_is_refused(profkit, kind):
    Path("real").write_text(CLEAN_MAP)
    if kind == "fifo":
        os.mkfifo(MAP)
    elif kind == "link":
        os.symlink("real", MAP)
    else:
        os.chown(shutil.copy("real", MAP), 12345, 12345)
    names, messages = from_map(profkit)
    assert not names
    assert ("belongs to user 12345" if kind == "foreign" else "not a regular file") in messages


@pytest.mark.parametrize(
    "runtime, flag", [("node", "--perf-prof"), ("java", "DumpPerfMapAtExit"), ("other", "jitdump")]
)
def test_unnamed_code_gets_advice(profkit, runtime, flag):
    assert flag in Named(profkit, place({"a": (CODE, 1)}, program=runtime)).messages


# ---- Jitdump ----


def record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def load(time, start, name, index):
    fields = struct.pack("<IIQQQQ", PID, PID, start, start, 128, index)
    return record(0, time, fields + name.encode() + bytes(1 + 128))


def move(time, old, new, index):
    return record(1, time, struct.pack("<IIQQQQQ", PID, PID, new, old, new, 128, index))


def lines(start, rows):
    entries = b"".join(struct.pack("<QII", start + at, n, 0) + file + b"\0" for at, file, n in rows)
    return record(2, 0, struct.pack("<QQ", start, len(rows)) + entries)


def write_dump(*records):
    Path(DUMP).write_bytes(
        struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, PID, 0, 0) + b"".join(records)
    )
    return DUMP


HISTORY = (
    load(10, CODE, "old", 1),
    record(99, 15, b"a kind from the future"),
    move(20, CODE, CODE + 256, 1),
    load(30, CODE, "new " * 500 + "end", 2),
)
SAMPLES = {"before": (CODE, 19), "moved": (CODE + 256, 25), "after": (CODE, 30)}


def test_a_sample_gets_the_code_of_its_time(profkit):
    named = Named(profkit, place(SAMPLES, write_dump(*HISTORY)))
    assert named.chains == {"before": ("old",), "moved": ("old",), "after": ("new " * 500 + "end",)}
    assert DUMP not in named.messages


def test_a_forked_child_has_the_code_that_its_parent_had_then(profkit):
    recording = place({"child": (CODE, 40)}, write_dump(*HISTORY), forked_at=25)
    assert Named(profkit, recording).chains["child"] == ("old",)


def test_another_clock_gives_the_newest_code_and_a_warning(profkit):
    named = Named(profkit, place(SAMPLES, write_dump(*HISTORY), monotonic=False))
    assert named.chains["before"] == named.chains["after"] != ("old",)
    assert "-k mono" in named.messages


@pytest.mark.parametrize(
    "tail, message", [(HISTORY[2][:30], "is unfinished"), (bytes(64), "a record is damaged")]
)
def test_a_bad_jitdump_gives_its_whole_records(profkit, tail, message):
    named = Named(profkit, place(SAMPLES, write_dump(HISTORY[0], tail)))
    assert named.chains["before"] == ("old",) and "+0x" in named.chains["moved"][0]
    assert message in named.messages


@pytest.mark.parametrize("shift", [0, 64])
def test_lines_follow_their_code(profkit, shift):
    rows = [(shift, b"a.js", 3), (shift + 8, b"\xff", 4), (shift + 20, b"b.js", 9)]
    dump = write_dump(lines(CODE, rows), HISTORY[0], HISTORY[2])
    samples = {"a": (CODE + 7, 11), "b": (CODE + 8, 11), "moved": (CODE + 256 + 20, 21)}
    expected = {"a": "a.js:3", "b": "a.js:4", "moved": "b.js:9"}
    assert source_lines(profkit, place(samples, dump)) == expected


@pytest.mark.parametrize(
    "name, garbage, expected",
    [
        ("JS:^get x /my app/a.js:1:11", b"Z\xac\x02\0\0\0\0\0|\xb6Y\x7f", ["a.js:3", "a.js:4"]),
        ("JS:^f /my app/a.js:1:11", b"Zab\0\0\0\0\0\0\0\0\0", ["a.js:3", "a.js:4"]),
        ("JS:^f /my app/a.js:1:11", b"Z\xac" * 6, ["a.js:3", "a.js:4"]),
        ("JS:*f /my app/a.js:1:11", b"/my app/b.js", ["b.js:3", "b.js:4"]),
        ("JS:^f /a/path/of/another/length.js:1:11", b"Z\xac\x02", ["", ""]),
        ("f", b"Z\xac\x02", ["", ""]),
    ],
    ids=range(6),
)
def test_garbage_is_never_taken_for_a_file_name(profkit, name, garbage, expected):
    dump = write_dump(lines(CODE, [(64, garbage, 3), (72, garbage, 4)]), load(10, CODE, name, 1))
    found = source_lines(profkit, place({"a": (CODE + 7, 11), "b": (CODE + 8, 11)}, dump))
    assert [found["a"], found["b"]] == expected


def test_code_too_large_to_track_is_still_told_apart_by_time(profkit):
    vast = (
        record(0, 5, struct.pack("<IIQQQQ", PID, PID, 0, at << 32, 15 << 20, at) + b"vast\0")
        for at in range(3, 5000)
    )
    recording = place(SAMPLES, write_dump(*vast, *HISTORY))
    chains = Named(profkit.capped, recording).chains
    assert chains["before"] == ("old",) and chains["after"][0].startswith("new")


@pytest.mark.parametrize(
    "name, kind, message",
    [
        (MAP, "device", "not a regular file"),
        (MAP, "sparse", "larger than 4 GiB"),
        (DUMP, "fifo", "not a regular file"),
        (DUMP, "device", "not a regular file"),
        (DUMP, "sparse", "a record is damaged"),
    ],
)
def test_a_file_without_end_is_refused_quickly(profkit, name, kind, message):
    Path(MAP).write_text("0 0 elsewhere\n")
    recording = place(SAMPLES, write_dump())
    make_endless(name, kind)
    named = Named(profkit.capped, recording, "--symbol-dir", ".", "--explain-symbols")
    assert message in named.messages


def test_a_jitdump_of_julia(profkit, shared):
    data = (shared / "corpus" / "jitdump-x86_64-julia.dump").read_bytes()
    loads, offset = {}, 40
    while offset < len(data):
        kind, size, time = struct.unpack_from("<IIQ", data, offset)
        if kind == 0:
            name = data[offset + 56 : data.index(0, offset + 56)].decode()
            loads[name] = (struct.unpack_from("<Q", data, offset + 32)[0], time)
        offset += size
    assert len(loads) == 13
    Path(DUMP).write_bytes(data)
    recording = place(dict(enumerate(loads.values())), DUMP)
    assert Named(profkit, recording).chains == {str(i): (name,) for i, name in enumerate(loads)}
    assert source_lines(profkit, recording)["0"] == "client.jl:474"


# ---- Live runs ----


@pytest.fixture
def live(profkit):
    """Runs configs/jit.yaml, and removes the perf maps that its target leaves in /tmp."""

    def profile(*command, **options):
        shell = ("sh", "-c", 'echo $$ >pid; exec "$@"', "sh")
        result = profkit("run", CONFIGS / "jit.yaml", "--", *shell, *command, **options)
        Path(f"/tmp/perf-{int(Path('pid').read_text())}.map").unlink(missing_ok=True)
        return parse_folded(Path("jit.folded").read_text()), result.stderr

    return profile


def share_of(stacks, name):
    return stack_share(stacks, lambda frames: name in frames)


@pytest.mark.threaded
def test_a_buffered_jitdump_is_still_read_by_time(live, program):
    stacks, _ = live(program("jit.c"), "dump", 0.8, **as_ordinary_user())
    assert 40 < share_of(stacks, "first") < 60 and 40 < share_of(stacks, "second") < 60


def test_a_recording_keeps_the_names_of_each_time(profkit, program):
    pid = int(profkit("record", "--", program("jit.c"), "dump", 0.8).stdout)
    Path(f"jit-{pid}.dump").unlink()
    named = profkit("report", "-f", "folded")
    stacks = parse_folded(named.stdout)
    assert 40 < share_of(stacks, "first") < 60 and 40 < share_of(stacks, "second") < 60
    assert "no names" not in named.stderr


@pytest.mark.root
def test_a_map_of_the_targets_user_is_trusted(live, program):
    nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    stacks, _ = live(*nobody, program("jit.c"), "map", 0.5)
    assert share_of(stacks, "mapped") > 80


@pytest.mark.root
def test_a_map_is_found_in_the_targets_own_namespaces(live, program):
    contained = ("unshare", "--mount", "--pid", "--fork")
    if run(*contained, "true", status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    shutil.copy(program("jit.c"), "jit")
    stacks, _ = live(*contained, "sh", "-c", "mount -t tmpfs none /tmp && exec ./jit map 0.5")
    assert share_of(stacks, "mapped") > 80


def whole_share(stacks, jit_pattern, native, start):
    """Of the stacks with the JIT frame, the share that also has the native frames."""
    with_jit = {s: w for s, w in stacks.items() if any(re.search(jit_pattern, f) for f in s)}
    assert sum(with_jit.values()) > 0.3 * sum(stacks.values())
    return stack_share(with_jit, lambda s: re.match(start, s[1]) and native in ";".join(s))


@pytest.mark.large
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(live, flag):
    need("node")
    stacks, _ = live("node", flag, WORKLOADS / "hot.js", 1)
    assert whole_share(stacks, r"[*~^](inner|outer) ", "node::Start(int, char**)", "_start") > 98


@pytest.mark.large
def test_node_reuses_addresses(live):
    need("node")
    churn = ("--expose-gc", WORKLOADS / "hot.js", 0, 300)
    _, messages = live("node", "--perf-basic-prof", *churn)
    assert "entries overlap" in messages
    stacks, _ = live("node", "--perf-prof", *churn)
    made = {found[1] for s in stacks if (found := re.search(r"made(\d+)", s[-1]))}
    assert {int(number) // 60 for number in made} == {0, 1, 2, 3, 4}


@pytest.mark.large
def test_java(live):
    need("java", "javac")
    run("javac", "-d", ".", WORKLOADS / "Hot.java")
    flags = ("+PreserveFramePointer", "+UnlockDiagnosticVMOptions", "+DumpPerfMapAtExit")
    stacks, _ = live("java", *(f"-XX:{flag}" for flag in flags), "Hot", 1.5)
    assert whole_share(stacks, r"Hot\.(inner|main)", "JavaCalls::call_helper", "_*clone") > 98


@pytest.mark.large
def test_java_exceptions(live):
    need("java", "javac")
    run("javac", "-d", ".", WORKLOADS / "Throwing.java")
    flags = ("+PreserveFramePointer", "+UnlockDiagnosticVMOptions", "+DumpPerfMapAtExit")
    stacks, _ = live("java", *(f"-XX:{flag}" for flag in flags), "Throwing")
    assert whole_share(stacks, r"Throwing\.descend", "JavaCalls::call_helper", "_*clone") > 95
