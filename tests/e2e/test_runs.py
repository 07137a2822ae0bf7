"""How a run begins and ends: exit statuses, signals, outputs, and what is left behind."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import cpu_seconds, need, share, wait_until

TO_JSON = {"collectors": ["sample"], "exporters": [{"plugin": "json", "output": "out.json"}]}


def written():
    return json.loads(Path("out.json").read_text())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


def pid_in(path):
    return int(wait_until(lambda: Path(path).exists() and Path(path).read_text(), path))


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("kill -SEGV $$", 139), ("true", 0)])
def test_the_commands_status_is_passed_on_with_the_whole_profile(profkit, program, ending, status):
    profkit.pipeline(TO_JSON, "sh", "-c", f"{program('shares.c')} 0.2; {ending}", status=status)
    assert share(written(), "sixty") > 40


@pytest.mark.parametrize("command, status", [("no-such-program", 127), ("./pipeline.yaml", 126)])
def test_a_command_that_cannot_run_leaves_earlier_outputs_alone(profkit, workdir, command, status):
    for name in ("out.json", "perf.data"):
        Path(name).write_text("earlier")
    pipeline = {**TO_JSON, "exporters": [*TO_JSON["exporters"], "perfdata"]}
    assert command in profkit.pipeline(pipeline, "--", command, status=status).stderr
    kept = {path.name: path.read_text() for path in workdir.iterdir() if path.suffix != ".yaml"}
    assert kept == {"out.json": "earlier", "perf.data": "earlier"}


@pytest.mark.parametrize(
    "number, to_group, status",
    [(signal.SIGINT, True, 130), (signal.SIGINT, False, 0), (signal.SIGTERM, False, 0)],
)
@pytest.mark.sampled
def test_a_signal_gives_the_whole_profile(profkit, program, spawn, number, to_group, status):
    user_code = {**TO_JSON, "collectors": [{"plugin": "sample", "kernel": False}]}
    Path("pipeline.yaml").write_text(json.dumps(user_code))
    command = ["sh", "-c", f"echo $$ >pid; exec {program('shares.c')} 600"]
    run = spawn(
        *(profkit.path, "run", "pipeline.yaml", *command),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    target = pid_in("pid")
    wait_until(lambda: cpu_seconds(target) > 0.3, "the target to work")
    (os.killpg if to_group else os.kill)(run.pid, number)
    assert run.wait() == status
    assert written()["events"][0]["samples"] > 200 and share(written(), "sixty") > 90
    assert not is_running(target)


def test_the_end_of_the_duration_ends_the_commands_children_too(profkit):
    command = "sleep 600 & echo $! >child; kill -STOP $!; wait"
    profkit.pipeline(TO_JSON, "-d", "1s", "sh", "-c", command)
    assert written()["meta"]["duration_ns"] >= 1e9
    assert not is_running(pid_in("child"))


def test_the_command_inherits_nothing_from_profkit(profkit):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 4096))

    probe = ["sh", "-c", "ulimit -n; ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status"]
    alone = subprocess.run(probe, capture_output=True, text=True, preexec_fn=limit).stdout
    assert profkit.pipeline(TO_JSON, "--", *probe, preexec_fn=limit).stdout == alone


def test_the_commands_output_gives_way_to_data(profkit):
    result = profkit.pipeline({"collectors": ["sample"], "exporters": ["json"]}, "echo", "hello")
    assert json.loads(result.stdout)["meta"]["command"] == ["echo", "hello"]
    assert "hello\n" in result.stderr


def test_a_failing_exporter_costs_only_its_own_output(profkit, plugin, workdir):
    Path("faulty.txt").write_text("earlier")
    exporters = [
        {"plugin": plugin("faulty", "-DFAILS_TO_WRITE"), "output": "faulty.txt"},
        {"plugin": "text", "output": "/dev/full"},
        *TO_JSON["exporters"],
    ]
    result = profkit.pipeline({**TO_JSON, "exporters": exporters}, "true", status=125)
    assert "exporter faulty: gave up half way" in result.stderr
    assert "exporter text: cannot write '/dev/full': No space left on device" in result.stderr
    assert Path("faulty.txt").read_text() == "earlier" and written()["schema"] == 1
    assert len(list(workdir.iterdir())) == 3


def test_an_output_keeps_its_mode_and_its_link(profkit):
    Path("real.json").touch(mode=0o640)
    Path("out.json").symlink_to("real.json")
    profkit.pipeline(TO_JSON, "true")
    assert Path("out.json").is_symlink() and Path("real.json").stat().st_mode & 0o777 == 0o640
    assert written()["schema"] == 1


def test_a_link_that_the_kernel_does_not_follow_is_no_output(profkit):
    Path("out.json").symlink_to("out.json")
    refused = profkit("stat", "-f", "json", "-o", "out.json", "true", status=2)
    assert "levels of symbolic links" in refused.stderr and Path("out.json").is_symlink()


def test_a_report_never_replaces_its_recording(profkit):
    profkit("record", "true")
    recording = Path("perf.data").read_bytes()
    assert "is an input too" in profkit("report", "-o", "./perf.data", status=2).stderr
    assert Path("perf.data").read_bytes() == recording


def test_a_closed_pipe_is_an_error_only_for_data(script):
    reader, writer = os.pipe()
    os.close(reader)
    profile = script("f").sample("f")
    assert profile.run(stdout=writer).stderr == ""
    assert "Broken pipe" in profile.run(exporter="json", stdout=writer, status=1).stderr
    os.close(writer)


def test_a_delay_leaves_out_the_start(profkit, program):
    command = f"{program('spin.c')} 0.01; sleep 2.5; {program('shares.c')} 0.2"
    profkit.pipeline(TO_JSON, "--delay", "2s", "sh", "-c", command)
    names = {item["comm"] for item in written()["items"]}
    assert "shares" in names and "spin" not in names


@pytest.mark.parametrize("flag", ["--exclude-threads", "--exclude-processes"])
def test_named_threads_can_be_left_out(profkit, program, flag):
    command = f"{program('spin.c')} 0.1; {program('shares.c')} 0.1"
    profkit.pipeline(TO_JSON, flag, "spin", "sh", "-c", command)
    report = written()
    assert "spin" not in {item["comm"] for item in report["items"]}
    assert (
        sum(item["samples"][0] for item in report["items"]) == report["events"][0]["samples"] > 50
    )


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-p", "4194305"], "there is no process 4194305"),
        (["--name", "no-such-name"], "--wait waits"),
        (["--name", "no-such-name", "--wait-limit", "50ms"], "no process named"),
        (["-G", "no-such-group"], "there is no cgroup"),
    ],
)
def test_a_missing_target_is_named(profkit, flags, words):
    assert words in profkit.pipeline(TO_JSON, *flags, status=1).stderr
    assert not Path("out.json").exists()


def test_a_binary_that_is_truncated_during_the_run_does_not_cost_the_profile(profkit, program):
    shutil.copy(program("shares.c"), "shrinking")
    command = f"./shrinking 0.3; {program('spin.c')} 0.3; : >shrinking"
    profkit.pipeline(TO_JSON, "sh", "-c", command)
    assert {"shrinking", "spin"} <= {item["comm"] for item in written()["items"]}


def test_a_recording_of_repeated_runs_gives_their_mean(profkit):
    exporters = [*TO_JSON["exporters"], "perfdata"]
    profkit.pipeline({"collectors": ["count"], "exporters": exporters}, "-r", 3, "true")
    stored = profkit.json("report")
    assert stored["meta"]["runs"] == 3 and stored["counters"] == written()["counters"]


@pytest.mark.large
@pytest.mark.parametrize("command", ["no-such-program", "./no-such-program"])
def test_a_wrapper_does_not_hide_a_missing_command(profkit, command):
    need("valgrind")
    result = profkit("cachemiss", "--simulate", command, status=127)
    assert command in result.stderr and result.stdout == ""
