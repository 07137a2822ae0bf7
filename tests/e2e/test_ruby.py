"""Ruby's methods in stacks, with no flags."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, WORKLOADS, as_ordinary_user, from_conda_forge, need, run, stack_share
from live import SAMPLERS
from marked_lines import assert_marked_lines, lines_of
from runtimes import assert_shares, below, false_call_share, follows, record, start_ready, under

pytestmark = pytest.mark.large

DEBIAN = "/usr/bin/ruby"
PROGRAMS = WORKLOADS / "ruby"
SHARES = ("--disable-gems", PROGRAMS / "shares.rb")
AT_THE_INSTANT = [sampler for sampler in SAMPLERS if sampler != "perf"]

each_version = pytest.mark.parametrize(
    "ruby", ["debian", "ruby-3.3", "ruby-3.4", "ruby"], indirect=True
)
oldest_and_newest = pytest.mark.parametrize("ruby", ["debian", "ruby"], indirect=True)


@pytest.fixture
def ruby(request):
    """Debian's, unless the test names a package of conda-forge."""
    package = getattr(request, "param", "debian")
    if package != "debian":
        return from_conda_forge(package, "ruby")
    need(DEBIAN)
    return DEBIAN


def assert_ruby_shares(stacks):
    assert_shares(stacks, "Object#work", "Object#")
    assert stack_share(stacks, lambda frames: follows(frames, "<main>", "Object#work")) > 80
    # No native frame of the interpreter, or of compiled code, is left below the method.
    in_kernel = ("asm_", "entry_", "el0")
    for_user = {f: w for f, w in stacks.items() if not any(n.startswith(in_kernel) for n in f)}
    assert stack_share(under(for_user, "Object#spin"), lambda f: f[-1] == "Object#spin") > 90


@each_version
def test_the_layout_is_what_this_ruby_shows(ruby):
    row = run(ruby, ROOT / "tools" / "ruby-layout").stdout
    table = (ROOT / "plugins" / "runtimes" / "ruby" / "layout.c").read_text()
    assert ".frame_size" in row and "".join(row.split()) in "".join(table.split())


@each_version
def test_names_lines_and_native_code(profkit, ruby):
    source = PROGRAMS / "names.rb"
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", ruby, source)
    assert_marked_lines(profkit, source)
    assert max((long := lines_of(profkit, "long.rb")["Object#long"]), key=long.get) == 902

    spinning = under(stacks, "Object#spin")
    total = "Town::Shop#total"
    for chain in (
        ("<main>", "Town::Shop.open"),
        ("<main>", total, "Array#cycle", f"block in {total}"),
        (f"block in {total}", "Kernel#then", f"block (2 levels) in {total}"),
        ("block in <main>", "Object#in_thread"),
        ("block in <main>", "Object#in_fiber"),
    ):
        assert all(follows(frames, *chain) for frames in under(spinning, chain[-1])), chain
    for name in ("Object#in_thread", "Object#in_fiber"):
        assert not any("<main>" in frames for frames in under(stacks, name))

    compressing = under(stacks, "Object#compress")
    assert stack_share(compressing, lambda f: below(f, "Zlib::Deflate.deflate", "deflate")) > 70
    for frames in under(spinning, "block in Object#stream"):
        between = frames[frames.index("Zlib::Inflate#inflate") : frames.index("Object#spin")]
        assert any(re.match(r"zlib\.so|zstream_", name) for name in between), frames


@oldest_and_newest
@pytest.mark.sampled
def test_shares_of_a_launched_program(profkit, ruby):
    assert_ruby_shares(record(profkit, "--", ruby, *SHARES, 1)[0])


@oldest_and_newest
@pytest.mark.sampled
def test_shares_of_a_running_process(profkit, spawn, ruby):
    process = start_ready(spawn, ruby, *SHARES, 300)
    assert_ruby_shares(record(profkit, "-d", "1500ms", "-p", process.pid)[0])


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_an_ordinary_user(profkit, ruby, sampler):
    command = ("--sampler", sampler, "--", ruby, shutil.copy(PROGRAMS / "shares.rb", "."), 1.5)
    assert_shares(record(profkit, *command, **as_ordinary_user())[0], "Object#work", "Object#")


@pytest.mark.sampled
@pytest.mark.parametrize("ruby", ["ruby"], indirect=True)
def test_yjit(profkit, ruby):
    command = (ruby, "--yjit", "--yjit-call-threshold=1", *SHARES, 1, 20)
    assert_ruby_shares(record(profkit, "--", *command)[0])
    native = profkit.folded("report", "--native")
    assert stack_share(native, lambda frames: frames[-1].startswith("[anon]")) > 50


@pytest.mark.sampled
@pytest.mark.parametrize("ruby", ["ruby"], indirect=True)
def test_a_library_without_a_symbol_table(profkit, ruby):
    library = (ruby.parents[1] / "lib" / "libruby.so").resolve()
    run("strip", "-o", library.name, library)
    assert "ruby_current_ec" not in run("nm", "-D", library.name).stdout
    preload = f"LD_PRELOAD={Path(library.name).resolve()}"
    rubylib = "RUBYLIB=" + os.pathsep.join(run(ruby, "-e", "puts $:").stdout.split())
    assert_ruby_shares(record(profkit, "--", "env", preload, rubylib, ruby, *SHARES, 1)[0])
    modules = profkit.json("report", "--native", "--sort", "dso")["items"]
    assert modules[0]["dso"] == str(Path(library.name).resolve())


@oldest_and_newest
@pytest.mark.parametrize("sampler", AT_THE_INSTANT)
def test_no_call_that_never_happens(profkit, ruby, sampler):
    command = (ruby, "--disable-gems", PROGRAMS / "calls.rb", 3_000_000)
    stacks, _ = record(profkit, "--sampler", sampler, "--", *command)
    calls = {"work": "a1 b1 c1", "a1": "a2", "a2": "a3", "b1": "b2"}
    calls = {f"Object#{by}": {f"Object#{n}" for n in to.split()} for by, to in calls.items()}
    assert false_call_share(stacks, calls) < 1
    assert stack_share(stacks, lambda frames: "Object#a2" in frames) > 2


@oldest_and_newest
def test_freed_and_moved_code_keeps_its_own_name(profkit, ruby):
    command = (ruby, "--disable-gems", PROGRAMS / "reused.rb", 40)
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", *command)
    seen = set()
    for frames in stacks:
        numbers = set(re.findall(r";(?:outer|inner)_(\d+)", ";".join(frames)))
        assert len(numbers) <= 1, frames
        seen |= numbers
    assert len(seen) > 10


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits_of_each_thread(profkit, ruby, sampler):
    command = (ruby, "--disable-gems", PROGRAMS / "waits.rb")
    profkit("record", "--sampler", sampler, "--offcpu", "--", *command)
    stacks = profkit.folded("report", "--event", "off-cpu")
    for name, seconds in (("Object#nap", 0.2), ("Object#doze", 0.4)):
        waited = sum(w for frames, w in stacks.items() if below(frames, name, "Kernel#sleep"))
        assert waited / 1e9 > 0.7 * seconds, name
    assert not any("<main>" in frames for frames in under(stacks, "Object#doze"))


@pytest.mark.parametrize(
    "flag, words",
    [("-DMAJOR=9", "9.1.7 is not a known version"), ("-DPATCH_LEVEL=-1", "3.1.7 is a development")],
)
def test_an_unknown_ruby_gets_native_frames_and_one_notice(profkit, program, flag, words):
    impostor = program("ruby/impostor.c", "-O2", "-rdynamic", flag)
    stacks, messages = record(profkit, "--", "sh", "-c", f"{impostor}; {impostor}")
    assert messages.count(f"Ruby {words}") == 1
    assert stack_share(stacks, lambda frames: "main" in frames) > 80
