"""The daemon when things go wrong: it loses no more than it must, and one fault delays nothing."""

import json
import os
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import need, run, wait_until

QUICK = ["--spool", "spool", "--interval", "40ms", "--duration", "10ms"]
ENDLESS = ["--spool", "spool", "--interval", "10m", "--duration", "10m"]
OWN_FILES = "-DFLAGS=PK_EXPORTER_OWN_FILES"
# Leaves a process that has lost its parent and its session, and waits.
LINGER = "(setsid sleep 600 & echo $! $$ > pids; mv pids launched); exec sleep 600"
BUSY = LINGER.replace("exec sleep 600", "while :; do :; done")


def spooled():
    return sorted(path.name for path in Path("spool").glob("2*"))


def written(log):
    return re.findall(r"spooled (\S+)", log)


def log():
    return Path("log.txt").read_text()


def logged(words, times=1):
    wait_until(lambda: log().count(words) >= times, f"'{words}' in the log")


def stock(count, year=2020):
    """Puts rounds of 100 bytes in the spool, and returns their names."""
    Path("spool").mkdir(exist_ok=True)
    names = [f"{year}0101T0000{n:02}.000Z-web1-{n:012x}.txt" for n in range(count)]
    for name in names:
        Path("spool", name).write_text("x" * 100)
    return names


def upload(script):
    """Flags for an upload by the shell, which has the file in $0."""
    return ["--upload", "sh", "--upload", "-c", "--upload", script]


def pids_in(name):
    path = Path(name)
    return wait_until(lambda: path.exists() and path.read_text().split(), f"pids in {name}")


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.fixture(autouse=True)
def pipeline(workdir, spawn, plugin):
    """Writes a pipeline that watches an idle process, and whose exporter takes these options."""
    idle = spawn("sleep", 600)

    def write(*exporters, **options):
        sample = {"plugin": "sample", "events": ["cpu-clock:u"], "stacks": "none"}
        document = {
            "target": {"pids": [idle.pid]},
            "collectors": [sample],
            "symbolizers": [],
            "exporters": exporters or [{"plugin": plugin("unruly"), **options}],
        }
        Path("pipeline.yaml").write_text(json.dumps(document, default=str))

    write()
    Path("sent").mkdir()
    return write


@pytest.fixture
def rounds(profkit):
    """Runs a daemon for so many rounds, and returns its messages."""

    def go(count, *flags, **options):
        arguments = ["daemon", "pipeline.yaml", *QUICK, "--iterations", count, *flags]
        return profkit(*arguments, **options).stderr

    return go


@pytest.fixture
def daemon(profkit, spawn):
    """Starts a daemon in a process group of its own. Its messages go to log.txt."""

    def start(*flags):
        with open("log.txt", "w") as file:
            command = [profkit.path, "daemon", "pipeline.yaml", *flags]
            return spawn(*command, stderr=file, start_new_session=True)

    return start


def test_a_round_larger_than_the_spool_displaces_no_other(pipeline, rounds):
    old = stock(5)
    pipeline(bytes=2000)
    messages = rounds(1, "--keep-bytes", 1000, "--keep", 5)
    assert spooled() == old
    assert re.search(rf"warning: removed {written(messages)[0]}, .*raise --keep-bytes", messages)


def test_a_round_larger_than_the_spool_is_still_uploaded(pipeline, rounds):
    pipeline(bytes=2000)
    messages = rounds(1, "--keep-bytes", 1000, "--upload", "cp -t sent")
    assert os.listdir("sent") == written(messages) != []
    assert "never uploaded" in rounds(1, "--keep-bytes", 1000, "--upload", "false")
    assert not spooled()


def test_arrival_decides_after_the_clock_steps_back_even_across_restarts(rounds):
    ahead = stock(3, year=2999)
    first = written(rounds(1, "--keep", 3))
    assert spooled() == first + ahead[1:]
    second = written(rounds(1, "--keep", 3))
    assert spooled() == first + second + ahead[2:]
    last = written(rounds(2, "--keep", 3))
    assert sorted(os.listdir("spool")) == second + last


def test_a_spool_with_a_list_of_its_order_is_read_without_complaint(profkit, pipeline, rounds):
    pipeline("perfdata")
    rounds(1)
    Path("spool", spooled()[0]).rename(f"spool/2999{spooled()[0][4:]}")
    rounds(1)
    assert Path("spool/.profkit-order").exists()
    result = profkit("report", "-i", "spool", "-f", "json")
    assert len(json.loads(result.stdout)["sources"]) == 2 and "passed over" not in result.stderr


def test_files_that_are_not_the_daemons_are_left_alone(rounds):
    link, fifo = stock(2)
    Path("mine").write_text("precious")
    Path("spool", link).unlink()
    Path("spool", link).symlink_to("../mine")
    Path("spool", fifo).unlink()
    os.mkfifo(f"spool/{fifo}")
    others = [".finished-notes", ".unfinished-notes"]
    for name in others:
        Path("spool", name).write_text("notes")
    messages = rounds(1, "--keep", 1, "--upload", "mv -t sent")
    assert sorted(os.listdir("spool")) == [*others, link, fifo]
    assert os.listdir("sent") == written(messages) and Path("mine").exists()


def test_a_round_that_was_half_moved_into_the_spool_is_completed(rounds):
    (moved,) = stock(1)
    stem = moved.removesuffix(".txt")
    for state in ("finished", "unfinished"):
        Path(f"spool/.{state}-{stem}").mkdir()
        Path(f"spool/.{state}-{stem}/{stem}-{state}.txt").touch()
    new = written(rounds(1))[-1]
    assert sorted(os.listdir("spool")) == [f"{stem}-finished.txt", moved, new]


def test_two_files_of_a_round_never_replace_each_other(pipeline, plugin, rounds):
    named = {"plugin": "json", "output": "out.txt"}
    pipeline(named, {"plugin": plugin("unruly", OWN_FILES)})
    rounds(1)
    assert sorted(Path("spool", name).read_text()[0] for name in spooled()) == [" ", "{"]


def test_a_round_without_a_file_is_a_failure(pipeline, plugin, rounds):
    pipeline({"plugin": plugin("unruly", OWN_FILES), "does": "nothing"})
    messages = rounds(1)
    assert "no exporter wrote a file" in messages and "round 1 failed" in messages


@pytest.mark.root
def test_a_file_that_cannot_be_removed_is_reported_and_sent_once(profkit):
    need("unshare")
    (stuck,) = stock(1)
    pinned = f'mount --bind spool/{stuck} spool/{stuck} && exec "$@"'
    command = [profkit.path, "daemon", "pipeline.yaml", *QUICK, "--iterations", 3, "--keep", 1]
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    messages = run("unshare", "-m", "sh", "-c", pinned, "sh", *command).stderr
    assert spooled() == [stuck, written(messages)[-1]]
    assert messages.count("cannot remove") == 1 and f"removed {stuck}" not in messages
    messages = run("unshare", "-m", "sh", "-c", pinned, "sh", *command, "--upload", "true").stderr
    assert messages.count(f"uploaded {stuck}") == 1


def test_a_removed_spool_is_made_again_and_locked(profkit, daemon):
    Path("spool").mkdir(0o700)
    Path("on").touch()
    daemon(*QUICK, "--enable-file", "on")
    logged("spooled")
    Path("on").unlink()
    logged("skipped")
    shutil.rmtree("spool")
    Path("on").touch()
    wait_until(spooled, "a profile in the new spool")
    assert Path("spool").stat().st_mode & 0o777 == 0o700 and "was removed" in log()
    assert "another daemon" in profkit("daemon", "pipeline.yaml", *QUICK, status=1).stderr


def test_a_spool_that_another_daemon_took_over_is_left_alone(daemon, spawn):
    need("flock")
    process = daemon(*QUICK, "--keep", 1, "--enable-file", "absent")
    logged("skipped")
    process.send_signal(signal.SIGSTOP)
    Path("spool").rename("moved")
    theirs = stock(3)
    spawn("flock", "--no-fork", "spool", "sh", "-c", "echo $$ > locked; exec sleep 600")
    pids_in("locked")
    process.send_signal(signal.SIGCONT)
    logged("another daemon", 3)
    assert spooled() == theirs


def test_files_whose_uploads_always_time_out_hold_up_no_other(rounds):
    old = stock(5)
    script = f"case $0 in *{old[0]}|*{old[1]}|*{old[2]}) exec sleep 600;; esac; cp $0 sent"
    messages = rounds(1, *upload(script), "--upload-limit", "400ms")
    assert spooled() == old[:3] and sorted(os.listdir("sent")) == old[3:] + written(messages)


def test_a_file_that_has_timed_out_gives_way_to_new_ones(daemon):
    (stuck,) = stock(1)
    script = f"case $0 in *{stuck}) exec sleep 600;; esac; cp $0 sent"
    flags = ["--spool", "spool", "--interval", "200ms", "--duration", "10ms"]
    daemon(*flags, *upload(script), "--upload-limit", "1s")
    logged("gave way", 2)
    assert stuck in spooled() and os.listdir("sent")


def test_a_server_that_never_answers_is_not_asked_for_every_file(rounds):
    stock(20)
    messages = rounds(1, *upload("exec sleep 600"), "--upload-limit", "20ms")
    assert messages.count("took longer than") == 3 and len(spooled()) == 21


def test_rounds_and_trimming_go_on_during_an_upload_and_spare_its_file(daemon):
    (sending,) = stock(1)
    process = daemon(*QUICK, "--keep", 2, *upload(LINGER), "--upload-limit", "1h")
    pids = pids_in("launched")
    logged("never uploaded", 3)
    process.send_signal(signal.SIGSTOP)
    assert spooled()[0] == sending and len(spooled()) <= 4
    process.send_signal(signal.SIGCONT)
    process.terminate()
    assert process.wait() == 0 and all(map(has_ended, pids))
    assert spooled() == written(log())[-2:]


def test_a_backlog_is_uploaded_one_at_a_time_before_it_is_trimmed(rounds):
    old = stock(6)
    script = "mkdir busy && basename $0 >> order && sleep 0.01 && rmdir busy"
    messages = rounds(1, "--keep", 2, *upload(script))
    assert Path("order").read_text().split() == old + written(messages)
    assert "failed" not in messages and not spooled()


@pytest.mark.parametrize("ending", ["timeout", "interrupt"])
def test_an_upload_that_was_cut_short_keeps_its_file_whatever_its_status(daemon, ending):
    script = "trap 'exit 0' INT TERM; echo $$ > launched; while :; do sleep 0.01; done"
    limit = "300ms" if ending == "timeout" else "1h"
    process = daemon(*QUICK, "--iterations", 1, *upload(script), "--upload-limit", limit)
    if ending == "interrupt":
        pids_in("launched")
        os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 0 and len(spooled()) == 1


def test_the_profile_that_sigterm_ends_is_uploaded(daemon):
    process = daemon(*ENDLESS, "--upload", "cp -t sent")
    logged("collecting")
    process.terminate()
    assert process.wait() == 0 and os.listdir("sent") == written(log()) != []


def test_a_round_that_hangs_is_ended_and_the_next_one_runs(pipeline, rounds):
    pipeline(does="hang")
    messages = rounds(2, "--round-limit", "500ms")
    assert messages.count("raise --round-limit") >= 2 and "round 2 failed" in messages
    assert all(map(has_ended, pids_in("hanging"))) and not os.listdir("spool")


def test_the_limit_of_a_round_allows_for_its_delay_and_repeats(rounds):
    flags = ["--delay", "400ms", "--repeat", 3, "--round-limit", "750ms"]
    assert len(written(rounds(1, *flags))) == 1


@pytest.mark.large
def test_sigterm_ends_a_round_that_hangs(pipeline, daemon):
    pipeline(does="hang")
    process = daemon(*QUICK, "--round-limit", "1h")
    pids = pids_in("hanging")
    process.terminate()
    assert process.wait(60) == 0 and "had not finished" in log()
    assert all(map(has_ended, pids)) and not os.listdir("spool")


def test_a_second_signal_ends_a_round_at_once(pipeline, daemon):
    pipeline(does="hang")
    process = daemon(*QUICK)
    pids_in("hanging")
    for _ in range(80):
        process.terminate()
        time.sleep(0.1)
        if process.poll() is not None:
            break
    assert process.poll() == 0 and "had not finished" in log()


@pytest.mark.parametrize("busy", ["exporter", "command", "upload"])
def test_nothing_outlives_a_killed_daemon(pipeline, daemon, busy):
    pipeline(does="hang" if busy == "exporter" else "write")
    flags = {
        "exporter": QUICK,
        "command": [*ENDLESS, "sh", "-c", LINGER],
        "upload": [*QUICK, "--iterations", 1, *upload(LINGER)],
    }
    process = daemon(*flags[busy])
    pids = pids_in("hanging" if busy == "exporter" else "launched")
    process.kill()
    wait_until(lambda: all(map(has_ended, pids)), "the daemon's processes to end")
    wait_until(lambda: os.listdir("spool") == spooled(), "the unfinished files to go")


@pytest.mark.parametrize(("does", "reason"), [("crash", "Aborted"), ("exit", "half way")])
def test_a_round_that_dies_says_so_and_leaves_nothing_behind(pipeline, daemon, does, reason):
    pipeline(does=does)
    process = daemon(*ENDLESS, "--iterations", 1, "sh", "-c", BUSY)
    assert process.wait() == 0 and reason in log() and "round 1 failed" in log()
    assert all(map(has_ended, pids_in("launched"))) and not os.listdir("spool")


@pytest.mark.parametrize("does", ["crash-at-start", "hang-at-start"])
def test_a_reloaded_pipeline_that_crashes_or_hangs_stops_no_round(pipeline, daemon, does):
    process = daemon(*QUICK, "--round-limit", "1h")
    logged("spooled")
    pipeline(does=does)
    process.send_signal(signal.SIGHUP)
    if does == "hang-at-start":
        pids_in("hanging")
    else:
        logged("the earlier pipeline stays")
    logged("spooled", log().count("spooled") + 2)
    process.terminate()
    assert process.wait() == 0 and "failed" not in log()


def test_sighup_to_the_whole_group_ends_no_round(daemon):
    process = daemon(*ENDLESS, "sh", "-c", "trap '' HUP; echo $$ > launched; exec sleep 600")
    pids_in("launched")
    os.killpg(process.pid, signal.SIGHUP)
    logged("reloaded")
    assert not spooled()
    process.terminate()
    assert process.wait() == 0 and len(spooled()) == 1


def test_commands_get_the_signals_and_limits_that_profkit_started_with(profkit):
    def unusual():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    show = ["grep", "-hE", "^(SigBlk|SigIgn|Max open|Max locked)"]
    show += ["/proc/self/status", "/proc/self/limits"]
    alone = run(*show, preexec_fn=unusual).stdout
    flags = [*ENDLESS, "--iterations", 1, *(f"--upload={word}" for word in show)]
    result = profkit("daemon", "pipeline.yaml", *flags, "--", *show, preexec_fn=unusual)
    assert len(alone.splitlines()) == 4 and result.stdout == alone and alone in result.stderr


@pytest.mark.root
def test_the_systemd_unit_leaves_room_for_temporary_files(profkit, pipeline):
    """As under ProtectSystem=strict, only the folders that the unit asks for can be written."""
    need("unshare")
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    unit = (profkit.prefix / "lib/systemd/system/profkit.service").read_text()
    unit = unit.replace("%C", f"{Path.cwd()}/cache")
    folders = ["spool", *(f"cache/{n}" for n in re.findall(r"^CacheDirectory=(.*)", unit, re.M))]
    env = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M), PATH=os.environ["PATH"])
    script = "set -e; mount --bind /tmp /tmp; mount -o remount,bind,ro /tmp; cd $PWD"
    for folder in folders:
        Path(folder).mkdir(parents=True)
        script += f"; mount --bind {folder} {folder}; mount -o remount,bind,rw {folder}"
    pipeline("hiperf")
    command = [profkit.path, "daemon", "pipeline.yaml", *QUICK, "--iterations", 1]
    result = run("unshare", "-m", "sh", "-c", f'{script}; exec "$@"', "sh", *command, env=env)
    assert len(spooled()) == 1, result.stderr
