"""Sample profiles for clang, checked against llvm-profgen and AutoFDO, and fed to clang."""

import platform
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from branch_recording import record_branches
from harness import WORKLOADS, need, run
from placed import place, section, symbols
from script import PID

SOURCE = "autofdo/nested.c"
GCC = ("-O2", "-g")
CLANG = ("-O2", "-gline-tables-only", "-fdebug-info-for-profiling")
FUNCTIONS = "outer|rare|common|drain|unrolled"
BIAS = 0x7F0000000000
MILLISECOND = 10**6
ENOUGH = Path("/usr/share/doc/zlib1g-dev/examples/enough.c")

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the tests read x86-64 code and its branches"
)


class Profile:
    """Keys are paths, such as ("outer", "2", "middle", "3"): functions and places by turns."""

    def __init__(self, text):
        self.totals, self.heads, self.lines, self.targets = {}, {}, {}, {}
        stack = []
        for line in text.splitlines():
            depth = len(line) - len(line.lstrip())
            del stack[depth:]
            if not depth:
                name, total, head = line.rsplit(":", 2)
                stack.append((name,))
                self.totals[name,], self.heads[name] = int(total), int(head)
                continue
            at, rest = line.strip().split(": ", 1)
            path = (*stack[-1], at)
            if rest[0].isdigit():
                count, targets = re.match(r"(\d+)(.*)", rest).groups()
                self.lines[path] = int(count)
                for name, calls in re.findall(r" (.+?):(\d+)", targets):
                    self.targets[(*path, name)] = int(calls)
            else:
                name, total = rest.rsplit(":", 1)
                stack.append((*path, name))
                self.totals[stack[-1]] = int(total)

    def hot_lines(self):
        """The tools differ on line 0, whose offset wraps around."""
        return {path: n for path, n in self.lines.items() if n and float(path[-1]) < 60000}


def export(profkit, recording, *arguments, **options):
    return profkit("report", "-i", recording, "-f", "autofdo", *arguments, **options)


def instructions(binary, pattern=FUNCTIONS):
    """{address: text} for the functions whose symbols match."""
    ranges = [span for name, span in symbols(binary).items() if re.search(pattern, name)]
    listing = run("objdump", "-d", "--no-show-raw-insn", binary).stdout
    rows = {int(at, 16): text for at, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)}
    return {at: text for at, text in rows.items() if any(at in span for span in ranges)}


def file_offsets(binary):
    """What turns an address of code into an offset in the file."""
    found = re.search(r"LOAD +0x(\w+) 0x(\w+) .* R E", run("readelf", "-lW", binary).stdout)
    return int(found[1], 16) - int(found[2], 16)


@pytest.fixture
def timer(script):
    """Exports rows of (address, samples, period), each already summed into one record."""

    def convert(binary, rows):
        profile = script(event="cpu-clock", unit="ns")
        profile.add("map", pid=PID, path=Path(binary).resolve(), start=BIAS, length=1 << 24)
        start = BIAS + file_offsets(binary)
        for at, samples, period in rows:
            profile.add(
                "sample",
                pid=PID,
                time=1,
                stack=start + at,
                samples=samples,
                weight=samples * period,
            )
        return profile.text(exporter="autofdo")

    return convert


def uneven_rows(binary, pattern=FUNCTIONS):
    return [(at, 1 + at * 7919 % 997, MILLISECOND) for at in instructions(binary, pattern)]


def profgen(binary, ranges, branches):
    need("llvm-profgen-14")
    lines = [len(ranges), *(f"{a:x}-{b:x}:{n}" for (a, b), n in ranges.items())]
    lines += [len(branches), *(f"{a:x}->{b:x}:{n}" for (a, b), n in branches.items())]
    Path("raw.txt").write_text("".join(f"{line}\n" for line in lines))
    inputs = ("--unsymbolized-profile=raw.txt", "--use-offset=0", f"--binary={binary}")
    run("llvm-profgen-14", *inputs, "--format=text", "--output=theirs.prof")
    return Profile(Path("theirs.prof").read_text())


def stepped(program, binary):
    """Records 400 turns to branches.data. Returns its ranges and branches, as they were mapped."""
    samples = record_branches(program("bolt/stepper.c"), binary, 400)
    ranges = Counter((a[1], b[0]) for sample in samples for a, b in zip(sample, sample[1:]))
    return ranges, Counter(branch for sample in samples for branch in sample)


# ---- Known truth ----


@pytest.mark.parametrize(
    "flags", [("-gdwarf-4", "-no-pie"), ("-gdwarf-5", "-gsplit-dwarf"), ("-fPIC", "-shared")]
)
def test_a_line_has_its_busiest_instruction_and_a_total_has_all(profkit, program, flags):
    binary = program(SOURCE, *GCC, *flags)
    code = instructions(binary, "^outer$")
    unsplit = program(SOURCE, *GCC, *(flag for flag in flags if flag != "-gsplit-dwarf"))
    lines = run("addr2line", "-e", unsplit, *map(hex, code)).stdout.splitlines()
    first, second, *_ = (at for at, line in zip(code, lines) if re.search(r":17\b", line))
    profile = Profile(export(profkit, place(binary, [first] * 3 + [second] * 5)).stdout)
    inner = ("outer", "2", "middle", "4", "inner")
    assert profile.hot_lines() == {(*inner, "2"): 5}
    assert profile.totals == {inner[:1]: 8, inner[:3]: 8, inner: 8}
    assert profile.lines["outer", "5"] == 0  # it lies in outer.cold, which has no sample


def test_a_cold_part_is_its_function_but_no_entry_to_it(profkit, program):
    binary = program(SOURCE, *GCC)
    profile = Profile(export(profkit, place(binary, [symbols(binary)["outer.cold"][0]])).stdout)
    assert profile.hot_lines() == {("outer", "5"): 1}
    assert profile.heads == {"outer": 0}


def test_cpp_has_linkage_names_without_the_suffixes_of_clones(profkit, program):
    run(
        "objcopy",
        "--redefine-sym=_ZL4rarev=_ZL4rarev.isra.0",
        program(SOURCE, *GCC, compiler="g++"),
        "a",
    )
    profile = Profile(export(profkit, place("a", instructions("a"))).stdout)
    assert set(profile.heads) == {
        "_Z5outerj",
        "_ZL4rarev",
        "_ZL6commonv",
        "_Z5drainv",
        "_Z8unrolledj",
    }


def test_summed_samples_count_by_their_weight(program, timer):
    binary = program(SOURCE, *GCC)
    rare, common = (symbols(binary)[name][0] for name in ("rare", "common"))
    even = Profile(timer(binary, [(rare, 3000, MILLISECOND), (common, 1000, MILLISECOND)]))
    assert even.totals == {("rare",): 3000, ("common",): 1000}
    mixed = Profile(timer(binary, [(rare, 3000, MILLISECOND), (common, 1000, 9 * MILLISECOND)]))
    assert mixed.totals == {("rare",): 1000, ("common",): 3000}


def test_the_entry_block_stands_in_for_head_samples(program, timer):
    binary = program(SOURCE, *GCC)
    first, second, *_, last = instructions(binary, "^outer$")
    rows = [(first, 20, MILLISECOND), (second, 30, MILLISECOND), (last, 900, MILLISECOND)]
    assert Profile(timer(binary, rows)).heads == {"outer": 30}


def test_branches_give_executions_calls_and_their_targets(profkit, program):
    binary = program(SOURCE, "-Os", "-g")
    _, branches = stepped(program, binary)
    profile = Profile(export(profkit, "branches.data").stdout)
    assert profile.heads == {
        **{"main": 0, "outer": 400, "rare": 80, "common": 320, "drain": 1, "unrolled": 1}
    }
    assert profile.targets["outer", "3", "common"] == 320
    assert profile.targets["outer", "3", "rare"] == 80
    # A sample of 16 branches has only the 15 ranges between them.
    assert 320 <= profile.lines["outer", "2", "middle", "2"] <= 400
    assert 60 <= profile.lines["outer", "2", "middle", "4", "inner", "2"] <= 100
    assert 300 <= profile.lines["drain", "2"] <= 400
    assert profile.lines["outer", "5"] == 0
    assert not Profile(export(profkit, "branches.data", "--no-edges").stdout).targets


def test_a_stripped_binary_that_ran_elsewhere_is_matched_by_build_id(profkit, program):
    binary = program(SOURCE, *GCC)
    run("objcopy", "--only-keep-debug", binary, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", binary, "app")
    shutil.copy(binary, "elsewhere")
    recording = place("elsewhere", instructions(binary))
    expected = export(profkit, recording).stdout
    assert ("outer", "2", "middle") in Profile(expected).totals
    Path("elsewhere").unlink()
    assert "name a copy of that build" in export(profkit, recording, status=1).stderr
    assert export(profkit, recording, "--binary", binary).stdout == expected
    assert export(profkit, recording, "--binary", "app").stdout == expected
    Path("app.debug").unlink()
    said = export(profkit, recording, "--binary", "app", status=1).stderr
    assert "app has no line tables" in said and "--symbol-dir" in said


def test_the_wrong_binary_and_an_idle_one_are_refused(profkit, program):
    binary = program(SOURCE, *GCC)
    other = ("--binary", program(SOURCE, "-Os", "-g"), "-o", "app.prof")
    said = export(profkit, place(binary, instructions(binary)), *other, status=1).stderr
    assert "does not match what was profiled" in said
    said = export(profkit, place(binary, [1 << 30]), "--binary", binary, status=1).stderr
    assert f"{binary} has no samples" in said
    assert not Path("app.prof").exists()


def test_losses_and_shared_names_are_told(profkit):
    twin = WORKLOADS / "bolt" / "twin.c"
    run("gcc", *GCC, "-fPIC", "-DTWIN=second", "-c", twin, "-o", "second.o")
    run("gcc", *GCC, "-fPIC", "-shared", twin, "second.o", "-o", "twins.so")
    mixes = re.findall(r"^(\w+) t mix$", run("nm", "twins.so").stdout, re.M)
    addresses = [int(at, 16) for at in mixes] + [section("twins.so", ".init")[0]]
    said = export(profkit, place("twins.so", addresses)).stderr
    assert "are called mix" in said and "-funique-internal-linkage-names" in said
    assert re.search("1 of 3 samples in .* are left out", said)
    assert "too few samples" in said


# ---- With LLVM and AutoFDO ----


@pytest.mark.large
@pytest.mark.parametrize(
    "flags",
    [
        ("-gdwarf-4", "-no-pie"),
        ("-g", "-gdwarf-5", "-xc++"),
        ("-funique-internal-linkage-names", "-fPIC", "-shared"),
        ("-mllvm", "-enable-fs-discriminator"),
    ],
)
def test_lines_agree_with_llvm_profgen(timer, flags):
    need("clang")
    run("clang", *CLANG, *flags, WORKLOADS / SOURCE, "-o", "app")
    rows = uneven_rows("app")
    ours = Profile(timer("app", rows))
    theirs = profgen("app", {(at, at): count for at, count, _ in rows}, {})
    expected = theirs.hot_lines()
    if "-mllvm" in flags:  # of those discriminators, the text form can use only the low byte
        expected = Counter()
        for (*path, at), count in theirs.hot_lines().items():
            offset, _, discriminator = at.partition(".")
            key = (*path, f"{offset}.{int(discriminator or 0) & 255}".removesuffix(".0"))
            expected[key] = max(expected[key], count)
    assert ours.hot_lines() == expected
    assert set(ours.totals) == set(theirs.totals)
    assert any("." in path[-1] for path in expected) and max(map(len, expected)) == 6
    assert any(".__uniq." in name for name in ours.heads) == ("-shared" in flags)


@pytest.mark.large
def test_branches_agree_with_llvm_profgen(profkit, program):
    need("clang")
    binary = program(SOURCE, *CLANG, "-no-pie", compiler="clang")
    text = section(binary, ".text")
    ranges, branches = (
        {ends: count for ends, count in edges.items() if all(end in text for end in ends)}
        for edges in stepped(program, binary)
    )
    ours = Profile(export(profkit, "branches.data").stdout)
    theirs = profgen(binary, ranges, branches)
    assert ours.hot_lines() == theirs.hot_lines()
    assert (ours.totals, ours.heads, ours.targets) == (theirs.totals, theirs.heads, theirs.targets)
    # The loop's body has four copies, each of which ran a quarter as often.
    assert 320 <= max(n for path, n in ours.lines.items() if path[0] == "unrolled") <= 400


@pytest.mark.large
def test_samples_agree_with_create_llvm_prof(program, timer):
    need("clang", "create_llvm_prof")
    binary = program(SOURCE, *CLANG, "-gdwarf-4", "-no-pie", compiler="clang")
    # Not `outer`: version 0.19 writes freed memory as the names of inlined functions.
    rows, shift = uneven_rows(binary, "rare|drain|unrolled"), file_offsets(binary)
    samples = "".join(f"{at + shift:x}:{count}\n" for at, count, _ in rows)
    Path("raw.txt").write_text(f"0\n{len(rows)}\n{samples}0\n")
    inputs = ("--profiler=text", "--profile=raw.txt", "--use_lbr=false", f"--binary={binary}")
    run("create_llvm_prof", *inputs, "--format=text", "--out=theirs.prof")
    ours, theirs = Profile(timer(binary, rows)), Profile(Path("theirs.prof").read_text())
    assert ours.hot_lines() == theirs.hot_lines()
    assert ours.totals == theirs.totals


@pytest.mark.large
@pytest.mark.parametrize(
    "flags, words",
    [
        (("-O2", "-gline-tables-only"), "-fdebug-info-for-profiling"),
        (("-O2", "-g", "-fpseudo-probe-for-profiling"), "without -fpseudo-probe-for-profiling"),
    ],
)
def test_a_build_that_cannot_serve_is_refused_with_the_cure(profkit, program, flags, words):
    need("clang")
    binary = program(SOURCE, *flags, compiler="clang")
    said = export(profkit, place(binary, instructions(binary)), status=1).stderr
    assert str(binary) in said and words in said


@pytest.mark.large
def test_llvm_reads_names_that_resemble_its_grammar(profkit, program):
    need("llvm-profdata")
    names = {"outer": "#a:1b", "middle": "7 up:2", "inner": "!x\ny:", "common": "[c:3 d"}
    content = program(SOURCE, *GCC).read_bytes()
    for old, new in names.items():
        content = content.replace(f"{old}\0".encode(), f"{new}\0".encode())
    Path("app").write_bytes(content)
    Path("app").chmod(0o755)
    stepped(program, "app")
    assert "cannot hold 4 of the names" in export(profkit, "branches.data", "-o", "a.prof").stderr
    run("llvm-profdata", "merge", "--sample", "--text", "a.prof", "-o", "b.prof")
    ours, theirs = (Profile(Path(name).read_text()) for name in ("a.prof", "b.prof"))
    assert vars(ours) == vars(theirs)
    assert ours.targets[r"\x23a\x3a1b", "3", r"\x5bc\x3a3 d"] == 320


@pytest.mark.large
@pytest.mark.sampled
def test_clang_annotates_the_hot_functions_of_a_real_program(profkit):
    need("clang")
    if not ENOUGH.exists():
        pytest.skip("needs the examples of zlib1g-dev")
    run("clang", *CLANG, ENOUGH, "-o", "enough")
    profkit("record", "-F", 4999, "--call-graph", "none", "--", "./enough", 286, 9, 14)
    export(profkit, "perf.data", "-o", "enough.prof")
    use = ("-fprofile-sample-use=enough.prof", "-Rpass-analysis=sample-profile")
    built = run("clang", *CLANG, *use, "-S", "-emit-llvm", ENOUGH, "-o", "-")
    assert re.search(r"Applied [1-9]\d* samples from profile", built.stderr)
    hottest = next(iter(Profile(Path("enough.prof").read_text()).heads))
    assert hottest in ("examine", "count")
    entry, body = re.search(
        rf"^define [^\n]*@{hottest}\([^\n]* !prof (!\d+)(.*?)^}}", built.stdout, re.M | re.S
    ).groups()
    assert int(re.search(rf'^{entry} = .*entry_count", i64 (-?\d+)', built.stdout, re.M)[1]) > 0
    weights = [
        re.search(rf'^{node} = !{{!"branch_weights"(.*)', built.stdout, re.M)[1]
        for node in re.findall(r"^  br .* !prof (!\d+)", body, re.M)
    ]
    assert len(set(weights)) > 3
