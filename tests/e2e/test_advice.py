"""A warning of truncated stacks gives the cure that fits them."""

import pytest
from script import BASE, PID

NO_RULE, ANONYMOUS = 2, 4


def test_native_code_without_rules_is_told_its_compiler_flags(script):
    assert "-fno-omit-frame-pointer" in script("f").sample("f", truncation=NO_RULE).run().stderr


def test_jit_code_is_not_told_compiler_flags(script):
    profile = script("f").add(
        "map", pid=PID, path="//anon", kind=ANONYMOUS, start=BASE * 2, length=99
    )
    profile.add("sample", pid=PID, time=1, stack=BASE * 2, truncation=NO_RULE)
    message = profile.run().stderr
    assert "JIT code" in message and "-fno-omit" not in message


def test_c_code_that_go_called_is_not_told_compiler_flags(script):
    profile = script("runtime.asmcgocall", "f").sample("runtime.asmcgocall;f", truncation=NO_RULE)
    message = profile.run().stderr
    assert "goroutine" in message and "-fno-omit" not in message


@pytest.mark.parametrize("size, advised", [("8K", True), ("63K", False)])
def test_a_larger_copy_is_advised_only_if_there_is_one(profkit, program, size, advised):
    deep = program("depth.c")
    recording = profkit(
        "record", "--sampler", "perf", "--stack-size", size, "--", deep, "deep", 200
    )
    for message in (recording.stderr, profkit("report").stderr):
        assert "stacks are truncated" in message
        assert ("stack-size=63K" in message) == advised
