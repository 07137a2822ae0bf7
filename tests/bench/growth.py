"""Measures how the time and memory of a report grow when one thing in its input grows tenfold."""

import os
import random
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import cost, profkit_argument
import perf_file as perf

FORK, EXIT = 7, 4
JIT_PID = 4200002  # above any real one
FUNCTION_SIZE = 64

Records = Iterator[bytes]


def stack(number: int, depth: int = 24) -> list[int]:
    """Leaf first. Stacks share their outer half."""
    chance = random.Random(number)
    inner = [perf.TEXT + 16 * chance.randrange(4096) for _ in range(depth // 2)]
    return inner + [perf.TEXT + 16 * level for level in range(depth // 2)]


def task(kind: int, pid: int, tid: int, time: int) -> bytes:
    body = struct.pack("<4iQ", pid, perf.PID, tid, perf.PID, time)
    return bytes(perf.sideband(kind, body, time=time, pid=pid))


def samples(count: int) -> Records:
    stacks = [stack(number) for number in range(1000)]
    return (perf.sample(time, stacks[time % 1000]) for time in range(1, count))


def distinct_stacks(count: int) -> Records:
    return (perf.sample(time, stack(time)) for time in range(1, count))


def processes(count: int) -> Records:
    """As in a parallel build: each forks, execs, maps its libraries, works a little and exits."""
    stacks = [stack(number) for number in range(100)]
    for pid in range(1000, 1000 + count):
        yield task(FORK, pid, pid, pid)
        yield perf.comm("cc1", pid=pid, time=pid, misc=1 << 13)
        for library in range(10):
            yield perf.mmap(f"/absent/{library}.so", perf.TEXT << library, pid=pid, time=pid)
        yield from (perf.sample(pid, stacks[(pid + n) % 100], pid=pid) for n in range(20))
        yield task(EXIT, pid, pid, pid)


def threads(count: int) -> Records:
    stacks = [stack(number) for number in range(100)]
    yield from (task(FORK, perf.PID, 1000 + number, 1) for number in range(count))
    for time in range(2, 20 * count):
        record = bytearray(perf.sample(time, stacks[time // count]))
        struct.pack_into("<I", record, 28, 1000 + time % count)
        yield bytes(record)


def mappings(count: int) -> Records:
    """Each is below the last, as the kernel places them."""
    for number in range(1, count):
        start = (1 << 46) - number * 0x20000
        yield perf.mmap(f"/absent/{number}.so", start, time=number)
        yield from (perf.sample(number, [start + 16 * n, *stack(0)]) for n in range(10))


def jit_symbols(count: int) -> Records:
    starts = range(1 << 40, (1 << 40) + count * FUNCTION_SIZE, FUNCTION_SIZE)
    lines = (f"{start:x} {FUNCTION_SIZE:x} JS:*function{start}\n" for start in starts)
    Path(f"/tmp/perf-{JIT_PID}.map").write_text("".join(lines))
    yield perf.mmap("//anon", starts[0], pid=JIT_PID, length=count * FUNCTION_SIZE)
    yield from (perf.sample(1 + n, [start + 8], pid=JIT_PID) for n, start in enumerate(starts))


GROWTHS: list[tuple[Callable[[int], Records], int, str]] = [
    (samples, 200_000, "comm,dso,func"),
    (distinct_stacks, 200_000, "comm,dso,func"),
    (processes, 5_000, "comm,dso,func"),
    (threads, 5_000, "tid,func"),
    (mappings, 5_000, "comm,dso,func"),
    (jit_symbols, 50_000, "comm,dso,func"),
]


def write(records: Records) -> None:
    body = [perf.comm("demo"), perf.mmap("/absent/demo")]
    for number, record in enumerate(records):
        body.append(record + perf.ROUND if number % 500 == 0 else record)
    Path("growth.data").write_bytes(perf.file(body))


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for make, usual, keys in GROWTHS:
            costs = []
            for count in (usual, 10 * usual):
                write(make(count))
                costs.append(cost(profkit, "report", "-i", "growth.data", "--sort", keys, rounds=3))
            name = make.__name__.replace("_", " ")
            growth = costs[1].seconds / costs[0].seconds
            print(f"{usual:8,} {name:16}{costs[0]}; tenfold {costs[1]}, time × {growth:.1f}")
    Path(f"/tmp/perf-{JIT_PID}.map").unlink()


if __name__ == "__main__":
    main()
