"""Runs the installed profkit as a user would, and reads what it writes."""

import contextlib
import itertools
import json
import os
import pwd
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests" / "workloads"
CONFIGS = ROOT / "configs"
TIMEOUT = 300
INTERRUPTS = ("asm_sysvec_", "asm_common_interrupt", "el0t_64_irq", "el1h_64_irq")


def need(*tools):
    """Skips the test unless every program is on PATH."""
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def from_conda_forge(package, name):
    """The path of a program that `./dev test --all` has installed; or it skips the test."""
    path = ROOT / "build" / "conda" / package / "bin" / name
    if not path.exists():
        pytest.skip(f"needs {package} from conda-forge, which ./dev installs with micromamba")
    return path


def from_npm(path):
    found = ROOT / "node_modules" / path
    if not found.exists():
        pytest.skip(f"needs {path}, which ./dev lint installs with npm")
    return found


def run(*command, status=0, **options):
    """Runs a command and checks its exit status, unless that is None. Output is text."""
    if options.setdefault("text", True):
        options.setdefault("errors", "backslashreplace")
    options.setdefault("timeout", TIMEOUT)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(part) for part in command], **options)
    assert status in (None, result.returncode), f"{command}: {result.returncode}\n{result.stderr}"
    return result


def wait_until(condition, what):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        # A file or a thread may go between being listed and being read.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)


def cpu_seconds(pid):
    """The CPU time that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def as_ordinary_user():
    """Options for subprocess that drop root, if we have it."""
    if os.geteuid() != 0:
        return {}
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid is above 2, so an ordinary user cannot profile")
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def parse_folded(text):
    """Folded stacks as {(comm, outermost, ..., leaf): weight}."""
    stacks = {}
    for line in text.splitlines():
        frames, weight = line.rsplit(" ", 1)
        key = tuple(frames.split(";"))
        stacks[key] = stacks.get(key, 0) + int(weight)
    return stacks


def before_interrupt(frames):
    """Another program's I/O can put a tenth of a short run's samples into interrupt handlers."""
    return tuple(itertools.takewhile(lambda frame: not frame.startswith(INTERRUPTS), frames))


def stack_share(stacks, wanted):
    """The percentage of the weight whose frames satisfy `wanted`."""
    found = sum(weight for frames, weight in stacks.items() if wanted(before_interrupt(frames)))
    return 100 * found / sum(stacks.values())


def share(report, func, column="self", event=0):
    """A function's percentage of one event in a JSON report. "self" leaves out its interrupts."""
    weight = sum(item[column][event] for item in report["items"] if item["func"] == func)
    return 100 * weight / report["events"][event]["total"]


def json_members(value, path=""):
    """The path of every member of a JSON value, but for the keys that a source chooses."""
    if isinstance(value, list):
        return {path}.union(*(json_members(row, path) for row in value))
    if not isinstance(value, dict) or path.endswith(("labels", "properties")):
        return {path}
    return {member for key in value for member in json_members(value[key], f"{path}.{key}")}


class Profkit:
    """An installed profkit. Call it with arguments; keywords are those of run()."""

    def __init__(self, prefix, c_flags=""):
        self.prefix = prefix
        self.c_flags = c_flags  # of its build: its static libraries may need a sanitizer
        self.path = prefix / "bin" / "profkit"

    def __call__(self, *arguments, **options):
        return run(self.path, *arguments, **options)

    def capped(self, *arguments, seconds=5, mebibytes=512, **options):
        """Runs it under limits of CPU time and address space. A sanitizer needs far more."""
        limits = [f"--cpu={seconds}", f"--as={mebibytes << 20}"]
        if "sanitize" in self.c_flags:
            limits = [f"--cpu={10 * seconds}"]
        return run("prlimit", *limits, self.path, *arguments, **options)

    def json(self, command, *arguments, **options):
        return json.loads(self(command, "-f", "json", *arguments, **options).stdout)

    def folded(self, command, *arguments, **options):
        return parse_folded(self(command, "-f", "folded", *arguments, **options).stdout)

    def pipeline(self, pipeline, *arguments, **options):
        """Runs a pipeline that is given as a dict or as YAML text."""
        text = pipeline if isinstance(pipeline, str) else json.dumps(pipeline, default=str)
        Path("pipeline.yaml").write_text(text)
        return self("run", "pipeline.yaml", *arguments, **options)

    def build_plugin(self, source, folder):
        """Builds a CMake project against the installed SDK, away from the checkout."""
        copy = shutil.copytree(source, folder / "source")
        flags = f"-DCMAKE_C_FLAGS=-Wall -Wextra -Werror {self.c_flags}"
        run("cmake", "-S", copy, "-B", folder, f"-DCMAKE_PREFIX_PATH={self.prefix}", flags)
        run("cmake", "--build", folder)
        return folder
