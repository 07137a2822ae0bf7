"""Builds small perf.data files, for what no recorder on a test machine writes."""

import struct
import subprocess

IP, TID, TIME, CALLCHAIN, PERIOD, RAW, BRANCHES = 1, 2, 4, 0x20, 0x100, 0x400, 0x800
IDENTIFIER = 0x10000
USUAL = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN
FREQUENCY, SAMPLE_ID_ALL, CONTEXT_SWITCH = 1 << 10, 1 << 18, 1 << 26
HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
KERNEL, USER = 1, 2
KERNEL_CONTEXT, USER_CONTEXT, DEFERRED_CONTEXT = 2**64 - 128, 2**64 - 512, 2**64 - 640
PID = 70
TEXT = 0x400000
HEADER_SIZE = 104
ROUND = struct.pack("<IHH", 68, 0, 8)


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def name(text):
    data = text.encode(errors="surrogateescape") + b"\0"
    return data + bytes(-len(data) % 8)


def string(text):
    return struct.pack("<I", len(name(text))) + name(text)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sideband(kind, body=b"", misc=0, time=0, pid=PID, event=1):
    return record(kind, body + struct.pack("<IIQQ", pid, pid, time, event), misc)


def comm(text, pid=PID, **trailer):
    return sideband(3, struct.pack("<II", pid, pid) + name(text), pid=pid, **trailer)


def mmap(path, start=TEXT, pid=PID, misc=USER, length=0x10000, offset=0, **trailer):
    body = struct.pack("<iiQQQ", pid, pid, start, length, offset) + name(path)
    return sideband(1, body, misc, **trailer)


def sample(time, stack=(TEXT + 0x10,), period=1, event=1, pid=PID, misc=USER, more=b""):
    fields = struct.pack("<QQIIQQ", event, stack[0], pid, pid, time, period)
    context = [USER_CONTEXT] if misc == USER else []
    return record(9, fields + words(len(context) + len(stack), *context, *stack) + more, misc)


def deferring_sample(time, cookie, kernel_stack=(), period=1, event=1, pid=PID):
    """A sample whose user stack comes later. Without a kernel stack it is at TEXT + 0x10."""
    ip = kernel_stack[0] if kernel_stack else TEXT + 0x10
    chain = [KERNEL_CONTEXT, *kernel_stack] * bool(kernel_stack) + [DEFERRED_CONTEXT, cookie]
    fields = struct.pack("<QQIIQQ", event, ip, pid, pid, time, period)
    return record(9, fields + words(len(chain), *chain), KERNEL if kernel_stack else USER)


def deferred_chain(time, cookie, stack, pid=PID):
    return sideband(22, words(cookie, len(stack), *stack), USER, time, pid)


def event(label, kind=SOFTWARE, config=0, fields=USUAL, flags=0, read_format=0, size=112):
    attr = struct.pack(
        "<IIQQQQQ", kind, size, config, 1, fields, read_format, flags | SAMPLE_ID_ALL
    )
    return label, attr.ljust(size, b"\0")


def compressed(data, kind, piece):
    """One zstd stream, cut into records of type 81 or 83 wherever `piece` bytes are full."""
    packed = subprocess.check_output(["zstd", "-c"], input=data)
    pieces = [packed[at:][:piece] for at in range(0, len(packed), piece)]
    if kind == 83:
        pieces = [words(len(part)) + part + bytes(-len(part) % 8) for part in pieces]
    return b"".join(record(kind, part) for part in pieces)


def event_names(events):
    rows = [
        attr + struct.pack("<I", 1) + string(label) + words(number)
        for number, (label, attr) in enumerate(events, 1)
    ]
    return struct.pack("<II", len(events), len(events[0][1])) + b"".join(rows)


def file(records, events=(event("cpu-clock"),), features=None):
    """The events get the ids 1, 2 and so on."""
    data = b"".join(records)
    features = dict(sorted({12: event_names(events), **(features or {})}.items()))
    ids = words(*range(1, len(events) + 1))
    attrs = b"".join(attr + words(HEADER_SIZE + 8 * n, 8) for n, (_, attr) in enumerate(events))
    start = HEADER_SIZE + len(ids) + len(attrs)
    header = b"PERFILE2" + words(HEADER_SIZE, len(attrs) // len(events))
    header += words(HEADER_SIZE + len(ids), len(attrs), start, len(data), 0, 0)
    header += sum(1 << bit for bit in features).to_bytes(32, "little")
    table, offset = b"", start + len(data) + 16 * len(features)
    for content in features.values():
        table += words(offset, len(content))
        offset += len(content)
    return header + ids + attrs + data + table + b"".join(features.values())


def pipe(records, events=(event("cpu-clock"),)):
    attrs = [record(64, attr + words(number)) for number, (_, attr) in enumerate(events, 1)]
    names = record(80, words(12) + event_names(events))
    return b"PERFILE2" + words(16) + b"".join([*attrs, names, *records])


def walk(data):
    """The offset, type and size of each whole record in the file format."""
    offset, size = struct.unpack_from("<QQ", data, 40)
    end = min(offset + size, len(data)) if size else len(data)
    while offset + 8 <= end:
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        if offset + size > end:
            return
        yield offset, kind, size
        offset += size
