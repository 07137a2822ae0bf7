"""Arm32 stacks under a 32-bit and a 64-bit kernel, unwound there and again on this host."""

import shutil

import pytest
from arm import arm, armhf  # noqa: F401
from harness import need
from test_stacks import MAIN, NO_TABLES, SCENES, SIGNAL, THREAD, check, matching, truncated
from test_stacks_arm64 import FOLDED, stacks_in, without_names_of_threads

pytestmark = pytest.mark.large

ENCODINGS = ("arm", "thumb")
RULES = {
    "exidx": ("-O2", "-funwind-tables"),
    "debug_frame": ("-O2", "-g", *NO_TABLES),
    "no_tables": ("-O0", *NO_TABLES),
    "clang": ("-O2", "-funwind-tables", "-fno-omit-frame-pointer"),
}
BUILDS = [f"{encoding}-{rules}" for encoding in ENCODINGS for rules in RULES]
BRIEF = "-DSECONDS=0.015"
RECORD = "profkit record -e cpu-clock:u -F 2000"
RAW = "perf record -q -N --no-bpf-event -e cpu-clock:u -F 2000 --call-graph dwarf,8192"
# The code that starts a thread has no symbol, even in a static program.
PATTERNS = {
    scene: pattern.replace(SIGNAL, "__default_sa_restorer").replace(THREAD, "[^;[]+;[^;]+;")
    for scene, pattern in SCENES.items()
}
FORMATS = ("text", "json", "folded", "svg", "script", "speedscope")


def each(programs, scenes=SCENES):
    """One command that plays the scenes in every program. Each is named for its build."""
    return "sh -ec '" + "; ".join(f"{program} {' '.join(scenes)}" for program in programs) + "'"


def place(program, name, folder):
    return shutil.move(program, folder / name)


def of_program(folded, name):
    lines = [line for line in folded.splitlines() if line.startswith(f"{name[:15]};")]
    return without_names_of_threads("\n".join(lines))


def unwound_here(profkit, path, *flags):
    return profkit("report", "-i", path, "--no-inline", "-f", "folded", *flags).stdout


def check_every_scene(stacks, scenes=SCENES):
    check(stacks, *(PATTERNS[scene] for scene in scenes))
    assert truncated(stacks) < 5


@pytest.fixture(scope="module")
def native(armhf):  # noqa: F811
    need("clang", "ld.lld")
    programs = []
    for name in BUILDS:
        encoding, rules = name.split("-")
        flags = (f"-m{encoding}", BRIEF, *RULES[rules])
        built = armhf.program("frames.c", *flags, clang=rules == "clang")
        programs.append(place(built, name, armhf.folder))
    depth = armhf.program("depth.c", "-O2", "-fno-builtin")
    others = f"sh -c '{depth} stubs; {depth} noreturn; {depth} deep 100'"
    lines = [
        "test $(uname -m) = armv7l",
        f"{RECORD} -o live.data -- {each(programs)}",
        f"{FOLDED} -i live.data -o live.folded",
        f"{RAW} -o raw.data -- {each(p for p in programs if 'exidx' in p.name)}",
        f"{FOLDED} -i raw.data -o raw.folded",
        "profkit record -e cpu-clock:k -o kernel.data -- dd if=/dev/zero of=/dev/null count=30000",
        f"{FOLDED} -i kernel.data -o kernel.folded",
        f"{RECORD} -F 500 -o depth.data -- {others}",
        f"{FOLDED} -i depth.data -o depth.folded",
        *(f"profkit report -i depth.data -f {name} -o there.{name}" for name in FORMATS),
    ]
    return armhf.shell("\n".join(lines))


@pytest.mark.parametrize("build", BUILDS)
def test_each_kind_of_frame_under_a_32_bit_kernel(native, build):
    check_every_scene(of_program((native / "live.folded").read_text(), build))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_raw_copies_unwind_there_and_here(profkit, armhf, native, encoding):  # noqa: F811
    here = unwound_here(profkit, native / "raw.data", "--symbol-dir", armhf.sysroot)
    for folded in (here, (native / "raw.folded").read_text()):
        check_every_scene(of_program(folded, f"{encoding}-exidx"))


def test_a_missing_library_truncates_the_stack(profkit, native):
    stacks = of_program(unwound_here(profkit, native / "raw.data"), "thumb-exidx")
    assert truncated(stacks) > 99
    assert matching(stacks, r"\[truncated\];libc[^;]*;main;plain;busy.*") > 2


def test_stubs_calls_that_never_return_and_deep_stacks(native):
    stacks = stacks_in(native / "depth.folded")
    check(stacks, f"{MAIN};call_library;abs@plt", leaves={"abs@plt"})
    calls = ";busy;outer;inner;leaf"
    whole, cut = f"{MAIN};calls_last;spin_and_exit", r"\[truncated\](?:;descend)+"
    check(stacks, whole + calls, cut + calls, leaves={"leaf"})


def test_the_32_bit_kernel_has_names(native):
    assert matching(stacks_in(native / "kernel.folded"), ".*;vfs_(?:read|write)(?:;.*)?") > 10


@pytest.mark.parametrize("name", FORMATS)
def test_a_32_bit_build_writes_the_same_reports(profkit, armhf, native, name):  # noqa: F811
    flags = ("-f", name, "-o", "-", "--symbol-dir", armhf.sysroot)
    here = profkit("report", "-i", "depth.data", *flags, cwd=native).stdout
    assert here == (native / f"there.{name}").read_text()


# Under emulation, bpf can leave out samples for longer than a brief scene lasts.
LONG_SCENES = ("grown", "signalled", "threaded")


@pytest.fixture(scope="module")
def compat(arm, armhf):  # noqa: F811
    def build(encoding, name, *flags):
        built = armhf.program("frames.c", f"-m{encoding}", "-O2", "-static", *flags)
        return place(built, name, arm.folder)

    brief = each(build(name, name, "-funwind-tables", BRIEF) for name in ENCODINGS)
    long = each([build("thumb", "long", "-DSECONDS=0.2")], LONG_SCENES)
    lines = [
        f"{RAW} -o raw.data -- {brief}",
        f"{RECORD} --sampler perf -o perf.data -- {brief}",
        f"{RECORD} --sampler bpf -F 200 -o bpf.data -- {long}",
        *(f"{FOLDED} -i {name}.data -o {name}.folded" for name in ("perf", "bpf")),
    ]
    return arm.shell("\n".join(lines))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_32_bit_process_on_arm64_there_and_here(profkit, compat, encoding):
    here = unwound_here(profkit, compat / "raw.data")
    for folded in (here, (compat / "perf.folded").read_text()):
        check_every_scene(of_program(folded, encoding))


def test_bpf_copies_the_stacks_of_a_32_bit_process(compat):
    check_every_scene(of_program((compat / "bpf.folded").read_text(), "long"), LONG_SCENES)
