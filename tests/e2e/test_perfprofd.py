"""`daemon --perfprofd-conf`: perfprofd's file, its profiles, and the lists of its uploader."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from test_protobuf import PERFPROFD_PROFILE, decode

ENABLING = Path("perf_profile_collection_enabled.txt")
PRODUCED = Path("out/perfprofd_produced.txt")
PROCESSED = Path("perfprofd_processed.txt")
CLEAN = "sample_duration=5\nsampling_period=7000\nstack_profile=1\ndestination_directory=o ut\n"


def printed(profkit, content, **options):
    Path("a.conf").write_bytes(content if isinstance(content, bytes) else content.encode())
    return profkit("daemon", "--perfprofd-conf", "a.conf", "--print-pipeline", **options)


def test_its_defaults_and_keys_become_a_pipeline(profkit):
    defaults = printed(profkit, "").stdout
    for line in ("system: true", "duration: 3s", "period: 500000", "stacks: none", "load: true"):
        assert line in defaults
    assert "output: /data/misc/perfprofd/perf.data.encoded.0" in defaults
    chosen = printed(profkit, CLEAN + "collect_cpu_utilization=0").stdout
    for line in ("duration: 5s", "period: 7000", "stacks: dwarf", "o ut/perf.data", "load: false"):
        assert line in chosen


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        "# a note\n\n  # another\n" + CLEAN.replace("=", " =\t").replace("\n", " \n\n"),
        CLEAN.replace("=5", "=5 # seconds"),
        CLEAN.replace("=o ut", "=o ut # for the uploader"),
        CLEAN.replace("=o ut", '="o ut" # quoted').replace("=5", "='5'"),
    ],
)
def test_it_is_read_as_people_save_it(profkit, content):
    result = printed(profkit, content)
    assert (result.stdout, result.stderr) == (printed(profkit, CLEAN).stdout, "")


def test_a_bad_entry_is_named_by_its_line_and_ignored(profkit):
    entries = {
        "sample_duration=1": "from 2 to 600",
        "sampling_period=-7000": "not '-7000'",
        "collection_interval=99": "from 100 to",
        "max_unprocessed_profiles=": "from 1 to",
        "stack_profile=yes": "not 'yes'",
        "sample_duraton=9": "but has sample_duration",
        "config_directory=": "needs a path",
        "\033[2Jwords": "is not KEY=VALUE",
    }
    result = printed(profkit, CLEAN + "\n".join(entries))
    assert result.stdout == printed(profkit, CLEAN).stdout and "\033" not in result.stderr
    for number, (line, cause) in enumerate(
        zip(result.stderr.splitlines(), entries.values(), strict=True)
    ):
        assert re.search(f"warning: a.conf:{number + 5}: .*{cause}.*; the line is ignored", line)


def test_androids_own_keys_are_noted(profkit):
    keys = "perf_path only_debug_build hardwire_cpus hardwire_cpus_max_duration".split()
    keys += ["collect_camera_active", "collect_charging_state", "collect_booting"]
    result = printed(profkit, "trace_config_read=1\n" + CLEAN + "=1\n".join([*keys, ""]))
    assert result.stdout == printed(profkit, CLEAN).stdout and "warning" not in result.stderr
    assert all(f"{key} is ignored: " in result.stderr for key in keys)
    assert "a.conf:2: sample_duration is 5" in result.stderr


def test_a_file_that_cannot_be_read_is_refused(profkit):
    assert "save it as UTF-8" in printed(profkit, CLEAN.encode("utf-16"), status=2).stderr
    assert "over the limit" in printed(profkit, "#" * (2 << 20), status=2).stderr
    assert "cannot read b.conf" in profkit("daemon", "--perfprofd-conf=b.conf", status=2).stderr
    Path("a.conf").write_text("destination_directory=out")
    result = profkit("daemon", "--perfprofd-conf", "a.conf", "--keep", 3, status=2)
    assert "no flag --keep" in result.stderr and "the rest from perfprofd's file" in result.stderr


class Daemon:
    """Its interval is a year, so each round comes only when SIGHUP ends the sleep."""

    def __init__(self, spawn, profkit, *flags):
        command = (profkit.path, "daemon", "--perfprofd-conf", "a.conf", *flags)
        self.process = spawn(*command, stderr=subprocess.PIPE, text=True)

    @staticmethod
    def configure(*lines):
        usual = ("collection_interval=31536000", "use_fixed_seed=1", "sample_duration=2")
        Path("a.conf").write_text("\n".join([*usual, "destination_directory=out", *lines]))

    def read_until(self, pattern):
        return next(line for line in self.process.stderr if re.search(pattern, line))

    def round(self):
        self.due = self.read_until(": due ")
        self.process.send_signal(signal.SIGHUP)
        return self.read_until(r"round \d+")


@pytest.mark.root
@pytest.mark.large
def test_an_uploader_gets_each_profile_once(profkit, program, spawn):
    spawn(program("spin.c"), 1000)
    Daemon.configure("max_unprocessed_profiles=1", "main_loop_iterations=5")
    daemon = Daemon(spawn, profkit)
    assert f"{ENABLING} does not exist" in daemon.round()
    first_due = daemon.due
    assert "another daemon" in profkit("daemon", "--perfprofd-conf", "a.conf", status=1).stderr
    ENABLING.touch()
    assert "wrote out/perf.data.encoded.0" in daemon.round()
    assert PRODUCED.read_text() == "0\n"
    content = Path("out/perf.data.encoded.0").read_bytes()
    assert "wait for the uploader" in daemon.round()
    assert Path("out/perf.data.encoded.0").read_bytes() == content

    PROCESSED.write_text("0\r\n")
    assert "wrote out/perf.data.encoded.1" in daemon.round()
    assert sorted(os.listdir("out")) == ["perf.data.encoded.1", PRODUCED.name]
    ENABLING.unlink()
    daemon.round()
    assert daemon.process.wait() == 0 and PRODUCED.read_text() == "1\n"

    # After a restart no number comes again, whether its file still waits or has been sent.
    ENABLING.touch()
    PROCESSED.write_text("0\n7\n")
    daemon = Daemon(spawn, profkit)
    assert daemon.read_until(": due ") == first_due
    Daemon.configure("main_loop_iterations=1", "stack_profile=1")
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.process.wait() == 0 and PRODUCED.read_text() == "1\n8\n"
    assert os.path.getsize("out/perf.data.encoded.8")


@pytest.mark.parametrize(
    "content, left, warning",
    [
        ("\ufeff12 \r\n\r\n3".encode(), [1], None),
        ("12\n".encode("utf-16-le"), [1, 3, 12], ":1: it has zero bytes, as UTF-16 does"),
        ("12\n".encode("utf-16"), [1, 3, 12], ":1: it has zero bytes, as UTF-16 does"),
        (b"3\n1,12\n", [1, 12], ":2: a word that is not a file's number"),
    ],
    ids=["windows", "no mark", "utf-16", "commas"],
)
def test_only_files_that_are_clearly_listed_are_removed(profkit, spawn, content, left, warning):
    Path("out").mkdir()
    for number in (1, 3, 12):
        Path(f"out/perf.data.encoded.{number}").touch()
    PROCESSED.write_bytes(content)
    Daemon.configure()
    daemon = Daemon(spawn, profkit, "-p", os.getpid())
    said = daemon.read_until("warning|: due ")
    assert f"{PROCESSED}{warning}" in said if warning else "warning" not in said
    if warning:
        daemon.read_until(": due ")
    assert PRODUCED.read_text().split() == [str(number) for number in left]


@pytest.mark.large
@pytest.mark.parametrize("stacks", [0, 1])
def test_protoc_reads_a_round(profkit, program, spawn, stacks):
    target = spawn(program("spin.c"), 1000)
    Daemon.configure(f"stack_profile={stacks}")
    ENABLING.touch()
    daemon = Daemon(spawn, profkit, "-p", target.pid)
    assert "wrote" in daemon.round()
    daemon.process.terminate()
    assert daemon.process.wait() == 0
    content = Path("out/perf.data.encoded.0").read_bytes()
    profile = decode(profkit, "perfprofd.proto", PERFPROFD_PROFILE, content)
    (spin,) = profile["programs"]
    assert spin["name"] == ["spin"] and profile["total_samples"][0] > 100
    assert 0 < profile["cpu_utilization"][0] <= 100 and profile["sys_load_average"]
    depths = [
        len(row["address"]) for module in spin["modules"] for row in module["address_samples"]
    ]
    assert (max(depths) > 2) == bool(stacks)
