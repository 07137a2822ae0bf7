"""
Writes format 1 of profkit's recordings from docs/recordings.md alone. It stands for the files that
users keep, so it shares nothing with profkit or the other tests, and never follows a later writer.
"""

import struct

SOURCE, PROPERTY, COMMAND, EVENT, METRIC, MODULE, NAMES, COUNT = range(1, 9)
SPAN, MAPPING, LOSS, SAMPLE, EDGE = 64, 65, 70, 72, 73
BEGIN, END, STREAM, NOTE = range(256, 260)
KINDS = {*range(1, 9), SPAN, MAPPING, LOSS, SAMPLE, EDGE, *range(256, 260)}
FILE, VDSO, ANONYMOUS = 0, 1, 4

PID, TID, CPU = 4200001, 4200002, 3
APP, LIBRARY, JIT, KERNEL = 0x400000, 0x7F0000000000, 0x7E0000000000, 0xFFFFFFFF81000000
APP_ID, LONG_ID = bytes(range(20)), bytes(range(100, 132))
PIECE = 96  # short, so that several chunks are cut

# IP TID TIME CALLCHAIN CPU PERIOD IDENTIFIER, and the flag sample_id_all.
ATTR = struct.pack("<IIQQQQQ", 1, 112, 0, 1, 0x101A7, 4, 1 << 18).ljust(112, b"\0")


class Id(int):
    pass


def scale(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def encode(value, texts):
    """A tuple is several fields, and a list is a list of rows."""
    if value is None:
        return b"\0"
    if isinstance(value, Id):
        return encode(value + 1, texts)
    if isinstance(value, int):
        return (
            bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode(value >> 7, [])
        )
    if isinstance(value, bytes):
        return encode(len(value), texts) + value
    if isinstance(value, str):
        if value in texts:
            return encode(2 + texts.index(value), texts)
        texts.append(value)
        return b"\1" + value.encode() + b"\0"
    count = encode(len(value), texts) if isinstance(value, list) else b""
    return count + b"".join([encode(part, texts) for part in value])


def padded(data):
    return data + bytes(-len(data) % 8)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sideband(kind, body, time, misc=0, pid=PID, tid=TID):
    return record(kind, padded(body) + struct.pack("<iiQQQ", pid, tid, time, CPU, 1), misc)


def mmap2(path, start, build_id=b"", pid=PID, offset=0):
    file = struct.pack("<I20s", len(build_id), build_id)
    body = struct.pack("<iiQQQ24sII", pid, pid, start, 0x10000, offset, file, 5, 2)
    misc = (1 if pid == -1 else 2) | (1 << 14 if build_id else 0)
    return sideband(10, body + path.encode() + b"\0", 0, misc, pid, pid)


def sample(time, weight, user, kernel=()):
    chain = [2**64 - 128, *kernel] * bool(kernel) + [2**64 - 512, *user]
    head = struct.pack("<QQiiQQQ", 1, [*kernel, *user][0], PID, TID, time, CPU, weight)
    return record(9, head + struct.pack(f"<Q{len(chain)}Q", len(chain), *chain), 1 if kernel else 2)


def identity(path, kind=FILE, build_id=b""):
    return path, 0, 0, kind, build_id


def named(offset, *symbols, epoch=0):
    return offset, 1, 0x1000 + offset, epoch, list(symbols)


def symbol(name, line=0, linkage_name=None):
    return name, linkage_name, "app.c" if line else None, line, 2, 0x1000, 0x100, 0


class Writer:
    """`later_fields` end each chunk, and `later_kind` follows it, as a later profkit's may."""

    def __init__(self, later_fields=(), later_kind=None, library_kind=FILE):
        self.later_fields, self.later_kind = later_fields, later_kind
        self.library = identity("/nowhere/library.so", library_kind, LONG_ID)
        self.kinds = set()

    def chunk(self, kind, *fields, time=0, pid=-1, tid=-1, flags=0):
        self.kinds.add(kind)
        data = encode((time, Id(pid), Id(tid), Id(-1), flags, *fields, *self.later_fields), [])
        records = self.pieces(kind, data)
        return records + (self.pieces(self.later_kind, b"\xff" * 150) if self.later_kind else b"")

    @staticmethod
    def pieces(kind, data):
        records = b""
        while data:
            piece, data = data[:PIECE], data[PIECE:]
            head = struct.pack("<8sHHI", b"PROFKIT", kind, bool(data), len(piece))
            records += record(65, head + padded(piece))
        return records

    def details(self, truncation=0, samples=1, epoch=0, stack=(), branches=(), payload=b""):
        return self.chunk(
            SAMPLE, truncation, samples, epoch, 0, [], list(stack), list(branches), payload
        )

    def definitions(self):
        chunk = self.chunk
        return [
            chunk(BEGIN, 1, "an independent writer"),
            chunk(SOURCE, None, flags=1),
            chunk(PROPERTY, "host", "box"),
            chunk(PROPERTY, "arch", "x86_64"),
            chunk(PROPERTY, "team", "storage", flags=1),
            chunk(COMMAND, ["app", "--twice", "--twice"]),
            chunk(STREAM, 1, Id(0), ATTR),
            chunk(EVENT, Id(0), "cpu-clock", "ns", None, None, None, scale(1), flags=1),
            chunk(EVENT, Id(1), "loads", None, "r40", None, "Reads", scale(1), flags=2),
            chunk(EVENT, Id(2), "misses", None, None, None, None, scale(1), flags=2 | 4),
            chunk(METRIC, "miss-rate", "%", "misses", "loads", None, scale(100), flags=1),
            chunk(MODULE, identity("[vdso]", VDSO), b"an image"),
        ]

    def run(self):
        chunk, details = self.chunk, self.details
        main = APP + 0x21
        return [
            chunk(SPAN, time=1000),
            sideband(3, struct.pack("<ii", PID, TID) + b"worker\0", 0),
            mmap2("[kernel.kallsyms]_text", KERNEL, APP_ID[::-1], -1, KERNEL),
            mmap2("/nowhere/app", APP, APP_ID),
            mmap2("//anon", JIT),
            chunk(MAPPING, self.library, LIBRARY, 0x10000, 0, pid=PID, tid=PID),
            mmap2("/nowhere/library.so", LIBRARY, LONG_ID[:20]),
            sample(2000, 1, [APP + 0x10, main]),
            sample(2100, 2, [main - 1], [KERNEL + 0x30]),
            details(samples=3, stack=[LIBRARY + 0x40, main], payload=b"odd"),
            sample(2200, 4, [LIBRARY + 0x40]),
            details(truncation=1, branches=[(main - 1, APP + 0x10, 1, 9)]),
            sample(2300, 8, [LIBRARY + 0x40]),
            details(epoch=7),
            sample(2400, 16, [JIT + 0x50, main]),
            sample(2500, 32, [JIT + 0x50, main]),
            sideband(2, struct.pack("<QQ", 1, 5), 2600),
            chunk(LOSS, Id(0), 6, time=2700),
            chunk(EDGE, Id(0), main - 1, LIBRARY + 0x40, 11, 2, time=2800, pid=PID, tid=TID),
            chunk(SPAN, time=9000, flags=1),
            record(68, b""),
        ]

    def ending(self):
        chunk = self.chunk
        inlined = named(0x10, symbol("inner", 3), symbol("work()", 14, "_Z4workv"))
        app = [inlined, named(0x20, symbol("main", 15))]
        jitted = [named(JIT + 0x50, symbol(f"jit{epoch}"), epoch=epoch) for epoch in (0, 7)]
        kernel = identity("[kernel.kallsyms]", 2, APP_ID[::-1])
        return [
            chunk(COUNT, Id(1), 400, 200, 8000, 4000, 0, 0, None),
            chunk(COUNT, Id(2), 100, 100, 8000, 8000, 0, 0, None),
            chunk(NOTE, 1, "the needle was stuck"),
            chunk(NAMES, identity("/nowhere/app", FILE, APP_ID), app),
            chunk(NAMES, self.library, [named(0x40, symbol("helper"))]),
            chunk(NAMES, kernel, [named(0x30, symbol("schedule"))]),
            chunk(NAMES, identity("//anon", ANONYMOUS), jitted, pid=PID),
            chunk(END),
        ]

    def data(self):
        return b"".join(self.definitions() + self.run() + self.ending())

    def file(self):
        data = self.data()
        header = struct.pack("<8s6Q48x", b"PERFILE2", 104, 128, 112, 128, 240, len(data))
        return header + struct.pack("<Q", 1) + ATTR + struct.pack("<QQ", 104, 8) + data

    def pipe(self):
        attr = record(64, ATTR + struct.pack("<Q", 1))
        return b"PERFILE2" + struct.pack("<Q", 16) + attr + self.data()
