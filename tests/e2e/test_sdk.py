"""The installed SDK, its examples, and plugins that are broken in every way."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import pytest
import sdk_examples
from harness import ROOT, run
from hostile import UNSAFE


@pytest.fixture(scope="module")
def with_examples(profkit, scratch):
    return sdk_examples.environment(profkit, scratch)


def test_the_examples_run_in_a_pipeline(profkit, with_examples):
    result = profkit.pipeline("{collectors: [synthetic], exporters: [csv]}", env=with_examples)
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [(row["func"], row["samples"], row["inclusive"]) for row in rows] == [
        ("next_token", "50", "50000000"),
        ("render", "30", "30000000"),
        ("idle", "10", "10000000"),
        ("parse", "10", "60000000"),
    ]


def test_the_streaming_example_walks_stacks_named_by_the_symbolizer(profkit, with_examples):
    pipeline = """
collectors: [{plugin: synthetic, names: false}]
symbolizers: [{plugin: namelist, module: demo, functions: [0-0x100=start, 0x200-0x300=lex]}]
exporters: [trace]
"""
    samples = profkit.pipeline(pipeline, env=with_examples).stdout.strip().split("\n\n")
    assert len(samples) == 100
    assert samples[0].split("\n\t")[1:] == ["lex", "demo+0x10f", "start"]
    result = profkit.pipeline(pipeline.replace("=lex", ""), env=with_examples, status=2)
    assert "pipeline.yaml:3:59: symbolizer namelist: write '0x200-0x300' as" in result.stderr


def test_the_cpp_example_writes_stacks_from_the_root(script, with_examples):
    profile = script("main", "lex^parse").sample("main;lex^parse", weight=5).sample("main")
    written = json.loads(profile.text(exporter="speedscope", env=with_examples))
    names = [frame["name"] for frame in written["shared"]["frames"]]
    (stacks,) = written["profiles"]
    assert {
        ";".join(names[index] for index in stack): weight
        for stack, weight in zip(stacks["samples"], stacks["weights"])
    } == {"main;parse;lex": 5, "main": 1}


def test_the_exporter_of_the_guide_builds_and_runs(profkit, script):
    guide = (ROOT / "docs" / "plugins.md").read_text()
    source, commands = (re.search(f"```{kind}\n(.*?)```", guide, re.S)[1] for kind in ("c", "sh"))
    Path("markdown.c").write_text(source)
    profile = script("a", "b`", "c").sample("a", weight=6).sample("b`", weight=3).sample("c")
    profile.run(exporter="perfdata")
    env = {
        **os.environ,
        "PATH": f"{profkit.path.parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(next(profkit.prefix.rglob("pkgconfig"))),
    }
    result = run("sh", "-ec", commands, env=env)
    assert result.stdout.endswith("|---:|---|\n| 60.0% | `a` |\n| 30.0% | `b\\x60` |\n")
    assert "warning" not in result.stderr


def test_the_helpers_for_names_agree_with_python_on_what_is_plain(profkit):
    source = """#include <profkit/plugin.h>
        int main(void) {
            static char names[1 << 23];
            fread(names, 1, sizeof names - 1, stdin);
            pk_write_json_name(stdout, names);
        }"""
    run("gcc", "-xc", "-", "-I", profkit.prefix / "include", "-o", "names", input=source)
    codes = [*range(1, 0x10100), 0x10FFFF]
    names = "".join(map(chr, codes)).encode(errors="surrogatepass")
    names += b"\xc0\xaf \xe0\x80\xaf \xf0\x8f\xbf\xbf \xf4\x90\x80\x80 \xff \x80 \xe2\x82"
    expected = UNSAFE.sub(
        lambda found: "".join(f"\\x{byte:02x}" for byte in found[0].encode()),
        names.decode(errors="backslashreplace"),
    )
    assert json.loads(run("./names", input=names, text=False).stdout) == expected


def test_a_third_partys_exporter_is_a_format_with_flags(profkit, with_examples, program):
    profkit("record", program("shares.c"), 0.1)
    result = profkit("report", "-f", "csv", "--no-header", "--sort", "func", env=with_examples)
    assert result.stdout.startswith('"sixty",')


@pytest.mark.parametrize("start", "=+-@")
def test_the_csv_example_keeps_names_from_being_formulas(script, with_examples, start):
    name = f'{start}1,"1"'
    profile = script(name, path=name, event=name).add("comm", pid=7, name=name).sample(name)
    row = next(csv.DictReader(profile.text(exporter="csv", env=with_examples).splitlines()))
    assert [row[key] for key in ("comm", "dso", "func", "event")] == [f"'{name}"] * 4


def test_every_plugin_passes_verify_and_exports_one_symbol(profkit, with_examples):
    folders = [profkit.prefix, *map(Path, with_examples["PROFKIT_PLUGIN_PATH"].split(":"))]
    libraries = [library for folder in folders for library in folder.rglob("*.so")]
    assert len(libraries) > 20
    for library in libraries:
        result = profkit("plugins", "--verify", library)
        assert "ok: it keeps to plugin ABI 2" in result.stdout and "warning" not in result.stderr
        if profkit.prefix in library.parents:
            symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout
            assert [s for s in symbols.split() if not s.startswith("_")] == ["profkit_plugin"]


def test_pkg_config_builds_a_plugin_for_the_drop_in_folder(profkit, workdir):
    prefix = Path(shutil.copytree(profkit.prefix, workdir / "prefix"))
    env = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    flags = run("pkg-config", "--cflags", "profkit", env=env).stdout.split()
    folder = run("pkg-config", "--variable=plugindir", "profkit", env=env).stdout.strip()
    source = ROOT / "sdk" / "examples" / "synthetic" / "synthetic.c"
    run("gcc", "-shared", "-fPIC", *flags, source, "-o", f"{folder}/libany-name.so")
    result = run(prefix / "bin" / "profkit", "run", "-", input="collectors: [synthetic]")
    assert "next_token" in result.stdout


def test_pkg_config_builds_every_example_in_c(profkit):
    env = {**os.environ, "PKG_CONFIG_PATH": str(next(profkit.prefix.rglob("pkgconfig")))}
    flags = run("pkg-config", "--cflags", "--libs", "profkit", env=env).stdout.split()
    for name in set(sdk_examples.NAMES) - {"speedscope"}:
        source = ROOT / "sdk" / "examples" / name / f"{name}.c"
        run("gcc", "-shared", "-fPIC", source, *flags, *profkit.c_flags.split(), "-o", "plugin.so")
        assert name in profkit("plugins", "--verify", "./plugin.so").stdout


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c11"), ("g++", "-xc++", "-std=c++11")])
def test_each_header_compiles_alone_and_strictly(profkit, compiler):
    strict = ["-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-fsyntax-only"]
    headers = list((profkit.prefix / "include" / "profkit").glob("*.h"))
    assert len(headers) > 10
    for header in headers:
        source = f"#include <profkit/{header.name}>\n"
        run(*compiler, *strict, "-I", profkit.prefix / "include", "-", input=source)


def test_each_installed_helper_header_needs_only_installed_ones(profkit):
    include = profkit.prefix / "include"
    helpers = include / "profkit" / "lib"
    assert (helpers / "base" / "table.h").exists()
    source = "".join(f'#include "{header}"\n' for header in helpers.rglob("*.h"))
    flags = ["-D_GNU_SOURCE", "-I", include, "-I", helpers, "-fsyntax-only"]
    run("gcc", "-xc", *flags, "-", input=source)


def test_a_copy_of_a_commands_host_has_its_options(profkit, workdir):
    source = """#include <profkit/plugin.h>
        static const pk_option options[] = {{"word", PK_OPTION_TEXT, .help = "What to say"}};
        static pk_error *execute(void *self, const pk_invocation *invocation) {
            static pk_host copy;
            copy = *(const pk_host *)self;
            return pk_fail("it is %s", pk_option_text(&copy, "word"));
        }
        static const pk_command command = {sizeof command, .execute = execute};
        PK_PLUGIN = {sizeof(pk_plugin), PK_ABI, PK_COMMAND, .name = "say",
                     .options = PK_ARRAY(options), .command = &command};"""
    flags = ["-shared", "-fPIC", "-I", profkit.prefix / "include", "-o", "say.so"]
    run("gcc", "-xc", "-", *flags, input=source)
    Path("pipeline.yaml").write_text("collectors: [sample]")
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": str(workdir)}
    result = profkit("say", "pipeline.yaml", "--word", "late", env=env, status=1)
    assert "it is late" in result.stderr


FAULTS = [
    ("-DNO_ENTRY_POINT", "does not export profkit_plugin"),
    ("-DABI=99", "needs plugin ABI 99"),
    ("-DSIZE=0", ".size = sizeof(pk_plugin)"),
    ('-DDEFAULT="many"', "its default: level: expected a whole number"),
    ("-DFAILS_TO_START", "the licence server is away"),
]


@pytest.mark.parametrize("fault, words", [*FAULTS, (None, "cannot be loaded as a shared library")])
def test_a_broken_plugin_is_named_and_breaks_no_other_run(profkit, plugin, workdir, fault, words):
    if fault:
        shutil.copy(plugin("faulty", fault), "faulty.so")
    else:
        Path("faulty.so").write_text("This is no library, though it is named like one. " * 9)
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": str(workdir)}
    pipeline = "{collectors: [sample], exporters: [faulty]}"
    used = profkit.pipeline(pipeline, "touch", "started", env=env, status=None)
    assert used.returncode == (125 if fault == "-DFAILS_TO_START" else 2)
    assert "faulty" in used.stderr and words in used.stderr
    assert not Path("started").exists()
    assert words in profkit("plugins", "--verify", "faulty.so", status=1).stderr
    assert "faulty" not in profkit.pipeline("collectors: [sample]", "true", env=env).stderr


def test_verify_survives_a_crash(profkit, plugin):
    result = profkit("plugins", "--verify", plugin("faulty", "-DCRASHES"), status=1)
    assert "it crashed" in result.stderr


def test_plugins_never_load_from_the_working_directory(profkit, plugin):
    shutil.copy(plugin("faulty"), "faulty.so")
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": "::"}
    for name, words in (("faulty", "no exporter is named"), ("faulty.so", "write ./faulty.so")):
        assert words in profkit("stat", "-f", name, "true", env=env, status=2).stderr
    assert profkit("stat", "-f", "./faulty.so", "true").stdout == "0 items\n"
    assert "No such file" in profkit("stat", "-f", "./absent.so", "true", status=2).stderr


def test_the_executable_needs_no_plugins_library(profkit):
    lines = run("readelf", "-d", profkit.path).stdout.splitlines()
    needed = {line.split("[")[1].split(".so")[0] for line in lines if "NEEDED" in line}
    assert needed - {"libasan", "libubsan", "libtsan", "libm"} == {"libc", "libyaml-0"}
