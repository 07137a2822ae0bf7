"""Sampling what is already running: each kind of target, and files that are out of reach."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import cpu_seconds, need, run, share, stack_share, wait_until
from live import USERS, recorded, seen, start_team, tid_of, two_cpus

BRIEFLY = ("-d", 0.4)


def start_recorder(profkit, spawn, *arguments):
    """Returns when it has described the target and is about to sample."""
    recorder = spawn(profkit.path, "record", *arguments)
    tasks = Path(f"/proc/{recorder.pid}/task")
    wait_until(
        lambda: any((task / "comm").read_text() == "profkit-drain\n" for task in tasks.iterdir()),
        "the recorder",
    )
    return recorder


def stop_after_more_work(recorder, process):
    enough = cpu_seconds(process.pid) + 0.3
    wait_until(lambda: cpu_seconds(process.pid) > enough, "the target to work")
    recorder.terminate()
    recorder.wait()


@pytest.mark.parametrize("user", USERS)
def test_a_process_with_its_threads(profkit, program, spawn, user):
    team = start_team(spawn, program, "pair", **user)
    profkit("record", "-p", team.pid, *BRIEFLY, **user)
    stacks = profkit.folded("report")
    assert {frames[0] for frames in stacks} == {"left", "right"}
    assert stack_share(stacks, lambda frames: frames[0] in frames[2:]) > 98


def test_several_processes(profkit, program, spawn):
    pids = {start_team(spawn, program, "idle", 1).pid for _ in range(2)}
    report = recorded(profkit, "-p", ",".join(map(str, pids)), *BRIEFLY, sort="pid")
    assert seen(report, "pid") == pids


def test_a_process_by_name(profkit, program, spawn):
    name = f"named{os.getpid()}"
    spawn(shutil.copy(program("shares.c"), f"./{name}"), 1000)
    assert share(recorded(profkit, "--name", name, *BRIEFLY), "sixty", "inclusive") > 80


def test_a_process_whose_main_thread_has_ended(profkit, program, spawn):
    team = start_team(spawn, program, "orphans")
    wait_until(lambda: ") Z" in Path(f"/proc/{team.pid}/stat").read_text(), "the main thread's end")
    assert {"left", "right"} <= seen(recorded(profkit, "-p", team.pid, *BRIEFLY))


def test_one_thread_running_code_that_another_loads(profkit, program, spawn):
    library = program("loadable.c", "-O2", "-shared", "-fPIC")
    team = start_team(spawn, program, "late", library, stdin=subprocess.PIPE)
    recorder = start_recorder(profkit, spawn, "--offcpu", "-t", tid_of(team, "left"))
    team.stdin.write(b"\n")
    team.stdin.close()
    stop_after_more_work(recorder, team)
    report = profkit.json("report", "--sort", "comm,func")
    assert seen(report, "comm") == {"left"}
    assert "spinner" in seen(report)


@pytest.mark.large
def test_attaching_never_trips_over_threads_that_come_and_go(profkit, program, spawn):
    team = start_team(spawn, program, "churn")
    for _ in range(20):
        profkit("record", "-p", team.pid, "-d", "1ms", "--ring-size", "128K")
        profkit("stat", "-p", team.pid, "-d", "1ms")
    assert "brief" in seen(recorded(profkit, "-p", team.pid, "-F", 5000, *BRIEFLY))


@two_cpus
def test_chosen_cpus(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    first, second = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(tid_of(team, "left"), {first})
    os.sched_setaffinity(tid_of(team, "right"), {second})
    report = recorded(profkit, "-C", second, "-p", team.pid, *BRIEFLY, sort="cpu,comm")
    assert {(item["cpu"], item["comm"]) for item in report["items"]} == {(second, "right")}


@pytest.mark.root
def test_the_whole_system(profkit, program, spawn):
    start_team(spawn, program, "idle", 1)
    report = recorded(profkit, "-a", "--", program("shares.c"), 0.2)
    named = {(item["comm"], item["func"]) for item in report["items"]}
    assert {("team", "left"), ("team", "main"), ("shares", "sixty")} <= named


@pytest.mark.root
def test_a_cgroup_with_a_process_that_joins_later(profkit, program, cgroup, spawn):
    member = start_team(spawn, program, "idle", 1)
    (cgroup / "inner" / "cgroup.procs").write_text(str(member.pid))
    joining = spawn(program("shares.c"), 1000)
    spawn(program("nap.c"), 1000, 0)
    recorder = start_recorder(profkit, spawn, "-G", cgroup)
    (cgroup / "cgroup.procs").write_text(str(joining.pid))
    stop_after_more_work(recorder, joining)
    report = profkit.json("report", "--children", "--sort", "comm,func")
    assert seen(report, "comm") == {"team", "shares"}
    assert share(report, "left", "inclusive") + share(report, "sixty", "inclusive") > 90


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_binary_that_was_replaced_before_the_attach(profkit, program, spawn, user, build_id):
    flags = ("-O2", f"-Wl,--build-id={build_id}")
    running = spawn(shutil.copy(program("shares.c", *flags), "./a"), 1000, **user)
    os.unlink("a")
    shutil.copy(program("nap.c", *flags), "a")
    report = recorded(profkit, "-p", running.pid, *BRIEFLY, **user)
    assert share(report, "sixty") > 80 and share(report, "main", "inclusive") > 98


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("attach", [True, False])
def test_a_binary_in_another_mount_and_pid_namespace(profkit, program, spawn, user, attach):
    need("unshare")
    contained = ("unshare", "-Urmpf", "--kill-child", "sh", "-c")
    os.mkdir("box")
    if run(*contained, "mount -t tmpfs x box", status=None, **user).returncode:
        pytest.skip("user namespaces are not allowed here")
    shutil.copy(program("nap.c"), "box/a")
    script = f"mount -t tmpfs x box; cp {program('shares.c')} box/a; exec box/a"
    if attach:
        outer = spawn(*contained, script + " 1000", **user)
        children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
        pid = int(wait_until(children.read_text, "the container"))
        wait_until(lambda: Path(f"/proc/{pid}/comm").read_text() == "a\n", "its program")
        report = recorded(profkit, "-p", pid, *BRIEFLY, **user)
    else:
        report = recorded(profkit, "--", *contained, script + " 0.4", **user)
    assert share(report, "sixty", "inclusive") > 45 and "compute" not in seen(report)


@pytest.fixture
def server(program, spawn):
    server = spawn(program("workers.c"), "--some", "arguments", stdout=subprocess.PIPE)
    assert server.stdout.readline() == b"ready\n"
    return server


def test_workers_that_are_processes_get_a_hint_and_a_flag(profkit, server):
    alone = recorded(profkit, "-d", "0.1s", "-p", server.pid)
    assert "has started 1 other process; --descendants" in alone["stderr"]
    assert "serve" not in seen(alone)
    family = recorded(profkit, "-d", "0.5s", "-p", server.pid, "--descendants")
    assert "serve" in seen(family) and "--descendants" not in family["stderr"]
    assert "needs processes" in profkit("record", "--descendants", "true", status=2).stderr


def test_a_rewritten_title_is_the_command(profkit, server):
    report = recorded(profkit, "-d", "0.1s", "-p", server.pid)
    assert report["sources"][0]["command"] == ["server *:6379"]
