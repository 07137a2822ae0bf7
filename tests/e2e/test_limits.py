"""Profiles at and past the limits of the core, under a cap on time and memory."""

import json
from pathlib import Path

import pytest

EXPORTERS = ["text", "json", "folded", "pprof", "hiperf", "perfprofd", "html", "perfdata"]


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_a_stack_past_every_limit_is_cut_and_says_so(profkit, script, exporter):
    nest = "^".join(f"i{level}" for level in range(2000))
    profile = script("main", "a^b^c^d^e^f^g^h", nest)
    profile.sample(";".join(["main", *["a^b^c^d^e^f^g^h"] * 9000, nest]))
    profile.run(exporter="perfdata")
    arguments = ("-f", exporter, "-o", "out", "--call-stack", "--funcs", "i976")
    profkit.capped("report", *arguments)

    said = profile.run("--call-stack", "--funcs", "i976", exporter="json")
    assert "over 1024 functions are inlined" in said.stderr and "after 400 levels" in said.stderr
    report = json.loads(said.stdout)
    assert report["events"][0]["truncated_by"] == {"depth": 1} and Path("out").stat().st_size
    assert [item["func"] for item in report["items"]] == ["i976"]
