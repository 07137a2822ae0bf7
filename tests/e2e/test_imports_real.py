"""Other tools' profiles as inputs: files that the real producers write."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
import sdk_examples
from harness import WORKLOADS, need, run, share
from test_html_page import all_rows
from test_protobuf import pprof_top

large = pytest.mark.large


@pytest.fixture(scope="module")
def node_profile(scratch):
    need("node")
    pause = scratch / "pause.js"
    pause.write_text("setTimeout(() => {}, 900);")
    flags = ["--cpu-prof", "--cpu-prof-name=hot.cpuprofile", "--require", pause]
    run("node", *flags, "--no-turbo-inlining", WORKLOADS / "hot.js", "0.4", cwd=scratch)
    return scratch / "hot.cpuprofile"


@pytest.fixture(scope="module")
def go_profiles(scratch):
    need("go")
    folder = scratch / "go-profiles"
    folder.mkdir()
    env = {**os.environ, "GOCACHE": str(scratch / "go-cache")}
    run("go", "build", "-o", "program", WORKLOADS / "self_profile.go", cwd=folder, env=env)
    run("./program", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def recording(profkit, program, scratch):
    path = scratch / "imports.data"
    script = f"{program('spin.c')} 0.2 & {program('shares.c')} 0.2; wait"
    flags = ["-e", "cpu-clock,page-faults", "--label", "zone=a", "-o", path]
    profkit("record", *flags, "--", "sh", "-c", script)
    return path


def test_node_profile_has_the_files_own_samples(profkit, node_profile):
    written = json.loads(node_profile.read_text())
    names = {node["id"]: node["callFrame"]["functionName"] for node in written["nodes"]}
    counts = Counter(names[sample] for sample in written["samples"])
    report = profkit.json("report", node_profile, "--sort", "func,srcline")
    assert sum(event["samples"] for event in report["events"]) == len(written["samples"])
    total = sum(event["total"] for event in report["events"])
    assert total == pytest.approx(1000 * sum(written["timeDeltas"]), rel=0.01)
    assert report["events"][0]["samples"] == len(written["samples"]) - counts["(idle)"]
    (inner,) = (item for item in report["items"] if item["func"] == "inner")
    assert inner["samples"][0] == counts["inner"] > 0
    script = WORKLOADS / "hot.js"
    line = script.read_text().splitlines().index("function inner(seed) {") + 1
    assert inner["srcline"] == f"{script}:{line}"


@large
@pytest.mark.parametrize(
    "name, expected",
    [
        ("cpu", {"cpu": "ns"}),
        (
            "heap",
            {
                "inuse_space": "bytes",
                "alloc_objects": "count",
                "alloc_space": "bytes",
                "inuse_objects": "count",
            },
        ),
    ],
)
def test_go_profiles_agree_with_pprof(profkit, go_profiles, name, expected):
    path = go_profiles / f"{name}.pprof"
    report = profkit.json("report", path, "--sort", "func", "--children")
    assert [(event["name"], event["unit"]) for event in report["events"]] == list(expected.items())
    for index, (event, unit) in enumerate(expected.items()):
        ours = {i["func"]: (i["self"][index], i["inclusive"][index]) for i in report["items"]}
        theirs = pprof_top(f"-sample_index={event}", path, unit=unit)
        assert {func: pair for func, pair in ours.items() if pair[1]} == theirs != {}


@large
def test_go_labels_and_inlined_functions_carry_over(profkit, go_profiles):
    path = go_profiles / "cpu.pprof"
    report = profkit.json("report", path, "--sample-labels", "tenant=small", "--sort", "func")
    theirs = pprof_top("-tagfocus=tenant=small", path)
    assert report["events"][0]["shown"]["total"] == sum(flat for flat, _ in theirs.values()) > 0
    assert [i for i in profkit.json("report", path)["items"] if i.get("inlined")]
    heap = profkit.json("report", go_profiles / "heap.pprof")
    assert share(heap, "main.keep") > 50 and 5 < heap["events"][0]["samples"] < 100


def check_page(profkit, browser, path, function):  # noqa: F811
    profkit("report", path, "-f", "html", "-o", "page.html")
    expected = share(profkit.json("report", path), function)
    browser.open("page.html", "view=table")
    rows = all_rows(browser)
    (row,) = (row for row in rows if re.match(rf"{function}\b", row["Function"]))
    assert f"{expected:.2f}%" in " ".join(row.values())
    browser.open("page.html", "view=flame")
    assert browser.colour(1, 0.5)[3] > 0
    profkit("diff", path, path, "--fail-above", "0", "-f", "html", "-o", "diff.html")
    browser.open("diff.html", "view=table")
    assert function in browser.text("#functions")


@large
def test_real_profiles_open_as_pages(profkit, browser, node_profile, go_profiles):  # noqa: F811
    check_page(profkit, browser, node_profile, "inner")
    check_page(profkit, browser, go_profiles / "cpu.pprof", "main.mix")


@large
def test_a_page_shows_decimal_weights(profkit, browser):  # noqa: F811
    Path("input").write_text("main;work 1.25\nmain 0.25\n")
    check_page(profkit, browser, "input", "work")
    browser.open("page.html", "view=overview")
    assert "1.50" in browser.text("body")


def test_profkits_pprof_reads_back(profkit, recording):
    profkit("report", recording, "-f", "pprof")
    flags = ["--sort", "comm,pid,tid,dso,func,srcline", "--children"]
    before, after = (profkit.json("report", path, *flags) for path in (recording, "profile.pb.gz"))
    figures = ("name", "unit", "samples", "total", "lost", "truncated", "unnamed")
    for ours, theirs in zip(before["events"], after["events"], strict=True):
        assert [ours[key] for key in figures] == [theirs[key] for key in figures]
    assert sorted(map(str, after["items"])) == sorted(map(str, before["items"]))
    assert after["meta"]["labels"] == {"zone": "a"}
    assert after["meta"]["duration_ns"] == before["meta"]["duration_ns"]
    profkit("diff", recording, "profile.pb.gz", "--fail-above", "0")


def test_profkits_pprof_of_a_diff_is_refused(profkit, recording):
    profkit("diff", recording, recording, "-f", "pprof")
    assert "give both of them to" in profkit("report", "profile.pb.gz", status=1).stderr


def test_profkits_folded_stacks_and_speedscope_read_back(profkit, recording, scratch):
    profkit("report", recording, "-f", "folded", "-o", "stacks")
    assert profkit("report", "stacks", "-f", "folded").stdout == Path("stacks").read_text()
    env = sdk_examples.environment(profkit, scratch)
    profkit("report", recording, "-f", "speedscope", "-o", "viewer", env=env)
    reports = [
        profkit.json("report", path, "--sort", "func") for path in (recording, "stacks", "viewer")
    ]
    rows = [
        {item["func"]: item["self"][0] for item in report["items"] if item["self"][0]}
        for report in reports
    ]
    assert rows[0] == rows[1] == rows[2]
    # Samples are counted by the weights' common divisor, which by chance can be several periods.
    for event in (report["events"][0] for report in reports[1:]):
        assert event["total"] % (event["samples"] * (10**9 // 999)) == 0 and event["samples"] > 1
