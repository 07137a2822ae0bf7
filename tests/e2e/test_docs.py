"""The docs say what the product does."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import CONFIGS, ROOT, TIMEOUT, json_members, need, run
from script import CALLS, COUNTED

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These lines build and install the project, as this run and test_package.py do.
BUILDING = ("./dev ", "cmake ")


def test_the_reference_is_current(profkit):
    generated = run(ROOT / "tools" / "reference", profkit.path).stdout
    assert generated == (ROOT / "docs" / "reference.md").read_text(), "run ./dev generate"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


@pytest.fixture
def shell(profkit, program):
    """Runs a line of the docs, among the files that they speak of."""
    run("objcopy", "--redefine-sym", "sixty=parse", program("shares.c"), "work")
    Path("app").write_text("#!/bin/sh\nexec ./work 0.1\n")
    Path("app").chmod(0o755)
    shutil.copytree(CONFIGS, "configs")
    # Far slower, so that no diff against it fails.
    profkit("record", "-o", "old.data", "./work", 0.5)
    env = {**os.environ, "PATH": f"{profkit.path.parent}:{os.environ['PATH']}"}
    return lambda line: run("sh", "-c", line, env=env)


def shell_lines(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)).splitlines()


def written_files():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def run_and_look(shell, line):
    """A command must write the file that it names, or else a file or a report; and no error."""
    before = written_files()
    result = shell(line)
    written = {path for path, time in written_files().items() if before.get(path) != time}
    assert "error:" not in result.stderr, line
    assert all(path.stat().st_size for path in written), line
    if output := re.search(r" (?:-o|>) (\S+)", line):
        assert any(path.is_relative_to(output[1]) for path in written), line
    else:
        assert written or result.stdout.strip(), line
    assert "--funcs parse" not in line or "parse" in result.stdout or "shares.c:" in result.stdout


@pytest.mark.large
def test_the_readmes_commands_run(shell):
    need("valgrind")
    lines = [line for line in shell_lines(PAGES[0]) if not line.startswith(BUILDING)]
    assert len(lines) > 5
    for line in lines:
        run_and_look(shell, line)


@pytest.mark.large
@pytest.mark.root
def test_the_guides_commands_run(shell, spawn):
    need("valgrind", "node")
    # A name of its own, so that no other process of this machine is attached to.
    name = shutil.copy("work", f"server{os.getpid()}")
    server = spawn(f"./{name}", TIMEOUT)
    Path("app.js").write_text("for (let i = 0; i < 1e7; i++) Math.sqrt(i);\n")
    lines = shell_lines(ROOT / "docs" / "guide.md")
    assert len(lines) > 20
    for line in lines:
        run_and_look(shell, line.replace("--name server", f"--name {name}"))
        if "--name server" in line:
            server.kill()


def our_columns():
    """(heading, code) for each piece of code in the right-hand columns of coming-from.md."""
    text = (ROOT / "docs" / "coming-from.md").read_text()
    for heading, rows in re.findall(r"^\|.*\| `?(profkit.*?)`? \|\n((?:\|.*\n)+)", text, re.M):
        for row in rows.splitlines():
            yield from ((heading, code) for code in re.findall("`(.*?)`", row.split("|")[2]))


def test_the_commands_that_stand_for_perfs_run(shell):
    lines = [code for heading, code in our_columns() if heading == "profkit"]
    assert len(lines) > 10
    for line in lines:
        run_and_look(shell, line + " --print-pipeline" * line.startswith("profkit top"))


def test_the_flags_that_stand_for_those_of_other_tools_are_taken(profkit):
    flags = [row for row in our_columns() if row[0] != "profkit" and row[1] != "-o"]
    assert len(flags) > 30
    for heading, code in flags:
        command = heading.split()[1]
        target = [] if command == "report" else ["-a"]
        profkit(command, *target, *code.split(), "--print-pipeline")


def test_the_guide_lists_every_config():
    listed = re.findall(r"`(\w+\.(?:yaml|xml))`", (ROOT / "docs" / "guide.md").read_text())
    assert sorted(listed) == sorted(path.name for path in CONFIGS.iterdir())


def test_the_json_examples_have_only_members_that_are_written(script, profkit, shell):
    profile = script("main", "parse").sample("main;parse", truncation=1)
    profile.sample("main", branches=f"{profile.address('main')},{profile.address('parse')}")
    profile.add("event", event=1, name="work", flags=COUNTED).add("count", event=1, value=5)
    profile.add("metric", name="pace", numerator="work")
    reports = [profile.json("--call-stack"), profile.json("--branch"), profile.json(after=profile)]
    reports.append(profkit.json("annotate", "-i", "old.data", "parse"))
    calm, slow = (script("main", "parse", "lex").sample("main;parse") for _ in range(2))
    for _ in range(100):
        slow.sample("main;parse;lex")
    reports.append(calm.json("--library-code", "lex", after=slow))
    calls = script("read").add("event", event=1, name="call-time", unit="ns", flags=CALLS)
    reports.append(calls.sample("read", event=1).json())
    profkit("record", "--heap-every", 1, "ls")
    reports.append(profkit.json("report"))
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "json.md").read_text(), re.S)
    assert len(examples) == 8
    assert json_members([json.loads(example) for example in examples]) <= json_members(reports)
