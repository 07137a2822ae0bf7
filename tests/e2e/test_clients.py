"""The Python and JavaScript clients, installed from packages that are built here."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    ROOT,
    WORKLOADS,
    as_ordinary_user,
    from_conda_forge,
    from_npm,
    need,
    run,
    wait_until,
)

pytestmark = pytest.mark.large

PHASES = {"before", "first", "while_paused", "second", "after"}
NODE_FLAGS = ("--perf-basic-prof", "--interpreted-frames-native-stack")
# For tests that look at no frames: such a recorder starts and ends far sooner.
LIGHT = ["--stacks", "none", "--no-kernel"]
RECORDING = "a b;$(c)'é.data"


class Client:
    """Runs the scenes of tests/workloads/clients against an installed package."""

    def __init__(self, profkit, folder, program, scenes, *flags, **env):
        self.folder, self.program, self.flags = folder, program, flags
        self.scenes = shutil.copy(WORKLOADS / "clients" / scenes, folder)
        self.env = {"PATH": os.environ["PATH"], "PROFKIT": str(profkit.path), **env}

    def start(self, scene, *values, before=(), program=None, flags=None, env={}, **options):
        Path("tmp").mkdir(exist_ok=True)
        Path("tmp").chmod(0o777)
        flags = self.flags if flags is None else flags
        command = [*before, program or self.program, *flags, self.scenes, scene]
        return subprocess.Popen(
            [*map(str, command), *map(json.dumps, values)],
            env={**self.env, "TMPDIR": str(Path("tmp").absolute()), **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )

    def __call__(self, *arguments, **options):
        """The scene's result, or its error. It must have left no process and no file behind."""
        with self.start(*arguments, **options) as process:
            try:
                printed, self.said = process.communicate(timeout=120)
            finally:
                process.kill()
                remove_perf_map(process.pid)
        assert process.returncode == 0, self.said
        outcome = json.loads(printed)
        assert not outcome["children"] and not os.listdir("tmp")
        return outcome.get("error") or outcome["result"]


def remove_perf_map(pid):
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def python(profkit, scratch):
    for module in ("pip", "flit_core"):
        pytest.importorskip(module)
    folder = scratch / "python-client"
    pip = (sys.executable, "-m", "pip", "--isolated", "--no-cache-dir")
    source = profkit.prefix / "share" / "profkit" / "clients" / "python"
    run(*pip, "wheel", "--no-index", "--no-build-isolation", "--wheel-dir", folder, source)
    version = profkit("--version").stdout.split()[1]
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    (site,) = folder.glob("venv/lib/*/site-packages")
    wheel = folder / f"profkit-{version}-py3-none-any.whl"
    run(*pip, "install", "--no-index", "--target", site, wheel)
    # Development mode warns of files and processes that are left open.
    program = folder / "venv" / "bin" / "python"
    return Client(profkit, folder, program, "scenes.py", "-X", "dev", PYTHONPATH=str(site))


@pytest.fixture(scope="module")
def javascript(profkit, scratch):
    need("node", "npm")
    folder = scratch / "javascript-client"
    folder.mkdir()
    (folder / "package.json").write_text("{}")
    npm = ("npm", "--offline", "--no-audit", "--no-update-notifier", f"--cache={folder}/cache")
    run(*npm, "pack", profkit.prefix / "share" / "profkit" / "clients" / "javascript", cwd=folder)
    run(*npm, "install", f"./profkit-{profkit('--version').stdout.split()[1]}.tgz", cwd=folder)
    return Client(profkit, folder, "node", "scenes.js", *NODE_FLAGS)


@pytest.fixture(params=["python", "javascript"])
def client(request):
    return request.getfixturevalue(request.param)


def phases(profkit, recording="perf.data"):
    """Those of PHASES that a recording has. V8's own names look like "JS:~first app.js:3"."""
    names = (
        item["func"] for item in profkit.json("report", "-i", recording, "--children")["items"]
    )
    return PHASES & {re.sub(r"^\w+:\W*(\w+) .*", r"\1", name) for name in names}


# ---- Blocks ----


def assert_only_the_block(client, profkit, **options):
    assert client("block", {"output": RECORDING}, **options) == ["running", "paused", "stopped"]
    assert phases(profkit, RECORDING) == {"first", "second"}
    assert "Warning" not in client.said


def test_a_block_is_profiled_and_nothing_else(client, profkit):
    assert_only_the_block(client, profkit)


@pytest.mark.root
def test_so_it_is_for_an_ordinary_user(client, profkit):
    assert_only_the_block(client, profkit, **as_ordinary_user())


@pytest.mark.parametrize(
    "language, package, name",
    [("python", "python-3.9", "python3"), ("javascript", "nodejs-18", "node")],
)
def test_so_it_is_on_the_oldest_runtime(request, profkit, language, package, name):
    program = from_conda_forge(package, name)
    assert_only_the_block(request.getfixturevalue(language), profkit, program=program)


def test_a_flight_recorder_saves_when_it_is_asked(client, profkit):
    early, late = client("flight", {"paused": True, "flags": ["--backtrack", 600]})
    assert phases(profkit, early) == {"first"} and phases(profkit, late) == {"first", "second"}
    assert sorted(Path.cwd().glob("*.data")) == [Path(early), Path(late)]


def test_a_pipeline_runs_in_place_of_record(client):
    pipeline = {"collectors": ["count"], "exporters": [{"plugin": "json", "output": "out.json"}]}
    Path("-count.yaml").write_text(json.dumps(pipeline))
    assert client("empty", {"pipeline": "-count.yaml"}) is None
    assert json.loads(Path("out.json").read_text())["events"][0]["name"] == "task-clock"


def test_a_program_steers_the_run_that_launched_it(client, profkit):
    launcher = (profkit.path, "record", "--paused", "--control", "run.sock", "--")
    assert client("steer", "run.sock", before=launcher, flags=()) == ["paused"]
    assert phases(profkit) == {"first"}


def test_another_run_is_stopped_by_its_socket(client, profkit, spawn):
    other = spawn(profkit.path, "stat", "--control", "run.sock", "-o", "counts", "-p", os.getpid())
    wait_until(lambda: not profkit("control", "run.sock", "status", status=None).returncode, "it")
    assert client("stop_other", "run.sock") is None
    assert "task-clock" in Path("counts").read_text() and other.wait() == 0
    assert re.match("ProfkitError: no run is listening on .*run.sock", client("steer", "run.sock"))


def test_node_is_told_how_to_get_names(javascript):
    assert javascript("empty", {"flags": LIGHT}, flags=()) is None
    assert " ".join(NODE_FLAGS) in javascript.said


def test_python_lets_only_its_recorder_read_it_under_yama(python):
    need("strace")
    python("empty", {"flags": LIGHT}, before=("strace", "-o", "calls", "-e", "prctl,wait4"))
    calls = Path("calls").read_text()
    allowed = re.findall(r"PR_SET_PTRACER, (\d+)", calls)
    assert len(allowed) == 2 and f"wait4({allowed[-1]}," in calls


# ---- Endings ----


def test_a_block_that_throws_has_its_profile_and_its_error(client, profkit):
    assert client("throws", {}).endswith("Error: of the block")
    assert phases(profkit) == {"first"}


def test_a_run_that_is_never_stopped_is_whole_when_the_program_ends(client, profkit):
    # With a pipe for its output, this test would wait for the recorder in the program's place.
    closed = ("sh", "-c", 'exec "$@" >outcome', "sh")
    with client.start("forgets", {}, before=closed) as process:
        assert process.wait() == 0
        remove_perf_map(process.pid)
    assert not os.listdir("tmp") and phases(profkit) == {"first"}


def test_the_recorder_outlasts_ctrl_c_but_not_a_killed_program(client, profkit):
    with client.start("waits", {}) as process:
        try:
            state = json.loads(process.stdout.readline())
        finally:
            os.killpg(process.pid, signal.SIGKILL)
        # The recorder shares this pipe, which therefore ends when the recorder does.
        assert process.stdout.read() == ""
        remove_perf_map(process.pid)
    assert state == "running" and not os.listdir("tmp") and phases(profkit) == {"first"}


@pytest.mark.parametrize("then", ["leave", "pause", "throw"])
def test_a_recorder_that_dies_is_reported_once(client, then):
    error = client("loses_recorder", {"flags": LIGHT}, then)
    assert ("of the block" if then == "throw" else "ProfkitError: profkit was ended by") in error
    assert ("profkit was ended by" in client.said) == (then == "throw")


def test_so_it_is_where_sigchld_is_ignored(python):
    assert "profkit was killed" in python("loses_recorder", {"flags": LIGHT}, "ignore SIGCHLD")


def test_a_run_may_end_before_its_block(client):
    error = client("outlasts", {"flags": [*LIGHT, "-d", "10ms"]})
    assert error == "ProfkitError: the run has ended" and Path("perf.data").exists()


def test_a_forked_child_leaves_the_recorder_alone(python):
    assert python("forks", {"flags": LIGHT}) == "running"


# ---- Errors ----


@pytest.mark.parametrize(
    "options, error",
    [
        (
            {"profkit": "./none"},
            "ProfkitError: cannot run ./none: .*; put it on PATH, or set PROFKIT",
        ),
        ({"flags": ["-F", "$HOME"]}, r"ProfkitError: -F: frequency: .* found '\$HOME'"),
        ({"flags": "-F 99"}, "TypeError: flags must be .*"),
        ({"flags": ["--control=mine"]}, "TypeError: flags cannot have --control=mine, .*"),
        ({"ouptut": "x"}, "TypeError: .*'ouptut'.*"),
    ],
    ids=["missing", "refused", "no list", "reserved", "misspelt"],
)
def test_errors_say_what_is_wrong(client, options, error):
    assert re.fullmatch(error, client("empty", options), re.S)


def test_an_output_that_fails_at_the_end_is_an_error(client):
    pipeline = {"collectors": ["count"], "exporters": [{"plugin": "json", "output": "/dev/full"}]}
    Path("count.yaml").write_text(json.dumps(pipeline))
    assert re.match("ProfkitError: .*No space left", client("empty", {"pipeline": "count.yaml"}))


def test_a_refused_command_leaves_the_run_going(client):
    error, state = client("refused_output", {"flags": LIGHT})
    assert "record --backtrack" in error and state == "running"


# ---- Loading ----

ODD_NAME = 'é"\u2028\\'
HUGE = 2**60 + 1


@pytest.fixture
def recording(script):
    """Its samples are far more than a pipe holds."""
    profile = script("main", ODD_NAME).sample("main", weight=HUGE)
    for _ in range(3000):
        profile.sample(f"main;{ODD_NAME}", weight=1)
    profile.run(exporter={"plugin": "perfdata", "output": RECORDING})
    return RECORDING


def test_reports_and_samples_are_those_of_the_command_line(client, profkit, recording):
    report, samples = client("load", recording, {"flags": ["--hide", "^main$"]})
    flags = ("-i", recording, "--hide", "^main$")
    lines = profkit("script", "-f", "jsonl", *flags).stdout.split("\n")[:-1]
    wanted = [profkit.json("report", *flags), list(map(json.loads, lines))]
    assert len(samples) == 3001 and samples[-1]["stack"][0]["func"] == ODD_NAME
    assert (samples[0]["weight"] == HUGE) == (client.program != "node")
    # JavaScript has the nearest double.
    assert as_doubles([report, samples]) == as_doubles(wanted)


def as_doubles(value):
    return json.loads(json.dumps(value), parse_int=float)


def test_samples_stream_and_their_reader_ends_with_the_loop(client, recording):
    assert client("peek", recording) == [0, 1]
    assert client("loses_reader", recording).startswith("ProfkitError: profkit was ended by")


def test_trouble_with_a_recording_is_passed_on(client, recording):
    assert re.match("ProfkitError: .*none.data.*No such file", client("load", "none.data", {}))
    assert "cannot run ./none" in client("load", recording, {"profkit": "./none"})
    os.truncate(recording, os.path.getsize(recording) - 1)
    client("load", recording, {"flags": ["--time", "0,0.000001"]})
    assert re.search("Warning: .*cut short", client.said)


# ---- Types ----


@pytest.fixture
def examples(script):
    """A report and a sample as profkit writes them, with many of their optional members."""
    profile = script("main", "lex^parse").sample("main;lex^parse", truncation=1, cpu=0)
    keys = "comm,pid,tid,cpu,dso,func,addr,srcline,labels,time"
    report = profile.json("--call-stack", "--bounds", "--sort", keys, "--comms", "demo")
    return report, json.loads(profile.text(exporter="jsonl"))


def documented(language):
    page = (ROOT / "docs" / "clients.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


def test_mypy_gets_types_that_fit_the_output_and_the_docs(python, examples):
    need("mypy")
    lines = [
        "import profkit",
        "profkit.start(paused='yes')",
        "next(profkit.samples())['weight'].upper()",
        f"a_report: profkit.formats.Report = {examples[0]!r}",
        f"a_sample: profkit.formats.Sample = {examples[1]!r}",
        "def load() -> None: ...\ndef solve() -> None: ...",
        *documented("python"),
    ]
    Path("use.py").write_text("\n".join(lines))
    flags = ("--strict", "--cache-dir=/dev/null", f"--python-executable={python.program}")
    said = run("mypy", *flags, "use.py", status=1).stdout
    assert re.findall(r"^(.*): error", said, re.M) == ["use.py:2", "use.py:3"], said


def test_typescript_gets_types_that_fit_the_output_and_the_docs(javascript, examples):
    lines = [
        'import { type Report, type Sample, start, samples } from "profkit";',
        'await start({ paused: "yes" });',
        "for await (const sample of samples()) sample.weight.toUpperCase();",
        f"const aReport: Report = {json.dumps(examples[0])};",
        f"const aSample: Sample = {json.dumps(examples[1])};",
        "declare const load: () => void, solve: () => number, console: { log: Function };",
        *documented("js"),
    ]
    (javascript.folder / "use.mts").write_text("\n".join(lines))
    flags = ("--strict", "--noEmit", "--module", "node16", "--lib", "es2022")
    said = run(from_npm(".bin/tsc"), *flags, "use.mts", cwd=javascript.folder, status=2).stdout
    assert re.findall(r"^(.*),\d+\): error", said, re.M) == ["use.mts(2", "use.mts(3"], said


def test_a_module_imports_by_name(javascript):
    names = "ProfkitError, connect, profile, report, samples, start"
    run(
        "node",
        "--input-type=module",
        "-e",
        f'import {{ {names} }} from "profkit"',
        cwd=javascript.folder,
    )
