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


@pytest.mark.parametrize("user", USERS)
def test_an_attached_process_is_ended_and_its_file_system_unmounted(profkit, program, user):
    script = f"""mount -t tmpfs x box; cp {program("shares.c")} box/a; box/a 1000 & target=$!
        trap 'kill $target || :' EXIT
        until grep -q box/a /proc/$target/maps; do sleep 0.01; done
        {profkit.path} record -p $target & recorder=$!
        until grep -qs drain /proc/$recorder/task/*/comm; do sleep 0.01; done
        sleep 0.3; kill $target; wait $target || :; umount box; wait $recorder"""
    run(*private_mounts(user), "sh", "-ec", script, **user)
    assert_named_with_stacks(profkit.json("report", "--children", "--sort", "comm,func"), "a")


@pytest.mark.root
def test_a_later_file_with_the_same_path_and_inode_is_left_alone(profkit, program):
    """profkit is stopped until the first program's file system has given way to another."""
    first, second = (program(name, "-Wl,--build-id=none") for name in ("shares.c", "nap.c"))
    script = f"""kill -STOP $PPID; mount -t tmpfs x box; cp {first} box/a; box/a 0.05; umount box
        mount -t tmpfs x box; cp {second} box/a; kill -CONT $PPID; sleep 0.4; umount box"""
    report = record_job(profkit, {}, "inside", script)
    assert {item["func"][:2] for item in report["items"] if item["comm"] == "a"} >= {"a+"}
    assert not {"compute", "rest"} & seen(report)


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


def state_of_target(*launcher):
    """What a command inherits, from a parent in an unusual state."""

    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        for kind, soft in ((resource.RLIMIT_NOFILE, 900), (resource.RLIMIT_MEMLOCK, 32 << 10)):
            resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))
        os.umask(0o027)

    pattern = r"^(Sig(Blk|Ign)|Umask|Cpus_allowed|NoNewPrivs|NSpgid|NSsid|Max |[A-Z_]+=)"
    commands = [
        ("grep", "-ahzE", "", "/proc/self/environ"),
        ("grep", "-hE", pattern, "/proc/self/status", "/proc/self/limits"),
        ("ls", "/proc/self/fd"),
        ("nice",),
        ("cat",),
    ]
    options = {"preexec_fn": prepare, "input": "typed", "env": {"PATH": os.environ["PATH"]}}
    options["env"] |= {name: value for name, value in os.environ.items() if "SAN_OPT" in name}
    return [run(*launcher, *command, **options).stdout for command in commands]


@pytest.mark.parametrize(
    "command", ["record", "record --offcpu", "stat -o counts", "stat -o counts --per thread -I 10"]
)
def test_a_command_inherits_what_it_would_alone(profkit, command):
    assert state_of_target(profkit.path, *command.split(), "--") == state_of_target()


SIMULATE = ("cachemiss", "--simulate", "-o", "table", "--")


@pytest.mark.large
def test_a_simulated_command_gets_only_valgrinds_own_variables(profkit):
    need("valgrind")
    alone = set(run("env").stdout.splitlines())
    added = set(profkit(*SIMULATE, "env").stdout.splitlines()) - alone
    assert {line.split("=")[0] for line in added} <= {"LD_PRELOAD", "VALGRIND_LIB"}


@pytest.mark.large
def test_a_simulated_job_unmounts_as_soon_as_its_program_ends(profkit, program):
    need("valgrind")
    script = f"mount -t tmpfs x box; cp {program('shares.c')} box/a; box/a 0.6; umount box"
    run(*private_mounts({}), profkit.path, *SIMULATE, "sh", "-ec", script)
    assert "sixty" in Path("table").read_text()


@pytest.mark.large
def test_a_simulated_command_can_run_a_set_user_id_program(profkit):
    need("valgrind")
    os.chmod(shutil.copy(shutil.which("echo"), "privileged"), 0o4755)
    environment = os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    result = profkit(*SIMULATE, "sh", "-c", "privileged ran; exit 3", env=environment, status=3)
    assert result.stdout == "ran\n" and "gain privileges (1)" in result.stderr


@pytest.mark.large
@pytest.mark.parametrize("ending", ["exit", "kill -9 $PPID"])
def test_a_simulated_process_outlives_profkit(profkit, ending):
    need("valgrind")
    os.mkfifo("go")
    os.mkdir("temporary")
    script = f"(read line <go; /bin/echo ok >late) >/dev/null 2>&1 & {ending}"
    environment = os.environ | {"TMPDIR": str(Path("temporary").resolve())}
    profkit(*SIMULATE, "sh", "-c", script, env=environment, status=None)
    Path("go").write_text("now\n")
    wait_until(lambda: not os.listdir("temporary"), "the simulation's folder to be removed")
    assert Path("late").read_text() == "ok\n"
