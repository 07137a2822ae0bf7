"""Finding a module's files, refusing the wrong ones, and archiving the right ones."""

import functools
import http.server
import lzma
import os
import shutil
import struct
import threading
import time
from pathlib import Path

import pytest
from harness import WORKLOADS, as_ordinary_user, need, run, share, stack_share, wait_until
from placed import (
    KERNEL,
    Named,
    Recording,
    build_id,
    make_endless,
    place,
    section,
    source_lines,
    symbols,
)

WITH_DWARF = ("hot", "inl")
KERNEL_START = 0xFFFFFFFF9A000000


def tree_path(folder, binary, suffix=""):
    identity = build_id(binary)
    path = Path(folder, ".build-id", identity[:2], identity[2:] + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def explanation(profkit, *arguments):
    result = profkit("report", "-i", "placed.data", "--explain-symbols", *arguments)
    return result.stdout + result.stderr


def chains(profkit, *arguments):
    return set(Named(profkit, "placed.data", *arguments).chains.values())


def is_unnamed(profkit, *arguments):
    return all(chain[0].startswith("a+0x") for chain in chains(profkit, *arguments))


@pytest.fixture
def stripped(program):
    """Makes `a`, `a.dbg` and a recording of every address in its function `hot`."""

    def make(*flags):
        spin = program("spin.c", "-O2", "-g", *flags)
        run("objcopy", "--only-keep-debug", spin, "a.dbg")
        run("strip", spin, "-o", "a")
        place("a", symbols(spin)["hot"])
        return spin

    return make


@pytest.mark.parametrize("linking", ["-pie", "-Wl,--build-id=none"])
def test_a_debug_link_is_followed_and_verified(profkit, stripped, program, linking):
    stripped(linking)
    Path(".debug").mkdir()
    Path("a.dbg").rename(".debug/a")  # so that the link also leads to the stripped file itself
    run("objcopy", "--add-gnu-debuglink=.debug/a", "a")
    assert WITH_DWARF in chains(profkit)

    run("objcopy", "--only-keep-debug", program("spin.c", "-O1", "-g", linking), ".debug/a")
    assert is_unnamed(profkit)
    reason = "its build id is" if linking == "-pie" else "its checksum"
    assert f".debug/a: {reason}" in explanation(profkit)


def test_a_candidate_without_symbols_is_passed_over(profkit, stripped):
    stripped("-pie")
    useless = shutil.copy("a", tree_path("first", "a", ".debug"))
    assert f"{useless}: has no symbols" in explanation(profkit, "--symbol-dir", "first")
    shutil.copy("a.dbg", tree_path("second", "a", ".debug"))
    assert WITH_DWARF in chains(profkit, "--symbol-dir", "first", "--symbol-dir", "second")


@pytest.mark.parametrize("layout", ["flat", "sysroot", "tree", "perf's cache"])
def test_a_symbol_dir_has_any_layout(profkit, stripped, workdir, layout):
    spin = stripped("-pie")
    Path("a").unlink()
    target = {
        "flat": Path("dir/a"),
        "sysroot": Path(f"dir{workdir.resolve()}/a"),
        "tree": tree_path("dir", spin),
        "perf's cache": tree_path("dir", spin, "/elf") if "cache" in layout else None,
    }[layout]
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(spin, target)
    assert WITH_DWARF in chains(profkit, "--symbol-dir", "dir")


@pytest.mark.parametrize(
    "linking", ["-pie", "-no-pie", pytest.param("-fuse-ld=lld", marks=pytest.mark.large)]
)
def test_a_debug_file_is_enough(profkit, stripped, linking):
    stripped(linking)
    shutil.move("a.dbg", tree_path("dir", "a", ".debug"))
    expected = Named(profkit, "placed.data", "--symbol-dir", "dir").chains
    assert WITH_DWARF in expected.values()
    Path("a").unlink()
    assert Named(profkit, "placed.data", "--symbol-dir", "dir").chains == expected


def test_a_partial_symbol_table_is_completed_without_lines_too(profkit, stripped):
    run("strip", "--discard-all", stripped("-pie"), "-o", "a")
    run("objcopy", "--add-gnu-debuglink=a.dbg", "a")
    assert chains(profkit, "--no-inline") == {("hot",)}


def test_minidebuginfo(profkit, stripped):
    stripped("-pie")
    run("strip", "-g", "a.dbg")
    run("xz", "a.dbg")
    run("objcopy", "--add-section", ".gnu_debugdata=a.dbg.xz", "a")
    assert chains(profkit) == {("hot",)}

    Path("cut").write_bytes(Path("a.dbg.xz").read_bytes()[:200])
    run("objcopy", "--update-section", ".gnu_debugdata=cut", "a")
    assert ".gnu_debugdata: damaged" in Named(profkit, "placed.data").messages


def test_a_rebuilt_binary_lends_no_names(profkit, stripped):
    spin = stripped("-pie")
    run("gcc", "-O2", "-g", "-Dhot=impostor", WORKLOADS / "spin.c", "-o", "a")
    assert is_unnamed(profkit) and is_unnamed(profkit, "--symbol-dir", ".")
    assert "is not the file that was profiled" in Named(profkit, "placed.data").messages
    assert f"its build id is {build_id('a')}, not {build_id(spin)}" in explanation(profkit)


def test_any_recorded_copy_with_the_build_id_serves(profkit, program):
    spin = program("spin.c")
    shutil.copy(spin, "second")
    recording = Recording()
    for index, name in enumerate(["first", "second"], 1):
        recording.map(Path(name).resolve(), index << 20, 1 << 20, build_id=build_id(spin))
        recording.sample(name, (index << 20) + symbols(spin)["hot"][0])
    assert Named(profkit, recording.save()).functions() == {"hot"}


@pytest.mark.parametrize(
    "script",
    [
        "./first 0.2; cp /bin/sh first; ./second 0.5",
        "./first 0.2; sleep 0.3; : > first; ./second 0.5; rm second",
        "./first 0; ./second 0; sleep 0.3; cp /bin/sh first; ./second 0.5",
    ],
    ids=["overwritten", "truncated", "both ran before"],
)
@pytest.mark.large
def test_an_intact_copy_serves_once_the_first_is_overwritten(profkit, program, script):
    for name in "first", "second":
        shutil.copy(program("spin.c"), name)
    time.sleep(2)  # or they would count as written by the job, and be copied at once
    profkit("record", "--", "sh", "-c", script)
    stacks = {k: v for k, v in profkit.folded("report").items() if k[0] == "second"}
    assert stack_share(stacks, lambda frames: {"_start", "main", "hot"} <= set(frames)) > 80


@pytest.mark.parametrize("layout", ["beside", "tree"])
def test_debug_files_are_found_in_the_targets_own_root(profkit, stripped, spawn, layout):
    if run("unshare", "-Urm", "true", status=None).returncode:
        pytest.skip("a mount namespace cannot be made here")
    spin = stripped("-fno-asynchronous-unwind-tables")  # so that stacks need the debug file too
    os.mkdir("inside")
    if layout == "beside":
        run("objcopy", "--add-gnu-debuglink=a.dbg", "a")
        install = "mv a.dbg inside"
    else:
        Path("a.dbg").rename(tree_path("lib/debug", spin, ".debug"))
        if not os.path.isdir("/usr/lib/debug"):
            pytest.skip("there is no /usr/lib/debug to mount on")
        install = "mount --bind lib/debug /usr/lib/debug"
    script = f"mount -t tmpfs none inside && mv a inside && {install} && exec inside/a 100"
    target = spawn("unshare", "-Urm", "sh", "-c", script)
    wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "a\n", "the target")
    profkit("record", "-p", target.pid, "-d", "300ms")
    target.kill()
    stacks = profkit.folded("report")
    assert stack_share(stacks, lambda frames: {"main", *WITH_DWARF} <= set(frames)) > 50


def test_without_a_build_id_the_inode_tells_a_rebuilt_binary(profkit, program):
    shutil.copy(program("spin.c", "-O2", "-g", "-Wl,--build-id=none"), "a")
    place("a", symbols("a")["hot"], inode=os.stat("a").st_ino)
    assert WITH_DWARF in chains(profkit)
    Path("kept").mkdir()
    shutil.move("a", "kept")
    shutil.copy(program("spin.c", "-O2", "-g", "-pie"), "a")
    assert is_unnamed(profkit)
    assert WITH_DWARF in chains(profkit, "--symbol-dir", "kept")


def test_a_binary_rebuilt_in_place_lends_no_names_without_a_build_id(profkit):
    need("perf", "lsattr")
    if run("lsattr", "-vd", ".", status=None).returncode:
        pytest.skip("this file system does not tell the generations of inodes")
    build = ("gcc", "-O2", "-Wl,--build-id=none", WORKLOADS / "spin.c", "-o", "a")
    run(*build)
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "./a", 0.1)
    assert share(profkit.json("report"), "hot") > 50
    run(*build, "-Dhot=impostor")
    rebuilt = profkit("report")
    assert "impostor" not in rebuilt.stdout and "its inode differs" in rebuilt.stderr


def test_a_file_that_cannot_be_checked_gets_a_notice(profkit, program):
    spin = program("spin.c", "-O2", "-g", "-pie")
    named = Named(profkit, place(spin, symbols(spin)["hot"], build_id=""))
    assert named.functions() == {"hot"} and "is used unchecked" in named.messages


ENDLESS_KINDS = ["fifo", "device", "sparse"]


@pytest.mark.parametrize("kind", ENDLESS_KINDS)
@pytest.mark.parametrize("victim", ["a", "a.dbg", "spin.dwo", "a.dbg.dwp", "shared"])
def test_a_file_without_end_is_refused_quickly(profkit, victim, kind):
    """With no build id, a debug link is checked by a sum over the whole file."""
    run("gcc", "-O2", "-g", "-gsplit-dwarf", "-c", WORKLOADS / "spin.c")
    spin = "spin"
    run("gcc", "-Wl,--build-id=none", "spin.o", "-o", spin)
    Path("link").write_bytes(b"shared\0" + bytes(20))
    run("objcopy", "--only-keep-debug", spin, "a.dbg")
    run("objcopy", "--add-section", ".gnu_debugaltlink=link", "a.dbg")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=a.dbg", spin, "a")
    place("a", [*symbols(spin)["hot"], section(spin, ".plt")[0]])
    if not Path(victim).exists():
        shutil.copy("a", victim)
    make_endless(victim, kind)
    reason = "a sparse file" if kind == "sparse" else "not a regular file"
    assert f"/{victim}: {reason}" in explanation(profkit.capped)


@pytest.mark.parametrize("size", [65 << 20, 1 << 63])
def test_a_section_that_expands_too_far_is_refused(profkit, program, size):
    spin = program("spin.c", "-O2", "-g", "-pie")
    run("objcopy", "--compress-debug-sections=zlib-gnu", spin, "a")
    Path("bomb").write_bytes(b"ZLIB" + struct.pack(">Q", size) + bytes(1 << 17))
    run("objcopy", "--update-section", ".zdebug_info=bomb", "a")
    named = Named(profkit.capped, place("a", symbols(spin)["hot"]))
    assert named.functions() == {"hot"} and "would expand to over 64 MiB" in named.messages


def test_minidebuginfo_that_expands_too_far_is_refused(profkit, stripped):
    stripped("-pie")
    Path("bomb").write_bytes(lzma.compress(bytes(129 << 20), preset=0))
    run("objcopy", "--add-section", ".gnu_debugdata=bomb", "a")
    assert "larger than 128 MiB" in Named(profkit.capped, "placed.data").messages


@pytest.mark.large
def test_dwz_files_are_found_and_archived(profkit, program):
    need("dwz")
    for name, level in (("a", "-O2"), ("b", "-O3")):
        shutil.copy(program("templates.cpp", level, "-g", compiler="g++"), name)
    place("a", [at for body in symbols("a").values() for at in body[::7]])
    expected = chains(profkit)
    run("dwz", "-m", "shared.debug", "a", "b")
    assert chains(profkit) == expected
    profkit("archive", "-i", "placed.data", "-o", "saved")

    Path("shared.debug").unlink()
    assert "dwz file" in Named(profkit, "placed.data").messages
    assert chains(profkit) != expected
    assert chains(profkit, "--symbol-dir", "saved") == expected


@pytest.fixture
def server(workdir, monkeypatch):
    """Serves the folder `served` as a debuginfod server would, and lists what it was asked."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=workdir / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(workdir / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        httpd.shutdown()


def test_debuginfod_is_asked_only_on_request(profkit, stripped, server, monkeypatch):
    stripped("-pie")
    os.renames("a.dbg", f"served/buildid/{build_id('a')}/debuginfo")
    assert is_unnamed(profkit) and not server
    assert WITH_DWARF in chains(profkit, "--set", "elf.debuginfod=true")
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert "set DEBUGINFOD_URLS" in explanation(profkit, "--set", "elf.debuginfod=true")


def test_an_archive_stands_in_for_the_files(profkit, stripped):
    spin = stripped("-pie")
    run("objcopy", "--add-gnu-debuglink=a.dbg", "a")
    expected = chains(profkit), source_lines(profkit, "placed.data")
    profkit("archive", "-i", "placed.data", "-o", "saved")
    for name, suffix in (("a", ""), ("a.dbg", ".debug")):
        assert tree_path("saved", spin, suffix).read_bytes() == Path(name).read_bytes()
        Path(name).unlink()
    assert is_unnamed(profkit)
    saved = ("--symbol-dir", "saved")
    assert (chains(profkit, *saved), source_lines(profkit, "placed.data", *saved)) == expected

    failed = profkit("archive", "-i", "placed.data", "-o", "empty", status=1)
    assert "not archived" in failed.stderr and not Path("empty").exists()


def test_an_archive_serves_a_recording_of_linux_perf(profkit, program):
    need("perf")
    shutil.copy(program("spin.c", "-O2", "-g", "-Wl,--build-id=none"), "a")
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "./a", 0.2)
    profkit("archive", "-o", "saved")
    Path("a").unlink()
    assert share(profkit.json("report", "--symbol-dir", "saved", "--no-inline"), "hot") > 80


# ---- The kernel ----


def place_in_kernel(identity, offsets):
    recording = Recording()
    where = (KERNEL_START, 1 << 26, KERNEL_START)
    recording.map("[kernel.kallsyms]_text", *where, build_id=identity, mode=KERNEL)
    for label, offset in offsets.items():
        recording.sample(label, KERNEL_START + offset, mode=KERNEL)
    return recording.save()


@pytest.fixture
def running_kernel():
    """Its build id, and the offset of an address in `schedule`."""
    need("perf")
    rows = (line.split() for line in Path("/proc/kallsyms").read_text().splitlines())
    at = {row[2]: int(row[0], 16) for row in rows}
    if not at["_text"]:
        pytest.skip("the kernel's addresses are hidden")
    return run("perf", "buildid-list", "-k").stdout.strip(), at["schedule"] + 4 - at["_text"]


@pytest.mark.root
@pytest.mark.threaded
def test_kallsyms_names_only_its_own_kernel(profkit, running_kernel):
    identity, offset = running_kernel
    place_in_kernel(identity, {"in": offset})
    assert chains(profkit) == {("schedule",)}
    for other in ("ab" * 20, ""):
        place_in_kernel(other, {"in": offset})
        assert chains(profkit) == {(f"[kernel.kallsyms]+{offset:#x}",)}
        assert f"the running one is {identity}" in explanation(profkit)


@pytest.mark.root
def test_a_given_list_spares_reading_the_kernels(profkit, running_kernel):
    need("strace")
    if profkit.c_flags:
        pytest.skip("the leak check cannot run under strace")
    place_in_kernel(running_kernel[0], {"in": 0x20})
    Path("list").write_text("1000 T _text\n")
    for flags, opens in (([], True), (["--set", "kernel.kallsyms=list"], False)):
        report = [profkit.path, "report", "-i", "placed.data", *flags]
        assert ('"/proc/kallsyms"' in run("strace", "-fe", "openat", *report).stderr) == opens


@pytest.mark.root
def test_hidden_addresses_get_a_notice_and_an_archive_cures_it(profkit, running_kernel):
    identity, offset = running_kernel
    place_in_kernel(identity, {"in": offset})
    profkit("archive", "-i", "placed.data", "-o", "saved")
    nobody = as_ordinary_user()
    if int(run("head", "-c16", "/proc/kallsyms", **nobody).stdout, 16):
        pytest.skip("this kernel shows its addresses to everyone")
    assert "hides its addresses" in Named(profkit, "placed.data", **nobody).messages
    assert Named(profkit, "placed.data", "--symbol-dir", "saved", **nobody).functions() == {
        "schedule"
    }


@pytest.mark.root
@pytest.mark.threaded
def test_a_live_run_names_the_kernel(profkit):
    profkit("record", "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=50")
    assert share(profkit.json("report", "--children"), "vfs_read", "inclusive") > 50


def test_another_kernel_is_named_from_its_list_or_its_vmlinux(profkit):
    source = "void _text(void) {} volatile int v; void work(void) { v++; }"
    Path("k.c").write_text(source)
    run("gcc", "-g", "-static", "-nostdlib", "-e_text", "k.c", "-o", "vmlinux")
    at = symbols("vmlinux")
    place_in_kernel(build_id("vmlinux"), {"in": at["work"][1] - at["_text"][0]})
    assert chains(profkit, "--symbol-dir", ".") == {("work",)}
    assert source_lines(profkit, "placed.data", "--symbol-dir", ".") == {"in": "k.c:1"}

    Path("list").write_text(run("nm", "-n", "vmlinux").stdout, newline="\r\n")
    assert chains(profkit, "--set", "kernel.kallsyms=list") == {("work",)}
    assert "missing is unreadable" in explanation(profkit, "--set", "kernel.kallsyms=missing")


def test_a_saved_list_may_be_in_any_order(profkit):
    place_in_kernel("ab" * 20, {"in": 0x20})
    Path("list").write_text("1000 T _text\n1100 T later\n1010 T work\n")
    assert chains(profkit, "--set", "kernel.kallsyms=list") == {("work",)}


KALLSYMS = "1000 T _text\n1010 T work\n1100 T later\n"


@pytest.mark.parametrize(
    "text",
    [
        KALLSYMS.replace("\n", "\r"),
        KALLSYMS.replace("\n", " \r\n\r\n  "),
        KALLSYMS.replace(" ", "\t"),
        KALLSYMS.replace(" ", "  "),
        "\ufeff" + KALLSYMS.rstrip(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(profkit, text):
    place_in_kernel("ab" * 20, {"in": 0x20, "last": 0x120})
    Path("list").write_bytes(text.encode())
    named = Named(profkit, "placed.data", "--set", "kernel.kallsyms=list")
    assert named.chains == {"in": ("work",), "last": ("later",)} and "list:" not in named.messages


@pytest.mark.parametrize(
    "content, message",
    [
        (KALLSYMS.encode("utf-16"), "list: it is in UTF-16; save it as UTF-8"),
        (KALLSYMS.encode("utf-16-le"), "line 1 is too long or not UTF-8 text"),
        (b"1000 T _text\r\n\r\n1010 work\r\n", "list:3: expected ADDRESS TYPE NAME"),
        (b"0000 T _text\n", "list: it has no address for _text; copy /proc/kallsyms as root"),
    ],
    ids=["utf-16", "no mark", "no type", "hidden"],
)
def test_a_bad_list_is_explained_without_asking(profkit, content, message):
    place_in_kernel("ab" * 20, {"in": 0x20})
    Path("list").write_bytes(content)
    assert message in profkit("report", "placed.data", "--set", "kernel.kallsyms=list").stderr


@pytest.mark.parametrize("kind", ENDLESS_KINDS)
def test_a_list_without_end_is_refused_quickly(profkit, kind):
    place_in_kernel("ab" * 20, {"in": 0x20})
    Path("list").write_text("1000 T _text\n")
    make_endless("list", kind)
    reason = "it has too many lines" if kind == "sparse" else "not a regular file"
    assert f"list: {reason}" in explanation(profkit.capped, "--set", "kernel.kallsyms=list")


def test_a_kernel_module_is_named_from_its_file(profkit):
    source = """void first(void) {}
        __attribute__((section(".init.text"))) void setup(void) {}
        __attribute__((section(".text.unlikely"), aligned(64))) void rare(void) {}"""
    Path("m.c").write_text(source)
    run("gcc", "-r", "-Wl,--build-id", "m.c", "-o", "m.ko")
    recording, start = Recording(), 0xFFFFFFFFC0100000
    recording.map("/lib/modules/other/m.ko", start, 4096, build_id=build_id("m.ko"), mode=KERNEL)
    for offset in (1, 65):
        recording.sample(offset, start + offset, mode=KERNEL)
    named = Named(profkit, recording.save(), "--symbol-dir", ".")
    assert named.chains == {"1": ("first",), "65": ("rare",)}
