"""Programs that copy their own code to anonymous memory at the same address."""

import subprocess

import pytest
from harness import need, stack_share

FLAGS = ("-D_GNU_SOURCE", "-O1", "-fno-toplevel-reorder")


def is_whole(frames):
    return frames[1] == "_start" and frames[-3:] == ("main", "mid", "hot")


@pytest.mark.parametrize(
    "linking",
    [
        "-pie",
        "-no-pie",
        "-Wl,-z,noseparate-code",
        pytest.param("-fuse-ld=lld", marks=pytest.mark.large),
    ],
)
def test_moved_code_keeps_its_names_and_stacks(profkit, program, linking):
    need(*["ld.lld"] * ("lld" in linking))
    profkit("record", "--", program("moved_text.c", *FLAGS, linking), 0.6)
    assert stack_share(profkit.folded("report"), is_whole) > 80


def test_code_that_was_moved_before_attaching_is_named(profkit, program, spawn):
    target = spawn(program("moved_text.c", *FLAGS, "-pie"), 100, stdout=subprocess.PIPE)
    assert target.stdout.readline() == b"moved\n"
    profkit("record", "-p", target.pid, "-d", "300ms")
    assert stack_share(profkit.folded("report"), is_whole) > 80


def test_a_page_that_differs_from_the_file_gets_none_of_its_names(profkit, program):
    profkit("record", "--", program("moved_text.c", *FLAGS, "-pie"), 0.6, "patched")
    stacks = profkit.folded("report")
    assert stack_share(stacks, lambda s: s[-2] == "mid" and s[-1].startswith("[anon]+")) > 80
