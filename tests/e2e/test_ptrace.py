"""The sampler ptrace, and the stacks of threads that are asleep when profkit attaches."""

import os
import platform
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import as_ordinary_user, cpu_seconds, need, run, share, stack_share, wait_until
from live import recorded, seen, start_team, tid_of

PTRACE = ("--sampler", "ptrace")
WAITERS = ["in_mutex", "in_sleep", "in_read", "in_write", "in_epoll", "in_timed_epoll", "in_recv"]
KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
SCOPE = int(YAMA.read_text()) if YAMA.exists() else 0

pytestmark = pytest.mark.skipif(SCOPE > 1, reason="Yama forbids ordinary users to trace")
attaches = pytest.mark.skipif(SCOPE > 0, reason="Yama forbids ordinary users to attach")
mends_calls = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="arm64 hides a call's first argument"
)


def total(report, name):
    return next(event["total"] for event in report["events"] if event["name"] == name) / 1e9


def states(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return "".join((task / "stat").read_text().rsplit(")", 1)[1][1] for task in tasks)


def tracer_of(recorder):
    """Waits until it samples."""

    def find():
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
        names = {Path(f"/proc/{pid}/comm").read_text(): int(pid) for pid in children}
        return names.get("profkit-tracer\n")

    tracer = wait_until(find, "the tracer")
    wait_until(Path("perf.data").exists, "the recording")
    return tracer


def goes_on(pid, seconds=0.03):
    before = cpu_seconds(pid)
    wait_until(lambda: cpu_seconds(pid) > before + seconds, "the target to run")


def test_a_deep_program_has_whole_stacks_in_a_default_container(profkit, program):
    confined = (program("confined.c"), "perf", profkit.path, "record", "--")
    result = run(*confined, program("deep.c"), "deep", 0.3, **as_ordinary_user())
    assert "the sampler ptrace is used" in result.stderr
    stacks = profkit.folded("report")
    assert stack_share(stacks, lambda s: "main" in s and s.count("descend") >= 250) > 95
    assert stack_share(stacks, lambda s: "[truncated]" in s) < 1


@pytest.mark.sampled
@pytest.mark.skipif(KERNEL < (6, 12), reason="the tracer cannot ask to be run on time")
@pytest.mark.large
def test_weights_add_up_and_do_not_lean_towards_system_calls(profkit, program, spawn):
    # With rivals for its CPU, a thread is often ready to run at the end of its sleep.
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    for _ in range(2):
        spawn(program("shares.c"), 100, **pinned)
    report = recorded(profkit, *PTRACE, "--", program("bursts.c"), 2, **pinned)
    assert total(report, "cpu-clock") == pytest.approx(float(report["stdout"]), rel=0.03)
    brief, lengthy = share(report, "brief"), share(report, "lengthy")
    assert brief + lengthy > 65
    assert lengthy / (brief + lengthy) == pytest.approx(0.75, abs=0.15)


@pytest.mark.large
def test_a_bias_towards_frequent_system_calls_is_told(profkit, program):
    # How large it is depends on how long an interrupt takes between this machine's CPUs.
    warning = "ptrace tends to stop a thread at its next call"
    command = (program("chatty.c"), 1)
    truth = share(recorded(profkit, "--", *command), "compute")
    report = recorded(profkit, *PTRACE, "--", *command)
    assert share(report, "compute") > truth - 40 or warning in report["stderr"]
    assert warning not in recorded(profkit, *PTRACE, "--", program("shares.c"), 0.3)["stderr"]


@pytest.mark.sampled
def test_wall_time_is_running_and_waiting(profkit, program):
    report = recorded(profkit, *PTRACE, "--offcpu", "--", program("nap.c"), 0.2, 0.3)
    assert "estimates" in report["stderr"]
    names = [event["name"] for event in report["events"]]
    asleep = [item for item in report["items"] if item["func"] == "clock_nanosleep"]
    slept = float(report["stdout"].split()[-1])
    assert asleep[0]["inclusive"][names.index("off-cpu")] / 1e9 == pytest.approx(slept, abs=0.03)
    assert total(report, "cpu-clock") == pytest.approx(0.2, abs=0.02)
    assert total(report, "wall") == pytest.approx(total(report, "off-cpu") + 0.2, abs=0.04)


@pytest.mark.parametrize("inherit", [True, False])
def test_threads_and_children_are_followed(profkit, program, inherit):
    command = (program("family.c"), 0.1, program("shares.c"), 0.1)
    report = recorded(
        profkit, *PTRACE, *["--no-inherit"][inherit:], "--", *command, sort="tid,func"
    )
    assert total(report, "cpu-clock") == pytest.approx(0.4 if inherit else 0.1, rel=0.3)
    assert ("sixty" in seen(report)) == inherit


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_the_time_of_short_lives_is_all_there(profkit, program, kind):
    script = f"{program('swarm.c')} {kind} 1000 200; sleep 0.05; times"
    # dash would round each of the four times down to 10 ms.
    report = recorded(profkit, *PTRACE, "--", "bash", "-c", script)
    truth = sum(map(float, re.findall(r"m([\d.]+)s", report["stdout"])))
    # The time of short processes is estimated, and that of threads is held to their process's.
    assert 0.75 < total(report, "cpu-clock") / truth < (1.15 if kind == "threads" else 1.35)


def test_a_delay_and_a_low_rate_keep_the_totals(profkit, program):
    flags = ("--offcpu", "-F", 2, "--delay", "0.1s")
    script = f"sleep 0.3; exec {program('nap.c')} 0.2 0.1"
    report = recorded(profkit, *PTRACE, *flags, "--", "sh", "-c", script)
    assert total(report, "cpu-clock") == pytest.approx(0.2, abs=0.04)
    assert report["events"][0]["samples"] < 10 and "nap" in seen(report, "comm")


@attaches
def test_a_library_that_comes_late_and_is_deleted_has_names(profkit, program, spawn):
    shutil.copy(program("loadable.c", "-O2", "-shared", "-fPIC"), "late.so")
    team = start_team(spawn, program, "late", "./late.so", stdin=subprocess.PIPE)
    recorder = spawn(profkit.path, "record", *PTRACE, "-p", team.pid)
    tracer_of(recorder)
    team.stdin.write(b"\n")
    team.stdin.flush()
    maps = Path(f"/proc/{team.pid}/maps")
    wait_until(lambda: "late.so" in maps.read_text(), "the library")
    goes_on(team.pid, 0.3)
    os.unlink("late.so")
    recorder.terminate()
    recorder.wait()
    items = profkit.json("report")["items"]
    assert "spinner" in {item["func"] for item in items if item["dso"].endswith("late.so")}


@attaches
def test_one_thread_is_sampled_at_the_rate_that_is_asked_for(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    report = recorded(profkit, *PTRACE, "-F", 100, "-d", "0.4s", "-t", tid_of(team, "left"))
    assert seen(report, "comm") == {"left"}
    assert 3 <= report["events"][0]["samples"] <= 55


@mends_calls
@pytest.mark.parametrize("scene", ["waits", "transfers", "signals", "execs"])
def test_the_target_notices_nothing(profkit, program, scene):
    command = (program("watchful.c", "-O2"), scene, 0.5)
    report = recorded(profkit, *PTRACE, "--offcpu", "-F", 5000, "--", *command)
    assert report["events"][0]["samples"] > 20


def test_the_exit_status_is_the_commands_in_each_run(profkit, program):
    profkit("record", *PTRACE, "--repeat", 2, "--", program("shares.c"), 0.1, 7, status=7)
    assert total(profkit.json("report"), "cpu-clock") == pytest.approx(0.2, abs=0.03)


@pytest.mark.root
def test_set_user_id_programs_keep_their_rights(profkit):
    # It runs as a user that owns nothing, and only the test's own user may start it.
    user = as_ordinary_user()
    shutil.copy(shutil.which("id"), "id")
    os.chown("id", 54321, user["group"])
    os.chmod("id", 0o4750)
    if run("./id", "-u", **user).stdout != "54321\n":
        pytest.skip("set-user-ID has no effect here")
    loop = "for i in $(seq 300); do ./id -u; done"
    result = profkit("record", *PTRACE, "-F", 10000, "--", "sh", "-c", loop, **user)
    assert result.stdout.split() == ["54321"] * 300


@attaches
def test_job_control_works(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    tracer_of(spawn(profkit.path, "record", *PTRACE, "--offcpu", "-F", 5000, "-p", team.pid))
    for _ in range(20):
        team.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(team.pid, os.WUNTRACED)[1])
        wait_until(lambda: set(states(team.pid)) == {"T"}, "all threads to stop")
        team.send_signal(signal.SIGCONT)
        assert os.WIFCONTINUED(os.waitpid(team.pid, os.WCONTINUED)[1])
        time.sleep(0.005)
    goes_on(team.pid)


@attaches
@mends_calls
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "suspended"])
def test_the_target_goes_on_without_profkit(profkit, program, spawn, number):
    target = spawn(program("watchful.c", "-O2"), "transfers", 0.7)
    recorder = spawn(profkit.path, "record", *PTRACE, "-F", 5000, "-p", target.pid)
    tracer = Path(f"/proc/{tracer_of(recorder)}/cmdline")
    time.sleep(0.1)
    recorder.send_signal(number)
    assert target.wait(60) == 0
    recorder.kill()
    wait_until(lambda: not tracer.exists() or not tracer.read_text(), "the tracer to end")


@attaches
def test_a_killed_tracer_is_an_error_and_leaves_nothing_stopped(profkit, program, spawn):
    team = start_team(spawn, program, "pair")
    recorder = spawn(profkit.path, "record", *PTRACE, "-p", team.pid, stderr=subprocess.PIPE)
    os.kill(tracer_of(recorder), signal.SIGKILL)
    assert b"was killed" in recorder.communicate()[1] and recorder.returncode == 1
    assert "t" not in states(team.pid).lower()


@attaches
@pytest.mark.parametrize("user", [pytest.param({}, id="own"), pytest.param(None, id="ordinary")])
@pytest.mark.parametrize("sampler", ["ptrace", "perf"])
def test_a_stuck_process_shows_where_each_thread_waits(profkit, program, spawn, sampler, user):
    user = as_ordinary_user() if user is None else user
    stuck = spawn(program("stuck.c"), stdout=subprocess.PIPE, **user)
    wait_until(lambda: states(stuck.pid) == "S" * 8, "all threads to sleep")
    flags = ("--sampler", sampler, "--offcpu", "-d", "0.3s")
    assert (
        "have no stacks: profkit" not in profkit("record", *flags, "-p", stuck.pid, **user).stderr
    )
    stacks = profkit.folded("report", "--event", "off-cpu")
    for name in [*WAITERS, "main"]:
        assert stack_share(stacks, lambda s, name=name: name in s[1:]) == pytest.approx(12.5, abs=1)
    assert stack_share(stacks, lambda s: "[truncated]" in s) == 0
    elapsed = profkit.json("report")["meta"]["duration_ns"]
    assert sum(stacks.values()) == pytest.approx(8 * elapsed, rel=0.1)
    stuck.kill()
    assert stuck.stdout.read() == b""


@pytest.mark.parametrize(
    "arguments, reason",
    [
        (["-e", "page-faults"], "cannot sample page-faults"),
        (["-e", "cpu-clock:k"], "sees no kernel code"),
        (["-a"], "cannot observe the whole system"),
        (["-e", "cpu-clock", "-b"], "cannot record branches"),
    ],
)
def test_what_it_cannot_give_is_refused(profkit, arguments, reason):
    assert reason in profkit("record", *PTRACE, *arguments, "--", "true", status=125).stderr


def test_a_filter_that_forbids_tracing_is_named(profkit, program):
    if "sanitize" in profkit.c_flags:
        pytest.skip("the leak check needs ptrace itself")
    confined = (program("confined.c"), "ptrace", profkit.path, "record", *PTRACE)
    assert "seccomp filter" in run(*confined, "--", "true", status=125).stderr


@pytest.mark.root
def test_another_users_process_is_refused_with_the_cure(profkit, spawn):
    pid = spawn("sleep", 100).pid
    result = profkit("record", *PTRACE, "-p", pid, status=1, **as_ordinary_user())
    assert "another user" in result.stderr and "CAP_SYS_PTRACE" in result.stderr


@attaches
def test_another_tracer_is_named(profkit, spawn):
    need("strace")
    pid = spawn("sleep", 100).pid
    strace = spawn("strace", "-p", pid, stderr=subprocess.PIPE)
    assert b"attached" in strace.stderr.readline()
    assert "traced by strace" in profkit("record", *PTRACE, "-p", pid, status=1).stderr
