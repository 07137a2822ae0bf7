"""Makes the perf.data that a PMU with branch records would, by single-stepping x86-64 code."""

import re
import struct
from pathlib import Path

from harness import run

PID = 4242
DEPTH = 16
LONGEST_INSTRUCTION = 15
PERIOD = 1000

RECORD_COMM, RECORD_SAMPLE, RECORD_MMAP2 = 3, 9, 10
MISC_USER = 2
SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x100 | 0x800  # ip, tid, time, period, branch stack
SAMPLE_ID_ALL = 1 << 18
BRANCH_USER_ANY = 0x1 | 0x8
MISPREDICTED, PREDICTED = 1, 2


def _code_mappings(maps):
    """(start, end, offset, inode, path) of each file's executable part."""
    found = re.findall(r"^(\w+)-(\w+) r-xp (\w+) \S+ (\d+) +(/.*)$", maps, re.M)
    return [(int(a, 16), int(b, 16), int(c, 16), int(i), path) for a, b, c, i, path in found]


def _successors(program, mappings):
    """For each instruction of the program, at its runtime address, where it goes if not taken."""
    listing = run("objdump", "-d", "--insn-width=16", program).stdout
    headers = run("readelf", "-lW", program).stdout
    offset, address = re.search(r"LOAD +0x(\w+) 0x(\w+) .* R E", headers).groups()
    start, _, mapped_offset, *_ = next(m for m in mappings if m[4] == str(program.resolve()))
    bias = start - mapped_offset + int(offset, 16) - int(address, 16)
    return {
        int(at, 16) + bias: None if jump else int(at, 16) + bias + len(code.split())
        for at, code, jump in re.findall(r"^ +(\w+):\t([0-9a-f ]+)\t(jmp)?", listing, re.M)
    }


def _taken_branches(trace, successors):
    for here, there in zip(trace, trace[1:]):
        if here in successors:
            if there != successors[here]:
                yield here, there
        elif not 0 <= there - here <= LONGEST_INSTRUCTION:  # near enough, in the C library
            yield here, there


def _record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, MISC_USER, 8 + len(body)) + body


def _sideband(kind, fields, name):
    name = name.encode() + b"\0"
    thread = struct.pack("<II", PID, PID)
    return _record(kind, thread + fields + name + bytes(-len(name) % 8) + thread + bytes(8))


def _sample(time, branches):
    body = struct.pack("<QIIQQQ", branches[-1][1], PID, PID, time, PERIOD, len(branches))
    for place, (source, target) in enumerate(reversed(branches)):
        body += struct.pack("<QQQ", source, target, PREDICTED if place % 5 else MISPREDICTED)
    return _record(RECORD_SAMPLE, body)


def _file(data):
    attr = struct.pack("<IIQQQQQ", 0, 80, 0, PERIOD, SAMPLE_TYPE, 0, SAMPLE_ID_ALL)
    attr += bytes(24) + struct.pack("<Q", BRANCH_USER_ANY) + bytes(16)
    sections = struct.pack("<6Q", 104, len(attr), 104 + len(attr), len(data), 0, 0)
    return b"PERFILE2" + struct.pack("<QQ", 104, len(attr)) + sections + bytes(32) + attr + data


def record_branches(stepper, program, *arguments, output="branches.data"):
    """Every taken branch is in exactly one sample. Returns the samples, each oldest first."""
    program = Path(program)
    maps, addresses = run(stepper, program.resolve(), *arguments, "stop").stdout.split("\n\n")
    mappings = _code_mappings(maps)
    trace = [int(address, 16) for address in addresses.split()]
    branches = list(_taken_branches(trace, _successors(program, mappings)))
    samples = [branches[first : first + DEPTH] for first in range(0, len(branches), DEPTH)]

    data = _sideband(RECORD_COMM, b"", program.name[:15])
    for start, end, offset, inode, path in mappings:
        fields = struct.pack("<QQQQQQII", start, end - start, offset, 0, inode, 0, 5, 2)
        data += _sideband(RECORD_MMAP2, fields, path)
    data += b"".join(_sample(1000 * (n + 1), sample) for n, sample in enumerate(samples))
    Path(output).write_bytes(_file(data))
    return samples
