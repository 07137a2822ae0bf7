"""A fleet in ClickHouse: how fast recordings are pushed and reported on, and what they take there.

The daemon records five real programs, in short rounds that have the 1,000 samples of a usual round
of one busy core. Each of 100 hosts runs one of ten services, and gets 100 copies of such rounds.
"""

import datetime
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import cost, profkit_argument
from clickhouse import Database, Server
from harness import CONFIGS, WORKLOADS, run

HOSTS, ROUNDS, SERVICES = 100, 100, 10
FREQUENCY, SAMPLES, REAL_ROUNDS = 10000, 1000, 30
ROUNDS_A_DAY = 288
FIRST_ROUND = datetime.datetime(2026, 1, 31, 20)
PROGRAMS = [
    f"/usr/bin/python3 {WORKLOADS}/interpreter.py 100",
    "echo '#include <regex>\nstd::regex r(\"a\");' | g++ -O2 -x c++ -c -o /dev/null -",
    "tar c /usr/include 2>/dev/null | xz -1 >/dev/null",
    f"node {WORKLOADS}/node/kinds.js",
    "grep -r no-such-text /usr/include /usr/share/doc | sort",
]


def rounds_of(profkit: Path, program: str) -> list[bytes]:
    length = f"{SAMPLES / FREQUENCY}s"
    times = ("--interval", length, "--duration", length, "--iterations", REAL_ROUNDS)
    labels = ("--label", "service=SSSS", "--label", "host=HHHH")
    rate = ("--set", f"sample.frequency={FREQUENCY}", "--cpus", 0)
    loop = ["taskset", "-c", "0", "sh", "-c", f"while :; do {program}; done >/dev/null 2>&1"]
    with subprocess.Popen(
        loop, start_new_session=True
    ) as load, tempfile.TemporaryDirectory() as spool:
        try:
            run(
                profkit,
                "daemon",
                CONFIGS / "continuous.yaml",
                "--spool",
                spool,
                *times,
                *labels,
                *rate,
            )
        finally:
            os.killpg(load.pid, signal.SIGKILL)
        return [path.read_bytes() for path in Path(spool).glob("*.data")]


def write_fleet(profkit: Path) -> None:
    """Labels and dates have a fixed length, so a copy can get others."""
    programs = [rounds_of(profkit, program) for program in PROGRAMS]
    for host in range(HOSTS):
        service = host % SERVICES
        folder = Path(f"fleet/s{service:03}/h{host:03}")
        folder.mkdir(parents=True)
        for number in range(ROUNDS):
            data = programs[service % len(programs)][(host + 7 * number) % REAL_ROUNDS]
            started = FIRST_ROUND + datetime.timedelta(minutes=5 * number, seconds=host)
            at = data.index(b"started") + len("started") + 2
            assert data[at + 19 : at + 20] == b"Z", data[at - 10 : at + 25]
            data = data[:at] + f"{started:%FT%T}".encode() + data[at + 19 :]
            data = data.replace(b"SSSS", b"s%03d" % service).replace(b"HHHH", b"h%03d" % host)
            (folder / f"{number}.data").write_bytes(data)


def measure_pushes(profkit: Path, fleet: Database) -> None:
    count = HOSTS * ROUNDS
    size = sum(path.stat().st_size for path in Path("fleet").rglob("*.data"))
    first = cost(profkit, "push", fleet, "fleet", rounds=1)
    print(f"{count:,} recordings, {size / count / 1024:.0f} KiB each")
    print(f"push of the folder        {first}  {count / first.seconds:.0f} a second")
    print(f"the same again            {cost(profkit, 'push', fleet, 'fleet', rounds=1)}")
    other, files = Database(fleet.server), sorted(Path("fleet/s000/h000").iterdir())
    began = time.perf_counter()
    for path in files:
        run(profkit, "push", other, path)
    print(f"one by one, as a daemon   {len(files) / (time.perf_counter() - began):.0f} a second")


def measure_storage(fleet: Database) -> None:
    for table in ("frames", "stacks", "samples", "recordings"):
        fleet.sql(f"OPTIMIZE TABLE db.{table} FINAL")
        where = f"active AND database = '{fleet.name}' AND table = '{table}'"
        sums = fleet.sql(f"SELECT sum(rows), sum(bytes_on_disk) FROM system.parts WHERE {where}")
        rows, size = map(int, sums.split())
        daily = size / (HOSTS * ROUNDS) * ROUNDS_A_DAY / 1024
        print(
            f"{table:10} {rows:10,} rows {size / rows:6.1f} bytes each"
            f" {daily:6.0f} KiB a host and day"
        )


def measure_reports(profkit: Path, fleet: Database) -> None:
    for service in (f"s{number:03}" for number in range(len(PROGRAMS))):
        url, folder = f"{fleet}?service={service}", f"fleet/{service}"
        stacks = [run(profkit, "report", "-i", i, "-f", "folded").stdout for i in (url, folder)]
        if sorted(stacks[0].splitlines()) != sorted(stacks[1].splitlines()):
            sys.exit(f"{service}: the URL and the folder differ")
        ours, files = cost(profkit, "report", "-i", url), cost(profkit, "report", "-i", folder)
        print(
            f"report on {service}: URL {ours}, its files {files},"
            f" {files.seconds / ours.seconds:.1f}x"
        )
    whole = ("report", "-i", "fleet", "--labels", "service=s000")
    print(f"s000 from all the files   {cost(profkit, *whole, rounds=1)}")
    print(f"one host of s000          {cost(profkit, 'report', '-i', f'{fleet}?host=h000')}")
    print(f"all services              {cost(profkit, 'report', '-i', fleet)}")
    sides = [f"{fleet}?service={service}" for service in ("s000", "s005")]
    print(f"diff of two services      {cost(profkit, 'diff', *sides)}")
    print(f"cost by hour              {cost(profkit, 'fleet', 'cost', sides[0], 'parse')}")


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        os.chdir(folder)
        write_fleet(profkit)
        fleet = Database(server)
        measure_pushes(profkit, fleet)
        measure_storage(fleet)
        measure_reports(profkit, fleet)


if __name__ == "__main__":
    main()
