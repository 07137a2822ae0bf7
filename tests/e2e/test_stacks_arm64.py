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
RAW = "perf record -q -N -e cpu-clock:u -F 500 --call-graph dwarf,16384"
FOLDED = "profkit report --no-inline -f folded"


def without_names_of_threads(folded):
    return {frames[1:]: weight for frames, weight in parse_folded(folded).items()}


@pytest.fixture(scope="module")
def recorded(arm):  # noqa: F811
    programs = {name: arm.program("frames.c", *flags) for name, flags in BUILDS.items()}
    scenes = " ".join(SCENES)
    lines = ["grep -w paca /proc/cpuinfo >signs || true"]
    for name, program in programs.items():
        lines.append(f"profkit record -F 500 --no-kernel -o {name}.data -- {program} {scenes}")
        lines.append(f"{FOLDED} -i {name}.data -o {name}.folded")
    depth = arm.program("depth.c", "-O2", "-fno-builtin")
    lines.append(f"profkit record -F 500 --no-kernel -o clock.data -- {depth} clock")
    lines.append(f"{FOLDED} -i clock.data -o clock.folded")
    lines.append(f"{RAW} -o raw.data -- {programs['signed']} plain sorted threaded")
    lines.append(f"{FOLDED} -i raw.data -o raw.folded")
    return arm.shell("\n".join(lines))


def stacks_in(path):
    return without_names_of_threads(path.read_text())


@pytest.mark.parametrize("build", BUILDS)
def test_each_kind_of_frame_in_the_guest(recorded, build):
    if build == "signed" and not (recorded / "signs").read_text():
        pytest.skip("the emulated processor has no pointer authentication")
    check(stacks_in(recorded / f"{build}.folded"), *SCENES.values())


def test_vdso_in_the_guest(recorded):
    stacks = stacks_in(recorded / "clock.folded")
    assert matching(stacks, f"{MAIN};read_clock(?:;[^;]+)*") > 90
    assert matching(stacks, f"{MAIN};read_clock;[^;]*clock_gettime[^;]*(?:;[^;]+)+") > 10


def test_raw_copies_unwind_in_the_guest_and_on_this_host(profkit, arm, recorded):  # noqa: F811
    flags = ("--no-inline", "-f", "folded", "--symbol-dir", arm.sysroot)
    here = without_names_of_threads(profkit("report", "-i", recorded / "raw.data", *flags).stdout)
    for stacks in (here, stacks_in(recorded / "raw.folded")):
        check(stacks, SCENES["plain"], SCENES["sorted"], SCENES["threaded"])
