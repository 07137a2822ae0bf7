"""Recordings whose samples lie at chosen addresses, so that a test knows each right name."""

import os
import re
import struct
from pathlib import Path

from harness import parse_folded, run

PID = 4200001  # above any real one, so that no file in /tmp is its perf map
LOAD_BASE = 0x7F0000000000
KERNEL, USER = 1, 2


def padded(text):
    data = str(text).encode(errors="surrogateescape") + b"\0"
    return data + bytes(-len(data) % 8)


class Recording:
    """A perf.data file in which each sample has a thread of its own, named by a label."""

    COMM, FORK, SAMPLE, MMAP2 = 3, 7, 9, 10
    HAS_BUILD_ID = 1 << 14

    def __init__(self, monotonic=True, program="program"):
        self.monotonic = monotonic
        self.records = []
        self.pid = PID
        self.add(self.COMM, USER, struct.pack("<ii", PID, PID) + padded(program))

    def add(self, kind, misc, body):
        self.records.append(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def map(self, path, start, length, offset=0, build_id="", inode=0, mode=USER):
        identity = struct.pack("<IIQQ", 0, 0, inode, 0)
        if build_id:
            identity = struct.pack("<B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
        pid = PID if mode == USER else -1
        head = struct.pack("<iiQQQ", pid, pid, start, length, offset)
        misc = mode | (self.HAS_BUILD_ID if build_id else 0)
        self.add(self.MMAP2, misc, head + identity + struct.pack("<II", 5, 2) + padded(path))

    def sample(self, label, address, time=1, mode=USER):
        tid = PID + len(self.records)
        self.add(self.COMM, USER, struct.pack("<ii", self.pid, tid) + padded(label))
        self.add(self.SAMPLE, mode, struct.pack("<QiiQQ", address, self.pid, tid, time, 1))

    def fork(self, time):
        """Later samples are the child's."""
        self.sample("parent", 0, time)  # here only samples tell the time
        parent, self.pid = self.pid, self.pid - 1
        self.add(self.FORK, USER, struct.pack("<4iQ", self.pid, parent, self.pid, parent, time))

    def save(self, path="placed.data"):
        ip_tid_time_period, use_clockid = 0x107, 1 << 25
        flags = use_clockid if self.monotonic else 0
        attr = struct.pack("<IIQQQQQ44xi", 1, 96, 0, 1, ip_tid_time_period, 0, flags, 1) + bytes(16)
        data = b"".join(self.records)
        sections = (len(attr), 104, len(attr), 104 + len(attr), len(data))
        Path(path).write_bytes(b"PERFILE2" + struct.pack("<6Q48x", 104, *sections) + attr + data)
        return path


class Named:
    """What profkit makes of a recording: `chains` by label, outermost first, and `messages`."""

    def __init__(self, profkit, recording, *arguments, **options):
        result = profkit("report", "-i", recording, "-f", "folded", *arguments, **options)
        self.chains = {frames[0]: frames[1:] for frames in parse_folded(result.stdout)}
        self.messages = result.stderr

    def functions(self):
        return {chain[0] for chain in self.chains.values()}


def build_id(binary):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary, status=None).stdout)
    return found[1] if found else ""


def symbols(binary, *flags):
    """{name: range of addresses}"""
    rows = (line.split(maxsplit=3) for line in run("nm", "-S", *flags, binary).stdout.splitlines())
    return {
        row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTwWi"
    }


def section(binary, name):
    """The range of its addresses."""
    listing = run("readelf", "-SW", binary).stdout
    start, size = re.search(rf" {re.escape(name)} +\w+ +(\w+) \w+ (\w+)", listing).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


def place(binary, addresses, path="placed.data", **identity):
    """Saves a recording with a sample at each link-time address, labelled in hexadecimal."""
    identity.setdefault("build_id", build_id(binary))
    recording = Recording()
    for row in run("readelf", "-lW", binary).stdout.splitlines():
        if row.split()[:1] == ["LOAD"] and "E" in row.split(maxsplit=6)[6][:3]:
            offset, start, _, size = (int(field, 16) for field in row.split()[1:5])
            slack = offset % 4096  # the kernel maps whole pages
            where = (LOAD_BASE + start - slack, size + slack, offset - slack)
            recording.map(Path(binary).resolve(), *where, **identity)
    for address in addresses:
        recording.sample(f"{address:x}", LOAD_BASE + address)
    return recording.save(path)


def source_lines(profkit, recording, *arguments):
    """{label: "file:line"}, with the file's last part alone."""
    report = profkit.json("report", "-i", recording, "--sort", "comm,srcline", *arguments)
    return {item["comm"]: Path(item["srcline"] or "").name for item in report["items"]}


def make_endless(path, kind):
    """Turns a file into a "fifo", a "device", or a "sparse" terabyte that starts alike."""
    if kind == "sparse":
        os.truncate(path, 1 << 40)
        return
    os.unlink(path)
    if kind == "fifo":
        os.mkfifo(path)
    else:
        os.symlink("/dev/zero", path)
