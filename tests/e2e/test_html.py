"""What the html exporter writes. test_html_page.py tests what a browser makes of it."""

import base64
import hashlib
import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import WORKLOADS, run
from html_profiles import FAULTS, MARKUP, Page, record_hostile, record_kitchen
from script import FUNCTION_SIZE, PID

HOT_LINE = "    BUSY_FOR(seconds); /* the hot line of chop */"


@pytest.fixture(scope="module")
def kitchen(profkit, program, scratch):
    binary = program("kitchen.c", "-O1", "-g", "-pthread")
    return record_kitchen(profkit, binary, scratch / "kitchen.data", flags=["-e", FAULTS])


def page_of(profkit, recording, *flags):
    profkit("report", "-i", recording, "-f", "html", "-o", "page.html", *flags)
    return Page("page.html")


def source_of(page, name):
    return next(file for file in page.facts["files"] if file["path"].endswith(name))


def test_the_default_output_is_a_file(profkit, kitchen):
    assert profkit("report", "-i", kitchen, "-f", "html").stdout == ""
    piped = profkit("report", "-i", kitchen, "-f", "html", "-o", "-").stdout
    assert piped == Path("profile.html").read_text()


def test_the_policy_allows_only_what_is_in_the_page(profkit, kitchen):
    html = page_of(profkit, kitchen).html
    policy = re.search(r'content="(default-src \'none\';[^"]*)"', html)[1]
    for kind, pattern in [("script", r'<script type="module">'), ("style", "<style>")]:
        (inline,) = re.findall(f"{pattern}(.*?)</{kind}>", html, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
        assert f"{kind}-src 'sha256-{digest}';" in policy
    assert re.findall(r' (?:src|href)="(?!#|data:)[^"]*', html) == []
    assert max(map(len, html.splitlines())) < 998, "mail would break a line"


@pytest.mark.parametrize("flags", [[], ["--no-inline"], ["--comms", "washer"]])
def test_stacks_equal_the_folded_report(profkit, kitchen, flags):
    page = page_of(profkit, kitchen, *flags)
    for index, event in enumerate(page.facts["events"]):
        folded = profkit.folded("report", "-i", kitchen, "--event", event["name"], *flags)
        assert folded and page.stacks(index) == folded


def test_a_chosen_event_leaves_the_others_out(profkit, kitchen):
    page = page_of(profkit, kitchen, "--event", "page-faults")
    assert not page.stacks(0) and page.stacks(1)


@pytest.mark.parametrize("limit", [1, 4, 12])
def test_folding_keeps_every_figure_exact(profkit, kitchen, limit):
    whole = page_of(profkit, kitchen)
    pruned = page_of(profkit, kitchen, "--max-frames", limit)
    kept = [row for row in pruned.rows("nodes")[1:] if pruned.name(row["label"] >> 1) != "[folded]"]
    assert whole.facts["foldedFrames"] == 0
    assert len(kept) == whole.facts["frames"] - pruned.facts["foldedFrames"] <= limit
    for index, event in enumerate(whole.facts["events"]):
        assert pruned.figures(index) == whole.figures(index)
        assert sum(pruned.stacks(index).values()) == int(event["total"])


@pytest.mark.parametrize("limit", [1, 2, 3, 100])
def test_namesakes_in_two_libraries_keep_their_own_figures(script, limit):
    """As when the loader's calloc calls libc's."""
    profile, library = script("main", "calloc"), 0x800000
    profile.add("names", path="/lib/libc.so", functions="calloc")
    profile.add("map", pid=PID, path="/lib/libc.so", start=library, length=FUNCTION_SIZE)
    profile.sample("main", weight=100).sample("main;calloc", weight=10)
    stack = (library, profile.address("calloc"), profile.address("main"))
    profile.add("sample", pid=PID, time=3, weight=1, stack=",".join(map(str, stack)))
    profile.run(exporter={"plugin": "html", "max_frames": limit})
    assert Page("profile.html").figures() == {
        ("demo", "main"): (100, 111),
        ("demo", "calloc"): (10, 11),
        ("libc.so", "calloc"): (1, 1),
    }


def test_folding_keeps_the_heaviest_path(profkit, kitchen):
    stacks = page_of(profkit, kitchen, "--event", "cpu-clock", "--max-frames", 8).stacks()
    assert max(stacks, key=stacks.get)[-3:] == ("main", "cook", "chop")


def test_light_threads_are_merged_within_their_process(profkit, kitchen):
    def by_process(page):
        weights = Counter()
        for row in page.rows("stacks"):
            weights[page.facts["tracks"][row["track"]]["pid"]] += row["weight"]
        return weights

    whole = page_of(profkit, kitchen, "--event", "cpu-clock")
    merged = page_of(profkit, kitchen, "--event", "cpu-clock", "--max-threads", 1)
    first, *others = merged.facts["tracks"]
    assert first["comm"] == "kitchen" and {track["comm"] for track in others} == {None}
    # A thread that was sampled before it renamed itself has two tracks.
    threads = {track["tid"] for track in whole.facts["tracks"]}
    assert sum(track["threads"] for track in others) == len(threads) - 1 >= 2
    assert by_process(merged)[first["pid"]] == by_process(whole)[first["pid"]]
    assert merged.figures() == whole.figures()


def test_lines_equal_the_json_report(profkit, kitchen):
    page = page_of(profkit, kitchen)
    sites = page.rows("sites")
    ours = Counter()
    for row in page.rows("lines"):
        site = sites[row["subject"]]
        if row["event"] == 0 and page.facts["files"][site["file"]]["path"].endswith("kitchen.c"):
            ours[page.name(site["function"]), site["line"], "self"] += row["self"]
            ours[page.name(site["function"]), site["line"], "inclusive"] += row["inclusive"]
    report = profkit.json("report", "-i", kitchen, "--sort", "func,srcline", "--children")
    theirs = Counter()
    for item in report["items"]:
        if found := re.search(r"kitchen\.c:(\d+)$", item["srcline"] or ""):
            for column in ("self", "inclusive"):
                theirs[item["func"], int(found[1]), column] += item[column][0]
    assert +ours and +ours == +theirs


def test_source_text_is_only_there_on_request(profkit, kitchen):
    assert not any("text" in file for file in page_of(profkit, kitchen).facts["files"])
    text = source_of(page_of(profkit, kitchen, "--source"), "kitchen.c")["text"]
    lines = (WORKLOADS / "kitchen.c").read_text().split("\n")
    assert HOT_LINE in text.values() and "1" not in text
    assert all(lines[int(number) - 1] == line for number, line in text.items())


@pytest.fixture
def built_here(profkit):
    """A recording of a program whose source, src/kitchen.c, a test may change."""
    Path("src").mkdir()
    source = Path(shutil.copy(WORKLOADS / "kitchen.c", "src")).resolve()
    run("gcc", "-O1", "-g", "-pthread", f"-I{WORKLOADS}", source, "-o", "kitchen")
    return record_kitchen(profkit, "./kitchen", "perf.data", "0.05"), source


def test_source_that_has_moved_or_changed(profkit, built_here):
    recording, source = built_here
    clean = source_of(page_of(profkit, recording, "--source"), "kitchen.c")
    assert not clean["newer"]

    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(source, (0, Path("kitchen").stat().st_mtime + 60))
    saved_again = source_of(page_of(profkit, recording, "--source"), "kitchen.c")
    assert saved_again["text"] == clean["text"] and saved_again["newer"]

    Path("src").rename("moved")
    result = profkit("report", "-i", recording, "-f", "html", "--source")
    assert "--source-dir" in result.stderr
    assert "text" not in source_of(Page("profile.html"), "kitchen.c")
    moved = source_of(page_of(profkit, recording, "--source-dir", "moved"), "kitchen.c")
    assert moved["text"] == clean["text"]


def test_odd_source_files_neither_hang_nor_swell_the_page(profkit, built_here):
    recording, source = built_here
    source.write_text(("\té" + "€" * 100000 + "\n") * 40)
    lines = source_of(page_of(profkit, recording, "--source"), "kitchen.c")["text"].values()
    assert lines and all(re.fullmatch(" {8}é€{100,200}…", line) for line in lines)

    for make in (
        os.mkfifo,
        lambda path: path.symlink_to("/dev/zero"),
        lambda path: run("truncate", "--size=64G", path),
    ):
        source.unlink()
        make(source)
        profkit.capped("report", "-i", recording, "-f", "html", "--source")
        assert "text" not in source_of(Page("profile.html"), "kitchen.c")


def test_names_never_reach_the_markup(profkit):
    page = page_of(profkit, record_hostile(profkit), "--source")
    assert {MARKUP, r"bad\xff\xfe\x1b[31m"} <= {name for _, name in page.figures()}
    assert "<img" not in page.html and page.html.count("</script") == 2


def test_a_diff_joins_builds_in_different_folders(profkit, program, kitchen):
    other = record_kitchen(profkit, program("kitchen.c", "-O1", "-g3", "-pthread"), "b.data", "0.1")
    profkit("diff", kitchen, other, "-f", "html")
    page = Page("profile.html")
    assert [fn["name"] for fn in page.facts["functions"]].count("chop") == 1
    assert [track["comm"] for track in page.facts["tracks"]].count("washer") == 1
    (pair,) = page.facts["comparisons"]
    before, after = (page.figures(pair[side])["kitchen", "chop"] for side in ("before", "after"))
    assert before > after


def test_a_diff_has_the_margin_of_the_json_report(profkit):
    for name in ("a.data", "b.data"):
        workload = [sys.executable, WORKLOADS / "interpreter.py", "1"]
        profkit(
            "record",
            "-e",
            "cpu-clock",
            "-F",
            "4000",
            "--stacks",
            "none",
            "-o",
            name,
            "--",
            *workload,
        )
    profkit("diff", "a.data", "b.data", "-f", "html")
    (pair,) = Page("profile.html").facts["comparisons"]
    item = profkit.json("diff", "a.data", "b.data")["items"][0]
    variance = sum(own * own / count for own, count in zip(item["self"], item["samples"]) if count)
    assert pair["sigmas"] > 3
    assert pair["sigmas"] * variance**0.5 == pytest.approx(item["changes"][0]["margin"])


def test_branches_are_refused(profkit, shared):
    recording = shared / "corpus" / "perf-4.14-x86_64-lbr.data"
    result = profkit("report", "-i", recording, "--branch", "-f", "html", status=1)
    assert "does not show branches" in result.stderr and not Path("profile.html").exists()
