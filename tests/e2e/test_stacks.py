"""Programs whose true stacks are known, recorded by each sampler with no flags about stacks."""

import platform
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import WORKLOADS, need, parse_folded, run, share, stack_share
from live import SAMPLERS

pytestmark = pytest.mark.whole_stacks

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
large = pytest.mark.large

# Frames of the C library have names only where its debug file is installed.
ANY = "(?:[^;]+;)*"
START = f"_start;{ANY}"
MAIN = f"{START}main"
THREAD = r"(?:_*clone3?|thread_start|libc\.so[^;]*);(?:[^;]+;)"
CALLS = "(?:;outer(?:;inner(?:;leaf)?)?)?"
BUSY = f"busy{CALLS}"
HOT = {"busy", "outer", "inner", "leaf"}
TRUNCATED = r"\[truncated\]"
SIGNAL = r"(?:__restore_rt|__kernel_rt_sigreturn|libc\.so[^;]*|\[vdso\][^;]*)"

SCENES = {
    "plain": f"{MAIN};plain;{BUSY}",
    "grown": f"{MAIN};grown;{BUSY}",
    "realigned": f"{MAIN};realigned;aligned_frame{CALLS}",
    "tail_call": f"{MAIN};tail_call;(?:jumps_away;)?{BUSY}",
    "jumped_back": f"{MAIN};jumped_back;{BUSY}",
    "sorted": f"{MAIN};sorted;{ANY}compare;{BUSY}",
    "signalled": f"{MAIN};signalled;{ANY}{SIGNAL};handler;{BUSY}",
    "signalled_twice": f"{MAIN};signalled_twice;{ANY}{SIGNAL};first_handler;signalled;"
    f"{ANY}{SIGNAL};handler;{BUSY}",
    "faulted": f"{MAIN};faulted;trapped;traps;{SIGNAL};handler;{BUSY}",
    "threaded": f"{THREAD}thread_main;{BUSY}",
    "cloned": f"[^;[]+;clone_main;{BUSY}",
    "vforked": f"{MAIN};vforked;{BUSY}",
    "coroutine": f"[^;[]+;coroutine_main;{BUSY}",
    "exiting": f"{START}at_exit;{BUSY}",
}


def record(profkit, *command, flags=(), **options):
    """The user-space stacks of a command, as {(outermost, ..., leaf): weight}."""
    profkit("record", "-F", "2000", "--no-kernel", *flags, "--", *command, **options)
    return stacks_of(profkit)


@pytest.fixture(
    params=[
        "perf",
        pytest.param("bpf", marks=[large, pytest.mark.root]),
        pytest.param("ptrace", marks=large),
    ]
)
def sample(profkit, request):
    """record(), once with each sampler."""

    def call(*command):
        return record(profkit, *command, flags=("--sampler", request.param))

    return call


# The sampler perf copies a fixed piece of one stack.
FIXED_COPY = ("--sampler", "perf")


def stacks_of(profkit, *flags):
    stacks = {}
    for (_, *frames), weight in profkit.folded("report", "--no-inline", *flags).items():
        stacks[tuple(frames)] = stacks.get(tuple(frames), 0) + weight
    return stacks


def check(stacks, *patterns, leaves=HOT):
    """Every stack that ends in one of `leaves` matches a pattern, and every pattern is seen."""
    texts = [";".join(frames) for frames in stacks if frames[-1] in leaves]
    assert [text for text in texts if not any(re.fullmatch(p, text) for p in patterns)] == []
    assert [p for p in patterns if not any(re.fullmatch(p, text) for text in texts)] == []


def matching(stacks, pattern):
    return stack_share(stacks, lambda frames: re.fullmatch(pattern, ";".join(frames)))


def truncated(stacks):
    return stack_share(stacks, lambda frames: frames[0] == "[truncated]")


# ---- C, in each kind of frame and each kind of build ----

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def build_case(compiler, *flags, marks=()):
    return pytest.param(compiler, flags, id=" ".join((compiler, *flags)), marks=marks)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        build_case("gcc", "-O2"),
        build_case("gcc", "-O0"),
        build_case("gcc", "-O2", "-static"),  # no .eh_frame_hdr
        build_case("gcc", "-O2", "-g", *NO_TABLES),  # .debug_frame
        build_case("gcc", "-O1", *NO_TABLES),  # nothing but instructions
        build_case("gcc", "-O3", "-flto", "-fno-omit-frame-pointer", marks=large),
        build_case("gcc", "-Os", "-no-pie", "-fstack-protector-all", marks=large),
        build_case("gcc", "-O2", "-static-pie", "-fstack-clash-protection", marks=large),
        build_case("clang", "-O2", "-fuse-ld=lld", marks=large),
    ],
)
def test_each_kind_of_frame(sample, program, compiler, flags):
    need(compiler)
    frames = program("frames.c", "-DSECONDS=0.04", *flags, compiler=compiler)
    scenes = dict(SCENES)
    if "-g" not in flags and NO_TABLES[0] in flags:
        del scenes["realigned"]  # only tables can describe its frame
    check(sample(frames, *scenes), *scenes.values())


@large
@pytest.mark.parametrize("flags", [("-O2",), ("-O2", "-static")])
def test_musl_whose_library_has_no_rules(sample, program, flags):
    need("musl-gcc")
    frames = program("frames.c", *flags, compiler="musl-gcc")
    scenes = {name: SCENES[name] for name in ("plain", "sorted", "faulted", "threaded", "exiting")}
    patterns = [
        pattern.replace(SIGNAL, "[^;]+")
        .replace(THREAD, "[^;[]+;[^;]+;")
        .replace("_start;", "[^;[]+;")
        for pattern in scenes.values()
    ]
    check(sample(frames, *scenes), *patterns)


@pytest.mark.parametrize(
    "linker", ["bfd", "gold", pytest.param("lld", marks=large), pytest.param("mold", marks=large)]
)
def test_every_linker_gives_the_same_stack(profkit, program, linker):
    need(f"ld.{linker}")
    stacks = record(profkit, program("spin.c", "-O2", "-g", f"-fuse-ld={linker}"), "0.1")
    check(stacks, f"{MAIN};mid;hot", leaves={"hot"})


def test_debug_frame_in_a_debug_file(profkit, program):
    """The rules of aligned_frame cannot be worked out from a stripped file's instructions."""
    shutil.copy(program("frames.c", "-DSECONDS=0.04", "-O2", "-g", *NO_TABLES), "frames")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", "frames", "frames.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=frames.debug", "frames")
    assert ".debug_frame" not in run("readelf", "-S", "frames").stdout
    check(record(profkit, "./frames", "realigned"), SCENES["realigned"])


def test_the_clean_up_of_a_cancelled_thread(sample, program):
    stacks = sample(program("frames.c", "-DSECONDS=0.04", "-O2"), "cancelled")
    check(stacks, f"{THREAD}await_cancel;clean_up;{BUSY}")


def test_constructors(sample, program, monkeypatch):
    monkeypatch.setenv("FRAMES_CONSTRUCT", "1")
    frames = program("frames.c", "-DSECONDS=0.04", "-O2")
    check(sample(frames), f"{START}constructed;{BUSY}")


def test_library_constructors_under_dlopen_and_under_the_loader(sample, program):
    library = program("depth.c", "-O2", "-shared", "-fPIC", "-DAS_LIBRARY")
    depth = program("depth.c")
    check(sample(depth, "load", library), f"{MAIN};load_library;{ANY}constructed;{BUSY}")
    stacks = sample("env", f"LD_PRELOAD={library}", depth, "none")
    check(stacks, f"(?:_dl_start_user|_start|ld-linux[^;]*);{ANY}constructed;{BUSY}")


@pytest.mark.parametrize("linker", ["bfd", pytest.param("lld", marks=large)])
def test_plt_stubs_and_lazy_binding(sample, program, linker):
    need(f"ld.{linker}")
    depth = program("depth.c", "-O2", "-fno-builtin", f"-fuse-ld={linker}", "-Wl,-z,lazy")
    stacks = sample(depth, "stubs")
    assert matching(stacks, f"{MAIN};call_library(?:;[^;]+)?") > 95
    check(
        stacks, f"{MAIN};call_library(?:;abs|;abs@plt)?", leaves={"call_library", "abs", "abs@plt"}
    )
    # With this variable every call goes through the loader's resolver.
    stacks = sample("env", "LD_BIND_NOT=1", depth, "stubs")
    assert matching(stacks, f"{MAIN};call_library(?:;[^;]+)*") > 95
    assert matching(stacks, f"{MAIN};call_library(?:;[^;]+){{2,}}") > 5


def test_vdso(sample, program):
    stacks = sample(program("depth.c"), "clock")
    assert matching(stacks, f"{MAIN};read_clock(?:;[^;]+)*") > 95
    assert matching(stacks, f"{MAIN};read_clock;[^;]*clock_gettime[^;]*(?:;[^;]+)+") > 30


def test_a_call_that_ends_its_function_is_not_charged_to_the_next(profkit, program):
    stacks = record(profkit, program("depth.c", "-O0", "-g"), "noreturn")
    check(stacks, f"{MAIN};calls_last;spin_and_exit;{BUSY}")


def test_recursion_counts_once_in_a_sample(profkit, program):
    stacks = record(profkit, program("depth.c", "-O0", "-g"), "recurse")
    pair = "is_even(?:;is_odd;is_even)*(?:;is_odd)?"
    leaves = {"fib", "is_even", "is_odd"}
    check(stacks, f"{MAIN};recurse(?:;fib){{1,10}}", f"{MAIN};recurse;{pair}", leaves=leaves)
    report = profkit.json("report", "--children", "--sort", "func")
    for name in leaves:
        inclusive = stack_share(stacks, lambda frames: name in frames)
        assert share(report, name, "inclusive") == pytest.approx(inclusive)
    by_line = profkit.json("report", "--children", "--sort", "func,srcline")
    in_fib = [item["inclusive"][0] for item in by_line["items"] if item["func"] == "fib"]
    assert 0 < max(in_fib) <= sum(w for frames, w in stacks.items() if "fib" in frames)


@x86_only
@pytest.mark.parametrize("flags", [("-m64",), ("-m32", "-fno-pie"), ("-m32", "-fno-pie", "-O0")])
def test_a_program_without_a_c_library(sample, program, flags):
    binary = program("freestanding.c", "-O2", "-nostdlib", "-static", *flags)
    try:
        run(binary)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    check(sample(binary), "_start;busy(?:;leaf)?")


# ---- Code without rules ----


@x86_only
@pytest.mark.parametrize("name", ["frameless", "framed", "reuses_fp", "wrong_rules", "described"])
def test_hand_written_assembly(sample, program, name):
    stacks = sample(program("bare_code.c"), name)
    check(stacks, f"{MAIN};drive;{name}{CALLS}", leaves=HOT | {name})


@x86_only
@pytest.mark.parametrize("name", ["frameless", "framed", "reuses_fp"])
def test_generated_code(sample, program, name):
    stacks = sample(program("bare_code.c", "-O2", "-DSECONDS=0.4"), name, "generated")
    assert matching(stacks, f"{MAIN};drive(?:;[^;]+0x[0-9a-f]+{CALLS})?") > 95


@x86_only
def test_a_stack_address_in_a_generated_frame_is_not_taken_for_the_interpreters(sample, program):
    stacks = sample(program("bare_code.c"), "calls_stub", "generated")
    in_calls = {frames: weight for frames, weight in stacks.items() if frames[-1] in HOT}
    assert matching(in_calls, f"{MAIN};drive(?:;[^;]+0x[0-9a-f]+){{2}}{CALLS}") > 95


@x86_only
@pytest.mark.parametrize(
    "scene, callers",
    [
        ("clone_by_hand", "clone_by_hand;first_function"),
        ("coroutine", "launch;first_function"),
        ("endless", f"{MAIN};endless;busy_and_exit"),
    ],
)
def test_assembly_that_never_returns(sample, program, scene, callers):
    check(sample(program("bare_code.c"), scene), f"{callers};{BUSY}")


# ---- Stacks that cannot be whole ----


@x86_only
def test_a_frame_that_cannot_be_found_ends_the_stack(sample, program):
    """Its callers keep frame pointers, which lead past the one that called it."""
    stacks = sample(program("bare_code.c", "-O0"), "hidden")
    check(stacks, f"{TRUNCATED};hidden{CALLS}")


@x86_only
def test_rules_that_lead_below_the_stack_pointer_do_not_ask_for_a_larger_copy(profkit, program):
    stacks = record(
        profkit, program("bare_code.c", "-O2", "-DSECONDS=0.04"), "red_zone", flags=FIXED_COPY
    )
    assert matching(stacks, f"{TRUNCATED};red_zone") > 50
    messages = profkit("report").stderr
    assert "no valid frame" in messages and "stack-size" not in messages


def test_a_stack_deeper_than_the_copy_is_marked(profkit, program):
    stacks = record(profkit, program("depth.c"), "deep", flags=FIXED_COPY)
    check(stacks, f"{TRUNCATED}(?:;descend){{28,33}};{BUSY}")
    event = profkit.json("report")["events"][0]
    assert event["truncated"] > 0.9 * event["samples"]
    result = profkit("report", "--children")
    assert "[truncated]" in result.stdout
    assert "stack-size" in result.stdout + result.stderr


def test_the_copy_gets_past_pages_that_were_never_touched(sample, program):
    stacks = sample(program("depth.c"), "spacious")
    assert matching(stacks, f"{MAIN};spacious;busy.*") > 50


def test_frame_pointers_lead_past_the_copy(profkit, program):
    stacks = record(profkit, program("depth.c", "-O0"), "deep", "100", flags=FIXED_COPY)
    check(stacks, f"(?:{TRUNCATED};)?{ANY}main(?:;descend){{100}};{BUSY}")


def test_join_completes_a_deep_stack(profkit, program):
    flags = (*FIXED_COPY, "--set", "unwind.join=true")
    stacks = record(profkit, program("depth.c"), "gradual", "100", flags=flags)
    check(stacks, f"{MAIN}(?:;descend){{100}};{BUSY}")
    # Nothing was sampled on the way down, so there is nothing to join to.
    stacks = record(profkit, program("depth.c"), "deep", "1000", flags=flags)
    check(stacks, f"{TRUNCATED}(?:;descend)+;{BUSY}")


def test_an_alternate_signal_stack_ends_at_the_interrupted_function(profkit, program):
    stacks = record(
        profkit, program("frames.c", "-DSECONDS=0.04", "-O2"), "alternate_stack", flags=FIXED_COPY
    )
    check(stacks, f"{TRUNCATED};(?:trapped;)?traps;{SIGNAL};handler;{BUSY}")
    assert "another stack" in profkit("report").stderr


def test_frame_pointers_lead_off_an_alternate_signal_stack(profkit, program):
    stacks = record(
        profkit, program("frames.c", "-DSECONDS=0.04", "-O0"), "alternate_stack", flags=FIXED_COPY
    )
    below = "main;alternate_stack;trapped;traps"
    check(stacks, f"{ANY}{below};{SIGNAL};handler;{BUSY}")


# ---- Stacks that only a whole copy holds ----

whole_copies = pytest.mark.parametrize("sample", SAMPLERS[1:], indirect=True)


@whole_copies
def test_a_mebibyte_in_250_frames(sample, program):
    stacks = sample(program("deep.c"), "deep", "0.3")
    check(stacks, f"{MAIN}(?:;descend){{250}};work", leaves={"work"})
    assert truncated(stacks) < 1


@whole_copies
def test_a_handler_on_an_alternate_stack(sample, program):
    stacks = sample(program("deep.c"), "altstack", "0.1")
    check(stacks, f"{MAIN};interrupted;{ANY}{SIGNAL};handle;work", leaves={"work"})


@x86_only
@whole_copies
def test_rules_that_read_the_red_zone(sample, program):
    stacks = sample(program("bare_code.c", "-O2", "-DSECONDS=0.04"), "red_zone")
    check(stacks, f"{MAIN};drive;red_zone", leaves={"red_zone"})


# ---- Recordings with raw copies ----


def record_raw(*command):
    need("perf")
    flags = "-q -N -o perf.data -e cpu-clock:u -F 1000 --user-callchains --call-graph dwarf,32768"
    run("perf", "record", *flags.split(), "--", *command)


def unwound_by(profkit, unwinder):
    pipeline = {
        "collectors": ["perfdata"],
        "symbolizers": [unwinder, "elf"],
        "report": {"inline": False},
        "exporters": ["folded"],
    }
    folded = parse_folded(profkit.pipeline(pipeline).stdout)
    return {frames[1:]: weight for frames, weight in folded.items()}


def test_both_unwinders_agree_on_cpython(profkit):
    record_raw(sys.executable, WORKLOADS / "interpreter.py", "3")
    ours, reference = unwound_by(profkit, "unwind"), unwound_by(profkit, "libunwind")
    assert len(reference) > 50
    # libunwind stops at the few instructions without rules, such as the loader's first.
    whole = {frames: weight for frames, weight in reference.items() if frames[0] != "[truncated]"}
    assert sum(whole.values()) > 0.98 * sum(reference.values())
    assert [frames for frames, weight in whole.items() if ours.get(frames, 0) < weight] == []
    assert sum(ours.values()) == sum(reference.values())


def test_both_unwinders_agree_on_each_kind_of_frame(profkit, program):
    scenes = [name for name in SCENES if name != "coroutine"]
    record_raw(program("frames.c", "-DSECONDS=0.04", "-O2"), *scenes)
    for unwinder in ("unwind", "libunwind"):
        check(unwound_by(profkit, unwinder), *(SCENES[name] for name in scenes))


def test_cpython_stacks_reach_its_start(sample):
    stacks = sample(sys.executable, WORKLOADS / "interpreter.py", "3")
    assert stack_share(stacks, lambda frames: frames[0] == "_start") >= 99


@x86_only
@pytest.mark.parametrize("name", ["frameless", "framed"])
def test_generated_code_that_is_gone(profkit, program, name):
    record_raw(program("bare_code.c"), name, "generated")
    assert matching(stacks_of(profkit), f"{MAIN};drive(?:;[^;]+0x[0-9a-f]+{CALLS})?") > 95


def test_a_binary_that_is_gone_is_not_guessed_at(profkit, program):
    shutil.copy(program("depth.c", "-O0", "-g"), "depth")
    record_raw("./depth", "deep", "3")
    Path("depth").unlink()
    assert matching(stacks_of(profkit), rf"{TRUNCATED};depth\+0x[0-9a-f]+") > 90


# ---- Other languages ----


@pytest.mark.threaded
def test_cpp_threads_and_exceptions(sample, program):
    stacks = sample(program("throwing.cpp", "-O2", "-g", "-pthread", compiler="g++"))
    attempt = rf"{THREAD}{ANY}shop::worker\(\);shop::attempt\(void \(\*\)\(\)\)"
    guard = r"shop::guarded\(\)[^;]*;shop::Guard::~Guard\(\)"
    calls = r"busy\(\)(?:;outer\(int, int\)(?:;inner\(int\)(?:;leaf\(\))?)?)?"
    check(stacks, f"{attempt};{guard};{calls}", leaves={"busy()", "inner(int)", "leaf()"})
    throwing = rf"{attempt};{ANY}void shop::refuse<char>\(char\)[^;]*;__cxa_throw;.*"
    assert matching(stacks, throwing) > 20
    assert truncated(stacks) < 1


def test_a_cpp_coroutine_lies_under_whoever_resumed_it(sample, program):
    flags = ("-O2", "-std=c++20", "-w", "-DSECONDS=0.04")
    stacks = sample(program("suspending.cpp", *flags, compiler="g++"))
    calls = r"busy\(\);outer\(int, int\);inner\(int\)(?:;leaf\(\))?"
    patterns = [rf"{MAIN};void resume<{turn}>\(Task\);steps\([^;]*;{calls}" for turn in (1, 2)]
    check(stacks, *patterns, leaves={"inner(int)", "leaf()"})


@large
@pytest.mark.parametrize("mangling", ["-Cdebuginfo=0", "-Csymbol-mangling-version=v0"])
def test_rust(profkit, program, mangling):
    need("rustc")
    stacks = record(profkit, program("threads.rs", "-O", mangling, compiler="rustc"))
    hot = "threads::work;threads::churn(?:::<u8>)?"
    leaves = {"threads::churn", "threads::churn::<u8>"}
    check(stacks, f"{MAIN};{ANY}threads::main;{hot}", f"{THREAD}{ANY}{hot}", leaves=leaves)


@pytest.fixture
def go_build(scratch, monkeypatch):
    need("go")
    monkeypatch.setenv("GOCACHE", str(scratch / "go-cache"))

    def build(source, *flags):
        run("go", "build", "-o", "program", *flags, WORKLOADS / source)
        return "./program"

    return build


GO_MAIN = "runtime.goexit[^;]*;runtime.main;main.main"


@large
@pytest.mark.parametrize("flags", [(), ("-ldflags=-w",), ("-buildmode=pie",)])
def test_go(sample, go_build, flags):
    stacks = sample(go_build("goroutines.go", *flags))
    worker = "runtime.goexit[^;]*;(?:main.main.func1;)?main.worker"
    leaves = {"main.busy", "main.inner", "main.leaf"}
    check(stacks, f"{worker};main.busy(?:;main.inner(?:;main.leaf)?)?", leaves=leaves)
    assert matching(stacks, f"runtime.goexit[^;]*;{ANY}runtime.systemstack[^;]*;.*gcDrain.*") > 5
    assert matching(stacks, f"{GO_MAIN};main.readClock;{ANY}time.now[^;]*;.+") > 5
    assert truncated(stacks) < 2


@large
def test_go_calls_c(sample, go_build):
    stacks = sample(go_build("calls_c.go"))
    into_c = f"{GO_MAIN};main.callC;{ANY}runtime.asmcgocall[^;]*;{ANY}enter_c;spin_in_c"
    check(stacks, into_c, leaves={"spin_in_c"})
