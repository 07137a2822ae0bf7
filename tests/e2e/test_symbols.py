"""Names from ELF files: layouts, symbol tables, stubs, DWARF in its forms, and demangling."""

import gzip
import re
import shutil
from pathlib import Path

import pytest
from harness import WORKLOADS, need, run, share, stack_share
from placed import Named, place, section, source_lines, symbols

large = pytest.mark.large


def compile_text(source, *flags, name="a", compiler="gcc", suffix=".c"):
    Path(name + suffix).write_text(source)
    run(compiler, name + suffix, "-o", name, *flags)
    return name


def describe(profkit, binary, addresses):
    recording = place(binary, addresses)
    return Named(profkit, recording).chains, source_lines(profkit, recording)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-pie"),
        ("gcc", "-no-pie"),
        ("gcc", "-static"),
        ("gcc", "-fuse-ld=gold"),
        ("gcc", "-flto"),
        ("gcc", "-gdwarf-4"),
        ("gcc", '-no-pie -DHOT_SECTION=".far" -Wl,--section-start=.far=0x10000000'),
        pytest.param("gcc", "-fuse-ld=mold", marks=large),
        pytest.param("clang", "-gdwarf-4", marks=large),
        pytest.param("clang", "-fuse-ld=lld", marks=large),
        pytest.param("clang", "-fuse-ld=lld -Wl,-z,max-page-size=65536", marks=large),
    ],
)
def test_a_live_run_is_named_in_any_layout(profkit, program, compiler, flags):
    need(compiler)
    spin = program("spin.c", "-O2", "-g", *flags.split(), compiler=compiler)
    profkit("record", "--", spin, 0.2)
    stacks = profkit.folded("report")
    assert stack_share(stacks, lambda frames: ";main;mid;hot;inl" in ";".join(frames)) > 80
    report = profkit.json("report", "--sort", "func,addr", "--no-inline")
    addresses = [int(item["addr"], 16) for item in report["items"] if item["func"] == "hot"]
    assert addresses and set(addresses) <= set(symbols(spin)["hot"])


@large
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_library_from_lld_is_named_as_nm_names_it(profkit, kind):
    need("clang", "ld.lld")
    library = ("-shared", "-fPIC", "-fuse-ld=lld", "-Dmain=entry", "-o", "libspin.so")
    run("clang", "-O2", WORKLOADS / "spin.c", *library)
    source = "void mid(double); int main(void) { mid(0.2); return 0; }"
    compile_text(source, kind, "-L.", "-lspin", "-Wl,-rpath,$ORIGIN")
    profkit("record", "--no-kernel", "--", "./a")
    report = profkit.json("report", "--sort", "func,addr")
    assert share(report, "hot") > 80
    hot = symbols("libspin.so")["hot"]
    assert all(int(item["addr"], 16) in hot for item in report["items"] if item["func"] == "hot")


@large
@pytest.mark.parametrize("rodata", [1, 20 << 10])
def test_segments_that_share_a_page_give_bolt_the_right_offsets(profkit, rodata):
    need("clang", "ld.lld")
    layout = ("-fuse-ld=lld", "-Wl,-z,max-page-size=65536", WORKLOADS / "spin.c")
    compile_text(f"const char filler[{rodata}] = {{1}};", "-O2", *layout, compiler="clang")
    recording = place("a", [symbols("a")["hot"][0x15]])
    assert (
        "1 hot/1 15 1\n"
        in profkit("report", "-i", recording, "-f", "fdata", "--binary", "a", "-o", "-").stdout
    )


def test_a_static_function_in_a_stripped_library_never_takes_its_neighbours_name(profkit):
    source = "static int bar(int); int foo(int n) { return bar(n); }"
    source += "static int bar(int n) { return n * 3; }"
    compile_text(source, "-O0", "-shared", "-fPIC", name="lib.so")
    known = symbols("lib.so")
    assert known["bar"].start == known["foo"].stop
    run("strip", "lib.so")
    chains = Named(profkit, place("lib.so", [known["foo"][-1], known["bar"][0]])).chains
    assert set(chains.values()) == {("foo",), (f"lib.so+{known['bar'][0]:#x}",)}


def test_a_symbol_without_a_size_does_not_reach_over_a_stripped_function(profkit):
    source = "static int bar(int n) { return n * 3; } int main(int n) { return bar(n); }"
    bar = symbols(compile_text(source))["bar"]  # it follows frame_dummy, which has no size
    run("strip", "--strip-symbol=bar", "a")
    named = Named(profkit, place("a", [bar[0] - 1, bar[0]]))
    assert named.functions() == {"frame_dummy", f"a+{bar[0]:#x}"}


STATIC_FUNCTIONS = """
static int first(int n) { return n * 3; }
static int second(int n) { return first(n) + 5; }
int main(int n) { return second(n); }
"""


def strip_with_a_sample_everywhere(*flags, compiler="gcc", keep=()):
    """The name that each sample should get, by its label."""
    known = symbols(compile_text(STATIC_FUNCTIONS, *flags, compiler=compiler))
    run("strip", *keep, "a")
    functions = [known["first"], known["second"]]
    place("a", [address for function in functions for address in function])
    return {f"{at:x}": (f"a+{function[0]:#x}",) for function in functions for at in function}


NO_EH_FRAME = "-g -fno-asynchronous-unwind-tables"


@pytest.mark.parametrize(
    "flags",
    [
        "-pie",
        "-no-pie",
        "-static",
        "-Wl,--no-eh-frame-hdr",
        "-fexceptions -mcmodel=large -fno-dwarf2-cfi-asm -no-pie -fno-pic",
        NO_EH_FRAME,
        NO_EH_FRAME + " -gz",
    ],
)
def test_a_stripped_function_is_one_row_named_by_its_start(profkit, flags):
    expected = strip_with_a_sample_everywhere(*flags.split(), keep=["--keep-section=.debug_frame"])
    assert Named(profkit, "placed.data").chains == expected
    report = profkit.json("report", "-i", "placed.data", "--sort", "func")
    assert len(report["items"]) == 2 and report["events"][0]["unnamed"] == len(expected)
    by_address = profkit.json("report", "-i", "placed.data", "--sort", "addr")
    assert len(by_address["items"]) == len(expected)


def test_code_without_an_unwind_entry_keeps_a_row_for_each_address(profkit):
    expected = strip_with_a_sample_everywhere(*NO_EH_FRAME.split())
    assert len(Named(profkit, "placed.data").functions()) == len(expected)


def test_saved_bounds_need_no_binary_and_give_way_to_names(profkit):
    expected = strip_with_a_sample_everywhere("-g")
    profkit("report", "-i", "placed.data", "-f", "perfdata", "-o", "saved.data")
    Path("a").unlink()
    assert Named(profkit, "saved.data").chains == expected

    compile_text(STATIC_FUNCTIONS, "-g")
    assert Named(profkit, "saved.data").functions() == {"first", "second"}
    profkit("report", "-i", "placed.data", "-f", "perfdata", "-o", "named.data")
    Path("a").unlink()
    assert Named(profkit, "saved.data", "-i", "named.data").functions() == {"first", "second"}


def test_aliases_versions_and_labels(profkit):
    Path("versions").write_text("V1 { global: *; }; V2 { } V1;")
    source = r"""
        int __impl_read(int n) { return n + 1; }
        int get(int) __attribute__((weak, alias("__impl_read")));
        int __new_wait(int n) { return n + 2; }
        __asm__(".symver __new_wait, wait_now@@V2; .symver __new_wait, old@V1");
        __asm__(".text; .globl outer; .type outer, %function; outer: nop; label: nop;"
                ".type inner, %function; inner: nop; .size inner, .-inner; after: nop;"
                ".size outer, .-outer; unsized: nop; nop");
    """
    compile_text(source, "-shared", "-fPIC", "-Wl,--version-script=versions")
    at = {
        row.split()[2]: int(row[:16], 16)
        for row in run("nm", "-n", "--defined-only", "a").stdout.splitlines()
    }
    expected = {
        at["__impl_read"]: "get",
        at["__new_wait"]: "wait_now",
        at["label"]: "outer",
        at["inner"]: "inner",
        at["after"]: "outer",
        at["unsized"] + 1: "unsized",
    }
    chains = Named(profkit, place("a", expected)).chains
    assert chains == {f"{address:x}": (name,) for address, name in expected.items()}

    run("strip", "a")
    assert Named(profkit, place("a", list(expected)[:2])).functions() == {"get", "wait_now"}


CALLS = """
    #include <stdlib.h>
    #include <string.h>
    size_t (*volatile taken)(const char *);
    int main(int argc, char **argv) {
        taken = strlen;
        return strlen(argv[0]) + atoi(argv[0]) + strcmp(argv[0], argv[argc - 1]);
    }
"""


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-pie"),
        ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
        ("gcc", "-no-pie -fno-pie -Wl,-z,now"),
        ("gcc", "-fuse-ld=gold"),
        pytest.param("gcc", "-fuse-ld=lld", marks=large),
        pytest.param("aarch64-linux-gnu-gcc", "-pie", marks=large),
        pytest.param("aarch64-linux-gnu-gcc", "-no-pie -Wl,-z,force-bti,-z,pac-plt", marks=large),
    ],
)
def test_stubs_are_named_as_objdump_names_them(profkit, compiler, flags):
    need(compiler)
    compile_text(CALLS, "-O2", "-fno-builtin", *flags.split(), compiler=compiler)
    listing = run(compiler.replace("gcc", "objdump"), "-d", "a").stdout
    stubs = {int(at, 16): name for at, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
    assert {"strlen@plt", "strcmp@plt"} <= set(stubs.values())
    expected = {f"{at + step:x}": (name,) for at, name in stubs.items() for step in (0, 4, 7)}
    assert Named(profkit, place("a", [int(at, 16) for at in expected])).chains == expected


@pytest.mark.parametrize(
    "flags",
    ["-fcf-protection -Wl,-z,ibtplt", "-static", pytest.param("-fuse-ld=mold", marks=large)],
)
def test_stubs_that_objdump_cannot_name(profkit, flags):
    compile_text(CALLS, "-O2", "-fno-builtin", *flags.split())
    assert "strcmp@plt" in Named(profkit, place("a", section("a", ".plt"))).functions()


def test_the_vdso_is_named(profkit):
    source = """#include <time.h>
        int main(void) { for (int i = 0; i < 60000000; i++) time(0); }"""
    compile_text(source, "-O2")
    profkit("record", "--", "./a")
    items = profkit.json("report", "--sort", "dso,func")["items"]
    assert any(item["dso"] == "[vdso]" and item["func"].startswith("__") for item in items)
    # Under another kernel, the recording alone must serve.
    pipeline = {"collectors": ["perfdata"], "symbolizers": ["embedded"], "exporters": ["folded"]}
    assert re.search(r";__(vdso|kernel)_\w+ ", profkit.pipeline(pipeline).stdout)


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_dwarf_reads_like_plain(profkit, program, method):
    plain = program("spin.c", "-O2", "-g", "-pie")
    run("objcopy", f"--compress-debug-sections={method}", plain, "packed")
    assert Path("packed").stat().st_size < plain.stat().st_size
    chains, lines = describe(profkit, plain, symbols(plain)["hot"])
    assert ("hot", "inl") in chains.values() and "spin.c:11" in lines.values()
    assert describe(profkit, "packed", symbols(plain)["hot"]) == (chains, lines)


@pytest.mark.parametrize(
    "compiler, version, packer",
    [
        ("g++", 4, "dwp"),
        ("g++", 5, None),
        pytest.param("clang++", 4, "llvm-dwp", marks=large),
        pytest.param("clang++", 5, "llvm-dwp", marks=large),
    ],
)
@pytest.mark.large
def test_split_dwarf_reads_like_plain(profkit, compiler, version, packer):
    need(compiler, packer or compiler)
    sources = ("-O2", f"-gdwarf-{version}", "-ffunction-sections", WORKLOADS / "templates.cpp")
    Path("first.cpp").write_text("int first(int n) { return n * n; }")
    run(compiler, "first.cpp", *sources, "-o", "a")
    addresses = section("a", ".text")[::5]
    expected = describe(profkit, "a", addresses)
    assert max(map(len, expected[0].values())) > 5
    run(compiler, "first.cpp", *sources, "-c", "-gsplit-dwarf")
    run(compiler, "first.o", "templates.o", "-o", "a")
    assert describe(profkit, "a", addresses) == expected

    Path("kept").mkdir()
    if packer:
        run(packer, "-e", "a", "-o", "kept/a.dwp")
        Path("templates.dwo").unlink()
    else:
        shutil.move("templates.dwo", "kept")
    assert Named(profkit, "placed.data", "--symbol-dir", "kept").chains == expected[0]

    shutil.copy("first.dwo", "templates.dwo")
    without = Named(profkit, "placed.data", "--explain-symbols")
    assert "split DWARF is missing" in without.messages and "templates.dwo" in without.messages
    assert without.chains == {at: chain[:1] for at, chain in expected[0].items()}


def test_discarded_code_lends_no_lines(profkit):
    """The linker moves its DWARF to address 0, from where it reaches over the real code."""
    unused = "volatile int v;\nvoid unused(void) {\n" + "v += 3;\n" * 2000 + "}\n"
    source = "int main(void) { return 0; }\n" + unused
    compile_text(source, "-g", "-ffunction-sections", "-Wl,--gc-sections")
    chains, lines = describe(profkit, "a", symbols("a")["main"])
    assert set(chains.values()) == {("main",)} and set(lines.values()) == {"a.c:1"}


def test_a_nested_function_has_its_inline_chain(profkit):
    source = """volatile int v;
        static inline __attribute__((always_inline)) void leaf(void) { v++; }
        int main(void) { __attribute__((noinline)) void nested(void) { leaf(); } nested(); }"""
    compile_text(source, "-O1", "-g")
    name, body = next(row for row in symbols("a").items() if row[0].startswith("nested"))
    assert (name, "leaf") in Named(profkit, place("a", body)).chains.values()


def test_cpp_names_are_whole(profkit, program):
    profkit("record", "--", program("templates.cpp", "-O1", "-fno-inline", compiler="g++"), 0.4)
    stacks = profkit.folded("report")
    called = ("main", "call(std::function<void (int&)> const&)")
    lambda_name = "main::{lambda(int&)#1}::operator()(int&) const"
    assert stack_share(stacks, lambda s: {"_start", lambda_name, *called} <= set(s)) > 30
    assert not [name for frames in stacks for name in frames if name.startswith("_Z")]


def test_private_inlined_cpp_functions_have_their_scope(profkit, program):
    binary = program("templates.cpp", "-O2", "-g", compiler="g++")
    chains = Named(profkit, place(binary, section(binary, ".text"))).chains
    names = {name for chain in chains.values() for name in chain}
    assert "(anonymous namespace)::Sorter::run::{unnamed type}::operator()" in names
    assert "operator()" not in names


@large
@pytest.mark.parametrize("mangling", [(), ("-Csymbol-mangling-version=v0",)])
def test_rust_stacks_are_whole_and_demangled(profkit, program, mangling):
    need("rustc")
    binary = program("generics.rs", "-O", "-g", *mangling, compiler="rustc")
    profkit("record", "--", binary, 60, env={"PATH": ""})  # so there is no addr2line to start
    stacks = profkit.folded("report")
    assert any("fold" in name for frames in stacks for name in frames)  # only ever inlined
    assert stack_share(stacks, lambda frames: {"_start", "generics::main"} <= set(frames)) > 90
    names = {name for frames in stacks for name in frames}
    assert not [
        name for name in names if re.match("_R|_ZN", name) or re.search("::h\\w{16}$", name)
    ]
    if mangling:
        drain = next(name for name in names if name.startswith("generics::drain::<"))
        assert drain.count("::Map<") == 40
        assert "generics::churn::<[u8: 32]>" in names
        exact = profkit.json("report", "--no-inline")
        assert share(exact, "generics::churn::<[u8; 32]>") > 5
        profkit("report", "-f", "pprof", "-o", "profile.gz")
        assert b"generics::churn::<[u8; 32]>" in gzip.decompress(Path("profile.gz").read_bytes())


@large
@pytest.mark.parametrize("linking", ["", "-s -w"])
def test_go_is_named_even_when_stripped(profkit, workdir, monkeypatch, linking):
    need("go")
    monkeypatch.setenv("GOCACHE", str(workdir.parent / "go-cache"))
    run("go", "build", f"-ldflags={linking}", "-o", "methods", WORKLOADS / "methods.go")
    profkit("record", "--", "./methods", 200)
    stacks = profkit.folded("report")
    calls = "runtime.main;main.main;main.(*mixer).run"
    assert stack_share(stacks, lambda frames: calls in ";".join(frames)) > 80
    assert linking or any(frames[-1] == "main.step" for frames in stacks)


@pytest.mark.parametrize("linker", ["bfd", pytest.param("lld", marks=large)])
def test_a_go_table_that_leaves_its_start_to_the_module(profkit, linker):
    """So it is from Go 1.26 on. lld writes that address only in a relocation."""
    need(f"ld.{linker}")
    source = """.text; nop; start: nop; nop; nop; .size start, 3
        .section .go.buildinfo, "a"; .byte 0
        .section .go.module, "aw"; .fill 22, 8; .quad start
        .section .gopclntab, "a"
        table: .long 0xfffffff1, 0x08010000; .quad 1, 0, 0, names - table, 0, 0, 0, index - table
        names: .asciz "main.f"
        index: .long 0, 12, 3; .fill 11, 4
    """
    compile_text(source, "-shared", "-nostdlib", f"-fuse-ld={linker}", suffix=".s")
    body = symbols("a")["start"]
    run("strip", "a")
    named = Named(profkit, place("a", [body[0] - 1, *body]))
    assert [name for name, in named.chains.values()].count("main.f") == len(body)


def start_lines(profkit, recording):
    """{function: the line on which it is declared}, as pprof reads them."""
    need("go")
    profkit("report", "-i", recording, "-f", "pprof", "-o", "profile.gz")
    listing = run("go", "tool", "pprof", "-raw", "-symbolize=none", "profile.gz").stdout
    return {name: int(line) for name, line in re.findall(r"(\S+) \S*:\d+ s=(\d+)", listing)}


@large
@pytest.mark.parametrize("compiler, flag", [("gcc", "-g"), ("clang", "-gsplit-dwarf")])
def test_each_function_of_a_chain_has_the_line_that_declares_it(profkit, compiler, flag):
    need(compiler)
    source = """int outer(int n);
        __attribute__((always_inline)) static inline int inner(int n)
        { return n * n; }
        int outer(int n)
        { return inner(n) + 1; }"""
    known = symbols(compile_text(source, "-g", flag, "-shared", compiler=compiler))
    profkit("report", "-i", place("a", known["outer"]), "-f", "perfdata", "-o", "saved.data")
    assert start_lines(profkit, "placed.data") == {"inner": 2, "outer": 4}
    Path("a").unlink()
    assert start_lines(profkit, "saved.data") == {"inner": 2, "outer": 4}


@large
@pytest.mark.parametrize("magic, line", [(0xFFFFFFF1, 77), (0xFFFFFFF0, 0)])
def test_gos_table_has_start_lines_from_1_20_on(profkit, magic, line):
    source = f""".text; start: nop; .size start, 1
        .section .go.buildinfo, "a"; .byte 0
        .section .gopclntab, "a"
        table: .long {magic}, 0x08010000; .quad 1, 0, start, names - table, 0, 0, 0, index - table
        names: .asciz "main.f"
        index: .long 0, 12, 1; .fill 9, 4; .long 77, 0
    """
    body = symbols(compile_text(source, "-static", "-nostdlib", suffix=".s"))["start"]
    run("strip", "a")
    assert start_lines(profkit, place("a", body)) == {"main.f": line}


OCAML = """let[@inline never] rec spin n sum = if n = 0 then sum else spin (n - 1) (sum + n)
let () = print_int (spin 9 0)"""
FORTRAN = "module work\ncontains\nsubroutine spin\nend subroutine\nend module\nend\n"
ADA = """procedure Work is
   N : Integer := 0 with Volatile;
   procedure Step with Inline_Always;
   procedure Step is begin N := N + 1; end;
   procedure Spin is begin Step; end;
begin Spin; end;"""


@large
@pytest.mark.parametrize(
    "compiler, suffix, source, chain",
    [
        ("ocamlopt", ".ml", OCAML, ("Work.spin",)),
        ("gfortran", ".f90", FORTRAN, ("work::spin",)),
        ("gnatmake", ".adb", ADA, ("work.spin", "work.step")),
    ],
    ids=["OCaml", "Fortran", "Ada"],
)
def test_names_are_as_their_language_writes_them(profkit, compiler, suffix, source, chain):
    need(compiler)
    known = symbols(compile_text(source, "-g", name="work", compiler=compiler, suffix=suffix))
    (spin,) = (addresses for name, addresses in known.items() if "spin" in name)
    assert chain in Named(profkit, place("work", spin)).chains.values()


@pytest.mark.parametrize(
    "runtime, names",
    [
        ("other", {"work__spin", "Work_zdwspin_info"}),
        ("__gnat_malloc", {"work.spin", "Work_zdwspin_info"}),
        ("stg_ap_0_fast", {"work__spin", "Work.$wspin"}),
    ],
)
def test_a_name_that_could_be_c_is_demangled_only_beside_its_runtime(profkit, runtime, names):
    source = f"void {runtime}(); void work__spin() {{ {runtime}(); }} void Work_zdwspin_info() {{}}"
    known = symbols(compile_text(source, "-shared", "-fPIC"))
    starts = [known[name][0] for name in ("work__spin", "Work_zdwspin_info")]
    assert Named(profkit, place("a", starts)).functions() == names


@pytest.mark.threaded
def test_a_very_long_name_is_demangled(profkit):
    """That takes a thread, for its larger stack."""
    name = "f" * 5000
    body = symbols(compile_text(f"void {name}(int) {{}}", "-shared", suffix=".cpp"))
    assert Named(profkit, place("a", body[f"_Z5000{name}i"])).functions() == {f"{name}(int)"}


def test_a_name_is_any_bytes(profkit):
    source = "int f(void) { return 1; } int main(void) { return f(); }"
    compile_text(source)
    body = symbols("a")["f"]
    run("objcopy", "--redefine-sym", "f=a\udcff;<b>\x1b[31m", "a")
    recording = place("a", body[:1])
    assert profkit.json("report", "-i", recording)["items"][0]["func"] == "a\\xff;<b>\x1b[31m"
    assert "\x1b" not in profkit("report", "-i", recording).stdout
    assert len(Named(profkit, recording).chains[f"{body[0]:x}"]) == 1


def test_a_thread_name_is_any_bytes(profkit):
    source = r"""#include <sys/prctl.h>
        #include "busy.h"
        int main(void) { prctl(PR_SET_NAME, "a\xff; <b> 1"); BUSY_FOR(0.1); }"""
    profkit("record", "--", "./" + compile_text(source, f"-I{WORKLOADS}"))
    strictly = {"errors": "strict"}
    assert (
        profkit.json("report", "--sort", "comm", **strictly)["items"][0]["comm"] == "a\\xff; <b> 1"
    )
    assert "a\\xff: <b> 1" in {frames[0] for frames in profkit.folded("report", **strictly)}


@pytest.mark.parametrize("part", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_damaged_dwarf_still_leaves_the_functions(profkit, program, part):
    spin = program("spin.c", "-O2", "-g", "-pie")
    Path("junk").write_bytes(b"\x7f" * 100)
    run("objcopy", "--update-section", f"{part}=junk", spin, "a")
    named = Named(profkit, place("a", symbols(spin)["hot"]))
    assert named.functions() == {"hot"}
    assert "DWARF is damaged" in named.messages
