"""Python functions in stacks, with no flags; and with them, what holds for every runtime."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    WORKLOADS,
    as_ordinary_user,
    from_conda_forge,
    need,
    parse_folded,
    run,
    share,
    stack_share,
)
from html_profiles import Page
from live import SAMPLERS
from runtimes import assert_shares, below, false_call_share, follows, record, start_ready, under

DEBIAN = "/usr/bin/python3"
PROGRAMS = WORKLOADS / "python"
EVALUATOR = "_PyEval_EvalFrameDefault"
AT_THE_INSTANT = [sampler for sampler in SAMPLERS if sampler != "perf"]
VERSIONS = ["debian"] + [
    pytest.param(version, marks=pytest.mark.large)
    for version in ("3.9", "3.10", "3.12", "3.13", "3.14", "freethreading")
]


@pytest.fixture(params=VERSIONS)
def python(request):
    if request.param == "debian":
        return DEBIAN
    return from_conda_forge(f"python-{request.param}", "python3")


def minor_of(python):
    return int(run(python, "-c", "import sys; print(sys.version_info[1])").stdout)


def copy_of(name):
    """Where an ordinary user can read it."""
    return shutil.copy(PROGRAMS / name, name)


@pytest.fixture(scope="module")
def recording(profkit, scratch):
    """Of a copy of the interpreter and of its program, which are gone."""
    folder = scratch / "python-recording"
    folder.mkdir()
    python = shutil.copy(os.path.realpath(DEBIAN), folder / "python3")
    program = shutil.copy(PROGRAMS / "shares.py", folder)
    profkit("record", "--sampler", "ptrace", "-o", folder / "perf.data", "--", python, program, 1)
    os.unlink(python)
    return folder / "perf.data"


# ---- Each version ----


@pytest.mark.sampled
def test_shares_of_a_launched_program(profkit, python):
    stacks, _ = record(profkit, "--", python, PROGRAMS / "shares.py", 1)
    assert_shares(stacks, "main")
    assert not any(EVALUATOR in frames for frames in under(stacks, "sixty"))
    # The start of a process has native frames, for longer if its libraries must come from the disk.
    assert stack_share(stacks, lambda frames: EVALUATOR in frames) < 20


@pytest.mark.sampled
def test_shares_of_a_running_process(profkit, spawn, python):
    process = start_ready(spawn, python, PROGRAMS / "shares.py", 0)
    stacks, _ = record(profkit, "-d", "2s", "-p", process.pid)
    assert_shares(stacks, "main")
    assert stack_share(stacks, lambda frames: follows(frames, "<module>", "main")) > 99


def test_names_lines_and_native_code(profkit, python):
    source = PROGRAMS / "kinds.py"
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", python, source)
    is_qualified = minor_of(python) >= 11

    def shown(name):
        return name if is_qualified else name.split(".")[-1]

    for chain in (
        ("<module>", "main", "Shop.__init__", "spin"),
        ("main", "Shop.total", "Shop.total.<locals>.inner", "spin"),
        ("main", "numbers", "spin"),
        ("Handle._run", "serve", "fetch", "spin"),
        ("main", "größe_测试", "spin"),
        ("Thread.run", "worker", "spin"),
    ):
        names = [shown(name) for name in chain]
        # asyncio's tasks are native code, which has a library of its own in some builds.
        relation = below if "fetch" in chain else follows
        spinning = under(under(stacks, names[-2]), "spin")
        assert stack_share(spinning, lambda f: relation(f, *names)) > 99, chain
    assert not any("main" in frames for frames in under(stacks, "worker"))
    for caller in ("main", "worker"):
        squeezing = {f: w for f, w in stacks.items() if follows(f, caller, "squeeze")}
        assert stack_share(squeezing, lambda f: below(f, "squeeze", "deflate")) > 80
    callback = ("sort_in_c", "ffi_call", "compare", "spin")
    for frames in under(stacks, "spin"):
        assert "compare" not in frames or below(frames, *callback)
        assert "compare" not in frames or any(
            "qsort" in f for f in frames[: frames.index("compare")]
        )

    items = profkit.json("report", "--children", "--sort", "func,srcline")["items"]
    marks = re.finditer(r"^.*  # (\S+)$", source.read_text(), re.M)
    for mark in marks:
        rows = [item for item in items if item["func"] == shown(mark[1])]
        heaviest = max(
            (row for row in rows if "kinds" in str(row["srcline"])), key=lambda r: r["inclusive"]
        )
        line = mark.string.count("\n", 0, mark.start()) + 1
        assert heaviest["srcline"].endswith(f"kinds.py:{line}"), mark[1]


@pytest.mark.parametrize("sampler", AT_THE_INSTANT)
def test_no_call_that_never_happens(profkit, python, sampler):
    stacks, _ = record(profkit, "--sampler", sampler, "--", python, PROGRAMS / "calls.py", 0.7)
    calls = {"main": {"left", "right"}, "left": {"leaf_a"}, "right": {"from_c"}}
    assert false_call_share(stacks, calls | {"from_c": {"leaf_b"}}) < 1
    assert stack_share(stacks, lambda frames: "leaf_a" in frames or "leaf_b" in frames) > 3


def test_a_reused_address_gets_its_new_name(profkit, python):
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", python, PROGRAMS / "churn.py")
    names = set()
    for frames in under(stacks, "run"):
        caller, _, *callees = frames[frames.index("run") - 1 :]
        made = [name for name in callees if re.fullmatch(r"(even|oddd)_\d\d", name)]
        assert all(name.startswith(caller) for name in made)
        names.update(made)
    assert len(names) > 35


@pytest.mark.large
def test_layouts_are_those_of_the_headers():
    tool = WORKLOADS.parents[1] / "tools" / "python-layouts.py"
    pythons = [
        DEBIAN if minor == 11 else from_conda_forge(f"python-3.{minor}", "python3")
        for minor in range(9, 15)
    ]
    table = tool.parents[1] / "plugins" / "runtimes" / "python" / "layouts.inc"
    assert run(DEBIAN, tool, *pythons).stdout == table.read_text()


@pytest.mark.large
@pytest.mark.sampled
def test_libpython_in_a_program_of_another_name(profkit, program):
    flags = ("-O2", "-I/usr/include/python3.11", "-lpython3.11")
    embedder = shutil.copy(program("bolt/python_main.c", *flags), "server")
    stacks, _ = record(profkit, "--", f"./{embedder}", PROGRAMS / "shares.py", 1)
    assert_shares(under(stacks, "<module>"), "main")


# ---- Samplers and targets ----


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_an_ordinary_user(profkit, sampler):
    command = ("--sampler", sampler, "--", DEBIAN, copy_of("shares.py"), 2)
    stacks, _ = record(profkit, *command, **as_ordinary_user())
    assert_shares(stacks, "main")
    notes = " ".join(note["text"] for note in profkit.json("report")["notes"])
    assert ("may show calls that never happened" in notes) == (sampler == "perf")


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits(profkit, spawn, sampler):
    process = start_ready(spawn, DEBIAN, PROGRAMS / "waits.py")
    profkit("record", "--sampler", sampler, "--offcpu", "-d", "1s", "-p", process.pid)
    stacks = profkit.folded("report", "--event", "off-cpu")
    assert stack_share(stacks, lambda f: follows(f, "stuck", "Event.wait", "Condition.wait")) > 45
    assert stack_share(stacks, lambda f: below(f, "<module>", "nap", "clock_nanosleep")) > 15


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_children_that_fork_and_exec(profkit, sampler):
    spin = "def {0}():\n while time.thread_time() < {1}: sum(range(999))\n{0}()\n"
    last = "import time\n" + spin.format("after_exec", 0.4)
    child = spin.format("after_fork", 0.2) + f"os.execv({DEBIAN!r}, ['python3', '-c', {last!r}])"
    Path("parent.py").write_text(f"import os, time\nif os.fork(): os.wait(); exit()\n{child}")
    stacks, _ = record(profkit, "--sampler", sampler, "--", "sh", "-c", f"{DEBIAN} parent.py; :")
    for name in ("after_fork", "after_exec"):
        assert stack_share(stacks, lambda frames: follows(frames, "<module>", name)) > 25


@pytest.mark.root
@pytest.mark.parametrize("sampler", ["perf", "bpf"])
@pytest.mark.large
def test_the_whole_system_with_a_container(profkit, spawn, sampler):
    need("unshare")
    Path("private").mkdir()
    inside = f"mount -t tmpfs none private && cp -L {DEBIAN} private/python3 && "
    inside += f"exec private/python3 {PROGRAMS}/shares.py 0"
    namespaces = ("--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
    start_ready(spawn, "unshare", *namespaces, "sh", "-c", inside)
    stacks, _ = record(profkit, "--sampler", sampler, "-a", "-d", "1s")
    stacks = under(under(stacks, "python3"), "sixty")
    assert stack_share(stacks, lambda f: follows(f, "main", "sixty", "spin")) > 95


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_thread_among_many(profkit, sampler):
    code = """import threading, time
def busy():
    ready.wait()
    while time.thread_time() < 0.3: sum(range(999))
ready, done = threading.Event(), threading.Event()
first = threading.Thread(target=busy); first.start()
for _ in range(200): threading.Thread(target=done.wait).start()
ready.set(); first.join(); done.set()"""
    stacks, _ = record(profkit, "--sampler", sampler, "--", DEBIAN, "-c", code)
    assert stack_share(stacks, lambda frames: follows(frames, "Thread.run", "busy")) > 50


@pytest.mark.parametrize("sampler", AT_THE_INSTANT)
@pytest.mark.parametrize("depth", [900, 5000])
@pytest.mark.large
@pytest.mark.whole_stacks
def test_deep_stacks_are_whole_or_marked(profkit, sampler, depth):
    code = f"""import sys, time
sys.setrecursionlimit(9999)
def down(n):
    if n: return down(n - 1)
    while time.thread_time() < 0.6: sum(range(999))
down({depth})"""
    stacks, _ = record(profkit, "--sampler", sampler, "--", DEBIAN, "-c", code)
    frames = max(stacks, key=stacks.get)
    assert frames.count("down") == min(depth + 1, 4096)
    assert ("[truncated]" in frames, "<module>" in frames) == (depth > 4096, depth < 4096)


# ---- Views and formats ----


def test_native_shows_the_interpreter(profkit, recording):
    native = profkit.folded("report", "-i", recording, "--native")
    assert stack_share(native, lambda frames: below(frames, "Py_BytesMain", EVALUATOR)) > 90
    assert not any("sixty" in frames for frames in native)
    assert sum(native.values()) == sum(profkit.folded("report", "-i", recording).values())


def test_no_runtimes_records_native_frames(profkit):
    stacks, _ = record(profkit, "--no-runtimes", "--", DEBIAN, PROGRAMS / "shares.py", 0.3)
    assert stack_share(stacks, lambda frames: EVALUATOR in frames) > 80
    assert stacks == profkit.folded("report", "--native")


@pytest.mark.parametrize("view", [(), ("--native",), ("--focus", "sixty|Eval")])
@pytest.mark.parametrize("form", ["perfdata", "pprof", "folded"])
def test_a_view_reads_back_from_each_format(profkit, recording, form, view):
    profkit("report", "-i", recording, *view, "-f", form, "-o", "saved")
    wanted = profkit.json("report", "-i", recording, *view, "--children", "--relative")
    found = profkit.json("report", "-i", "saved", "--children")
    for name in ("sixty", EVALUATOR):
        weights = [
            sum(item["inclusive"][0] for item in report["items"] if item["func"] == name)
            for report in (wanted, found)
        ]
        assert weights[0] == weights[1]
        # The first milliseconds of a process may have the evaluator in any view.
        assert (weights[0] > 1e8) == ((name == EVALUATOR) == ("--native" in view))


def test_each_exporter_has_its_own_view(profkit, recording):
    exporters = [
        {"plugin": "folded", "output": "python.txt"},
        {"plugin": "folded", "output": "native.txt", "report": {"native": True}},
        {"plugin": "html", "output": "page.html"},
        {"plugin": "hiperf", "output": "hiperf.pb"},
        {"plugin": "perfprofd", "output": "perfprofd.pb"},
    ]
    collectors = [{"plugin": "perfdata", "inputs": [recording]}]
    profkit.pipeline({"collectors": collectors, "exporters": exporters})
    assert parse_folded(Path("python.txt").read_text()) == profkit.folded("report", "-i", recording)
    assert "sixty" not in Path("native.txt").read_text()
    assert b"sixty" in Path("hiperf.pb").read_bytes()
    assert b"shares.py" not in Path("perfprofd.pb").read_bytes()


def test_the_page_has_python_source_in_a_colour_of_its_own(profkit, recording):
    profkit("report", "-i", recording, "-f", "html", "--source", "-o", "page.html")
    facts = Page("page.html").facts
    kinds = {Path(library["path"]).name: library["kind"] for library in facts["libraries"]}
    assert (kinds["shares.py"], kinds["python3"]) == ("jit", "user")
    source = next(file for file in facts["files"] if file["path"].endswith("shares.py"))
    assert any(line.startswith("def sixty") for line in source["text"].values())


def test_perf_reads_the_native_frames(recording):
    need("perf")
    stacks = run("perf", "script", "-i", recording, "-F", "ip,dso").stdout.split("\n\n")
    assert sum("libc.so" in stack for stack in stacks) > len(stacks) / 2 > 20


def test_a_diff_names_the_function(profkit, recording):
    Path("shares.py").write_text((PROGRAMS / "shares.py").read_text().replace("0.01", "0.1"))
    profkit("record", "--sampler", "ptrace", "--", DEBIAN, "shares.py", 1)
    result = profkit(
        "diff", "-f", "json", "--prune", "^(sixty|thirty|ten)$", recording, "perf.data"
    )
    assert json.loads(result.stdout)["items"][0]["func"] == "ten"


def test_functions_of_one_name_stay_apart(profkit):
    for name, seconds in (("first", 0.1), ("second", 0.4)):
        body = f"import time\nwhile time.thread_time() < {seconds}:\n for _ in range(9999): pass\n"
        Path(f"{name}.py").write_text(body)
    profkit("record", "--", DEBIAN, "-Bc", "import first, second")
    report = profkit.json("report")
    assert [os.path.basename(item["dso"]) for item in report["items"][:2]] == [
        "second.py",
        "first.py",
    ]
    assert share(report, "<module>") > 80


# ---- Bad input ----


def test_an_unknown_version_gets_one_notice(profkit):
    image = Path(DEBIAN).read_bytes()
    symbol = re.search(r": (\w+) .* Py_Version", run("readelf", "-W", "--dyn-syms", DEBIAN).stdout)
    rodata = re.search(r"\.rodata +\w+ +(\w+) (\w+)", run("readelf", "-WS", DEBIAN).stdout)
    minor = int(symbol[1], 16) - int(rodata[1], 16) + int(rodata[2], 16) + 2
    Path("python3").write_bytes(image[:minor] + bytes([99]) + image[minor + 1 :])
    Path("python3").chmod(0o755)
    twice = f"for i in 1 2; do ./python3 {PROGRAMS}/shares.py 0.2; done"
    stacks, messages = record(profkit, "--", "sh", "-c", twice)
    assert messages.count("python3 has no Python frames: it is CPython 3.99") == 1
    assert stack_share(stacks, lambda frames: EVALUATOR in frames) > 70


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("link", ["frame", "8", "id(bytes(999))"])
@pytest.mark.large
def test_damaged_frames_cost_their_samples_and_are_counted(profkit, sampler, link):
    code = f"""import ctypes, sys, time
def damaged():
    frame = ctypes.c_size_t.from_address(id(sys._getframe()) + 24).value
    caller = ctypes.c_size_t.from_address(frame + 48)
    kept, caller.value = caller.value, {link}
    while time.thread_time() < 0.3: sum(range(999))
    caller.value = kept
def sound():
    while time.thread_time() < 0.6: sum(range(999))
damaged(); sound()"""
    stacks, messages = record(profkit, "--sampler", sampler, "--", DEBIAN, "-c", code)
    assert re.search(r"\d+ of [\d,]+ samples of Python have only native frames.*damaged", messages)
    assert stack_share(stacks, lambda frames: "damaged" in frames) < 3
    assert stack_share(stacks, lambda frames: follows(frames, "<module>", "sound")) > 25


def test_names_stay_text(profkit):
    code = """import time
def spin():
    while time.thread_time() < 0.2: sum(range(999))
odd = "<b>\\x1b[31m;\\n" + "x" * 99
spin.__code__ = spin.__code__.replace(co_qualname=odd, co_filename=odd)
spin()"""
    profkit("record", "--", DEBIAN, "-c", code)
    assert profkit.json("report")["items"][0]["func"] == "<b>\x1b[31m;\n" + "x" * 99
    assert "\x1b" not in profkit("report").stdout
    assert "<b>\x1b" not in profkit("report", "-f", "html").stdout
