"""A diff names what was edited; own code and library code; short names."""

import re
from pathlib import Path

import pytest
from regressions import CULPRITS, record_orders, record_packets, record_regression
from script import PID, SAMPLED, SWITCH, SWITCH_OUT, column


def sides(script, before, after, path="/srv/demo"):
    """Two runs of one build, from {stack: samples}."""
    names = sorted({name for stack in (*before, *after) for name in stack.split(";")})
    made = [script(*names, path=path) for _ in range(2)]
    for profile, stacks in zip(made, (before, after)):
        for stack, samples in stacks.items():
            profile.sample(stack, weight=samples, samples=samples)
    return made


def causes(script, before, after, *flags):
    old, new = sides(script, before, after)
    return old.json(*flags, after=new)["causes"]


def opening(text):
    """What a diff says before its tables."""
    return text.split("\n\n")[1].splitlines()


@pytest.mark.sampled
@pytest.mark.parametrize("kind", CULPRITS)
@pytest.mark.large
def test_the_first_function_named_is_the_one_that_was_edited(profkit, program, scratch, kind):
    edited, callee = CULPRITS[kind]
    pair = record_regression(profkit, program, scratch, kind)
    heading, first, part, *_ = opening(profkit("diff", *pair).stdout)
    assert heading.startswith("What grew") and first.startswith(f"  {edited}: +")
    assert callee in part
    cause = profkit.json("diff", *pair)["causes"][0]
    assert cause["func"].startswith(edited) and callee in cause["parts"][0]["func"]
    assert cause["share"] > (0.25 if kind == "wait" else 0.5)  # the thread that joins it waits too
    ranking = ["--order-by", "off-cpu"] if kind == "wait" else []
    failure = profkit("diff", *pair, *ranking, "--fail-above", 10, status=1).stderr
    assert re.search(rf"error: [\w:-]+: {edited} has \d+% of the growth, and .*{callee}", failure)

    gains = [
        c for c in profkit.json("diff", *reversed(pair))["causes"] if c["change"]["change"] < 0
    ]
    assert any(gain["func"].startswith(edited) for gain in gains)


@pytest.mark.sampled
@pytest.mark.parametrize(
    "define, flags, keeps_binary, edited",
    [
        ("-DCHECKS=20", ("-O2",), True, "send_packet"),
        ("-DCHECKS=20", ("-O2", "-g"), False, "send_packet"),
        ("-DSTEPS=500000", ("-O2", "-g"), True, "checksum"),
    ],
)
@pytest.mark.large
def test_machine_code_tells_a_slower_callee_from_more_calls(
    profkit, define, flags, keeps_binary, edited
):
    pair = record_packets(profkit, define, flags=flags, keeps_binary=keeps_binary)
    result = profkit("diff", *pair)
    assert opening(result.stdout)[1].startswith(f"  {edited}: +")
    assert "is not the file that was profiled" not in result.stderr


def test_a_cause_has_its_figures_parts_and_callers(script):
    before = {"main;serve;check": 1000, "main;serve;check;std::find": 1000, "main;other": 4000}
    after = {**before, "main;serve;check;std::regex;std::alloc": 3000, "main;serve;check": 2000}
    (cause,) = causes(script, before, after)
    assert (cause["func"], cause["share"], cause["callers"]) == ("check", 1, ["serve", "main"])
    assert (cause["change"]["before"], cause["change"]["after"]) == (2000, 6000)
    parts = [
        (part["func"], part["change"]["change"], part["change"]["only"]) for part in cause["parts"]
    ]
    assert parts == [("std::regex", 3000, "after"), (None, 1000, None)]
    old, new = sides(script, before, after)
    assert old.text(after=new).split("\n\n")[1].splitlines() == [
        "What grew, in cycles:",
        "  check: +4,000 (2,000 to 6,000), 100% of the growth",
        "    newly calls std::regex: +3,000",
        "    in its own code: +1,000",
        "    called by serve <- main",
    ]


def test_several_changes_are_told_apart_and_may_offset_each_other(script):
    before = {f"main;{name}": 2000 for name in "abcd"}
    after = {"main;a": 4000, "main;b": 3000, "main;c": 2000, "main;d": 100, "main;e": 900}
    found = [
        (c["func"], c["change"]["change"], round(c["share"], 2))
        for c in causes(script, before, after)
    ]
    assert found == [("a", 2000, 0.51), ("b", 1000, 0.26), ("e", 900, 0.23), ("d", -1900, 1)]


def test_a_cause_is_whole_however_many_paths_and_recursions_lead_to_it(script):
    before = {"main;a;walk": 500, "main;b;walk": 500, "main;b;walk;walk;walk": 500, "main;c": 5000}
    after = {stack: 3 * n if "walk" in stack else n for stack, n in before.items()}
    assert [(c["func"], c["change"]["change"]) for c in causes(script, before, after)] == [
        ("walk", 3000)
    ]


def test_a_helper_that_others_use_as_before_leads_to_the_caller_that_uses_it_more(script):
    before = {"main;send;hash": 1000, "main;store;hash": 1000}
    (cause,) = causes(script, before, {**before, "main;send;hash": 10000})
    assert (cause["func"], cause["parts"][0]["func"]) == ("send", "hash")


def test_a_program_that_only_did_more_says_so(script):
    before = {f"main;{name}": 2000 for name in "abcd"}
    old, new = sides(script, before, {stack: 4000 for stack in before})
    assert [(c["func"], c["even"]) for c in old.json(after=new)["causes"]] == [("main", True)]
    assert "all its parts changed alike" in old.text(after=new)
    assert "Nothing changed beyond noise." in old.text("--shares", after=new)


def test_two_runs_of_one_build_have_not_changed(script):
    old, new = sides(script, {"main;a": 1000, "main;b": 500}, {"main;a": 1040, "main;b": 470})
    assert opening(old.text(after=new)) == ["Nothing changed beyond noise."]
    assert old.json(after=new)["causes"] == []


def test_without_own_code_the_deepest_named_function_is_the_cause(script):
    old, new = sides(
        script, {"main;a": 1000, "main;b": 1000}, {"main;a": 3000, "main;b": 1000}, "/usr/bin/xz"
    )
    assert [cause["func"] for cause in old.json(after=new)["causes"]] == ["a"]


# ---- Own code ----


@pytest.fixture(scope="module")
def orders(profkit, program, scratch):
    return record_orders(profkit, program, scratch, "NEW_CALL")


def owned(report):
    return {item["func"].split("(")[0] for item in report["items"] if item["own"]}


def test_standard_headers_and_system_libraries_are_not_own_code(profkit, orders):
    report = profkit.json("report", "-i", orders, "--children")
    own = {"main", "serve", "validate_order", "rank_orders", "count_ways"}
    assert own <= owned(report)
    # Any of the program's start-up code may get a sample too, so the set is not closed.
    assert not [name for name in owned(report) if re.search("std::|__gnu_cxx|operator", name)]
    assert {Path(item["dso"]).name for item in report["items"] if item["own"]} == {"orders"}
    assert any(
        "std::" in item["func"] and item["dso"].endswith("/orders") for item in report["items"]
    )


def test_library_time_is_charged_to_the_nearest_own_frame(profkit, orders):
    whole = profkit.json("report", "-i", orders, "--children", "--sort", "func")
    charged = profkit.json("report", "-i", orders, "--charge-own", "--sort", "func")
    for name in ("validate_order(Order const&)", "rank_orders(int)"):
        assert column(charged)[name] == column(whole, "inclusive")[name]
    assert sum(column(charged).values()) == whole["events"][0]["total"]


def test_the_rules_can_be_overruled(profkit, orders):
    flags = ["--library-code", "orders.cpp$", "--own-code", "^serve", "--own-code", "/libc.so"]
    report = profkit.json("report", "-i", orders, "--children", *flags)
    assert {"serve", "__libc_start_main"} <= owned(report) and "main" not in owned(report)
    charged = profkit.folded("report", "-i", orders, "--charge-own", *flags[:4])
    assert {frames[-1] for frames in charged if "serve(int)" in frames} == {"serve(int)"}
    assert (
        "own-code: 'nosuch' matches nothing"
        in profkit("report", "-i", orders, "--own-code", "nosuch").stderr
    )
    assert "library-code" in profkit("report", "-i", orders, "--library-code", "(", status=2).stderr


@pytest.mark.parametrize(
    "path, is_own",
    [
        ("/usr/src/app/server", True),
        ("/opt/shop/libshop.so", True),
        ("/usr/lib/x86_64-linux-gnu/libssl.so.3", False),
        ("/srv/env/lib/python3.12/site-packages/numpy/core.so", False),
        ("/srv/app/node_modules/sharp/sharp.node", False),
    ],
)
def test_modules_are_judged_by_their_folders(script, path, is_own):
    (item,) = script("work", path=path).sample("work").json()["items"]
    assert item["own"] == is_own


# ---- Short names ----

SORTS = [
    f"void std::sort<std::vector<{kind}>::iterator, std::less<{kind}> >(int, long)"
    for kind in ("Order", "Item")
]


def test_tables_have_short_names_and_machine_formats_whole_ones(script):
    names = [*SORTS, "Shop::total(int) const"]
    profile = script(*names)
    for weight, name in zip((3, 2, 1), names):
        profile.sample(name, weight=weight)
    rows = [line.split("demo    ")[-1].strip() for line in profile.text().splitlines()[-3:]]
    assert rows == [
        "std::sort<std::vector<Order>::iterator, ...>",
        "std::sort<std::vector<Item>::iterator, ...>",
        "Shop::total",
    ]
    assert all(name in profile.text("--set", "text.full-names=true") for name in names)
    assert set(column(profile.json())) == set(names)
    assert set(column(profile.json("--funcs", "std::sort"))) == set(SORTS)


@pytest.mark.parametrize(
    "switch_flags, first", [(1, "store"), (3, "sort")], ids=["asleep", "preempted"]
)
def test_a_new_wait_leads_unless_it_is_for_a_cpu(script, switch_flags, first):
    millisecond = 10**6
    runs = []
    for work, wait in ((100, 0), (300, 900)):
        profile = script("main", "sort", "store", event="cpu-clock", unit="ns")
        profile.add("event", event=1, name="context-switches", flags=SAMPLED | SWITCH_OUT)
        profile.sample("main;sort", weight=work * millisecond, samples=work)
        waits = [("main", 1, 1), *([("main;store", wait, switch_flags)] if wait else [])]
        for second, (stack, length, flags) in enumerate(waits, 1):
            begin = second * 1000 * millisecond
            profile.sample(stack, event=1, time=begin)
            profile.add("bare", kind=SWITCH, pid=PID, time=begin, flags=flags)
            profile.add("bare", kind=SWITCH, pid=PID, time=begin + length * millisecond)
        runs.append(profile)
    found = runs[0].json(after=runs[1], processors=["offcpu"])["causes"]
    assert len(found) == 2 and found[0]["func"] == first
