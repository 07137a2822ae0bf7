"""What the exporters text, json and folded promise about their output."""

import fcntl
import json
import os
import pty
import re
import shlex
import struct
import termios

import pytest

LONG_NAME = "std::map<std::string, std::vector<std::pair<int, long>>>::insert(std::pair<int, long>)"


def on_terminal(profile, columns, *flags, **options):
    """The lines that a terminal of this width gets."""
    leader, follower = pty.openpty()
    fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    options.setdefault("env", {**os.environ, "TERM": "xterm"})
    profile.run(*flags, stdout=follower, **options)
    os.close(follower)
    with open(leader, "rb", buffering=0) as screen:
        output = b""
        with pytest.raises(OSError):
            while True:
                output += screen.read(65536)
    return output.decode().splitlines()


def test_text_fits_a_terminal_and_shortens_by_nesting(script):
    profile = script(LONG_NAME).sample(LONG_NAME)
    full = ("--set", "text.full-names=true")
    lines = [re.sub(r"\x1b\[\d+m", "", line) for line in on_terminal(profile, 72, *full)]
    assert max(map(len, lines)) <= 72
    assert lines[-1].endswith("std::map<...>::insert(...)")
    assert LONG_NAME in profile.text(*full)
    assert profile.text().endswith(" std::map::insert\n")


def test_colour_is_only_for_a_terminal_without_no_color(script):
    profile = script("f").sample("f")
    assert "\x1b[" in "".join(on_terminal(profile, 80))
    assert "\x1b" not in "".join(on_terminal(profile, 80, env={**os.environ, "NO_COLOR": "1"}))
    assert "\x1b" not in profile.text()


def test_columns_line_up_around_wide_characters(script):
    profile = script("f", "g").add("comm", pid=7, tid=8, name="漢字漢字")
    rows = profile.sample("f", weight=1000).sample("g", tid=8).text().splitlines()[-3:]
    starts = {len(row.replace("漢字", "wide").rsplit("  ", 1)[0].rstrip()) for row in rows[1:]}
    assert len(starts) == 1
    assert rows[0].index("Function") == rows[1].rindex("f")


def test_a_terminal_gets_the_first_rows_and_is_told_of_the_rest(script):
    names = [f"f{number}" for number in range(35)]
    profile = script(*names)
    for name in names:
        profile.sample(name)
    assert "5 more rows" in on_terminal(profile, 80)[-1]
    assert profile.text().count("2.86%") == 35


def test_hide_count_leaves_shares_alone(script):
    assert "Samples" not in script("f").sample("f").text("--hide-count")


def test_names_stay_text(script):
    name = 'a;b\x1b[2J\n"c'
    profile = script(name.replace(";", ",")).add("comm", pid=7, name=name)
    profile.sample(name.replace(";", ","))
    assert profile.json()["items"][0]["comm"] == name
    assert profile.folded() == {'a:b\\x1b[2J\\x0a"c;a,b\\x1b[2J\\x0a"c': 1}
    assert "\x1b" not in profile.text("--call-stack")


def test_json_integers_are_exact_to_64_bits(script):
    weight = 2**64 - 1
    profile = script("f").sample("f", weight=weight)
    report = json.loads(profile.text(exporter="json"))
    assert report["schema"] == 1
    assert report["events"][0]["total"] == report["items"][0]["inclusive"][0] == weight
    assert profile.folded() == {"demo;f": weight}


def test_json_has_every_digit_of_a_change(script):
    before, after = (script("f").sample("f", weight=weight) for weight in (1, 5 * 10**15 + 1))
    change = before.json(after=after)["items"][0]["changes"][0]
    assert [repr(change[key]) for key in ("after", "change")] == [
        "5000000000000001",
        "5" + "0" * 15,
    ]


def test_json_keeps_the_characters_that_it_escapes(script):
    name = "\x7f\x80\x9f\u061c\u200f\u2028\u202e\u2069é漢"
    assert script(name).sample(name).json()["items"][0]["func"] == name


def test_json_call_trees_stay_within_what_parsers_take(script):
    report = script("f", "g").sample("f;" * 8000 + "g").json("--call-stack")
    assert len(report["stacks"][0]["frames"]) == 8001
    call, depth = report["items"][0], 0
    while call["callers"]:
        assert "cut" not in call
        call, depth = call["callers"][0], depth + 1
    assert (depth, call["cut"]) == (60, True)


def test_a_folded_name_keeps_its_spaces(script):
    profile = script("block 12", "pass 2nd").add("comm", pid=7, name="worker 1")
    assert profile.sample("pass 2nd;block 12").folded() == {"worker 1;pass 2nd;block 12": 1}


def test_the_command_is_quoted_as_for_a_shell(profkit):
    command = ["true", "it's", "", "a;b", "--plain=1"]
    shown = re.search("^Command +(.*)", profkit("stat", "--", *command).stdout, re.M)[1]
    assert list(shlex.shlex(shown, posix=True, punctuation_chars=True)) == command


def test_a_huge_header_is_cut_on_a_terminal_and_wrapped_quickly_elsewhere(profkit, script):
    profile = script("f").sample("f").add("property", key="host", value="word " * 100000)
    assert len(on_terminal(profile, 80)) < 12
    pipeline = {"collectors": [profile.entry()], "exporters": [{"plugin": "text", "width": 24}]}
    wrapped = profkit.capped("run", "-", input=json.dumps(pipeline, default=str)).stdout
    assert wrapped.count("word") == 100000 and "word " * 4 not in wrapped


def test_an_empty_profile_says_so(script):
    assert "is empty" in script("f").run(exporter="pprof").stderr
    assert "cycles: no samples" in script("f").text()
    assert script("f").json()["items"] == []
    assert "no stacks" in script("f").run(exporter="folded").stderr
