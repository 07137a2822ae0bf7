"""Stacks on arm64, unwound in the guest that recorded them and again on this host."""

import pytest
from arm import arm  # noqa: F401
from harness import parse_folded
from test_stacks import MAIN, NO_TABLES, SCENES, check, matching

pytestmark = pytest.mark.large

BUILDS = {
    "plain": ("-O2",),
    "signed": ("-O2", "-mbranch-protection=pac-ret+leaf", "-fomit-frame-pointer"),
    "bare": ("-O2", "-static", *NO_TABLES),
}
RAW = "perf record -q -N -e cycles:u -F 500 --call-graph dwarf,16384"
RAW_SCENES = ("plain", "sorted", "threaded", "faulted")
FOLDED = "profkit report --no-inline -f folded"
SECOND_OPINION = """
collectors: [{plugin: perfdata, inputs: [raw-plain.data]}]
symbolizers: [libunwind, elf]
report: {inline: false}
exporters: [{plugin: folded, output: libunwind.folded}]
"""


def without_names_of_threads(folded):
    return {frames[1:]: weight for frames, weight in parse_folded(folded).items()}


@pytest.fixture(scope="module")
def recorded(arm):  # noqa: F811
    programs = {name: arm.program("frames.c", *flags) for name, flags in BUILDS.items()}
    scenes = " ".join(SCENES)
    lines = ["grep -qw paca /proc/cpuinfo"]
    for name, program in programs.items():
        lines.append(f"profkit record -F 500 --no-kernel -o {name}.data -- {program} {scenes}")
        lines.append(f"{FOLDED} -i {name}.data -o {name}.folded")
    depth = arm.program("depth.c", "-O2", "-fno-builtin")
    lines.append(f"profkit record -F 500 --no-kernel -o clock.data -- {depth} clock")
    lines.append(f"{FOLDED} -i clock.data -o clock.folded")
    # Debian's kernel has no tracepoint for the end of a wait, so this also tests the kprobe.
    deep, nap = arm.program("deep.c"), arm.program("nap.c")
    whole = f"sh -c '{deep} deep 0.3 40; {deep} altstack 0.3; {nap} 0 0.3; {nap} 0 600'"
    flags = "--sampler bpf --offcpu -e cpu-clock:u -F 100 -d 5s"
    lines.append(f"profkit record {flags} -o whole.data -- {whole} 2>whole.log")
    lines.append(f"{FOLDED} -i whole.data -o whole.folded")
    lines.append(f"{FOLDED} -i whole.data --event off-cpu --prune '^rest$' -o waits.folded")
    for name in ("plain", "signed"):
        lines.append(f"{RAW} -o raw-{name}.data -- {programs[name]} {' '.join(RAW_SCENES)}")
        lines.append(f"{FOLDED} -i raw-{name}.data -o raw-{name}.folded")
    lines.append(f"echo '{SECOND_OPINION}' >pipeline.yaml; profkit run pipeline.yaml")
    return arm.shell("\n".join(lines), cpu="max,pauth-impdef=on")


def stacks_in(path):
    return without_names_of_threads(path.read_text())


@pytest.mark.parametrize("build", BUILDS)
def test_each_kind_of_frame_in_the_guest(recorded, build):
    check(stacks_in(recorded / f"{build}.folded"), *SCENES.values())


def test_bpf_copies_whole_stacks_and_times_waits_in_the_guest(recorded):
    deep, handled = f"{MAIN}(?:;descend){{40}};work", f"{MAIN};interrupted;.*;handle;work"
    check(stacks_in(recorded / "whole.folded"), deep, handled, leaves={"work"})
    assert "every switch is sampled" not in (recorded / "whole.log").read_text()
    waits = stacks_in(recorded / "waits.folded")
    check(waits, f"{MAIN};rest", leaves={"rest"})
    assert sum(weight for frames, weight in waits.items() if frames[-1] == "rest") > 1e9


def test_vdso_in_the_guest(recorded):
    stacks = stacks_in(recorded / "clock.folded")
    assert matching(stacks, f"{MAIN};read_clock(?:;[^;]+)*") > 90
    assert matching(stacks, f"{MAIN};read_clock;[^;]*clock_gettime[^;]*(?:;[^;]+)+") > 10


@pytest.mark.parametrize("build", ["plain", "signed"])
def test_raw_copies_unwind_there_and_here(profkit, arm, recorded, build):  # noqa: F811
    flags = ("--no-inline", "-f", "folded", "--symbol-dir", arm.sysroot)
    here = profkit("report", "-i", recorded / f"raw-{build}.data", *flags).stdout
    for stacks in (without_names_of_threads(here), stacks_in(recorded / f"raw-{build}.folded")):
        check(stacks, *(SCENES[name] for name in RAW_SCENES))


def test_libunwind_in_the_guest(recorded):
    check(stacks_in(recorded / "libunwind.folded"), *(SCENES[name] for name in RAW_SCENES))
