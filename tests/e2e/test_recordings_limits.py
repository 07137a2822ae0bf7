"""Inputs that are endless, huge or no files at all are refused quickly, in little memory."""

import gzip
import json
import os
import re
import resource
import shutil
import struct
from pathlib import Path

import pytest

import perf_file as perf
from harness import need, wait_until
from recording_format_1 import ATTR, BEGIN, STREAM, Id, Writer, encode

PROCESS = [perf.comm("app"), perf.mmap("/nowhere/app")]
WHOLE = perf.file([*PROCESS, perf.sample(1)])
TERABYTE = 1 << 40


def write_sparse(content, patches=(), path="perf.data", size=TERABYTE):
    with open(path, "wb") as file:
        file.write(content)
        file.truncate(size)
        for offset, replacement in patches:
            file.seek(offset)
            file.write(replacement)


def samples_in(result):
    return json.loads(result.stdout)["events"][0]["samples"]


@pytest.mark.parametrize(
    "offset, message",
    [(32, "the limit of 65,536 events"), (232, "the limit of 4,194,304 event ids")],
    ids=["events", "ids"],
)
def test_a_header_that_claims_too_much_is_refused(profkit, offset, message):
    write_sparse(WHOLE, [(offset, perf.words(200 << 20))])
    assert message in profkit.capped("report", mebibytes=192, status=1).stderr


@pytest.mark.parametrize("feature", [2, 11, 12, 128, 132, 192, 197])
def test_a_huge_section_costs_no_sample(profkit, feature):
    content = perf.file([*PROCESS, perf.sample(1)], features={feature: b"", 255: b""})
    entry = sum(struct.unpack_from("<QQ", content, 40)) + 16 * (feature > 12)
    write_sparse(content, [(entry, perf.words(1 << 30, 1 << 30))])
    result = profkit.capped("report", "-f", "json")
    assert "over the limit of 256" in result.stderr and samples_in(result) == 1


def test_a_huge_hardware_trace_is_not_read(profkit):
    start = perf.pipe([*PROCESS, perf.record(71, perf.words(TERABYTE, 0, 0, 0, 0))])
    write_sparse(start, [(len(start) + TERABYTE, perf.sample(1))])
    assert samples_in(profkit.capped("report", "-f", "json")) == 1


def test_a_huge_file_of_zeros_is_refused_at_the_first(profkit):
    start = perf.pipe(PROCESS)
    write_sparse(start)
    assert f"offset {len(start):#x}" in profkit.capped("report", status=1).stderr


def test_gzip_that_unpacks_without_end_is_refused(profkit):
    Path("perf.data").write_bytes(gzip.compress(WHOLE) + gzip.compress(bytes(8 << 20)) * 1000)
    assert "500 times its size" in profkit.capped("report", status=1).stderr


def test_zstd_that_unpacks_without_end_is_refused(profkit):
    need("zstd")
    filler = perf.compressed(perf.record(200, bytes(65000)) * 500, 81, 60000)
    Path("perf.data").write_bytes(perf.pipe([filler] * 5000))
    assert "5000 times its size" in profkit.capped("report", status=1).stderr


@pytest.mark.parametrize(
    "piece",
    [
        perf.record(65, struct.pack("<8sHHI", b"PROFKIT", BEGIN, 1, 65000) + bytes(65000)),
        perf.record(32772, bytes(65000)),
    ],
    ids=["chunk", "split-record"],
)
def test_pieces_without_end_are_refused(profkit, piece):
    need("zstd")
    Path("perf.data").write_bytes(perf.pipe([perf.compressed(piece * 100, 81, 60000)] * 1000))
    assert "64 MiB" in profkit.capped("report", status=1).stderr


def test_streams_count_against_the_limit_of_events_only_if_they_differ(profkit):
    writer = Writer()
    again = writer.chunk(STREAM, 1, Id(0), ATTR) * 70000
    records = [*writer.definitions(), again, *writer.run(), *writer.ending()]
    Path("perf.data").write_bytes(perf.pipe(records))
    assert samples_in(profkit.capped("report", "-f", "json")) == 8
    others = [writer.chunk(STREAM, number, Id(0), b"") for number in range(2, 65538)]
    Path("perf.data").write_bytes(perf.pipe([*writer.definitions(), *others]))
    assert "the limit of 65,536 events" in profkit.capped("report", status=1).stderr


def test_kernel_mappings_that_overlap_do_not_multiply_the_symbols(profkit):
    base = 0xFFFFFFFF81000000
    text = "".join(f"{base + 16 * n:x} T f{n}\n" for n in range(2000)).encode()
    symbols = perf.record(32769, struct.pack("<I", len(text)) + text)
    maps = [perf.mmap(f"/{n}.ko", base, -1, perf.KERNEL) for n in range(20000)]
    Path("perf.data").write_bytes(perf.file([symbols, *maps, *PROCESS, perf.sample(1)]))
    assert samples_in(profkit.capped("report", "-f", "json")) == 1


@pytest.mark.parametrize("command", ["report", "dump"])
def test_a_device_is_refused(profkit, command):
    assert "not a regular file" in profkit(command, "-i", "/dev/zero", status=1).stderr


@pytest.mark.large
def test_a_fifo_is_read_only_if_something_writes_to_it(profkit, spawn):
    os.mkfifo("perf.data")
    assert "nothing writes to it" in profkit("report", status=1).stderr
    Path("whole").write_bytes(WHOLE)
    writer = spawn("cp", "whole", "perf.data")
    status = Path(f"/proc/{writer.pid}/stat")
    wait_until(lambda: "(cp) S" in status.read_text(), "it to wait for a reader")
    assert samples_in(profkit("report", "-f", "json")) == 1


@pytest.mark.parametrize("part", ["data", "data.0"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink("/dev/zero", path)])
def test_a_part_of_a_folder_must_be_a_regular_file(profkit, part, make):
    os.mkdir("perf.data")
    make(f"perf.data/{part}")
    for name in {"data", "data.0"} - {part}:
        Path("perf.data", name).write_bytes(WHOLE)
    assert "not a regular file" in profkit("report", status=1).stderr


def test_a_folder_may_have_8192_parts_and_no_more(profkit):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 8300:
        pytest.skip("needs a limit of 8,300 open files")
    os.mkdir("perf.data")
    Path("perf.data/data").write_bytes(perf.file(PROCESS))
    for number in range(8192):
        Path(f"perf.data/data.{number}").write_bytes(perf.sample(number + 1))
    # Each part reserves a buffer, which these hardly touch.
    assert samples_in(profkit.capped("report", "-f", "json", mebibytes=4096)) == 8192
    Path("perf.data/data.8192").touch()
    assert "the limit of 8,192 parts" in profkit.capped("report", status=1).stderr


def test_too_many_samples_that_wait_for_stacks_are_truncated_and_none_is_lost(profkit):
    kernel, cookies = [0xFFFFFFFF81000000] * 4000, range(1, 3001)
    waiting = [perf.deferring_sample(cookie, cookie, kernel) for cookie in cookies]
    chains = [perf.deferred_chain(4000, cookie, [perf.TEXT]) for cookie in cookies]
    Path("perf.data").write_bytes(perf.file([*PROCESS, *waiting, *chains]))
    result = profkit.capped("report", "-f", "json")
    event = json.loads(result.stdout)["events"][0]
    assert event["samples"] == 3000 and 0 < event["truncated"] < 1000
    assert re.search(rf" {event['truncated']} sample\(s\) .* limit of 64 MiB", result.stderr)
    assert "had not left the kernel" not in result.stderr


def test_an_archive_leaves_out_what_is_huge_or_no_file(profkit, program):
    content = program("spin.c").read_bytes()
    shutil.copy(program("spin.c"), "small")
    write_sparse(content, path="huge")
    os.mkfifo("fifo")
    paths = [*map(os.path.abspath, ["small", "huge", "fifo"]), "/dev/urandom"]
    records = [perf.mmap(path, n << 20) for n, path in enumerate(paths, 1)]
    records += [perf.sample(n, [n << 20]) for n in range(1, 5)]
    Path("perf.data").write_bytes(perf.file(records))
    said = profkit.capped("archive", "-o", "saved", mebibytes=8 << 20).stderr
    assert "not archived" in said and "huge, fifo, urandom" in said
    assert [path.name for path in Path("saved").rglob("*") if path.is_file()] == ["small"]


def hiperf_report(*records):
    sized = [struct.pack("<I", len(record)) + record for record in records]
    return b"HIPERF_PB_\1\0" + b"".join(sized) + bytes(4)


def test_a_huge_record_of_a_hiperf_report_is_refused(profkit):
    write_sparse(hiperf_report(b"x"), [(12, struct.pack("<I", 1 << 30))])
    assert "past the limit of 64" in profkit.capped("dump", "-i", "perf.data", status=1).stderr


def test_frames_of_a_hiperf_report_do_not_multiply_a_long_name(profkit):
    def field(number, data):
        return bytes([number << 3 | 2]) + encode(data, [])

    file = field(3, b"\x08\0" + field(2, b"p" * 10**6))
    sample = field(1, field(3, b"\x10\0") * 100000)
    Path("perf.data").write_bytes(hiperf_report(file, sample))
    assert "and 91808 more frames" in profkit.capped("dump", "-i", "perf.data").stdout
