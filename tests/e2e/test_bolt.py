"""Profiles for BOLT, checked against perf2bolt and fed to llvm-bolt."""

import os
import platform
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import bolt_tools
from bolt_tools import (
    RELOCATIONS,
    SOURCES,
    by_function,
    next_commands,
    optimise,
    perf2bolt,
    read_fdata,
)
from branch_recording import record_branches
from harness import CONFIGS, WORKLOADS, need, run
from placed import place, symbols
from script import BASE, PID

ROUNDS = "100000"
# At a frequency, a sample after missed ticks weighs more, and perf2bolt does not heed that.
TIMER = ("-e", "cpu-clock:u", "-c", "100000")
POLYGON = "_ZNK8geometry7PolygonIjEclEji"


def build_shapes(folder, *flags, library=False):
    folder = Path(folder).resolve()
    first, second, shapes = (folder / name for name in ("first.o", "second.o", "shapes"))
    run("gcc", "-O2", "-fPIC", "-c", SOURCES / "twin.c", "-o", first)
    other_twin = shutil.copy(SOURCES / "twin.c", folder / "other.c")
    run("gcc", "-O2", "-fPIC", "-DTWIN=second", "-DEARLY", "-c", other_twin, "-o", second)
    twins = [first, second]
    if library:
        run("gcc", "-shared", *twins, RELOCATIONS, "-o", folder / "libtwins.so")
        twins = [f"-L{folder}", "-ltwins", "-Wl,-rpath,$ORIGIN"]
    run("g++", "-O2", "-fno-ipa-sra", SOURCES / "shapes.cpp", *twins, *flags, "-o", shapes)
    return shapes


def record(profkit, *command, output="perf.data", events=TIMER):
    return profkit("record", *events, "--call-graph", "none", "-o", output, "--", *command).stdout


def export(profkit, *arguments, **options):
    return profkit("report", "-f", "fdata", *arguments, **options)


@pytest.fixture(scope="module")
def recorded(profkit, scratch):
    """A folder with `shapes` and a recording of it."""
    folder = scratch / "bolt-shapes"
    folder.mkdir()
    record(profkit, build_shapes(folder, RELOCATIONS), ROUNDS, output=folder / "perf.data")
    return folder


@pytest.fixture
def shapes(recorded):
    """The recorded program. Its recording is perf.data in the test's folder."""
    shutil.copy(recorded / "perf.data", ".")
    return recorded / "shapes"


@pytest.fixture
def bolt():
    if not bolt_tools.tool("llvm-bolt"):
        pytest.skip("llvm-bolt is not installed")


@pytest.fixture
def stepper(program):
    if platform.machine() != "x86_64":
        pytest.skip("the branch recorder knows only x86-64")
    return program("bolt/stepper.c")


# ---- Without BOLT ----


def test_functions_have_the_names_that_bolt_expects(profkit, shapes):
    said = export(profkit).stderr
    counts = by_function("shapes.fdata")
    assert {POLYGON, r"spaced\ name", "_ZN12_GLOBAL__N_19misjudgedEj.cold/1"} <= set(counts)
    assert counts["mix/1"] > 2 * counts["mix/2"] > 0  # by address, not by place in the table
    assert not re.search("is stripped|without relocations|are left out", said)
    assert next_commands(said)[0][:6] == [
        *("llvm-bolt", str(shapes), "-o", "shapes.bolt", "--data", "shapes.fdata")
    ]


def test_offsets_are_those_of_instructions(profkit, shapes):
    export(profkit)
    listing = run("objdump", f"--disassemble={POLYGON}", shapes).stdout
    addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.M)]
    lines = read_fdata("shapes.fdata")[1]
    offsets = {int(offset, 16) for _, name, offset in lines if name == POLYGON}
    assert len(offsets) > 1
    assert offsets <= {address - addresses[0] for address in addresses}


def test_counts_are_the_binarys_samples_and_timers_weigh_as_cycles(profkit, shapes):
    header, counts = export(profkit, "-o", "-").stdout.split("\n", 1)
    assert re.fullmatch(r"no_lbr cpu-clock\S* cycles", header)
    items = profkit.json("report", "--sort", "dso")["items"]
    own = next(item["samples"][0] for item in items if item["dso"] == str(shapes))
    assert sum(int(line.split()[-1]) for line in counts.splitlines()) == own


def test_recordings_and_processes_merge(profkit, shapes):
    record(profkit, "sh", "-c", f"{shapes} 20000 & {shapes} 20000; wait", output="two.data")
    export(profkit, "-o", "one.fdata")
    export(profkit, "-i", "two.data", "-o", "two.fdata")
    export(profkit, "-i", "perf.data", "-i", "two.data", "-o", "both.fdata")
    one, two, both = (read_fdata(f"{name}.fdata")[1] for name in ("one", "two", "both"))
    assert two and both == one + two


@pytest.mark.parametrize("event, unit", [("cpu-clock", "ns"), ("cycles", "count")])
def test_time_is_weighed_by_its_periods(script, program, event, unit):
    spin = program("spin.c", "-O2", "-no-pie", RELOCATIONS)
    profile = script(event=event, unit=unit)
    profile.add("map", pid=PID, path=spin, start=BASE, length=1 << 20)
    for name, samples, period in (("main", 3000, 1000), ("_start", 1000, 9000)):
        at = symbols(spin)[name][0]
        profile.add("sample", pid=PID, time=1, stack=at, samples=samples, weight=samples * period)
    profile.run("--set", "fdata.output=spin.fdata", exporter="fdata")
    assert by_function("spin.fdata") == {"main": 1000, "_start": 3000}


def test_other_events_are_weighed_by_their_periods(profkit):
    source = """#include <sys/prctl.h>
        char pages[4000][4096];
        void few(void) { for (int i = 0; i < 1000; i++) pages[i][0] = 1; }
        void many(void) { for (int i = 0; i < 4000; i++) pages[i][0] = 1; }
        int main(int argc, char **argv) {
            prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
            (argc > 1 ? many : few)();
        }"""
    run("gcc", "-xc", "-", "-o", "faults", input=source)
    record(profkit, "./faults", output="few.data", events=("-e", "page-faults:u", "-c", "1"))
    record(profkit, "./faults", "many", events=("-e", "page-faults:u", "-c", "20"))
    export(profkit, "-i", "few.data", "-i", "perf.data")
    assert read_fdata("faults.fdata")[0] == ["no_lbr page-faults:u"]
    counts = by_function("faults.fdata")
    assert counts["many"] / counts["few"] == pytest.approx(4, rel=0.1)


def test_code_past_the_unwind_rules_of_a_stripped_function_is_in_none(profkit, program):
    spin = program("spin.c", "-O2", "-no-pie", RELOCATIONS)
    start = symbols(spin)["_start"]
    run("strip", spin, "-o", "stripped")
    said = export(profkit, "-i", place("stripped", [start[4], start.stop + 0x20])).stderr
    assert list(read_fdata("stripped.fdata")[1]) == [("1", f"__BOLT_FDE_FUNCat{start[0]:x}", "4")]
    assert "in no function that BOLT knows" in said


def test_each_binary_and_event_gets_a_file(profkit):
    shapes = build_shapes(".", RELOCATIONS, library=True)
    record(profkit, shapes, "30000", events=("-e", "cpu-clock:u,task-clock:u", "-F", "5000"))
    both = ("--binary", "shapes", "--binary", "libtwins.so")
    export(profkit, *both, "--events", "cycles,task-clock", "-o", "out/")
    assert sorted(os.listdir("out")) == [
        f"{binary}.{event}.fdata"
        for binary in ("libtwins.so", "shapes")
        for event in ("cycles", "task-clock")
    ]
    assert "mix/1" in by_function("out/libtwins.so.cycles.fdata")
    assert "mix/1" not in by_function("out/shapes.cycles.fdata")

    export(profkit, "--binary", "shapes", "--events", "all", "-o", "named.fdata")
    assert len(list(Path().glob("named.*-clock*.fdata"))) == 2
    assert "one profile" in export(profkit, *both, "-o", "-", status=2).stderr


def test_system_libraries_are_not_the_default(profkit):
    source = """#include <string.h>
        char buffer[1 << 20];
        int main() {
            for (int i = 0; i < 10000; i++) memset(buffer, i, sizeof buffer);
            for (volatile int i = 0; i < 5000000; i++) continue;
        }"""
    run("gcc", "-xc", "-", "-fno-builtin", "-o", "filler", input=source)
    record(profkit, "./filler")
    export(profkit)
    assert "main" in by_function("filler.fdata")
    export(profkit, "--binary", "libc.so.6")
    assert by_function("libc.so.6.fdata").total() > by_function("filler.fdata").total()


def test_an_unstripped_copy_names_a_stripped_binary_that_is_gone(profkit, shapes):
    run("strip", shapes, "-o", "deployed")
    record(profkit, "./deployed", "30000")
    assert "deployed is stripped" in export(profkit).stderr
    os.remove("deployed")
    assert "--binary" in export(profkit, "-o", "none.fdata", status=1).stderr
    assert "is stripped" not in export(profkit, "--binary", shapes).stderr
    assert {POLYGON, "mix/1"} <= set(by_function("shapes.fdata"))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_build_is_refused(profkit, program, build_id):
    ran, other = (
        program("spin.c", level, f"-Wl,--build-id={build_id}") for level in ("-O2", "-O1")
    )
    run("strip", ran, "-o", "spin")
    record(profkit, "./spin", "0.05")
    assert "does not match" in export(profkit, "--binary", other, "-o", "out", status=1).stderr
    assert not Path("out").exists()
    export(profkit, "--binary", ran, "-o", "out")
    assert any(name.startswith("hot") for name in by_function("out"))


def test_weak_profiles_get_warnings(profkit, program):
    record(profkit, program("spin.c"), "0.02")
    said = export(profkit).stderr
    assert "too few samples" in said and "--emit-relocs" in said
    assert "--reorder-functions=cdsort" not in next_commands(said)[0]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (("--comms", "nothing"), "no program or library has samples"),
        (("--binary", "shapes", "--comms", "nothing"), "would be empty"),
        (("--events", "l2i-refill"), "no samples of l2i-refill"),
        (("--binary", "missing"), "missing: No such file"),
        (("--binary", "perf.data"), "not an ELF file"),
        (("--binary", "/bin/true"), "does not match"),
        (("--binary", "/dev/zero"), "not a regular file"),
    ],
)
def test_no_profile_is_an_error_and_no_file(profkit, shapes, arguments, complaint):
    assert complaint in export(profkit, *arguments, status=1).stderr
    assert os.listdir() == ["perf.data"]


@pytest.mark.parametrize("kind", ["fifo", "device", "huge"])
def test_a_binary_that_became_something_else_does_not_hang(profkit, shapes, kind):
    record(profkit, f"./{shutil.copy(shapes, 'deployed')}", "10000")
    os.remove("deployed")
    if kind == "fifo":
        os.mkfifo("deployed")
    elif kind == "device":
        os.symlink("/dev/zero", "deployed")
    else:
        run("truncate", "--size=64G", "deployed")
    for arguments in ((), ("--binary", "deployed")):
        assert "deployed" in profkit.capped("report", "-f", "fdata", *arguments, status=1).stderr


@pytest.mark.parametrize("name", ["it's a $program", "-option", "@options"])
def test_the_command_survives_a_shell(profkit, shapes, name):
    shutil.copy(shapes, name)
    command = next_commands(export(profkit, f"--binary={name}").stderr)[0]
    binary, output, profile = command[1:6:2]
    assert Path(binary) == Path(name) and Path(profile).is_file()
    assert not any(path.startswith(("-", "@")) for path in (binary, output, profile))


def test_the_pipeline_writes_four_results_from_one_run(profkit, shapes):
    result = profkit("run", CONFIGS / "bolt.yaml", "--", shapes, ROUNDS)
    assert "geometry::Polygon" in result.stdout
    assert "geometry::Polygon" in Path("profile.json").read_text()
    assert POLYGON.encode() in run("gzip", "-dc", "profile.pb.gz", text=False).stdout
    assert POLYGON in by_function("shapes.fdata")


def test_branches_become_pre_aggregated_lines(profkit, program, stepper):
    binary = program("bolt/branches.c", "-O0", "-no-pie", RELOCATIONS)
    record_branches(stepper, binary, "100", output="perf.data")
    assert "--pa" in next_commands(export(profkit).stderr)[0]
    entry = re.search(r"0*(\w+) t quarter", run("nm", binary).stdout)[1]
    calls = re.findall(rf"^B \w+ {entry} (\d+) \d+$", Path("branches.preagg").read_text(), re.M)
    assert sorted(map(int, calls)) == [25, 28]
    export(profkit, "--no-edges")
    assert "tangle/1" in by_function("branches.fdata")


# ---- With BOLT: samples ----


def check_against_perf2bolt(profkit, binary, *arguments):
    """Returns the path of the optimised binary."""
    command = next_commands(export(profkit, "-o", "ours.fdata", *arguments).stderr)[0]
    reference = perf2bolt(binary, "perf.data", "-nl", "--allow-stripped")
    assert read_fdata("ours.fdata")[1] == read_fdata(reference)[1]
    with_reference = optimise(command, **{"ours.fdata": reference})
    with_ours = optimise(command)
    print(f"{Path(binary).name}: {with_ours} functions have a profile; perf2bolt {with_reference}")
    assert with_ours == with_reference > 0
    return Path(command[command.index("-o") + 1]).resolve()


@pytest.mark.large
@pytest.mark.parametrize(
    "flags", [("-no-pie", RELOCATIONS), ("-pie", RELOCATIONS), ("-pie",)], ids=" ".join
)
def test_a_cpp_program_is_optimised(profkit, bolt, flags):
    shapes = build_shapes(".", *flags)
    answer = record(profkit, shapes, ROUNDS)
    assert run(check_against_perf2bolt(profkit, shapes), ROUNDS).stdout == answer


@pytest.mark.large
def test_segments_that_share_a_page_keep_their_samples(profkit, bolt):
    """perf2bolt 19 finds no sample in this layout."""
    need("ld.lld")
    shapes = build_shapes(".", RELOCATIONS, "-pie", "-fuse-ld=lld", "-Wl,-z,max-page-size=65536")
    answer = record(profkit, shapes, ROUNDS)
    assert optimise(next_commands(export(profkit).stderr)[0]) >= 5
    assert by_function("shapes.fdata").most_common(1)[0][0].startswith("mix/")
    assert run("./shapes.bolt", ROUNDS).stdout == answer


@pytest.mark.large
def test_a_shared_library_is_optimised(profkit, bolt):
    shapes = build_shapes(".", RELOCATIONS, library=True)
    answer = record(profkit, shapes, ROUNDS)
    check_against_perf2bolt(profkit, "libtwins.so", "--binary", "libtwins.so").rename("libtwins.so")
    assert run(shapes, ROUNDS).stdout == answer


@pytest.mark.large
def test_a_stripped_forking_server_is_optimised(profkit, bolt, program, spawn):
    server = program("bolt/server.c", "-O2", RELOCATIONS)
    run("strip", server, "-o", "server")
    Path("start.sh").write_text("./server 1000000 &\necho $! >pid\necho started\nwait\n")
    script = spawn("sh", "start.sh", stdout=subprocess.PIPE, text=True)
    answers = (line for line in script.stdout)
    next(line for line in answers if line == "started\n")
    pid = int(Path("pid").read_text())
    try:
        next(answers)
        profkit("record", *TIMER, "--call-graph", "none", "-p", pid, "-d", "2")
    finally:
        os.kill(pid, signal.SIGKILL)
    assert len(profkit.json("report", "--sort", "pid")["items"]) > 2

    optimised = check_against_perf2bolt(profkit, server, "--binary", server)
    assert by_function("ours.fdata").most_common(1)[0][0] == "handle_request/1"
    assert run(optimised, "3").stdout == run(server, "3").stdout
    assert run(check_against_perf2bolt(profkit, "server"), "3").stdout == run(server, "3").stdout


@pytest.fixture(scope="module")
def python(scratch):
    if not bolt_tools.static_python():
        pytest.skip("libpython3.11-dev is not installed")
    return bolt_tools.link_python(scratch / "bolt-python")


@pytest.mark.large
def test_cpython_is_optimised_twice(profkit, bolt, python):
    need("perf")
    work = (WORKLOADS / "interpreter.py", "3")
    run("perf", "record", "--no-buildid-cache", "-o", "perf.data", *TIMER, python, *work)
    optimised = check_against_perf2bolt(profkit, python)
    first_round = by_function("ours.fdata")

    record(profkit, optimised, *work)
    command = next_commands(export(profkit, "-o", "again.fdata").stderr)[0]
    assert optimise(command, ORIGINAL=python) > 200
    run("./ORIGINAL.bolt", *work)
    second_round = {name.split("/")[0] for name in by_function("again.fdata")}
    assert {name.split("/")[0] for name, _ in first_round.most_common(20)} <= second_round


# ---- With BOLT: a binary that it rewrote ----


@pytest.fixture
def rewritten(profkit, bolt, shapes):
    optimise(next_commands(export(profkit).stderr)[0])
    return Path("shapes.bolt").resolve()


@pytest.mark.large
def test_a_rewritten_binary_leads_to_the_next_round(profkit, shapes, rewritten):
    answer = record(profkit, rewritten, ROUNDS)
    command = next_commands(export(profkit, "-o", "again.fdata").stderr)[0]
    assert read_fdata("again.fdata")[0][1] == "boltedcollection"
    counts = by_function("again.fdata")
    assert counts["mix/other.c/1"] > 2 * counts["mix/twin.c/1"] > 0
    assert optimise(command, ORIGINAL=shapes) >= 5
    assert run("./ORIGINAL.bolt", ROUNDS).stdout == answer
    assert "BOLT made one" in export(profkit, "--binary", shapes, status=1).stderr


@pytest.mark.large
def test_a_rewritten_binary_is_traced_back_as_perf2bolt_does_it(profkit, bolt):
    # So few rounds that hot code is split off.
    record(profkit, build_shapes(".", "-no-pie", RELOCATIONS), "3000")
    optimise(next_commands(export(profkit).stderr)[0])
    record(profkit, "./shapes.bolt", ROUNDS)
    export(profkit)
    reference = perf2bolt("shapes.bolt", "perf.data", "-nl")
    assert by_function("shapes.bolt.fdata") == by_function(reference)

    # In cold parts, perf2bolt can give offsets that lie outside the original function.
    sizes = {name: len(addresses) for name, addresses in symbols("shapes").items()}
    ours, theirs = (read_fdata(path)[1] for path in ("shapes.bolt.fdata", reference))
    split = {name.rpartition(".cold.")[0].split("/")[0] for name in symbols("shapes.bolt")}
    for _, name, offset in ours - theirs:
        assert name.split("/")[0] in split and int(offset, 16) < sizes[name.split("/")[0]]
    assert (ours & theirs).total() > ours.total() / 2


@pytest.mark.large
def test_a_rewritten_binary_needs_its_table(profkit, rewritten):
    record(profkit, rewritten, "10000")
    table = re.search(r"bolt_bat +NOTE +\w+ (\w+)", run("readelf", "-SW", rewritten).stdout)
    content = bytearray(rewritten.read_bytes())
    content[int(table[1], 16) + 20] += 1  # the number of functions
    Path("damaged").write_bytes(content)
    assert "damaged, or" in export(profkit, "--binary", "damaged", status=1).stderr
    Path("without").write_bytes(content.replace(b".note.bolt_bat", b".note.bolt_cat"))
    assert "--enable-bat" in export(profkit, "--binary", "without", status=1).stderr


# ---- With BOLT: edges ----


def read_edges(path):
    """{(from, offset, to, offset): (count, mispredicted)}"""
    counts, mispredicted = Counter(), Counter()
    for line in Path(path).read_text().splitlines():
        if line[0].isdigit():
            _, source, at, _, target, to, missed, count = line.split()
            counts[source, at, target, to] += int(count)
            mispredicted[source, at, target, to] += int(missed)
    return {edge: (count, mispredicted[edge]) for edge, count in counts.items()}


def calls(edges):
    """{(caller, offset, callee): count}, without the numbers of local names."""
    return {
        (source.split("/")[0], at, target.split("/")[0]): count
        for (source, at, target, to), (count, _) in edges.items()
        if to == "0"
    }


@pytest.mark.large
@pytest.mark.parametrize(
    "flags", [("-O2", "-pie"), ("-O2", "-no-pie"), ("-O0", "-no-pie")], ids=" ".join
)
def test_branch_records_give_perf2bolts_edges(profkit, bolt, program, stepper, flags):
    need("perf")
    binary = program("bolt/branches.c", *flags, RELOCATIONS)
    record_branches(stepper, binary, "200", output="perf.data")
    command = next_commands(export(profkit).stderr)[0]
    reference = read_edges(perf2bolt(binary, "perf.data"))
    assert read_edges(perf2bolt(binary, "branches.preagg", "--pa", output="ours")) == reference
    assert len(reference) > 30
    assert optimise(command) >= 5
    assert run("./branches.bolt", "999").stdout == run(binary, "999").stdout

    record_branches(stepper, "branches.bolt", "200", output="perf.data")
    command = next_commands(export(profkit).stderr)[0]
    traced_back = read_edges("branches.bolt.fdata")
    assert calls(traced_back) == calls(reference)
    if "-no-pie" in flags:  # perf2bolt 19 misplaces the new segment of a PIE
        assert traced_back == read_edges(perf2bolt("branches.bolt", "perf.data"))
    assert optimise(command, ORIGINAL=binary) >= 5
    assert run("./ORIGINAL.bolt", "999").stdout == run(binary, "999").stdout


@pytest.mark.large
def test_a_simulation_gives_the_known_edges_of_a_loop(profkit, bolt, program):
    need("valgrind")
    binary = program("bolt/branches.c", "-O0", RELOCATIONS)
    said = profkit("cachemiss", "--simulate", "--bolt", "cycles", "--", binary, "10000").stderr
    edges = read_edges(perf2bolt(binary, "branches.preagg", "--pa"))
    of_loop = Counter()
    for (source, _, target, _), (count, _) in edges.items():
        if source == "known_loop":
            of_loop[target, count] += 1
    assert of_loop == {
        ("quarter/1", 2500): 1,
        ("rest", 7500): 1,
        ("known_loop", 1): 2,  # into the loop and out of it
        ("known_loop", 2500): 2,  # into each arm and out of it
        ("known_loop", 7500): 2,
        ("known_loop", 10000): 2,  # to the condition, and back to the top
    }
    assert optimise(next_commands(said)[0]) >= 6
    assert run("./branches.bolt", "999").stdout == run(binary, "999").stdout


@pytest.mark.large
def test_one_simulation_gives_a_table_and_three_profiles(profkit, bolt, shapes):
    need("valgrind")
    result = profkit("cachemiss", "--simulate", "--bolt", "all", "--", shapes, "2000")
    assert "geometry::Polygon" in result.stdout
    assert sorted(path.name for path in Path().glob("shapes.*")) == [
        *("shapes.cycles.preagg", "shapes.l2i-access.fdata", "shapes.l2i-refill.fdata")
    ]
    assert read_fdata("shapes.l2i-refill.fdata")[0] == ["no_lbr l2i-refill simulated"]
    commands = next_commands(result.stderr)
    assert len(commands) == 3
    for command in commands:
        assert optimise(command) >= 5
        assert run("./shapes.bolt", ROUNDS).stdout == run(shapes, ROUNDS).stdout
