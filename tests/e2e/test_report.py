"""Items, filters, call trees and counters, against scripted truth."""

import random
from collections import Counter

import pytest
from script import COUNTED, PID, UNSUPPORTED, column


@pytest.fixture
def profile(script):
    profile = script("main", "parse", "step^lex", "draw")
    profile.add("comm", pid=PID, tid=8, name="painter")
    profile.sample("main;parse;step^lex", weight=50, cpu=0, time=1_000_000_000)
    profile.sample("main;parse", weight=10, cpu=1, time=2_000_000_000)
    return profile.sample("main;draw;draw", weight=40, cpu=1, tid=8, time=3_000_000_000)


def test_self_weights_rank_the_items(profile):
    assert list(column(profile.json()).items()) == [("step", 50), ("draw", 40), ("parse", 10)]
    assert column(profile.json("--no-inline")) == {"lex": 50, "draw": 40, "parse": 10}


def test_children_count_recursion_once(profile):
    report = profile.json("--children", "--sort", "func")
    expected = {"main": 100, "parse": 60, "step": 50, "lex": 50, "draw": 40}
    assert list(column(report, "inclusive").items()) == list(expected.items())


@pytest.mark.parametrize(
    "key, expected",
    [
        ("comm", {"demo": 60, "painter": 40}),
        ("pid", {7: 100}),
        ("tid", {7: 60, 8: 40}),
        ("cpu", {0: 50, 1: 50}),
        ("dso", {"/bin/demo": 100}),
        ("addr", {"0x210": 50, "0x310": 40, "0x110": 10}),
        ("srcline", {"/src/demo.c:3": 50, "/src/demo.c:4": 40, "/src/demo.c:2": 10}),
    ],
)
def test_each_sort_key(profile, key, expected):
    report = profile.json("--sort", key)
    assert column(report, key=key) == expected
    assert set(report["items"][0]) == {key, "samples", "self", "inclusive"}


@pytest.mark.parametrize(
    "flags, expected",
    [
        (["--comms", "painter"], {"draw"}),
        (["--set", "report.pids=9"], set()),
        (["--set", "report.tids=7"], {"step", "parse"}),
        (["--set", "report.cpus=1-3"], {"parse", "draw"}),
        (["--dsos", "demo"], {"step", "parse", "draw"}),
        (["--dsos", "emo"], set()),
        (["--funcs", "draw,parse"], {"parse", "draw"}),
        (["--addrs", "0x110"], {"parse"}),
        (["--srclines", "demo.c:4"], {"draw"}),
        (["--time", "500ms,1.5s"], {"parse"}),
        (["--time", "1s,"], {"parse", "draw"}),
        (["--limit-percent", "45"], {"step"}),
    ],
)
def test_filters_leave_the_total_alone(profile, flags, expected):
    report = profile.json(*flags)
    assert set(column(report)) == expected
    assert report["events"][0]["total"] == 100


def test_a_filtered_function_keeps_its_callees_weight(profile):
    assert column(profile.json("--funcs", "parse"), "inclusive") == {"parse": 60}
    assert set(profile.folded("--funcs", "parse")) == {"demo;main;parse"}
    assert len(profile.folded("--funcs", "parse", "--children")) == 2


def test_shares_are_of_the_total_unless_relative(profile):
    assert "40.00%" in profile.text("--comms", "painter")
    assert "100.00%" in profile.text("--comms", "painter", "--relative")


def flatten(calls, key):
    return [(call["func"], call["weight"][0], flatten(call[key], key)) for call in calls]


def test_call_trees_and_stacks(profile):
    report = profile.json("--call-stack", "--children", "--sort", "func")
    items = {item["func"]: item for item in report["items"]}
    assert flatten(items["lex"]["callers"], "callers") == [("parse", 50, [("main", 50, [])])]
    assert flatten(items["main"]["callees"], "callees") == [
        ("parse", 60, [("lex", 50, [("step", 50, [])])]),
        ("draw", 40, [("draw", 40, [])]),
    ]
    frames = [report["frames"][index] for index in report["stacks"][0]["frames"]]
    assert [(f["func"], f["line"], f["inlined"]) for f in frames] == [
        ("step", 3, True),
        ("lex", 3, False),
        ("parse", 2, False),
        ("main", 1, False),
    ]
    pruned = profile.text("--call-stack", "--call-stack-limit-percent", "45")
    forks = profile.text(
        "--call-stack", "--children", "-s", "func", "--funcs", "main"
    ).splitlines()[-5:]
    arms = ["+ -> parse", "  -> lex", "  -> step", "+ -> draw", "  -> draw"]
    assert [line.split("% ")[1] for line in forks] == arms
    assert "<- lex" in pruned and "<- draw" not in pruned


def test_events_are_never_added_together(profile):
    profile.add("event", event=1, name="faults").sample("main", event=1, weight=7)
    report = profile.json()
    assert [event["total"] for event in report["events"]] == [100, 7]
    assert column(report, event=1) == {"step": 0, "draw": 0, "parse": 0, "main": 7}
    assert profile.folded("--event", "faults") == {"demo;main": 7}
    assert profile.json("--order-by", "faults")["items"][0]["func"] == "main"
    assert "did you mean 'faults'" in profile.run("--event", "fault", status=2).stderr


def test_branches_are_filtered_by_each_end(profile):
    main, parse, draw = (profile.address(name) for name in ("main", "parse", "draw"))
    profile.sample("main", branches=f"{main},{parse},{main},{parse},{parse},{draw}")

    def rows(*flags):
        items = profile.json("--branch", *flags)["items"]
        return {(item["from_func"], item["func"]): item["self"][0] for item in items}

    assert rows() == {("main", "parse"): 2, ("parse", "draw"): 1}
    assert rows("--from-funcs", "parse") == {("parse", "draw"): 1}
    assert rows("--funcs", "parse") == {("main", "parse"): 2}
    assert "66.67%" in profile.text("--branch")


def test_a_branch_view_needs_branches(profile):
    assert "no branches" in profile.run("--branch", status=1).stderr


def test_charging_to_named_code_skips_kernel_and_unnamed_frames(script):
    profile = script("f").add("map", path="[kernel.kallsyms]", kind=2, start=1 << 63, length=4096)
    profile.add("sample", pid=PID, time=1, kernel=1 << 63, stack=f"5,{profile.address('f')}")
    assert profile.folded("--charge-named") == {"demo;f": 1}


@pytest.mark.parametrize("seed", range(4))
def test_random_profiles_match_a_naive_count_in_any_order(script, seed):
    chance = random.Random(seed)
    names = ["a", "b", "c", "a^d", "e^e^b"]
    samples = [
        (chance.choices(names, k=chance.randint(1, 9)), chance.randint(1, 99), chance.randint(7, 9))
        for _ in range(400)
    ]
    own, inclusive = Counter(), Counter()
    for stack, weight, tid in samples:
        own[tid, stack[-1].split("^")[0]] += weight
        inclusive.update({(tid, name): weight for frame in stack for name in frame.split("^")})

    reports = []
    for _ in range(2):
        chance.shuffle(samples)
        profile = script(*names)
        for stack, weight, tid in samples:
            profile.sample(";".join(stack), weight=weight, tid=tid)
        reports.append(profile.json("--children", "--sort", "tid,func")["items"])
    assert reports[0] == reports[1]
    found = {(i["tid"], i["func"]): (i["self"][0], i["inclusive"][0]) for i in reports[0]}
    assert found == {key: (own[key], weight) for key, weight in inclusive.items()}


def test_counts_add_up_and_unmeasured_ones_are_never_zero(script):
    profile = script()
    for event, name in enumerate(["work", "time", "absent", "starved"], 1):
        profile.add("event", event=event, name=name, flags=COUNTED | UNSUPPORTED * (event == 3))
    profile.add("metric", name="pace", numerator="work", denominator="time", scale=1)
    profile.add("metric", name="void", numerator="absent", denominator="time", scale=1)
    for cpu, work in enumerate((30, 60)):
        profile.add("count", event=1, cpu=cpu, value=work, raw=work // 2, enabled=2, running=1)
        profile.add("count", event=2, cpu=cpu, value=10)
    profile.add("count", event=1, value=999, flags=1, begin=0, end=5)
    report = profile.add("count", event=4, running=0).json()

    assert [event["total"] for event in report["events"][1:]] == [90, 20, None, None]
    assert [metric["value"] for metric in report["metrics"]] == [4.5, None]
    rows = [(row["cpu"], row["interval"], row["values"][1]) for row in report["counters"]]
    assert rows == [(None, False, 90), (0, False, 30), (1, False, 60), (None, True, 999)]
    text = " ".join(profile.text().split())
    assert "not supported absent" in text and "not counted starved" in text
    assert "90 work scaled from 50.00% of the time" in text


def test_a_ratio_from_few_samples_is_marked(script):
    profile = script("often", "rare").add("event", event=1, name="misses")
    profile.add("metric", name="rate", numerator="misses", denominator="cycles", scale=100, flags=1)
    for name, samples in (("often", 50), ("rare", 2)):
        profile.sample(name, samples=samples, weight=200)
        profile.sample(name, samples=samples, weight=50, event=1)
    report = profile.json()
    assert column(report, "metrics") == {"often": 25, "rare": 25}
    assert column(report, "few_samples") == {"often": False, "rare": True}
    assert profile.text("--combined").count("~25.00") == 1
