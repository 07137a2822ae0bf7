"""Java frames from the runtime plugin `hotspot`, for a VM that was started with no preparation."""

import functools
import re
from itertools import pairwise

import pytest
import runtimes
from harness import WORKLOADS, as_ordinary_user, from_conda_forge, need, run, stack_share
from live import SAMPLERS
from runtimes import assert_shares, below, follows, start_ready, under

pytestmark = pytest.mark.large

SOURCES = WORKLOADS / "java"
NEWER = [21, 25]
each_jdk = pytest.mark.parametrize("version", [17, *NEWER])


@pytest.fixture(scope="session")
def java(scratch):
    """java(17, "Shares", 2, flags=[...]) is the command that runs a class of the package acme."""
    need("java", "javac")
    classes = scratch / "java-classes"
    run(
        "javac",
        "-Xlint:all",
        "-Werror",
        "--release",
        17,
        "-d",
        classes,
        *SOURCES.glob("acme/*.java"),
    )

    @functools.cache
    def launcher(version):
        if version != 17:
            return from_conda_forge(f"openjdk-{version}", "java")
        if 'version "17' not in run("java", "-version").stderr:
            pytest.skip("java is not version 17")
        return "java"

    def command(version, name, *arguments, flags=()):
        return [launcher(version), *flags, "-cp", classes, f"acme.{name}", *arguments]

    return command


def record(profkit, *arguments, **options):
    return runtimes.record(profkit, *arguments, **options)[0]


def main_thread(stacks):
    return {frames: weight for frames, weight in stacks.items() if frames[0] == "java"}


def is_whole(frames):
    return "[truncated]" not in frames


# ---- Shares ----


def check_shares(stacks):
    assert_shares(stacks, "acme.Shares.round", "acme.Shares.")
    rounds = under(stacks, "acme.Shares.round")
    assert stack_share(stacks, lambda frames: frames in rounds) > 40
    start = ("call_stub", "acme.Shares.main", "acme.Shares.round")
    assert stack_share(rounds, lambda frames: is_whole(frames) and follows(frames, *start)) > 99


@pytest.mark.sampled
@each_jdk
def test_shares_of_a_launched_vm(profkit, java, version):
    check_shares(record(profkit, "--", *java(version, "Shares", 1.2)))


@pytest.mark.sampled
@each_jdk
def test_shares_of_a_running_vm(profkit, java, spawn, version):
    vm = start_ready(spawn, *java(version, "Shares", 60))
    check_shares(record(profkit, "-p", vm.pid, "--duration", "2s"))


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler(profkit, java, sampler):
    check_shares(record(profkit, "--sampler", sampler, "--", *java(17, "Shares", 1.2)))


@pytest.mark.sampled
def test_an_ordinary_user(profkit, java):
    command = java(17, "Shares", 1.2, flags=["-XX:-UsePerfData"])
    check_shares(record(profkit, "--", *command, **as_ordinary_user()))


# ---- Frames that are half built or half gone ----

CALLS = {
    "main": {"clock", "round"},
    "clock": {"fail"},
    "round": {"measure", "spread", "copy"},
    "measure": {"Square.area", "Line.area", "Tree.area"},
    "Square.area": {"multiply"},
    "Tree.area": {"descend"},
    "descend": {"descend"},
    "spread": {"add"},
}
NO_INLINING = ["-XX:-Inline"]
SOME_INTERPRETED = [
    "-XX:CompileCommand=quiet",
    *(f"-XX:CompileCommand=exclude,acme.Calls::{name}" for name in ("measure", "add", "multiply")),
]
MODES = {
    "interpreted": ["-Xint"],
    "compiled": NO_INLINING,
    "mixed": NO_INLINING + SOME_INTERPRETED,
    "c1": NO_INLINING + ["-XX:TieredStopAtLevel=3"],
    "inlined": [],
}


def methods_of_calls(frames):
    return [name[len("acme.Calls.") :] for name in frames if name.startswith("acme.Calls")]


def is_possible(frames):
    methods = methods_of_calls(frames)
    return methods[0] == "main" and all(b in CALLS.get(a, ()) for a, b in pairwise(methods))


@pytest.mark.parametrize(
    "version, mode",
    [(17, mode) for mode in MODES]
    + [(version, mode) for version in (21, 25) for mode in ("compiled", "mixed")],
)
def test_no_call_is_made_up(profkit, java, version, mode):
    command = java(version, "Calls", 0.7, flags=MODES[mode])
    stacks = main_thread(record(profkit, "-F", 2999, "--", *command))
    own = {frames: weight for frames, weight in stacks.items() if methods_of_calls(frames)}
    assert stack_share(stacks, lambda frames: frames in own) > 50
    assert stack_share(own, lambda frames: is_whole(frames) and is_possible(frames)) > 99
    leaves = {frames[-1] for frames in own}
    if mode != "inlined":
        assert {"acme.Calls.add", "acme.Calls.multiply", "acme.Calls$Line.area"} <= leaves
    if mode == "compiled":
        assert "vtable chunks" in leaves
        assert any("arraycopy" in f[-1] and f[-2] == "acme.Calls.copy" for f in own)
    if mode == "mixed":
        assert "I2C/C2I adapters" in leaves


# ---- Lines ----


def lines_marked(mark):
    text = (SOURCES / "acme" / "Inlined.java").read_text().splitlines()
    return {number for number, line in enumerate(text, 1) if line.endswith(f"// {mark}")}


@pytest.mark.parametrize(
    "version, flags",
    [(17, []), (17, ["-Xint"]), (21, []), (25, []), (25, ["-Xint"])],
    ids=str,
)
def test_inlined_methods_and_lines(profkit, java, version, flags):
    stacks = record(profkit, "--", *java(version, "Inlined", 0.8, flags=flags))
    names = ("main", "outer", "middle", "inner")
    path = tuple(f"acme.Inlined.{name}" for name in names)
    assert stack_share(under(stacks, path[0]), lambda frames: frames[-4:] == path) > 80

    report = profkit.json("report", "--children", "--sort", "func,srcline")
    for name, function in zip(names, path, strict=True):
        rows = [item for item in report["items"] if item["func"] == function]
        hottest = max(rows, key=lambda item: item["inclusive"][0])
        assert hottest["srcline"] in {f"acme/Inlined.java:{line}" for line in lines_marked(name)}
    if not flags:
        # Four methods share fewer native frames, so some were inlined.
        native = under(profkit.folded("report", "--native"), "JavaMain")

        def depth_below_vm(frames):
            return next((i for i, name in enumerate(frames[::-1]) if "JavaCalls" in name), 99)

        assert stack_share(native, lambda frames: depth_below_vm(frames) <= 3) > 50


# ---- Native code ----


@pytest.mark.parametrize("version, flags", [(17, []), (17, ["-Xint"]), (21, []), (25, [])], ids=str)
def test_jni_and_upcalls(profkit, java, program, version, flags):
    library = program("java/native.c", "-O2", "-shared", "-fPIC")
    stacks = record(profkit, "--", *java(version, "Native", library, 0.6, flags=flags))
    stacks = under(stacks, "Java_acme_Native_down")
    down = ("JavaMain", "acme.Native.main", "acme.Native.down", "Java_acme_Native_down")
    assert stack_share(stacks, lambda frames: below(frames, *down)) > 99
    assert stack_share(stacks, lambda frames: frames[-4:] == (*down[1:], "spin_in_c")) > 5
    assert stack_share(stacks, lambda frames: below(frames, *down, "acme.Native.up")) > 5


def test_the_vms_own_threads_are_whole(profkit, java):
    stacks = record(profkit, "--", *java(17, "Calls", 0.1, flags=["-Xcomp"]))
    compilers = {frames: w for frames, w in stacks.items() if "CompilerThre" in frames[0]}
    assert stack_share(compilers, lambda f: is_whole(f) and "thread_native_entry" in str(f)) > 97


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits(profkit, java, sampler):
    profkit("record", "--sampler", sampler, "--offcpu", "--", *java(17, "Waits"))
    stacks = under(profkit.folded("report", "--event", "off-cpu"), "acme.Waits.main")
    asleep = stack_share(stacks, lambda f: below(f, "acme.Waits.nap", "java.lang.Thread.sleep"))
    parked = stack_share(stacks, lambda f: below(f, "acme.Waits.park", "Unsafe_Park"))
    assert (asleep, parked) == pytest.approx((67, 33), abs=10)


def test_native_views(profkit, java):
    command = java(17, "Inlined", 0.3)
    assert under(record(profkit, "--", *command), "acme.Inlined.inner")
    for stacks in (
        profkit.folded("report", "--native"),
        record(profkit, "--no-runtimes", "--", *command),
    ):
        assert under(stacks, "JavaMain") and "acme." not in str(stacks)


def test_an_unknown_version_gets_native_frames_and_one_notice(profkit):
    command = f"{from_conda_forge('openjdk-11', 'java')} -Xcomp -version"
    stacks, messages = runtimes.record(profkit, "--", "sh", "-c", f"{command}; {command}")
    assert len(re.findall(r"has no Java frames: HotSpot 11\.", messages)) == 1
    assert under(stacks, "JavaMain") and "java.lang" not in str(stacks)


# ---- Code and frames that go away ----


@pytest.mark.parametrize("version", [17, 25])
def test_unloaded_classes_keep_their_names(profkit, java, version):
    stacks = record(profkit, "--", *java(version, "Unloading"))
    for task in (f"Task{number}" for number in range(8)):
        own = {frames: weight for frames, weight in stacks.items() if frames[0] == task}
        path = (f"acme.Unloading${task}.run", f"acme.Unloading${task}.spin")
        assert stack_share(own, lambda frames, path=path: frames[-2:] == path) > 80, task


@pytest.mark.parametrize("version", NEWER)
@pytest.mark.whole_stacks
def test_virtual_threads(profkit, java, version):
    stacks = under(record(profkit, "--", *java(version, "Virtual", 0.8)), "acme.Virtual.spin")
    path = ("acme.Virtual.work", "acme.Virtual.spin")
    assert stack_share(stacks, lambda frames: frames[-2:] == path) > 95
    carrier = ("java.util.concurrent.ForkJoinPool.runWorker", "java.lang.VirtualThread.run")
    assert all(not is_whole(frames) or below(frames, *carrier, *path) for frames in stacks)
