"""Stacks through code that no compiler's rules describe, and through real compilers."""

import os
import re

import pytest
from harness import WORKLOADS, need, parse_folded, run, stack_share
from test_stacks import ANY, GO_MAIN, MAIN, SIGNAL, check, matching, record, truncated, x86_only

pytestmark = [pytest.mark.large, pytest.mark.whole_stacks]

PERF = ("--sampler", "perf")
BPF = ("--sampler", "bpf")
SAMPLERS = [pytest.param(PERF, id="perf"), pytest.param(BPF, id="bpf", marks=pytest.mark.root)]


def whole(stacks):
    return [";".join(frames) for frames in stacks if frames[0] != "[truncated]"]


@x86_only
@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    "scene, between",
    [("plain", ""), ("nested", r"(?:(?:luajit|libluajit|lj_|lua_)[^;]*;){2,}"), ("side-loops", "")],
    ids=["plain", "nested", "side-loops"],
)
def test_luajit(profkit, sampler, scene, between):
    need("luajit")
    stacks = record(profkit, "luajit", WORKLOADS / "traces.lua", scene, flags=sampler)
    # A trace takes the place of the interpreter, so it is the callee of what called that.
    in_trace = rf"[^;]+;{ANY}lua_cpcall;{ANY}lua_pcall;{between}\[anon\][^;]*(?:;.+)?"
    # LuaJIT decides partly by chance what to compile, and how often a trace exits.
    assert matching(stacks, in_trace) > 25
    assert matching(stacks, r"\[truncated\];\[anon\].*") < 3
    assert [s for s in whole(stacks) if "[anon]" in s and not re.fullmatch(in_trace, s)] == []
    assert [s for s in whole(stacks) if not re.match("_start|_dl_start|ld-linux", s)] == []
    assert truncated(stacks) < 20


# OPENSSL_ia32cap turns features of the CPU off, so that OpenSSL takes other assembly.
WITHOUT_SHA = "~0:~0x20000000"
WITHOUT_AES = "~0x200000000000000:0"


@x86_only
@pytest.mark.parametrize(
    "sampler, features, work, entry",
    [
        pytest.param(BPF, "~0:~0", "-evp sha512", "SHA512_Update", marks=pytest.mark.root),
        (PERF, "~0:~0", "-evp sha512", "SHA512_Update"),
        (PERF, WITHOUT_SHA, "-evp sha256", "SHA256_Update"),
        (PERF, WITHOUT_AES, "-decrypt -evp aes-128-xts", "EVP_DecryptUpdate"),
    ],
    ids=["sha512-bpf", "sha512", "sha256", "bit-sliced-aes"],
)
def test_openssl(profkit, sampler, features, work, entry):
    need("openssl")
    command = ["openssl", "speed", "-seconds", "1", "-bytes", "16384", *work.split()]
    environment = {**os.environ, "OPENSSL_ia32cap": features}
    stacks = record(profkit, *command, flags=sampler, env=environment)
    assert matching(stacks, f"[^;]+;__libc_start_main;{ANY}{entry};.+") > 80
    assert truncated(stacks) < 1


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_go_calls_the_c_library(profkit, scratch, monkeypatch, sampler):
    need("go")
    monkeypatch.setenv("GOCACHE", str(scratch / "go-cache"))
    run("go", "build", "-o", "program", WORKLOADS / "calls_libc.go")
    stacks = record(profkit, "./program", flags=sampler)
    in_c = f"runtime.asmcgocall;{ANY}sort_numbers;{ANY}compare"
    through_go = f"{GO_MAIN};main.callC;main._Cfunc_sort_numbers;runtime.cgocall;{ANY}{in_c}"
    if sampler == BPF:
        check(stacks, through_go, leaves={"compare"})
    else:  # it has the goroutine's frames only where the library keeps frame pointers
        check(stacks, rf"(?:{through_go}|\[truncated\];{in_c})", leaves={"compare"})


@pytest.mark.root
def test_clang(profkit):
    need("clang++")
    stacks = record(profkit, "clang++", "-O2", "-c", WORKLOADS / "regex.cpp", flags=BPF)
    assert stack_share(stacks, lambda frames: frames[0] == "_start" and "main" in frames) > 90
    assert truncated(stacks) < 1


@pytest.mark.root
def test_rustc(profkit):
    need("rustc")
    stacks = record(profkit, "rustc", "-O", "--emit=obj", WORKLOADS / "threads.rs", flags=BPF)
    assert stack_share(stacks, lambda frames: len(frames) > 20) > 20
    assert truncated(stacks) < 1


@pytest.mark.root
def test_libunwind_leaves_an_alternate_stack(profkit, program):
    pipeline = {
        "collectors": [{"plugin": "sample", "sampler": "bpf"}],
        "symbolizers": ["libunwind", "elf"],
        "report": {"inline": False},
        "exporters": ["folded"],
    }
    folded = profkit.pipeline(pipeline, "--", program("deep.c"), "altstack", "0.1").stdout
    stacks = {frames[1:]: weight for frames, weight in parse_folded(folded).items()}
    check(stacks, f"{MAIN};interrupted;{ANY}{SIGNAL};handle;work", leaves={"work"})
