"""The filters on stacks, and that a view means the same in every format."""

import json
import re
from pathlib import Path

import pytest
import sdk_examples
from harness import need, parse_folded, run
from script import PID, SAMPLED, SPAN, SWITCH, SWITCH_OUT, column

STACKS = {
    "main;parse;lex": 1,
    "main;parse;expr;term;expr;lex": 2,
    "main;parse_args": 4,
    "main;emit;copy^write": 8,
    "main;parse;copy^write": 16,
}
WHOLE = {stack.replace("copy^write", "write;copy"): weight for stack, weight in STACKS.items()}


@pytest.fixture
def profile(script):
    profile = script("main", "parse", "parse_args", "lex", "expr", "term", "emit", "copy^write")
    for stack, weight in STACKS.items():
        profile.sample(stack, weight=weight)
    return profile


def stacks_of(folded):
    return {";".join(frames[1:]): weight for frames, weight in parse_folded(folded).items()}


def having(*weights):
    return {stack: weight for stack, weight in WHOLE.items() if weight in weights}


VIEWS = {
    "--focus ^parse$": having(1, 2, 16),
    "--focus parse": having(1, 2, 4, 16),
    "--focus ^emit --focus args$": having(4, 8),
    "--focus ^copy$": having(8, 16),
    "--ignore lex|emit": having(4, 16),
    "--focus ^parse$ --ignore term": having(1, 16),
    "--hide ^(expr|term|copy)$": {
        "main;parse;lex": 3,
        "main;parse_args": 4,
        "main;emit;write": 8,
        "main;parse;write": 16,
    },
    "--hide ^write$ --focus emit": {"main;emit;copy": 8},
    "--prune ^parse$": {"main;parse": 19, **having(4, 8)},
    "--collapse-recursion": {"main;parse;expr;lex": 2, **having(1, 4, 8, 16)},
    r"--rename ^parse(_args)?$=read --rename ^(l)ex=\1 --ignore write|term": {
        "main;read;l": 1,
        "main;read": 4,
    },
    "--funcs lex": having(1, 2),
    "--time 2ns,10ns": having(4, 8, 16),
}


@pytest.mark.parametrize("flags", VIEWS)
def test_a_view_is_the_same_in_every_format(profkit, profile, flags):
    expected, flags = VIEWS[flags], flags.split()
    total = sum(expected.values())
    profile.run(exporter="perfdata")
    assert stacks_of(profile.text(*flags, exporter="folded")) == expected
    assert stacks_of(profkit("report", "-f", "folded", *flags).stdout) == expected

    report = profkit.json("report", *flags)
    assert sum(item["self"][0] for item in report["items"]) == total
    assert report["events"][0]["shown"]["total"] == total
    for form in ("perfdata", "pprof", "folded"):
        profkit("report", "-f", form, "-o", "saved", *flags)
        stacks = profkit.folded("report", "-i", "saved")
        assert {";".join(s[s.index("main") :]): w for s, w in stacks.items()} == expected, form
        assert profkit.json("report", "-i", "saved")["events"][0]["total"] == total


def test_the_text_says_how_much_passes(profile):
    text = profile.text("--focus", "^parse$")
    assert "Passing the filters: 19 (61.29%) in 3 samples" in text


def test_a_filtered_recording_says_so(profkit, profile):
    profile.run("--focus", "lex", exporter="perfdata")
    assert "filtered" in profkit.json("report")["sources"][0]["properties"]


def test_perf_sees_only_the_samples_of_the_view(profkit, program):
    need("perf")
    profkit("record", "-e", "cpu-clock", "--", program("shares.c"), 0.3)
    total = column(profkit.json("report", "--children"), "inclusive")["thirty"]
    profkit("report", "--focus", "^thirty$", "-f", "perfdata", "-o", "part.data")
    periods = run("perf", "script", "-i", "part.data", "-F", "period", "-G").stdout.split()
    assert sum(map(int, periods)) == total > 0


def test_a_filtered_recording_keeps_its_waits(profkit, script):
    profile = script("work", "sleep", "read")
    profile.add("event", event=1, name="context-switches", flags=SAMPLED | SWITCH_OUT)
    profile.add("bare", kind=SPAN, time=1000).add("bare", kind=SPAN, time=2000, flags=1)
    for name, out, back in (("sleep", 1100, 1400), ("read", 1500, 1550)):
        profile.sample(name, event=1, time=out).add("bare", kind=SWITCH, time=out, pid=PID, flags=1)
        profile.add("bare", kind=SWITCH, time=back, pid=PID)
    profile.sample("work", time=1600).run("--ignore", "read", exporter="perfdata")
    assert profkit.folded("report", "--event", "off-cpu") == {("demo", "sleep"): 300}


def test_a_streaming_exporter_gets_the_view(profkit, profile, scratch):
    env = sdk_examples.environment(profkit, scratch)
    flags = ["--focus", "lex", "--hide", "expr|term"]
    samples = profile.text(*flags, exporter="trace", env=env).strip().split("\n\n")
    assert [re.findall(r"\t(\w+)", sample) for sample in samples] == [["lex", "parse", "main"]] * 2


def test_no_exporter_changes_what_another_writes(profkit, profile):
    profile.run(exporter="perfdata")
    views = [
        {"plugin": "folded", "report": {"hide": ["parse"]}},
        {"plugin": "json", "report": {"focus": ["nowhere"]}},
        {"plugin": "json", "report": {"sort": ["func", "srcline"]}},
        {"plugin": "pprof", "report": {"rename": ["lex=scan"]}},
        {"plugin": "perfdata", "report": {"ignore": ["emit"]}},
        {"plugin": "hiperf"},
        {"plugin": "dump"},
        {"plugin": "text"},
    ]
    exporters = [{**view, "output": f"out{i}"} for i, view in enumerate(views)]

    def written(chosen):
        profkit.pipeline({"collectors": ["perfdata"], "exporters": chosen})
        return [Path(exporter["output"]).read_bytes() for exporter in chosen]

    alone = [written([exporter])[0] for exporter in exporters]
    assert written(exporters) == alone
    assert written(exporters[::-1]) == alone[::-1]


@pytest.mark.parametrize("flag", ["--focus", "--ignore", "--hide", "--prune", "--rename"])
def test_a_bad_pattern_is_refused_with_its_flag_and_cause(profile, flag):
    message = profile.run(flag, "a(=b", status=2).stderr
    assert flag in message and "a(" in message and "Unmatched (" in message


@pytest.mark.parametrize(
    "flags",
    ["--focus no", "--ignore no", "--hide no", "--prune no", "--rename no=x", "--funcs no"]
    + ["--dsos no", "--comms no", "--pids 99", "--tids 99"],
)
def test_a_filter_that_matches_nothing_says_so(profile, flags):
    flag, value = flags.split()
    notes = json.loads(profile.text(flag, value, exporter="json"))["notes"]
    assert [note["text"] for note in notes] == [
        f"{flag[2:]}: '{value.split('=')[0]}' matches nothing"
    ]


def test_counts_and_shares_in_a_window_are_of_its_samples(script):
    profile = script("main")
    for time in range(100):
        profile.add(
            "sample", pid=PID, time=time, stack=0x10 if time < 50 else profile.address("main")
        )
    line = re.search("Passing the filters:.*", profile.text("--time", "40ns,79ns"))[0]
    assert "40 samples" in line and "10 unnamed (25" in line
