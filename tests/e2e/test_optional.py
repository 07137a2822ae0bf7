"""Builds and machines that lack the optional libraries."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, Profkit, need, run

# The Debian package that brings each pkg-config module.
MODULES = {
    "libbpf": "libbpf-dev",
    "libcurl": "libcurl4-openssl-dev",
    "libdebuginfod": "libdebuginfod-dev",
    "libtraceevent": "libtraceevent-dev",
    "libunwind-generic": "libunwind-dev",
    "ncursesw": "libncurses-dev",
}
OPTIONAL = r"lib(bpf|curl|debuginfod|LLVM|ncursesw|pfm|tinfo|traceevent|unwind)\b[\w.-]*\.so\S*"
EVERY_FAULT = ("-e", "page-faults:u", "-c", 1, "--stack-size", "8K")
UNWINDS = """{collectors: [{plugin: perfdata, inputs: [perf.data]}], symbolizers: [libunwind],
              exporters: [text]}"""


def configure(folder, *options, **keywords):
    return run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *options, **keywords)


@pytest.fixture(scope="module")
def lean_build(profkit, scratch):
    """A build folder that found none of the libraries, and what configuring it printed."""
    need("ninja")
    if profkit.c_flags:
        pytest.skip("it has a build of its own, so the plain build's run covers it")
    modules = scratch / "lean-modules"
    modules.mkdir()
    folders = run("pkg-config", "--variable", "pc_path", "pkg-config").stdout.strip().split(":")
    for name, path in {p.name: p for f in folders for p in Path(f).glob("*.pc")}.items():
        if path.stem not in MODULES:
            (modules / name).symlink_to(path)
    hidden = os.environ | {"PKG_CONFIG_LIBDIR": str(modules), "PKG_CONFIG_PATH": ""}
    # These two have no module. An empty result stands for a search that failed.
    options = ("-DLLVM_LIBRARY=", "-DLIBPFM_HEADERS=", "-DCMAKE_BUILD_TYPE=None")
    said = configure(scratch / "lean", *options, "-DPROFKIT_WERROR=ON", env=hidden).stderr
    return scratch / "lean", said


@pytest.fixture(scope="module")
def lean(profkit, lean_build, scratch):
    """What that build would install. Only what differs from the full one is compiled."""
    build, _ = lean_build
    differing = "commands-push commands-fleet collectors-clickhouse collectors-count"
    differing += " exporters-text symbolizers-elf"
    run("cmake", "--build", build, "--target", *(f"{name}-plugin" for name in differing.split()))
    prefix = shutil.copytree(profkit.prefix, scratch / "lean-installed")
    (plugins,) = (path.parents[1] for path in prefix.rglob("exporters/text.so"))
    for note in plugins.rglob("*.note"):
        note.with_suffix("").unlink()
        note.unlink()
    shutil.copytree(build / plugins.relative_to(prefix), plugins, dirs_exist_ok=True)
    return Profkit(prefix)


@pytest.fixture
def bare(profkit, monkeypatch):
    """The full build, where no optional library loads."""
    Path("broken").mkdir()
    for match in re.finditer(OPTIONAL, run("/sbin/ldconfig", "-p").stdout):
        Path("broken", match[0]).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path("broken").resolve()))
    monkeypatch.setenv("DEBUGINFOD_URLS", "file:///nonexistent")
    return profkit


def record_a_lost_binary(profkit, program):
    run("strip", "-o", "gone", program("two_costs.c"))
    profkit("record", *EVERY_FAULT, "-o", "gone.data", "./gone", 100)
    Path("gone").unlink()


def record_and_report(profkit, program):
    """Returns all that was said beside the results."""
    said = profkit("record", *EVERY_FAULT, "--", program("two_costs.c"), 100).stderr
    report = profkit("report", "--children")
    assert re.search(r"\btouch\b", report.stdout) and re.search(r"\bmain\b", report.stdout)
    said += report.stderr + profkit("report", "-o", "report.txt").stderr
    said += profkit("stat", "true").stderr + profkit("--help").stderr
    # A fault on the stack itself has no copy of it.
    return re.sub(r".*stacks are truncated.*\n", "", said)


@pytest.mark.large
def test_configuring_names_what_is_left_out_and_its_package(lean_build):
    lines = lean_build[1].splitlines()
    packages = [*MODULES.values(), "llvm", "libpfm4-dev"]
    assert len(lines) == len(packages)
    for package in packages:
        assert sum(bool(re.match(f"Left out: .+; install .*{package}", x)) for x in lines) == 1


@pytest.mark.large
def test_a_feature_can_be_left_out_by_name():
    need("ninja")
    said = configure("named", "-DBUILD_TESTING=OFF", "-DPROFKIT_WITHOUT=ncurses").stderr
    assert "Left out: the command top; take ncurses out of PROFKIT_WITHOUT" in said
    assert "libncurses-dev" in next(Path("named").rglob("top.so.note")).read_text()
    assert "exporters-top" not in Path("named/build.ninja").read_text()
    assert "features are" in configure("named", "-DPROFKIT_WITHOUT=curses", status=1).stderr


@pytest.mark.large
def test_a_lean_build_works_and_says_what_it_leaves_out(lean, program):
    assert not re.search("warning|error|leaves out", record_and_report(lean, program))
    record_a_lost_binary(lean, program)
    Path("unwind.yaml").write_text(UNWINDS)
    for words, status, package in [
        ("top -i perf.data", 2, "libncurses-dev"),
        ("record --sampler bpf true", 2, "libbpf-dev"),
        ("record --syscalls true", 2, "libbpf-dev"),
        ("run unwind.yaml", 2, "libunwind-dev"),
        ("push clickhouse://127.0.0.1:1/none perf.data", 2, "libcurl4-openssl-dev"),
        ("fleet --help", 2, "libcurl4-openssl-dev"),
        ("report -i clickhouses://127.0.0.1:1/none", 2, "libcurl4-openssl-dev"),
        ("plugins top", 2, "libncurses-dev"),
        ("plugins sampler-bpf", 2, "libbpf-dev"),
        ("plugins libunwind", 2, "libunwind-dev"),
        ("plugins push", 0, "libcurl4-openssl-dev"),
        ("annotate touch", 0, "llvm"),
        ("stat -e vendor.name true", 2, "libpfm4-dev"),
        ("report --set elf.debuginfod=true -i gone.data", 0, "libdebuginfod-dev"),
    ]:
        result = lean(*words.split(), status=status)
        assert re.search(f"this build leaves out .*{package}", result.stderr + result.stdout), words


def test_absent_libraries_do_not_disturb_other_runs(bare, program):
    assert not re.search(r"warning|error|\.so|install", record_and_report(bare, program))


@pytest.mark.large
def test_an_absent_library_is_named_by_its_package(bare, program):
    bare("record", *EVERY_FAULT, "--", program("two_costs.c"), 100)
    record_a_lost_binary(bare, program)
    Path("unwind.yaml").write_text(UNWINDS)
    for words, status, package in [
        ("top -i perf.data", 2, "libncursesw6"),
        ("record --sampler bpf true", 2, "libbpf1"),
        ("record --syscalls true", 2, "libbpf1"),
        ("run unwind.yaml", 2, "libunwind8"),
        ("plugins tracepoint-fields", 1, "libtraceevent1"),
        ("report -i clickhouse://127.0.0.1:1/none", 1, "libcurl4"),
        ("annotate touch", 0, r"libllvm\d+"),
        ("stat -e vendor.name true", 2, "libpfm4"),
        ("report --set elf.debuginfod=true -i gone.data", 0, "libdebuginfod1"),
    ]:
        result = bare(*words.split(), status=status)
        assert re.search(f"install .*{package}", result.stderr + result.stdout), words
