"""The flight recorder."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import TIMEOUT, WORKLOADS, cpu_seconds, need, run, share, stack_share, wait_until
from live import SAMPLERS


@pytest.fixture
def recorder(profkit, spawn):
    """recorder(FLAG...) starts one. Its `save()` returns the path of a new file."""

    def start(*flags):
        command = (
            "record",
            "-e",
            "cpu-clock",
            "--control",
            "run.sock",
            "-o",
            "flight.data",
            *flags,
        )
        process = spawn(
            profkit.path, *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        wait_until(
            lambda: not profkit("control", "run.sock", "status", status=None).returncode, "it"
        )
        process.save = lambda: Path(profkit("control", "run.sock", "output").stdout.strip())
        started.append(process)
        return process

    started = []
    yield start
    for process in started:
        process.terminate()
        process.communicate(timeout=TIMEOUT)


def saved():
    return sorted(Path().glob("flight*"))


def let_work(pid, seconds):
    start = cpu_seconds(pid)
    wait_until(lambda: cpu_seconds(pid) >= start + seconds, "the target to work")


def launched():
    """A shell that becomes the program once it has told its pid."""
    return ("--", "sh", "-c", 'echo $$; exec "$@"', "sh")


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_file_has_the_last_moments_and_stands_alone(profkit, recorder, program, sampler):
    binary = shutil.copy(program("one_burst.c"), ".")
    process = recorder(
        "--sampler", sampler, "--backtrack", "400ms", *launched(), f"./{Path(binary).name}", 0, 600
    )
    pid = int(process.stdout.readline())
    let_work(pid, 0.9)
    assert not saved()
    paths = [process.save()]
    let_work(pid, 0.1)
    paths.append(process.save())
    os.remove(binary)
    assert (
        paths == [path.resolve() for path in saved()] and paths[0].stat().st_mode & 0o777 == 0o600
    )
    for path in paths:
        report = profkit.json("report", "-i", path, "--children")
        assert (
            report["sources"][0]["duration_ns"] == pytest.approx(4e8, rel=0.25)
            and report["events"][0]["samples"] > 50
        )
        assert (
            share(report, "steady", "inclusive") > 95 and share(report, "_start", "inclusive") > 95
        )
        assert not share(report, "burst", "inclusive") and {
            item["comm"] for item in report["items"]
        } == {"one_burst"}
        times = [
            json.loads(line)["time_ns"]
            for line in profkit("script", "-i", path, "-f", "jsonl").stdout.splitlines()
        ]
        assert max(times) <= 4e8


def test_perf_reads_a_file(profkit, recorder, program):
    need("perf")
    process = recorder("--backtrack", "200ms", *launched(), program("shares.c"), 600)
    let_work(int(process.stdout.readline()), 0.5)
    table = run(
        "perf", "report", "-i", process.save(), "--stdio", "-g", "none", "--no-children"
    ).stdout
    assert re.search(r"% +shares +shares +\[\.\] (sixty|thirty|ten)", table)


@pytest.mark.root
@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.large
def test_a_wait_that_is_older_than_the_file_keeps_its_stack(profkit, recorder, program, sampler):
    process = recorder(
        "--sampler",
        sampler,
        "--offcpu",
        "--backtrack",
        "200ms",
        *launched(),
        program("contended.c"),
        10**5,
    )
    let_work(int(process.stdout.readline()), 0.6)
    stacks = profkit.folded(
        "report", "-i", process.save(), "--event", "off-cpu", "--comms", "contended"
    )
    assert sum(stacks.values()) == pytest.approx(2e8, rel=0.1)
    assert stack_share(stacks, lambda frames: "main" in frames) > 90


def test_forked_children_and_runtimes_keep_their_names(profkit, recorder):
    code = (
        "import os\ndef spin():\n while True: pass\n"
        "if not os.fork(): print(os.getpid(), flush=True); spin()\nos.wait()"
    )
    process = recorder("--backtrack", "200ms", "--", "/usr/bin/python3", "-c", code)
    child = int(process.stdout.readline())
    try:
        let_work(child, 0.6)
        path = process.save()
    finally:
        os.kill(child, signal.SIGKILL)
    stacks = profkit.folded("report", "-i", path)
    assert stack_share(stacks, lambda frames: "spin" in frames and "_start" in frames) > 90


def test_a_signal_saves_too_and_the_end_only_if_asked(profkit, recorder):
    process = recorder("--backtrack", "1s", "--", "sleep", 600)
    process.send_signal(signal.SIGUSR2)
    wait_until(saved, "a file")
    assert profkit("control", "run.sock", "stop").stdout == "stopped\n" and len(saved()) == 1
    assert "nothing was saved" in profkit("record", "--backtrack", "1s", "true").stderr
    assert not list(Path().glob("perf*"))
    profkit(
        "record",
        "--backtrack",
        "1s",
        "--save-at-exit",
        "-z",
        "--",
        "python3",
        WORKLOADS / "interpreter.py",
        1,
    )
    (path,) = Path().glob("perf-2*Z.data")
    assert profkit.json("report", "-i", path)["events"][0]["samples"] > 20


def test_a_failed_request_leaves_the_run_going(profkit, recorder):
    Path("box").mkdir()
    process = recorder("--backtrack", "1s", "-o", "box/a.data", "--paused", "--", "sleep", 600)
    assert "nothing has been observed" in profkit("control", "run.sock", "output", status=1).stderr
    profkit("control", "run.sock", "start")
    Path("box").rmdir()
    Path("box").touch()
    assert "box/a-" in profkit("control", "run.sock", "output", status=1).stderr
    Path("box").unlink()
    assert process.save().parent.name == "box"
    assert profkit("control", "run.sock", "status").stdout == "running\n"


def test_mistakes_are_refused_at_the_start(profkit, recorder):
    for flags, cure in (
        (("-o", "-"), "a file's name"),
        (("-o", "absent/a.data"), "cannot write beside"),
        (("--set", "report.focus=x"), "filter its files instead"),
    ):
        result = profkit("record", "--backtrack", "1s", *flags, "--", "touch", "ran", status=None)
        assert result.returncode and cure in result.stderr and not Path("ran").exists()
    recorder("--", "sleep", 600)
    assert "--backtrack" in profkit("control", "run.sock", "output", status=1).stderr


def test_memory_is_flat_for_an_hours_samples(profkit, plugin):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer holds freed memory back")
    exporter = {"plugin": "backtrack", "window": "1h", "max-size": "8M", "save-at-exit": True}
    pipeline = {"collectors": [str(plugin("endless"))], "exporters": [exporter]}
    result = profkit.pipeline(pipeline, "--", "sleep", 600, status=None)
    sizes = [int(size) for size in re.findall(r"VmRSS:\s+(\d+)", result.stdout + result.stderr)]
    assert len(sizes) == 10 and sizes[-1] < sizes[0] + 1024 and sizes[0] < 32 << 10
    report = profkit.json("report", "-i", *Path().glob("perf-*"))
    assert "fitted in the flight recorder's 8 MiB" in str(report["notes"])
    assert report["items"][0]["dso"] == "/bin/endless" and report["events"][0]["samples"] > 10**4


def test_a_service_saves_the_moments_before_a_slow_request(profkit, scratch):
    source = profkit.prefix / "share" / "profkit" / "examples" / "slow-request"
    example = profkit.build_plugin(source, scratch / "sdk-slow-request") / "slow-request"
    said = run(example, env=os.environ | {"PROFKIT": str(profkit.path)}).stdout
    (path,) = re.findall(r"request 20 was slow: (.*)", said)
    assert os.listdir() == [Path(path).name]
    assert (
        share(profkit.json("report", "-i", path, "--children"), "rebuild_index", "inclusive") > 40
    )
