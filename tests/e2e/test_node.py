"""JavaScript functions in the stacks of a launched Node.js, which runs as it would alone."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    WORKLOADS,
    as_ordinary_user,
    cpu_seconds,
    from_conda_forge,
    need,
    run,
    stack_share,
    wait_until,
)
from live import SAMPLERS
from runtimes import assert_shares, below, false_call_share, follows, record, under

pytestmark = pytest.mark.large

PROGRAMS = WORKLOADS / "node"
SHARES = PROGRAMS / "shares.js"
ANNOUNCEMENT = "turned on through LD_PRELOAD"
ADVICE = "--perf-basic-prof"
# Enough samples that 3 points are over four standard deviations.
OFTEN = ("-F", 4999)
TIERS = {
    "interpreted": ["--no-opt", "--no-maglev", "--no-sparkplug"],
    "baseline": ["--no-opt", "--no-maglev"],
    "optimised": ["--no-turbo-inlining", "--no-maglev-inlining"],
}


@pytest.fixture(autouse=True)
def installed():
    need("node")
    if int(run("node", "-p", "parseInt(process.versions.node)").stdout) < 18:
        pytest.skip("needs Node.js 18 or later")


@pytest.fixture(params=["installed", *(f"nodejs-{major}" for major in (18, 22, 24, 26))])
def node(request):
    return "node" if request.param == "installed" else from_conda_forge(request.param, "node")


def with_flags(node, flags):
    """The command with those of the flags that this version has."""
    known = run(node, "--v8-options").stdout
    return node, *(flag for flag in flags if flag.replace("--no-", "  --") + " " in known)


def unnamed_share(stacks):
    return stack_share(stacks, lambda frames: any(f.startswith("[anon]") for f in frames))


def files_of(pid):
    """What V8's own flags leave behind."""
    return [*Path("/tmp").glob(f"perf-{pid}.map"), *Path().rglob(f"*-{pid}[-.]*")]


# ---- Frames ----


@pytest.mark.parametrize(
    "flags, steps",
    [(TIERS["interpreted"], 2000), (TIERS["optimised"], 2000), ([], 200)],
    ids=["interpreted", "optimised", "inlined"],
)
def test_shares(profkit, node, flags, steps):
    stacks, messages = record(profkit, *OFTEN, "--", *with_flags(node, flags), SHARES, 1, steps)
    assert_shares(stacks, "work")
    assert stack_share(under(stacks, "spin"), lambda s: below(s, "_start", "main", "work")) > 99
    assert unnamed_share(stacks) < 0.5
    assert messages.count(ANNOUNCEMENT) == 1 and ADVICE not in messages


@pytest.mark.parametrize("tier", TIERS)
def test_no_call_is_made_up(profkit, node, tier):
    command = (*with_flags(node, TIERS[tier]), PROGRAMS / "calls.js", 0.6)
    stacks, _ = record(profkit, *OFTEN, "--", *command)
    calls = {"work": {"a1", "b1"}, "a1": {"a2"}, "a2": {"a3"}, "b1": {"b2"}, "b2": {"b3"}}
    assert under(stacks, "a2") and under(stacks, "b2")
    assert false_call_share(stacks, calls) < 0.4
    assert stack_share(under(stacks, "work"), lambda s: s[-1].startswith("Builtins_")) < 1


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler(profkit, sampler):
    stacks, _ = record(profkit, "--sampler", sampler, "--", "node", SHARES, 0.3, 2000)
    assert stack_share(under(stacks, "work"), lambda s: below(s, "main", "work", "spin")) > 90


def test_kinds_of_code(profkit, node):
    stacks, _ = record(profkit, "--", node, PROGRAMS / "kinds.js")
    for frames in [
        ("repeat", "sorts", "ArrayPrototypeSort"),
        ("repeat", "matches", r"RegExp /\d+ \d+,x/"),
        ("repeat", "compresses", "deflate_slow"),
        ("repeat", r"two words, é\x0a<b>"),
        ("(anonymous kinds.js:1)", "repeat", "inWorker"),
    ]:
        assert any(below(stack, *frames) for stack in stacks), frames
    plumbing = re.compile("InterpreterEntry|Handler$|CEntry|JSEntry")
    assert stack_share(under(stacks, "repeat"), lambda s: any(map(plumbing.search, s))) < 1


def test_a_recording_has_files_lines_and_native_frames(profkit):
    script = Path("a b/é.mjs").absolute()
    script.parent.mkdir()
    lines = SHARES.read_text().splitlines()
    script.write_text("\n".join(lines[:-2]) + "\nmain(0.5, 200);\n")
    profkit("record", "--", "node", script)
    script.unlink()
    items = profkit.json("report", "--children", "--sort", "dso,func,srcline")["items"]
    for name, text in {"sixty": "spin(6 * steps", "work": "= sixty(steps"}.items():
        line = next(number for number, line in enumerate(lines, 1) if text in line)
        top = max((item for item in items if item["func"] == name), key=lambda i: i["inclusive"][0])
        assert top["dso"] == str(script) and top["srcline"].endswith(f"é.mjs:{line}")
    native = profkit.folded("report", "--native")
    assert unnamed_share(native) > 50 and not any("sixty" in frames for frames in native)


def test_an_address_is_named_as_it_was_at_its_sample(profkit):
    stacks, _ = record(profkit, "--", "node", "--expose-gc", WORKLOADS / "hot.js", 0, 300)
    made = {found[1] for s in stacks if (found := re.fullmatch(r"made(\d+)", s[-1]))}
    assert {int(number) // 60 for number in made} == {0, 1, 2, 3, 4}


def test_children_of_a_script_for_an_ordinary_user(profkit):
    shutil.copy(SHARES, ".")
    Path("parent.js").write_text(
        "child_process = require('child_process');"
        "child_process.execSync('NODE_OPTIONS=--no-warnings node shares.js 1 2000')"
    )
    Path("start").write_text("#!/bin/sh\nnode parent.js\n")
    os.chmod("start", 0o755)
    stacks, messages = record(profkit, *OFTEN, "--", "./start", **as_ordinary_user())
    assert_shares(stacks, "work")
    assert under(stacks, "execSync") and ADVICE not in messages


def test_a_process_that_has_ended_before_it_is_read(profkit):
    stopped = f"kill -STOP $PPID; node {SHARES} 0.3 2000; kill -CONT $PPID"
    options = ("--sampler", "perf", "-F", 250, "--ring-size", "32M")
    stacks, _ = record(profkit, *options, "--", "sh", "-c", stopped)
    assert any(follows(frames, "work", "sixty", "spin") for frames in stacks)


# ---- The target ----


def environment_under(profkit, *arguments, **variables):
    """What the command, which prints its environment as `env` does, has that differs."""
    given = os.environ | variables
    output = profkit("record", *arguments, env=given).stdout
    found = dict(line.split("=", 1) for line in output.splitlines() if "=" in line)
    return {
        name: found[name] for name in found if name.isupper() and found[name] != given.get(name)
    }


def test_only_a_command_that_may_run_node_is_changed(profkit):
    Path("trees").write_text("#!/bin/sh\n# node_modules/a-node\nenv\n")
    os.chmod("trees", 0o755)
    assert "LD_PRELOAD" not in environment_under(profkit, "--", "./trees")
    command = ("--", "sh", "-c", "env; : npm")
    assert "LD_PRELOAD" not in environment_under(profkit, "--no-runtimes", *command)
    changed = environment_under(profkit, *command, PWD=os.getcwd())
    assert set(changed) == {"LD_PRELOAD", "PROFKIT_NODE_SOCKET"}


def test_the_users_options_and_preload_are_kept(profkit):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer allows no preload")
    given = {"NODE_OPTIONS": "--stack-trace-limit=7", "LD_PRELOAD": "libm.so.6"}
    shown = "JSON.stringify([Error.stackTraceLimit, process.execArgv.length, process.env])"
    result = profkit("record", "--", "node", "-p", shown, env=os.environ | given)
    limit, arguments, environment = json.loads(result.stdout)
    assert (limit, arguments, environment["NODE_OPTIONS"]) == (7, 2, given["NODE_OPTIONS"])
    assert environment["LD_PRELOAD"].startswith("libm.so.6:") and ANNOUNCEMENT in result.stderr


def test_a_preload_that_takes_over_fopen_gets_no_log_in_its_output(profkit, program):
    if "sanitize" in profkit.c_flags:
        pytest.skip("a sanitizer allows no preload")
    theirs = program("node/opener.c", "-shared", "-fPIC")
    result = profkit("record", "--", "node", "-p", 1, env=os.environ | {"LD_PRELOAD": str(theirs)})
    assert result.stdout == "1\n" and ANNOUNCEMENT not in result.stderr


def test_no_file_is_made(profkit, node):
    pid = profkit("record", "--", node, "-p", "process.pid").stdout.strip()
    assert not files_of(pid) and os.listdir() == ["perf.data"]


@pytest.mark.root
def test_nothing_need_be_writable(profkit, node):
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    script = f"mount --bind -o ro /tmp /tmp; cd /proc; {node} {SHARES} 0.1 2000; echo ran"
    result = profkit("record", "--", "unshare", "-m", "sh", "-ec", script)
    assert result.stdout == "ran\n" and under(profkit.folded("report"), "sixty")


def test_a_process_and_its_workers_outlive_the_run(profkit):
    os.mkfifo("go")
    Path("late.js").write_text(
        """
        const fs = require("fs");
        fs.writeFileSync("ready", "");
        fs.readFileSync("go");
        require("child_process").execSync("node -p 1 >&2");
        new (require("worker_threads").Worker)("console.log(2)", { eval: true })
            .on("exit", () => fs.writeFileSync("done", String(process.pid)));
    """
    )
    script = "node late.js >output 2>&1 & until [ -e ready ]; do sleep 0.02; done"
    assert ANNOUNCEMENT in profkit("record", "--", "sh", "-c", script).stderr
    Path("go").write_text("now")
    pid = wait_until(lambda: Path("done").exists() and Path("done").read_text(), "its end")
    wait_until(lambda: "2" in Path("output").read_text(), "its output")
    assert Path("output").read_text().split() == ["1", "2"] and not files_of(pid)


def test_a_child_may_have_a_sanitizer(profkit, program):
    child = program("spin.c", "-fsanitize=address")
    profkit("record", "--", "sh", "-c", f"ASAN_OPTIONS=detect_leaks=0 {child} 0.01 # node")


def test_the_users_own_map_is_used_and_kept(profkit):
    command = ("node", "-p", f"require('{SHARES}')(0.2, 2000), process.pid")
    options = {"env": os.environ | {"NODE_OPTIONS": "--perf_basic_prof"}}
    result = profkit("record", "--", *command, **options)
    stacks = profkit.folded("report")
    Path(f"/tmp/perf-{result.stdout.strip()}.map").unlink()
    assert any("*spin " in frames[-1] for frames in stacks) and ANNOUNCEMENT not in result.stderr


def test_an_attached_process_gets_advice(profkit, spawn, node):
    target = spawn(node, SHARES, 60, 2000, stdout=subprocess.DEVNULL)
    wait_until(lambda: cpu_seconds(target.pid) > 0.3, "it to start")
    messages = profkit("record", "-p", target.pid, "--duration", "0.2").stderr
    assert messages.count(ADVICE) == 1 and "--interpreted-frames-native-stack" in messages


def test_an_unknown_version_is_named_and_left_alone(profkit, program):
    os.symlink(program("node/future.c", "-rdynamic"), "node")
    result = profkit("record", "--", "./node")
    assert result.stdout == "" and result.stderr.count("V8 99.1 has only native frames") == 1
