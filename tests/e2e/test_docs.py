"""The docs say what the product does."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import CONFIGS, ROOT, json_members, need, run
from script import COUNTED

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current(profkit):
    generated = run(ROOT / "tools" / "reference", profkit.path).stdout
    assert generated == (ROOT / "docs" / "reference.md").read_text(), "run tools/reference"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.large
def test_the_readmes_commands_run(profkit, program):
    need("valgrind")
    Path("app").write_text(f"#!/bin/sh\nexec {program('shares.c')} 0.1\n")
    Path("app").chmod(0o755)
    shutil.copytree(CONFIGS, "configs")
    profkit("record", "-o", "old.data", program("shares.c"), 0.2)
    env = {**os.environ, "PATH": f"{profkit.path.parent}:{os.environ['PATH']}"}
    commands = re.findall(r"^profkit .*", PAGES[0].read_text(), re.M)
    assert len(commands) > 5
    for command in commands:
        run("sh", "-c", command, env=env)


def test_the_json_examples_have_only_members_that_are_written(script):
    profile = script("main", "parse").sample("main;parse", truncation=1)
    profile.sample("main", branches=f"{profile.address('main')},{profile.address('parse')}")
    profile.add("event", event=1, name="work", flags=COUNTED).add("count", event=1, value=5)
    profile.add("metric", name="pace", numerator="work")
    reports = [profile.json("--call-stack"), profile.json("--branch"), profile.json(after=profile)]
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "json.md").read_text(), re.S)
    assert len(examples) == 5
    assert json_members([json.loads(example) for example in examples]) <= json_members(reports)
