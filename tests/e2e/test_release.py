"""What was written against a release keeps working. tests/releases has what each one published.

To write the folder of a new release: python3 tests/e2e/test_release.py BUILD_DIR NUMBER
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import headers
import pytest
import sdk_examples
from harness import ROOT, Profkit, json_members, parse_folded, run
from script import COUNTED, Script
from sdk_examples import TOY_PROGRAM, TOY_SHARES, TREE, TREE_STACKS

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "releases").glob("*/include"))
EXAMPLES = ROOT / "sdk" / "examples"
SOURCES = [
    EXAMPLES / "synthetic" / "synthetic.c",
    EXAMPLES / "namelist" / "namelist.c",
    EXAMPLES / "csv" / "csv.c",
    EXAMPLES / "trace" / "trace.c",
    EXAMPLES / "pmu-table" / "pmu-acme.c",
    ROOT / "tests" / "plugins" / "script.c",
]
SOURCES_OF_ABI_2 = [
    EXAMPLES / name / f"{name}.c" for name in ("redact", "calltree", "toy", "sweep")
]


def each_release_from(first):
    releases = [path for path in RELEASES if int(path.name) >= first]
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


each_release = each_release_from(1)


def compile_c(source, include, *flags):
    run(
        "gcc",
        "-xc",
        "-I",
        include,
        "-",
        *flags,
        input=headers.includes(include / "profkit") + source,
    )


@each_release
def test_sizes_offsets_and_constants_are_as_released(profkit, release):
    frozen = release / "include" / "profkit"
    facts = [(name, "==") for name in headers.constants(frozen) if name != "PK_ABI"]
    for struct, fields in headers.structs(frozen).items():
        facts.append((f"sizeof(struct {struct})", "==" if struct in headers.FIXED else ">="))
        for field in (field for field, _ in fields if field != "reserved"):
            facts.append((f"offsetof(struct {struct}, {field})", "=="))
            facts.append((f"sizeof(((struct {struct} *)0)->{field})", "=="))
    prints = "".join(f'printf("%lld\\n", (long long)({fact}));\n' for fact, _ in facts)
    compile_c(f"int main(void) {{ {prints} }}", frozen.parent, "-o", "measure")
    values = run("./measure").stdout.split()
    assert len(values) == len(facts) > 900

    checks = (f'_Static_assert({f} {op} {v}, "{f}");\n' for (f, op), v in zip(facts, values))
    compile_c("".join(checks), profkit.prefix / "include", "-fsyntax-only")


@each_release
def test_fields_keep_their_types_and_no_name_is_gone(profkit, release):
    frozen, current = release / "include" / "profkit", profkit.prefix / "include" / "profkit"
    now = headers.structs(current)
    for struct, fields in headers.structs(frozen).items():
        assert {row for row in fields if row[0] != "reserved"} <= set(now[struct])
    assert headers.texts(frozen).items() <= headers.texts(current).items()
    assert headers.names(frozen) <= headers.names(current)


def test_no_struct_has_hidden_padding(profkit):
    """A later field that took the place of padding would hold an older plugin's garbage."""
    compile_c("", profkit.prefix / "include", "-Werror=padded", "-fsyntax-only")


def test_every_struct_that_cannot_grow_says_so(profkit):
    current = profkit.prefix / "include" / "profkit"
    assert {"pk_array", "pk_symbolizer_instance"} <= headers.used_by_value(current) <= headers.FIXED
    assert headers.said_to_be_fixed(current) == headers.FIXED


def build_plugins(profkit, include, name, sources=SOURCES):
    """Plugins that know no other headers, with the sanitizers of the host."""
    folder = Path(name).resolve()
    folder.mkdir()
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-I", include, "-I", include / "profkit" / "lib"]
    base = next(profkit.prefix.rglob("libprofkit-base.a"))
    for source in sources:
        library = folder / f"{source.stem}.so"
        run("gcc", *flags, *profkit.c_flags.split(), source, base, "-o", library)
    return folder


def rich_profile(profkit, library):
    profile = Script(profkit, library, ("main", "lex^parse"))
    profile.sample("main;lex^parse", weight=7, truncation=1).add("loss", lost=2)
    profile.sample("main", branches=f"{profile.address('main')},{profile.address('lex^parse')}")
    profile.add("event", event=1, name="work", flags=COUNTED).add("count", event=1, value=5)
    return profile.add("metric", name="pace", numerator="work", scale=1)


def results(profkit, plugins):
    """What each kind of plugin makes of known input."""
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": str(plugins)}
    named = {"plugin": "namelist", "module": "demo", "functions": ["0-0x100=start"]}
    synthetic = {"collectors": [{"plugin": "synthetic", "names": False}], "symbolizers": [named]}
    profile = rich_profile(profkit, "script")
    profile.run(exporter="perfdata", env=env)
    return [
        profkit.pipeline({**synthetic, "exporters": ["trace"]}, env=env).stdout,
        profkit.pipeline("{collectors: [synthetic], exporters: [csv]}", env=env).stdout,
        profile.text("--children", exporter="csv", env=env),
        profile.text("--call-stack", exporter="json", env=env),
        profile.text("--branch", exporter="json", env=env),
        profkit("report", "-f", "csv", "--children", env=env).stdout,
        profkit("list", "--pmu", "pmu-acme", "raw", env=env).stdout,
    ]


@pytest.fixture
def expected(profkit):
    outputs = results(profkit, build_plugins(profkit, profkit.prefix / "include", "current"))
    words = ("start", "next_token", '"lex"', '"pace"', '"mispredicted"', '"lex"', "acme")
    assert all(word in output for word, output in zip(words, outputs, strict=True))
    return outputs


@each_release
def test_plugins_built_from_released_headers_run(profkit, expected, release):
    assert results(profkit, build_plugins(profkit, release / "include", "old")) == expected


def assert_abi_2_results(profkit, plugins, interpreter):
    """A reader, a processor, a command and a runtime give what is known to be true."""
    env = {**os.environ, "PROFKIT_PLUGIN_PATH": str(plugins)}
    Path("tree").write_text(TREE)
    assert profkit.folded("report", "tree", env=env) == TREE_STACKS

    reading = {"collectors": [{"plugin": "calltree", "inputs": ["tree"]}], "exporters": ["folded"]}
    redacted = profkit.pipeline({**reading, "processors": ["redact"]}, env=env).stdout
    assert parse_folded(redacted) == {
        tuple(map(redacted_name, stack)): weight for stack, weight in TREE_STACKS.items()
    }

    Path("tree.yaml").write_text(json.dumps(reading))
    flags = ["--key", "report.focus", "--values", "token,render"]
    swept = profkit("sweep", "tree.yaml", *flags, env=env).stdout
    assert swept == "main;parse;next token 50\nmain;render 37\nmain;render;parse 3\n"

    stacks = profkit.pipeline(
        "{collectors: [sample], exporters: [folded]}", "--", interpreter, *TOY_PROGRAM, env=env
    ).stdout
    assert sdk_examples.toy_shares(parse_folded(stacks)) == pytest.approx(TOY_SHARES, abs=7)


def redacted_name(name):
    code = 0xCBF29CE484222325
    for byte in name.encode():
        code = (code ^ byte) * 0x100000001B3 % 2**64
    return f"fn_{code:016x}"


@pytest.fixture
def interpreter(profkit, scratch):
    return sdk_examples.plain_toy_interpreter(profkit, scratch)


@each_release_from(2)
def test_kinds_of_abi_2_built_from_released_headers_run(profkit, interpreter, release):
    plugins = build_plugins(profkit, release / "include", "old", SOURCES_OF_ABI_2)
    assert_abi_2_results(profkit, plugins, interpreter)


@pytest.mark.parametrize("name", ["focus", "rename", "fail-status", "descendants"])
def test_a_later_flag_gives_way_to_a_plugins_option(profkit, plugin, name):
    flags = ["-f", plugin("faulty", f'-DOPTION="{name}"'), f"--{name}", 7, "--print-pipeline"]
    pipeline = profkit("stat", *flags, "true").stdout
    assert f"{name}: 7" in pipeline[pipeline.index("exporters:") :]


def test_plugins_with_larger_structs_run(profkit, expected, interpreter):
    include = Path(shutil.copytree(profkit.prefix / "include", "include"))
    headers.grow(include / "profkit")
    assert results(profkit, build_plugins(profkit, include, "larger")) == expected
    plugins = build_plugins(profkit, include, "larger-2", SOURCES_OF_ABI_2)
    assert_abi_2_results(profkit, plugins, interpreter)


@pytest.mark.large
def test_plugins_with_smaller_structs_run_on_a_later_host(profkit, expected, interpreter):
    if profkit.c_flags:
        pytest.skip("it builds a host of its own, so the plain build has covered it")
    later = Path("later")
    for part in ("core", "plugins", "sdk", "cmake", "packaging", "configs", "docs", "tools"):
        shutil.copytree(ROOT / part, later / part)
    for part in ("CMakeLists.txt", "README.md"):
        shutil.copy(ROOT / part, later)
    headers.grow(later / "sdk" / "include" / "profkit")
    settings = ["-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None"]
    run("cmake", "-S", later, "-B", "later-build", "-G", "Ninja", *settings)
    run("cmake", "--build", "later-build")
    host = Profkit(Path("later-build").resolve())
    assert results(host, Path("current").resolve()) == expected
    plugins = build_plugins(profkit, profkit.prefix / "include", "current-2", SOURCES_OF_ABI_2)
    assert_abi_2_results(host, plugins, interpreter)


def test_a_descriptor_is_read_only_as_far_as_its_size(profkit, plugin):
    """What lies past the size of a smaller struct would crash the run if it were called."""
    pipeline = {"collectors": [plugin("shortened")], "exporters": ["json"]}
    assert json.loads(profkit.pipeline(pipeline).stdout)["events"][0]["total"] == 5


def interface(profkit, library):
    """Commands with their flags, pipeline keys, and the members of JSON, one to a line."""

    def entries(*arguments):
        lines = profkit(*arguments).stdout.splitlines()
        return [line.split() for line in lines if line[:2] == "  " and line[2:8].strip()]

    found = set()
    for command, *_ in entries("--help"):
        for words in entries(command, "--help"):
            flags = (word.rstrip(",").replace("[no-]", "") for word in words[:2] if word[0] == "-")
            found |= {f"command {command} {flag}" for flag in flags}
    for owner in ("target", "report", *(words[0] for words in entries("plugins"))):
        found.add(f"key {owner}")
        keys = (words[0] for words in entries("plugins", owner) if words[0].endswith(":"))
        found |= {f"key {owner} {key[:-1]}" for key in keys}
    profile = rich_profile(profkit, library)
    reports = [profile.json("--call-stack"), profile.json("--branch"), profile.json(after=profile)]
    return found | {f"json {member}" for member in json_members(reports) if member}


@each_release
def test_commands_flags_keys_and_json_members_are_still_there(profkit, plugin, release):
    released = set((release / "interface.txt").read_text().splitlines())
    assert len(released) > 300 and released <= interface(profkit, plugin("script"))


def freeze(build_dir, release):
    """Writes a release's folder from a build, which must have every optional plugin."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.pop("PROFKIT_PLUGIN_PATH", None)
        profkit = Profkit(Path(folder, "installed"))
        run("cmake", "--install", build_dir, "--prefix", profkit.prefix)
        include = profkit.prefix / "include"
        plugins = build_plugins(profkit, include, "plugins", [ROOT / "tests/plugins/script.c"])
        lines = sorted(interface(profkit, plugins / "script.so"))
        shutil.rmtree(release / "include", ignore_errors=True)
        shutil.copytree(include, release / "include")
        (release / "interface.txt").write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    freeze(Path(sys.argv[1]).resolve(), ROOT / "tests" / "releases" / sys.argv[2])
