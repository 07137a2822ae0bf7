"""Being profiled does not change what a target can do, and its files keep their names."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import need, run, share, wait_until
from live import USERS, recorded, seen

MEBIBYTE = 1 << 20


def padded(source, name, mebibytes):
    """A copy of a program, made larger."""
    Path(name).write_bytes(Path(source).read_bytes().ljust(mebibytes * MEBIBYTE, b"\1"))
    os.chmod(name, 0o755)
    return Path(name).resolve()


def private_mounts(user):
    """The start of a command that may mount things on the folder `box`, unseen by others."""
    need("unshare", "mount")
    prefix = ("unshare", "-Urm" if user or os.geteuid() else "-m")
    os.mkdir("box")
    if run(*prefix, "mount", "-t", "tmpfs", "x", "box", status=None, **user).returncode:
        pytest.skip("mount namespaces are not allowed here")
    return prefix


def record_job(profkit, user, place, script, setup=":"):
    """Records a script from inside or outside its mount namespace, and returns the report."""
    prefix = private_mounts(user)
    record = f"{profkit.path} record -o {Path.cwd()}/perf.data --"
    Path("job").write_text(f"set -e; {script}")
    job = f"sh {Path.cwd()}/job"
    if place == "inside":
        run(*prefix, "sh", "-ec", f"{setup}; {record} {job}", **user)
    else:
        run(*record.split(), *prefix, "sh", "-ec", f"{setup}; {job}", **user)
    return profkit.json("report", "--children", "--sort", "comm,func")


def assert_named_with_stacks(report, comm):
    def weight(column, func=None):
        rows = [item for item in report["items"] if item["comm"] == comm]
        return sum(row[column][0] for row in rows if func in (None, row["func"]))

    assert weight("inclusive", "sixty") > 0.3 * weight("self") > 0
    assert weight("inclusive", "main") > 0.6 * weight("self")


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("place, folder", [("inside", "."), ("inside", "box"), ("outside", ".")])
def test_a_job_that_deletes_its_programs_keeps_its_disk(profkit, program, user, place, folder):
    """Without a build id, each program is another one."""
    source = padded(program("shares.c", "-O2", "-Wl,--build-id=none"), "source", 2)
    a = Path("box/a").resolve()
    script = f"for i in $(seq 30); do cp {source} {a}; {a} 0.01; rm {a}; done"
    setup = f"mount -t tmpfs -o size=16M x box; cd {folder}"
    assert_named_with_stacks(record_job(profkit, user, place, script, setup), "a")


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("place", ["inside", "outside"])
@pytest.mark.parametrize("mebibytes, times", [(1, 10), (40, 1)])
def test_a_job_unmounts_as_soon_as_its_program_ends(
    profkit, program, user, place, mebibytes, times
):
    source = padded(program("shares.c", "-O2", "-Wl,--build-id=none"), "source", mebibytes)
    once = f"mount -t tmpfs x box; cp {source} box/a; box/a {0.3 / times}; umount box"
    script = f"for i in $(seq {times}); do {once}; done"
    assert_named_with_stacks(record_job(profkit, user, place, script), "a")


def files_of(pid):
    """The paths that a process has open or mapped."""
    links = (os.path.realpath(fd) for fd in Path(f"/proc/{pid}/fd").glob("*"))
    return Path(f"/proc/{pid}/maps").read_text() + "\n".join(links)


@pytest.mark.parametrize("room", ["plenty", "none"])
def test_a_large_program_is_let_go_when_it_is_deleted(profkit, program, spawn, room):
    """It is too large to be copied as a precaution. `ulimit -f` leaves no room for a copy."""
    big = padded(program("shares.c"), "big", 40)
    script = f"{big} 0.3; read go; rm {big}; read go; :"
    limit = ("prlimit", f"--fsize={MEBIBYTE * 39}") if room == "none" else ()
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    recorder = spawn(*limit, profkit.path, "record", "--", "sh", "-c", script, **pipes)
    maps = Path(f"/proc/{recorder.pid}/maps")
    wait_until(lambda: str(big) in maps.read_text(), "the unwinder to map it")
    recorder.stdin.write(b"\n")
    wait_until(lambda: str(big) not in files_of(recorder.pid), "profkit to let go")
    said = recorder.communicate()[1].decode()
    assert recorder.returncode == 0 and ("without a copy" in said) == (room == "none")
    if room == "plenty":
        assert_named_with_stacks(profkit.json("report", "--children", "--sort", "comm,func"), "big")


def test_an_ordinary_recording_copies_nothing(profkit):
    wait = "sleep 0.2; ls -l /proc/$PPID/fd"
    descriptors = profkit("record", "--", "sh", "-c", wait).stdout
    assert "libc.so" in descriptors and "profkit-copy" not in descriptors


def test_copies_of_one_program_are_kept_once(profkit, program):
    script = f"for i in 1 2 3; do cp {program('shares.c')} a$i; ./a$i 0.05; done"
    report = recorded(profkit, "--", "sh", "-c", f"{script}; stat -Lc %i\\ %s /proc/$PPID/fd/*; :")
    size = program("shares.c").stat().st_size
    assert len({line for line in report["stdout"].splitlines() if line.endswith(f" {size}")}) == 1
    assert share(report, "sixty") > 30
