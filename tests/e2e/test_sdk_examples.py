"""The SDK's examples of a reader, a runtime and a command, built from the installed SDK."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import sdk_examples
from harness import TIMEOUT, parse_folded, wait_until
from live import SAMPLERS
from sdk_examples import TOY_PROGRAM, TOY_SHARES, TREE, TREE_STACKS, toy_shares

NAMES = ["calltree", "toy", "sweep"]


@pytest.fixture(scope="module")
def env(profkit, scratch):
    return sdk_examples.environment(profkit, scratch, NAMES)


@pytest.fixture
def interpreter(profkit, scratch):
    if "sanitize" in profkit.c_flags:
        return sdk_examples.plain_toy_interpreter(profkit, scratch)
    return sdk_examples.build(profkit, scratch, "toy") / "toy-interpreter"


@pytest.mark.parametrize("name", NAMES)
def test_it_passes_verify(profkit, scratch, name):
    library = sdk_examples.build(profkit, scratch, name) / f"{name}.so"
    result = profkit("plugins", "--verify", library)
    assert "ok: it keeps to plugin ABI" in result.stdout and not result.stderr


def test_the_reader_is_chosen_by_content(profkit, env):
    Path("perf.data").write_text(TREE)
    assert "known format" in profkit("report", "perf.data", status=1).stderr
    assert profkit.folded("report", "perf.data", env=env) == TREE_STACKS
    assert profkit.folded("report", "-", input=TREE, env=env) == TREE_STACKS
    Path("other").write_text("# calltrees\n")
    assert "call trees" in profkit("report", "other", env=env, status=1).stderr


def test_the_reader_makes_a_source_of_each_file_in_a_folder(profkit, env):
    Path("trees").mkdir()
    Path("trees/1").write_text(TREE)
    Path("trees/2").write_text("# calltree\nidle 7\nmain 0\n parse 1\n")
    expected = {**TREE_STACKS, ("idle",): 7, ("main", "parse"): 11}
    assert profkit.folded("report", "trees", env=env) == expected
    report = profkit.json("report", "trees", env=env)
    assert len(report["sources"]) == 2 and report["events"][0]["samples"] == 108


@pytest.mark.parametrize(
    "lines, words",
    [
        ("main\n", "line 2: expected a name"),
        ("main -1\n", "line 2: expected a name"),
        ("main 12", "line 2: expected a name"),
        ("x" * 2000 + " 1\n", "line 2: expected a name"),
        ("main 1\n  parse 1\n", "line 3: it is indented too far"),
        ("".join(f"{' ' * depth}f 1\n" for depth in range(300)), "line 258: it is indented"),
    ],
    ids=["no number", "negative", "cut", "long", "no caller", "deep"],
)
def test_the_reader_names_the_line_that_is_wrong(profkit, env, lines, words):
    Path("tree").write_text(f"# calltree\n{lines}")
    assert f"tree: {words}" in profkit("report", "tree", env=env, status=1).stderr


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_runtime_puts_functions_among_native_frames(profkit, env, interpreter, sampler):
    profkit("record", "--sampler", sampler, "--", interpreter, *TOY_PROGRAM, env=env)
    # The recording has the names, so a report needs no plugin.
    assert toy_shares(profkit.folded("report")) == pytest.approx(TOY_SHARES, abs=7)
    native = {name for frames in profkit.folded("report", "--native") for name in frames}
    assert "toy_call" in native and "work" not in native


@pytest.fixture
def pipeline():
    Path("tree").write_text(TREE)
    exporters = ["folded", {"plugin": "folded", "output": "out"}]
    collectors = [{"plugin": "calltree", "inputs": ["tree"]}]
    Path("tree.yaml").write_text(json.dumps({"collectors": collectors, "exporters": exporters}))
    return "tree.yaml"


def test_the_command_runs_a_pipeline_for_each_value(profkit, env, pipeline):
    result = profkit(
        "sweep", pipeline, "--key", "report.focus", "--values", "parse,render", env=env
    )
    written = {name: Path(f"out.{name}").read_text() for name in ("parse", "render")}
    for name, text in written.items():
        assert parse_folded(text) == {s: weight for s, weight in TREE_STACKS.items() if name in s}
    assert result.stdout == "".join(written.values()) and not Path("out").exists()
    assert "for each value" in profkit("--help", env=env).stdout


def test_the_command_stops_at_a_mistake_or_failure(profkit, env, pipeline):
    def sweep(*flags, status):
        return profkit("sweep", pipeline, *flags, env=env, status=status).stderr

    assert "give --key and --values" in sweep(status=2)
    assert "with absent.key=1" in sweep("--key", "absent.key", "--values", "1,2", status=2)
    flags = ["--key", "calltree.inputs", "--values", "absent,tree"]
    assert "calltree.inputs=absent failed" in sweep(*flags, status=1)
    assert not list(Path().glob("out*"))


def test_ctrl_c_ends_the_command_after_its_run_is_written(profkit, env, spawn):
    Path("live.yaml").write_text("{collectors: [sample], exporters: [{plugin: json, output: out}]}")
    flags = ["--key", "sample.frequency", "--values", "99,999"]
    target = ["sh", "-c", "touch started; exec sleep 300"]
    command = [profkit.path, "sweep", "live.yaml", *flags, "--", *target]
    sweep = spawn(*command, env=env, start_new_session=True, stderr=subprocess.DEVNULL)
    wait_until(Path("started").exists, "the target")
    os.killpg(sweep.pid, signal.SIGINT)
    assert sweep.wait(TIMEOUT) != 0
    assert json.loads(Path("out.99").read_text())["events"] and not Path("out.999").exists()
