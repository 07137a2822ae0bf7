"""Diffs: joining rows across builds, telling noise from change, and failing a check."""

import json
import os
from pathlib import Path

import pytest
from harness import WORKLOADS, run


def side(script, samples, path="/old/demo"):
    profile = script(*samples, path=path)
    for name, count in samples.items():
        profile.sample(name, samples=count, weight=count * 10)
    return profile


def changes(report):
    return {item["func"]: item["changes"][0] for item in report["items"]}


def test_rows_join_across_folders_and_clone_suffixes(script):
    before = {"f.isra.0": 900, "g.llvm.123": 500, "rs::h0123456789abcdef": 400, "dropped": 100}
    after = {"f": 900, "g.llvm.987": 1000, "rs::hfedcba9876543210": 410, "added": 200}
    report = side(script, before).json(after=side(script, after, "/new/demo"))
    rows = [(f, c["change"], c["noise"], c["only"]) for f, c in changes(report).items()]
    assert rows == [
        ("g", 5000, False, None),
        ("added", 2000, False, "after"),
        ("dropped", -1000, False, "before"),
        ("rs", 100, True, None),
        ("f", 0, True, None),
    ]
    assert [event["side"] for event in report["events"]] == ["before", "after"]


def test_shares_ignore_a_longer_run(script):
    before, after = side(script, {"f": 600, "g": 400}), side(script, {"f": 1200, "g": 800})
    assert not changes(before.json(after=after))["f"]["noise"]
    change = changes(before.json("--shares", after=after))["f"]
    assert (change["before"], change["after"], change["noise"]) == (60, 60, True)


def test_text_and_folded_show_both_sides(script):
    before = side(script, {"f": 1000, "g": 50})
    after = side(script, {"f": 1500, "h": 1}, "/new/demo")
    text = " ".join(before.text(after=after).split())
    assert "10,000 15,000 +5,000 +50.0% demo f" in text
    assert "500 - -500 gone demo g" in text and "- 10 +10 new noise demo h" in text
    lines = before.text(after=after, exporter="folded").splitlines()
    assert sorted(lines) == ["demo;f 10000 15000", "demo;g 500 0", "demo;h 0 10"]


@pytest.mark.parametrize(
    "after, limit, status", [(1300, 20, 1), (1300, 40, 0), (1030, 1, 0), (500, 1, 0)]
)
def test_fail_above_counts_only_growth_beyond_noise(script, after, limit, status):
    before, after = side(script, {"f": 1000, "g": 9000}), side(script, {"f": after, "g": 9000})
    result = before.run("--fail-above", limit, after=after, status=status)
    assert "Before" in result.stdout
    assert ("f grew by 30.0%" in result.stderr) == bool(status)


def test_sides_without_a_common_event_are_refused(script):
    result = script("f").sample("f").run(after=script("f", event="faults").sample("f"), status=1)
    assert "no event in common: cycles (before), faults (after)" in result.stderr


@pytest.mark.sampled
@pytest.mark.large
def test_a_slower_function_ranks_first_and_a_rerun_flags_nothing(profkit, workdir):
    source = (WORKLOADS / "shares.c").read_text()
    assert "seconds * 0.3" in source
    for name, text in (("old", source), ("new", source.replace("seconds * 0.3", "seconds * 0.36"))):
        (workdir / name).mkdir()
        (workdir / name / "app.c").write_text(text)
        run("gcc", "-O2", "-g", "-I", WORKLOADS, "app.c", "-o", "app", cwd=name)
    for output, build in (("old", "old"), ("again", "old"), ("new", "new")):
        # Without the kernel, whose work really does differ with the machine's load.
        timer = ("-e", "cpu-clock:u", "-F", 2000)
        profkit("record", *timer, "-o", f"{output}.data", f"{build}/app", 2)

    slower = json.loads(profkit("diff", "old.data", "new.data", "-f", "json").stdout)
    assert slower["items"][0]["func"] == "thirty"
    change = slower["items"][0]["changes"][0]
    assert change["after"] / change["before"] == pytest.approx(1.2, abs=0.08)
    assert not change["noise"]
    profkit("diff", "old.data", "new.data", "--fail-above", 10, status=1)

    rerun = profkit.json("diff", "old.data", "again.data", "--fail-above", 0)
    assert [item for item in rerun["items"] if not item["changes"][0]["noise"]] == []


def save_runs(script, folder, *counts):
    """One recording for each count of samples in f."""
    Path(folder).mkdir()
    for number, count in enumerate(counts):
        output = f"{folder}/{number}.data"
        side(script, {"f": count, "g": 5000}).run(exporter={"plugin": "perfdata", "output": output})


def test_sides_with_different_numbers_of_runs_are_compared_per_run(profkit, script):
    save_runs(script, "base", 9900, 10000, 10100)
    save_runs(script, "new", 14400)
    result = profkit("diff", "base", "new/0.data", "--fail-above", 10, "-f", "json", status=1)
    assert "f grew by 44.0%" in result.stderr and "mean of a side's runs" in result.stderr
    rows = changes(json.loads(result.stdout))
    figures = [rows["f"]["before"], rows["f"]["after"], rows["g"]["change"]]
    assert figures == pytest.approx([100000, 144000, 0], abs=2)
    lines = profkit("diff", "base", "new", "-f", "folded").stdout.splitlines()
    assert [sum(int(line.split()[side]) for line in lines) for side in (1, 2)] == [150000, 194000]


@pytest.mark.parametrize("after", [[12000], [12000] * 3])
def test_the_spread_between_runs_counts_as_noise(profkit, script, after):
    save_runs(script, "steady", 9990, 10000, 10010)
    save_runs(script, "shaky", 7000, 10000, 13000)
    save_runs(script, "new", *after)
    profkit("diff", "steady", "new", "--fail-above", 10, status=1)
    assert changes(profkit.json("diff", "shaky", "new", "--fail-above", 10))["f"]["noise"]


def test_a_gate_that_compared_nothing_is_an_error_and_no_regression(script):
    before, slower = side(script, {"f": 1000}), side(script, {"f": 2000})
    gate = ("--fail-above", 10, "--fail-status", 3)
    for sides, flags in (
        ((before, script("f")), ()),
        ((script("f"), before), ()),
        ((before, slower), ("--funcs", "other")),
        ((before, slower), ("--focus", "other")),
    ):
        assert (
            "nothing was compared" in sides[0].run(*gate, *flags, after=sides[1], status=1).stderr
        )
    before.run(*gate, after=slower, status=3)


def test_a_renamed_function_of_equal_weight_is_no_regression(script):
    before = side(script, {"old": 5000, "g": 5000})
    before.run("--fail-above", 5, after=side(script, {"new": 5010, "g": 5000}))
    before.run("--fail-above", 5, after=side(script, {"new": 8000, "g": 5000}), status=1)


def test_the_recording_that_a_run_replaced_is_no_run_of_its_side(profkit, script):
    save_runs(script, "base", 30000)
    side(script, {"f": 10000, "g": 5000}).run(
        exporter={"plugin": "perfdata", "output": "base/0.data"}
    )
    save_runs(script, "new", 14400)
    message = profkit("diff", "base", "new", "--fail-above", 10, status=1).stderr
    assert "f grew by 44.0%" in message and "base/0.data.old is left out" in message


@pytest.mark.parametrize("fault", ["empty", "cut"])
def test_a_gate_refuses_a_run_that_would_lower_its_sides_mean(profkit, script, fault):
    save_runs(script, "base", 10000)
    save_runs(script, "new", 14400, 14400)
    if fault == "empty":
        script("f").run(exporter={"plugin": "perfdata", "output": "new/1.data"})
    else:
        content = Path("new/1.data").read_bytes()
        Path("new/1.data").write_bytes(content[: content.rindex(b"PROFKIT") - 8])
    result = profkit("diff", "base", "new", "--fail-above", 10, "--fail-status", 3, status=1)
    assert "new/1.data is cut short or has no samples" in result.stderr


def test_the_mean_of_unequal_numbers_of_runs_keeps_small_weights(profkit):
    for side, runs in (("before", 20), ("after", 30)):
        os.mkdir(side)
        for number in range(runs):
            Path(side, f"{number}.folded").write_text("main;a 53\nmain;b 2\nmain;c 11\n")
    changes = {i["func"]: i["changes"][0] for i in profkit.json("diff", "before", "after")["items"]}
    means = {name: (change["before"], change["after"]) for name, change in changes.items()}
    assert means == {"a": (53, 53), "b": (2, 2), "c": (11, 11)}
