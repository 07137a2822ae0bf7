"""`record --remote`, through a real sshd of the test's own and through plainer links."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import need, run, share, wait_until

ODD_WORDS = [
    "",
    "a  b",
    "it's",
    '"q"',
    "$HOME",
    "`id`;*",
    "\\n",
    "x\n~.",
    "größe",
    "--remote",
    "-o",
]


@pytest.fixture(scope="module")
def sshd(profkit, scratch):
    """The command that logs in to it, and there finds this profkit and an empty folder."""
    need("ssh", "ssh-keygen", "sshd", "unshare")
    if os.geteuid() != 0:
        pytest.skip("needs root, to give sshd its folder")
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = [
        f"ListenAddress=127.0.0.1:{port}",
        f"HostKey={folder}/host",
        f"AuthorizedKeysFile={folder}/user.pub",
        "StrictModes=no",
        "UsePAM=no",
        "PidFile=none",
    ]
    serve = [shutil.which("sshd"), "-D", "-f", "/dev/null", *(f"-o{line}" for line in settings)]
    # sshd insists on a folder in /run, so it gets a /run of its own.
    script = 'mount -t tmpfs none /run && mkdir -m 755 /run/sshd && exec "$@"'
    server = subprocess.Popen(["unshare", "-m", "sh", "-c", script, "sh", *serve])
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    ssh = f"ssh -F none -i {folder}/user -oUserKnownHostsFile={folder}/known -p {port}"
    sanitizing = [f"{name}={value}" for name, value in os.environ.items() if "SAN_OPTIONS" in name]
    there = shlex.join(["env", "-C", str(folder), f"PROFKIT={profkit.path}", *sanitizing])

    def answers():
        assert server.poll() is None
        return run(*ssh.split(), "127.0.0.1", "true", status=None).returncode == 0

    wait_until(answers, "sshd")
    yield lambda *flags: f"{ssh} {' '.join(flags)} 127.0.0.1 {shlex.quote(there)}"
    server.terminate()
    server.wait()


@pytest.fixture(params=["env", pytest.param("ssh", marks=pytest.mark.large)])
def link(request, profkit):
    if request.param == "ssh":
        return request.getfixturevalue("sshd")()
    return f"env PROFKIT={profkit.path}"


def start_spinning(spawn, profkit, program, link, **options):
    """Returns the recorder once some of the recording has arrived, and the target's pid."""
    command = ("sh", "-c", f"echo $$; exec {program('spin.c')} 1000")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    recorder = spawn(profkit.path, "record", "--remote", link, *command, **pipes, **options)
    pid = int(recorder.stdout.readline())
    wait_until(
        lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 4e4, "samples"
    )
    return recorder, pid


def test_the_recording_and_its_binaries_come_here(profkit, program, link):
    binary = Path(shutil.copy(program("spin.c"), "far")).resolve()
    result = profkit("record", "--remote", link, "-o", "far.data", "--", binary, 0.4)
    assert "fetched far.data" in result.stderr and "/proc/self" not in result.stderr
    original = binary.read_bytes()
    binary.unlink()
    assert sorted(os.listdir()) == ["far.data", "far.data.symbols"]
    assert os.stat("far.data").st_mode & 0o077 == 0
    fetched = [path for path in Path("far.data.symbols").rglob("*") if path.is_file()]
    assert original in [path.read_bytes() for path in fetched]
    assert share(profkit.json("report", "-i", "far.data", "--children"), "mid", "inclusive") > 90
    # Only the binary has the instructions.
    assert (
        "imul" in profkit("annotate", "-i", "far.data", "hot").stdout or "x86" not in os.uname()[4]
    )


def test_arguments_output_and_status_are_exact(profkit, link):
    script = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit('bad')"
    command = (sys.executable, "-c", script, *ODD_WORDS)
    result = profkit("record", f"--remote={link}", "--label", "a=$b c", "--", *command, status=1)
    assert json.loads(result.stdout) == ODD_WORDS
    assert "bad" in result.stderr.splitlines()
    assert profkit.json("report")["meta"]["labels"] == {"a": "$b c"}
    profkit("record", "--remote", link, "sh", "-c", "exit 7", status=7)
    assert os.path.exists("perf.data.old")


def test_a_run_without_samples_is_no_error(profkit):
    rare = ("-e", "page-faults", "-c", 10**9)
    said = profkit("record", "--remote", f"env PROFKIT={profkit.path}", *rare, "true").stderr
    assert re.search(r"fetched perf.data \(\S+ KiB\)$", said, re.M) and "error" not in said
    assert profkit.json("report")["events"][0]["samples"] == 0
    assert "nothing is archived" in profkit("archive", "-o", "saved").stderr
    assert os.listdir() == ["perf.data"]


def test_a_run_whose_binaries_are_all_gone_is_only_warned_of(profkit, program):
    shutil.copy(program("fault_phases.c", "-O2", "-static"), "gone")
    flags = ("-e", "page-faults:u", "-c", 5000, "--stacks", "none")
    command = ("sh", "-c", "./gone; rm gone")
    said = profkit("record", "--remote", f"env PROFKIT={profkit.path}", *flags, *command).stderr
    assert re.search("warning: not archived.*gone", said) and "error" not in said
    assert profkit.json("report")["events"][0]["samples"] > 0


def test_ctrl_c_ends_it_cleanly(profkit, program, spawn, link):
    recorder, pid = start_spinning(spawn, profkit, program, link, start_new_session=True)
    os.killpg(recorder.pid, signal.SIGINT)
    assert "fetched perf.data" in recorder.communicate()[1]
    assert not os.path.exists(f"/proc/{pid}")
    result = profkit("report", "-f", "json", "--children")
    assert share(json.loads(result.stdout), "mid", "inclusive") > 90
    assert "warning" not in result.stderr


def test_a_link_that_drops_keeps_what_arrived(profkit, program, spawn, link):
    # cat stands between the two ends, as a network does.
    link = f"sh -c 'echo $$ >to.pid; exec cat' | {link} sh | sh -c 'echo $$ >from.pid; exec cat' #"
    recorder, pid = start_spinning(spawn, profkit, program, link)
    for name in ("to.pid", "from.pid"):
        os.kill(int(Path(name).read_text()), signal.SIGKILL)
    assert re.search(
        "the link dropped; perf.data has the .* that arrived", recorder.communicate()[1]
    )
    assert recorder.returncode == 1
    assert profkit.json("report")["events"][0]["samples"] > 100
    wait_until(lambda: not os.path.exists(f"/proc/{pid}"), "the far end to stop its target")


@pytest.mark.large
def test_a_link_with_a_terminal_carries_every_byte(profkit, program, sshd):
    profkit("record", "--remote", sshd("-tt"), "--label", "a=\n~.", program("spin.c"), 0.3)
    assert share(profkit.json("report", "--children"), "mid", "inclusive") > 90


def test_the_link_may_ask_for_a_password(profkit, spawn):
    ours, theirs = pty.openpty()
    link = f'read word </dev/tty && test "$word" = secret && env PROFKIT={profkit.path}'
    command = (profkit.path, "record", "--remote", link, "true")
    recorder = spawn("setsid", "--ctty", "--wait", *command, stdin=theirs)
    os.write(ours, b"secret\n")
    assert recorder.wait() == 0 and os.path.exists("perf.data")


def test_a_recording_can_be_piped(profkit, program):
    link = f"env PROFKIT={profkit.path}"
    command = ("sh", "-c", f"echo noise; {program('spin.c')} 0.2")
    result = profkit("record", "--remote", link, "-o", "-", *command, text=False)
    assert b"noise" in result.stderr and not os.listdir()
    report = profkit("report", "-f", "folded", "-i", "-", input=result.stdout, text=False)
    assert b"main;mid;hot" in report.stdout


@pytest.mark.parametrize(
    "there, flags, message",
    [
        ("env PROFKIT=/nowhere", (), "profkit is not on the PATH there"),
        ("echo no device; exit 9 #", (), "status 9 before profkit answered.*no device"),
        ("env PROFKIT={}", ("-p", 2**22 + 1), "there is no process"),
        ("env PROFKIT={}", ("--backtrack", "1s"), "--backtrack.*drop --remote"),
        ("env PROFKIT={}", ("--frequenzy", 1), "did you mean --frequency"),
        ("touch ran #", ("-o", "missing/perf.data"), "cannot write 'missing/perf.data'"),
    ],
)
def test_a_failure_is_explained_and_costs_no_file(profkit, there, flags, message):
    Path("perf.data").write_text("earlier")
    target = () if "-p" in flags else ("true",)
    result = profkit("record", "--remote", there.format(profkit.path), *flags, *target, status=None)
    assert result.returncode in (1, 2) and re.search(message, result.stderr)
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "earlier"


@pytest.mark.parametrize(
    "frames, message",
    [
        (b"f\x0a\0\0\0../outside" + b"b\1\0\0\0x" + b"b\0\0\0\0", "leads out of"),
        (b"r\xff\xff\xff\x7f", "changes or adds bytes"),
    ],
)
def test_a_far_end_that_talks_nonsense_is_refused(profkit, frames, message):
    Path("answer").write_bytes(b"Welcome\r\nprofkit-remote/1\n" + frames)
    result = profkit("record", "--remote", "cat answer; cat >/dev/null #", "true", status=1)
    assert message in result.stderr and os.listdir() == ["answer"]
