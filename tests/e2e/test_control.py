"""Steering a run from outside, and from inside a program through the client library."""

import contextlib
import json
import os
import signal
import socket
from pathlib import Path

import pytest
from harness import as_ordinary_user, cpu_seconds, run, share, wait_until


@pytest.fixture
def steered(profkit, program, spawn):
    """A paused recording of a busy process. Calling it sends a command."""
    target = spawn(program("shares.c"), 600)
    flags = ["-e", "cpu-clock", "--control", "run.sock", "--paused", "-p", target.pid]
    recorder = spawn(profkit.path, "record", *flags)
    wait_until(lambda: not profkit("control", "run.sock", "status", status=None).returncode, "it")

    def send(command, **options):
        return profkit("control", "run.sock", command, **options).stdout.strip()

    send.target, send.recorder = target, recorder
    return send


def work(pid, seconds):
    """Lets a process use some CPU time, and returns how much it was."""
    start = cpu_seconds(pid)
    wait_until(lambda: cpu_seconds(pid) >= start + seconds, "the target to work")
    return cpu_seconds(pid) - start


@pytest.mark.sampled
def test_only_the_time_between_start_and_pause_is_recorded(profkit, steered):
    pid = steered.target.pid
    assert steered("status") == "paused"
    least = most = 0
    for command in ("start", "resume"):
        work(pid, 0.3)
        before = cpu_seconds(pid)
        assert steered(command) == "running"
        least += work(pid, 0.2)
        assert steered("pause") == steered("pause") == "paused"
        most += cpu_seconds(pid) - before
    work(pid, 0.3)
    assert steered("stop") == "stopped"
    # The answer to stop means that the file is whole, whether or not profkit has exited.
    report = profkit.json("report")
    assert 0.8 * least < report["events"][0]["total"] / 1e9 < 1.2 * most
    assert not [note for note in report["notes"] if note["level"] == "warning"]
    assert steered.recorder.wait() == 0 and not Path("run.sock").exists()
    assert steered.target.poll() is None


@pytest.mark.root
def test_only_the_owner_may_use_the_socket(profkit, steered):
    assert Path("run.sock").stat().st_mode & 0o777 == 0o600
    for mode in (0o600, 0o666):
        Path("run.sock").chmod(mode)
        result = profkit("control", "run.sock", "stop", status=1, **as_ordinary_user())
        assert "only the user who started the run" in result.stderr
    assert steered("status") == "paused"


def test_a_socket_in_use_is_refused_and_a_silent_client_holds_nothing_up(profkit, steered):
    result = profkit("record", "--control", "run.sock", "-o", "other.data", "true", status=2)
    assert "another run or a file has that path" in result.stderr
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect("run.sock")
        assert steered("status") == "paused"


def test_a_crowd_of_silent_clients_delays_nobody(steered):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(120)]
        for client in clients:
            client.connect("run.sock")
        assert steered("start") == "running"
        # One that takes its time is still heard.
        clients[-1].sendall(b"pause\n")
        assert clients[-1].recv(99) == b"ok paused\n"
        assert steered("stop") == "stopped"


@pytest.mark.large
def test_a_suspended_run_is_not_awaited_for_ever(profkit, steered):
    steered.recorder.send_signal(signal.SIGSTOP)
    message = profkit("control", "run.sock", "stop", status=1).stderr
    assert "did not answer within 10 s" in message and "SIGCONT" in message
    steered.recorder.send_signal(signal.SIGCONT)
    assert steered.recorder.wait() == 0


def test_an_abandoned_socket_is_replaced_but_a_file_is_not(profkit):
    with socket.socket(socket.AF_UNIX) as abandoned:
        abandoned.bind("run.sock")
    assert "no run is listening" in profkit("control", "run.sock", "stop", status=1).stderr
    profkit("record", "--control", "run.sock", "true")
    Path("notes.txt").write_text("mine")
    profkit("record", "--control", "notes.txt", "true", status=2)
    assert Path("notes.txt").read_text() == "mine"
    assert "did you mean 'pause'" in profkit("control", "run.sock", "puase", status=2).stderr


@pytest.fixture(scope="module")
def example(profkit, scratch):
    source = profkit.prefix / "share" / "profkit" / "examples" / "self-profile"
    return profkit.build_plugin(source, scratch / "sdk-self-profile") / "self-profile"


def with_profkit(profkit):
    return {**os.environ, "PATH": f"{profkit.path.parent}:{os.environ['PATH']}"}


def test_a_program_profiles_only_its_second_phase(profkit, example):
    result = run(example, env=with_profkit(profkit), **as_ordinary_user())
    assert (result.stdout, result.stderr) == ("loaded\nsolved\nsaved\n", "")
    report = json.loads(profkit("report", "-i", "solve.data", "--children", "-f", "json").stdout)
    assert report["events"][0]["samples"] > 100
    assert share(report, "solve", "inclusive") > 95
    assert not {"load", "save"} & {item["func"] for item in report["items"]}


def test_the_client_gives_errors_that_a_program_can_print(profkit, example):
    result = run(example, "no/folder.data", env=with_profkit(profkit), status=1)
    assert "cannot write 'no/folder.data'" in result.stderr
    result = run(example, env={**os.environ, "PROFKIT": "/absent"}, status=1)
    assert "cannot run /absent" in result.stderr


def test_pkg_config_links_the_client(profkit, example):
    env = {**os.environ, "PKG_CONFIG_PATH": str(next(profkit.prefix.rglob("pkgconfig")))}
    flags = run("pkg-config", "--cflags", "--libs", "profkit-client", env=env).stdout.split()
    run(
        "g++",
        "-xc",
        *profkit.c_flags.split(),
        example.parent / "source" / "self-profile.c",
        *flags,
        "-o",
        "linked",
    )
    assert "pk_client_start" in run("nm", "--defined-only", "linked").stdout
