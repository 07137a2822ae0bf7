"""The daemon, its spool, and merging what it wrote."""

import fcntl
import json
import os
import random
import re
import resource
import shutil
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest
from harness import CONFIGS, cpu_seconds, run, wait_until

QUICK = ["--spool", "spool", "--interval", "60ms", "--duration", "30ms"]


def spooled():
    return sorted(Path("spool").glob("2*"))


def write_pipeline(**pipeline):
    Path("pipeline.yaml").write_text(json.dumps(pipeline, default=str))


@pytest.fixture
def target(spawn, program):
    """A busy process, and a pipeline that samples it."""
    process = spawn(program("shares.c"), 600)
    sample = {"plugin": "sample", "events": ["cpu-clock:u"], "stacks": "none"}
    write_pipeline(target={"pids": [process.pid]}, collectors=[sample], symbolizers=[])
    return process


@pytest.fixture
def daemon(profkit, spawn):
    """Starts a daemon, whose messages go to log.txt."""

    def start(*flags):
        with open("log.txt", "w") as log:
            return spawn(profkit.path, "daemon", "pipeline.yaml", *flags, stderr=log)

    return start


def logged(words):
    return wait_until(lambda: words in Path("log.txt").read_text(), f"'{words}' in the log")


def test_profiles_carry_their_context_and_the_oldest_go(profkit, target):
    Path("spool").mkdir()
    Path("spool/notes.txt").write_text("not the daemon's")
    flags = [*QUICK, "--iterations", 5, "--keep", 2, "--label", "service=web"]
    log = profkit("daemon", "pipeline.yaml", *flags).stderr
    written = re.findall(r"spooled (\S+)", log)
    assert len(written) == 5 and re.findall(r"removed (\S+),", log) == written[:3]
    assert sorted(os.listdir("spool")) == [*written[3:], "notes.txt"]
    meta = profkit.json("report", "-i", spooled()[0])["meta"]
    assert meta["labels"] == {"service": "web"}
    assert meta["properties"]["host"] == os.uname().nodename
    assert {"load-average", "cpu-use"} <= set(meta["properties"])


def test_the_spool_is_bounded_by_bytes(profkit, target):
    profkit("daemon", "pipeline.yaml", *QUICK, "--iterations", 1)
    bound = 5 * spooled()[0].stat().st_size // 2
    log = profkit(
        "daemon", "pipeline.yaml", *QUICK, "--iterations", 9, "--keep-bytes", bound
    ).stderr
    assert 0 < sum(path.stat().st_size for path in spooled()) <= bound and "removed" in log


def test_a_seed_chooses_the_moments_and_rounds_keep_to_their_intervals(profkit, target):
    def offsets(seed):
        flags = ["--spool", "spool", "--interval", "100ms", "--duration", "10ms", "--seed", seed]
        log = profkit("daemon", "pipeline.yaml", *flags, "--iterations", 4).stderr
        return re.findall(r"due (.*) into", log)

    first = offsets(1)
    assert len(set(first)) == 4 and offsets(1) == first != offsets(2)
    starts = [datetime.strptime(path.name[:19], "%Y%m%dT%H%M%S.%f") for path in spooled()[:4]]
    assert (starts[3] - starts[0]).total_seconds() >= 0.2


def test_every_exporter_writes_into_the_spool(profkit, program):
    exporters = ["text", {"plugin": "json", "output": "/absent/cpu.json"}, "perfdata"]
    write_pipeline(collectors=["sample"], exporters=exporters)
    flags = [*QUICK, "--iterations", 2, "--keep", 1]
    result = profkit("daemon", "pipeline.yaml", *flags, "sh", "-c", "exit 3")
    endings = [path.name.split("-", 3)[3] for path in spooled()]
    assert endings == ["cpu.json", "perfdata.data", "text.txt"] and result.stdout == ""


def test_the_enabling_file_is_read_in_every_round(daemon, target):
    daemon(*QUICK, "--enable-file", "enabled")
    logged("round 2: skipped")
    assert not spooled()
    Path("enabled").touch()
    logged("spooled")


def test_sighup_rereads_the_pipeline_and_keeps_the_old_one_if_it_is_wrong(daemon, target):
    process = daemon(*QUICK)
    logged("spooled")
    good = json.loads(Path("pipeline.yaml").read_text())
    write_pipeline(**good, exporters=["jsn"])
    process.send_signal(signal.SIGHUP)
    logged("the earlier pipeline stays")
    count = len(spooled())
    wait_until(lambda: len(spooled()) > count + 1, "more rounds")
    write_pipeline(**good, exporters=["json"])
    process.send_signal(signal.SIGHUP)
    wait_until(lambda: spooled()[-1].suffix == ".json", "a round of the new pipeline")


def test_sigterm_finishes_the_current_profile(profkit, daemon, target):
    process = daemon("--spool", "spool", "--interval", "10m", "--duration", "10m")
    wait_until(lambda: [p for p in Path("spool").glob(".*/2*") if p.stat().st_size > 4096], "data")
    began = cpu_seconds(target.pid)
    wait_until(lambda: cpu_seconds(target.pid) > began + 0.1, "the target to run")
    process.terminate()
    assert process.wait() == 0 and os.listdir("spool") == [spooled()[0].name]
    result = profkit("report", "-i", "spool", "-f", "json")
    assert json.loads(result.stdout)["events"][0]["samples"] > 0 and result.stderr == ""


def test_a_second_daemon_is_refused(profkit, daemon, target):
    daemon(*QUICK)
    logged("round 1")
    assert "another daemon" in profkit("daemon", "pipeline.yaml", *QUICK, status=1).stderr


def test_a_lock_that_is_about_to_be_released_is_waited_for(daemon, target):
    os.mkdir("spool")
    lock = os.open("spool", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    process = daemon(*QUICK, "--iterations", 1)
    time.sleep(0.2)
    os.close(lock)
    assert process.wait() == 0 and len(spooled()) == 1


def test_a_failed_upload_is_kept_and_tried_again(profkit, target):
    flags = [*QUICK, "--iterations", 2, "--upload", "cp -t sent;$(x) {}"]
    assert "will be tried again" in profkit("daemon", "pipeline.yaml", *flags).stderr
    kept = {path.name for path in spooled()}
    Path("sent;$(x)").mkdir()
    profkit("daemon", "pipeline.yaml", *flags)
    sent = set(os.listdir("sent;$(x)"))
    assert len(kept) == 2 and len(sent) == 4 and kept < sent and not spooled()


def test_an_upload_that_hangs_is_ended(profkit, target):
    upload = ["--upload", "sh", "--upload", "-c", "--upload", "sleep 600", "--upload-limit", "50ms"]
    log = profkit("daemon", "pipeline.yaml", *QUICK, "--iterations", 1, *upload).stderr
    assert "took longer than" in log and len(spooled()) == 1


@pytest.mark.parametrize("fault", ["gone", "full", "crash"])
def test_a_fault_costs_one_round(profkit, plugin, target, fault):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    if fault == "gone":
        target.kill()
    elif fault == "crash":
        write_pipeline(collectors=[{"plugin": plugin("script"), "records": ["crash"]}])
    options = {"preexec_fn": fill_disk} if fault == "full" else {}
    log = profkit("daemon", "pipeline.yaml", *QUICK, "--iterations", 3, **options).stderr
    reason = {"gone": "there is no process", "full": "File too large", "crash": "Aborted"}[fault]
    assert log.count(reason) >= 2 and "round 3 failed" in log
    assert not os.listdir("spool") or fault == "gone"


def test_kill_9_leaves_only_whole_files(profkit, daemon, target):
    chance = random.Random(1)
    finished = set()
    for _ in range(12):
        process = daemon("--spool", "spool", "--interval", "20ms", "--duration", "15ms")
        logged("collecting")
        time.sleep(chance.uniform(0, 0.15))
        process.kill()
        process.wait()
        finished |= set(re.findall(r"spooled (\S+)", Path("log.txt").read_text()))
    profkit("daemon", "pipeline.yaml", *QUICK, "--iterations", 1)
    assert finished <= set(os.listdir("spool")) == {path.name for path in spooled()}
    result = profkit("report", "-i", "spool", "-f", "json")
    assert len(json.loads(result.stdout)["sources"]) == len(spooled()) and result.stderr == ""


@pytest.mark.large
def test_500_rounds_leave_memory_and_descriptors_flat(profkit, daemon, target):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer holds on to freed memory")
    process = daemon("--spool", "spool", "--interval", "20ms", "--duration", "10ms", "--keep", 20)

    def footprint(number):
        logged(f"round {number}: due")
        status = Path(f"/proc/{process.pid}/status").read_text()
        descriptors = min(len(os.listdir(f"/proc/{process.pid}/fd")) for _ in range(50))
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]), descriptors

    (early_memory, early_descriptors), (memory, descriptors) = footprint(30), footprint(501)
    process.terminate()
    assert process.wait() == 0 and len(os.listdir("spool")) == 20
    assert "failed" not in Path("log.txt").read_text()
    assert descriptors == early_descriptors and memory < early_memory + 256


def test_a_thousand_files_merge_to_the_sum_of_their_totals(profkit, program):
    totals = []
    for host in range(4):
        label = f"rack={host % 2}"
        flags = ["-e", "cpu-clock", "--label", label, "-o", f"{host}.data"]
        profkit("record", *flags, program("shares.c"), 0.05)
        totals.append(profkit.json("report", "-i", f"{host}.data")["events"][0]["total"])
        Path(f"fleet/{host}").mkdir(parents=True)
        for copy in range(250):
            shutil.copy(f"{host}.data", f"fleet/{host}/{copy}.data")
    Path("fleet/0/damaged.data").write_bytes(b"PERFILE2" + b"\xff" * 200)

    result = profkit("report", "-i", "fleet", "-f", "json")
    report = json.loads(result.stdout)
    assert "fleet/0/damaged.data" in result.stderr
    assert report["events"][0]["total"] == 250 * sum(totals)
    assert sum(item["self"][0] for item in report["items"]) == 250 * sum(totals)
    assert [item["func"] for item in report["items"]].count("sixty") == 1
    odd = profkit.json("report", "-i", "fleet", "--label", "rack=1")
    assert odd["events"][0]["total"] == 250 * (totals[1] + totals[3])


@pytest.mark.root
def test_the_ready_pipeline_profiles_the_system(profkit, target):
    flags = ["--spool", "spool", "--interval", "1s", "--duration", "1s", "--iterations", 1]
    profkit("daemon", CONFIGS / "continuous.yaml", *flags)
    names = {item["func"] for item in profkit.json("report", "-i", "spool")["items"]}
    assert "sixty" in names


def test_the_systemd_unit_starts_a_daemon(profkit, target):
    unit = (profkit.prefix / "lib" / "systemd" / "system" / "profkit.service").read_text()
    arguments = re.search(r"^ExecStart=\S+/bin/profkit (.*)$", unit, re.M)[1]
    flags = "--interval 50ms --iterations 1"
    env = {"PIPELINE": "pipeline.yaml", "STATE_DIRECTORY": "spool", "FLAGS": flags}
    run("sh", "-c", f"{profkit.path} {arguments}", env=env)
    assert len(spooled()) == 1
