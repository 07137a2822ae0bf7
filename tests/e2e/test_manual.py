"""The man page, as man shows it."""

import os
import re
import sys

import pytest
from harness import ROOT, need, run


@pytest.fixture
def shown(profkit):
    need("man")
    env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"}
    return run("man", "--warnings=w", "-M", profkit.prefix / "share" / "man", "profkit", env=env)


def test_it_is_current(profkit):
    generated = run(sys.executable, ROOT / "tools" / "manual.py", profkit.path).stdout
    assert generated == (ROOT / "packaging" / "profkit.1").read_text(), "run ./dev generate"


def test_man_has_no_warning(shown):
    assert shown.stderr == ""
    assert max(map(len, shown.stdout.splitlines())) <= 80


def test_it_has_every_command_flag_and_option(profkit, shown):
    commands = re.findall(r"^  (\w+)  ", profkit("--help").stdout, re.M)
    assert "record" in commands
    for command in commands:
        assert f"\n   {command}\n" in shown.stdout
        for term in re.findall(r"^ {2,6}(-.*?)(?:  |$)", profkit(command, "-h").stdout, re.M):
            assert f"\n       {term}" in shown.stdout
    assert "\n       max-frames: N\n" in shown.stdout
