"""The page of the html exporter, used in a headless browser and checked against the JSON report."""

import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import need, share, stack_share
from html_profiles import FAULTS, MARKUP, everywhere, record_hostile, record_kitchen

pytestmark = pytest.mark.large

ENTER, ESCAPE, LEFT, UP, RIGHT, DOWN = "\ue007\ue00c\ue012\ue013\ue014\ue015"
VIEWS = ["view=overview", "view=flame", "view=flame&inverted=1", "view=table"]
BY_FUNCTION = ["--sort", "dso,func", "--children"]


@pytest.fixture(scope="module")
def binary(program):
    return program("kitchen.c", "-O1", "-g", "-pthread")


@pytest.fixture(scope="module")
def kitchen(profkit, binary, scratch):
    data = record_kitchen(profkit, binary, scratch / "page.data", flags=["-e", FAULTS])
    profkit("report", "-i", data, "-f", "html", "--source", "-o", scratch / "kitchen.html")
    stacks = profkit.folded("report", "-i", data)
    return SimpleNamespace(
        data=data,
        page=scratch / "kitchen.html",
        report=profkit.json("report", "-i", data, *BY_FUNCTION),
        stacks=stacks,
        depth=next(frames.index("cook") for frames in stacks if "cook" in frames),
    )


@pytest.fixture(scope="module")
def slower(profkit, binary, scratch):
    return record_kitchen(profkit, binary, scratch / "slower.data", "1.2")


def show_all(browser, card):
    while browser.one(f"{card} .more").is_displayed():
        browser.click(f"{card} .more")


def all_rows(browser, card="#functions"):
    show_all(browser, card)
    return browser.table(card)


def number(text):
    return float(re.search(r"[\d,]+(\.\d+)?", text)[0].replace(",", ""))


def percent(value):
    """What a share may read as, once rounded."""
    return pytest.approx(value, abs=0.011)


def figure_of(rows, name):
    """The figure that a list without headings gives for a name."""
    return next(number(row[0]) for row in rows if row[1].split()[0] == name)


def assert_table_equals(browser, report, event=0):
    """With the unit set to shares."""
    total = report["events"][event]["total"]
    assert {
        (row["Library"], row["Function"]): (number(row["Self"]), number(row["Inclusive"]))
        for row in all_rows(browser)
    } == {
        (os.path.basename(item["dso"]), item["func"]): tuple(
            percent(100 * item[column][event] / total) for column in ("self", "inclusive")
        )
        for item in report["items"]
        if item["inclusive"][event]
    }


@everywhere
def test_the_overview_says_what_ran_and_who_has_how_much(browser, profkit, kitchen, binary):
    browser.open(kitchen.page)
    assert browser.driver.title == "kitchen · profkit"
    facts = browser.text("#facts")
    assert str(binary) in facts and os.uname().nodename in facts
    assert f"Samples {kitchen.report['events'][0]['samples']:,} Threads 3" in facts
    assert [row["Event"] for row in browser.table("#events")] == ["cpu-clock", "page-faults"]

    hottest = browser.table("#hottest")[0]
    assert hottest["Function"] == "chop"
    assert number(hottest["Self"]) == percent(share(kitchen.report, "chop"))
    for card, comm in [("#threads", "washer"), ("#processes", "waiter")]:
        expected = stack_share(kitchen.stacks, lambda frames: frames[0] == comm)
        assert figure_of(browser.rows(card), comm) == percent(expected)
    own = sum(one["self"][0] for one in kitchen.report["items"] if one["dso"] == str(binary))
    expected = 100 * own / kitchen.report["events"][0]["total"]
    assert figure_of(browser.rows("#libraries"), "kitchen") == percent(expected)

    browser.follow("#libraries", "kitchen")
    assert number(browser.text("#matched")) == percent(expected)


@everywhere
def test_the_table_equals_the_json_report_for_each_event_and_unit(browser, kitchen):
    browser.open(kitchen.page, "view=table")
    assert_table_equals(browser, kitchen.report)
    items = {item["func"]: item for item in kitchen.report["items"]}
    browser.click("#unit-samples")
    assert browser.table("#functions")[0]["Self"] == f"{items['chop']['samples'][0]:,}"
    browser.click("#unit-value")
    assert browser.table("#functions")[0]["Self"] == f"{items['chop']['self'][0] / 1e6:.2f} ms"

    browser.choose("#event", "page-faults")
    counts = {row["Function"]: row["Self"] for row in browser.table("#functions")}
    assert counts["wash"] == f"{items['wash']['self'][1]:,}"
    browser.click("#unit-share")
    assert_table_equals(browser, kitchen.report, event=1)


@everywhere
def test_selecting_a_process_or_a_thread(browser, profkit, kitchen):
    browser.open(kitchen.page, "view=table")
    for menu, comm in [("#thread", "washer"), ("#process", "waiter")]:
        browser.choose(menu, comm)
        report = profkit.json("report", "-i", kitchen.data, "--comms", comm, *BY_FUNCTION)
        assert_table_equals(browser, report)
    browser.click("#unit-selection")
    inclusive = {row["Function"]: row["Inclusive"] for row in browser.table("#functions")}
    assert number(inclusive["serve"]) > 80 and "cook" not in inclusive


@everywhere
def test_sorting_and_filtering_the_table(browser, kitchen):
    def column(name):
        return [row[name] for row in browser.table("#functions")]

    browser.open(kitchen.page, "view=table")
    browser.click("#sort-inclusive")
    shares = [number(text) for text in column("Inclusive")]
    assert shares == sorted(shares, reverse=True)
    browser.press(ENTER)
    shares = [number(text) for text in column("Inclusive")]
    assert shares == sorted(shares)

    browser.click("#sort-function")
    browser.press("/", "/^(stir|cook|chop|season)$/")
    assert column("Function") == ["chop", "cook", "season", "stir"]
    browser.press(ESCAPE, "/", "SEASO")
    assert column("Function") == ["season"]
    browser.press(ESCAPE, "/", "/(/")
    assert browser.text("#matched") == "Not a regular expression"


@everywhere
def test_zooming_and_going_back(browser, kitchen):
    browser.open(kitchen.page, "view=flame")
    assert browser.text("#frame").startswith("all 100.00%")
    assert browser.colour(kitchen.depth + 1, 0.95) != browser.colour(kitchen.depth + 1, 0.1)

    browser.point(kitchen.depth + 1, 0.1).perform()
    direct = stack_share(kitchen.stacks, lambda frames: "cook;chop" in ";".join(frames))
    tooltip = browser.text("#tooltip")
    assert tooltip.startswith("chop Own code · kitchen Inclusive")
    assert number(tooltip) == percent(direct)

    browser.point(kitchen.depth + 1, 0.1).click().perform()
    assert browser.text("#frame .name") == "chop"
    assert browser.colour(kitchen.depth + 1, 0.95) == browser.colour(kitchen.depth + 1, 0.1)
    zoomed = browser.fragment()

    browser.back()
    assert browser.text("#frame .name") == "all"
    browser.open(kitchen.page, zoomed)
    assert number(browser.text("#frame")) == percent(direct)
    browser.click("#reset-zoom")
    assert browser.text("#frame .name") == "all"


@everywhere
def test_searching_the_flame_graph_counts_each_stack_once(browser, kitchen):
    browser.open(kitchen.page, "view=flame")
    plain = [browser.colour(kitchen.depth + below, 0.1) for below in (0, 1)]
    steps = browser.run("return history.length")
    browser.press("/", "/^(stir|chop)$/")
    expected = stack_share(kitchen.stacks, lambda frames: {"stir", "chop"} & set(frames))
    assert number(browser.text("#matched")) == percent(expected)
    assert browser.text("#matched").endswith("in 2 functions")
    faded, lit = [browser.colour(kitchen.depth + below, 0.1) for below in (0, 1)]
    assert faded not in (plain[0], lit) and lit != plain[1]
    assert browser.run("return history.length") == steps
    browser.press(ENTER)
    assert browser.text("#frame .name") == "chop"
    browser.press("n")
    assert browser.text("#frame .name") == "stir"


@everywhere
def test_the_keyboard_alone_gets_everywhere(browser, kitchen):
    browser.open(kitchen.page)
    browser.press("2", DOWN * (kitchen.depth + 1), RIGHT, LEFT, UP)
    assert browser.text("#frame .name") == "cook"
    browser.press(ENTER)
    assert "zoom=" in browser.fragment()
    browser.press(ESCAPE, "i", DOWN)
    assert browser.text("#frame .name") == "chop"
    assert number(browser.text("#frame")) == percent(share(kitchen.report, "chop"))
    browser.press(DOWN, RIGHT)
    assert browser.text("#frame .name") == "stir"
    browser.press("f")
    assert browser.text("#function h2") == "stir"
    browser.press("e", "u", "3", "?")
    assert browser.fragment().startswith("view=table&event=page-faults&unit=value")
    assert browser.one("#keys").is_displayed()


def test_a_row_that_is_scrolled_to_is_not_hidden_by_the_headings(browser, script):
    names = [f"f{number}" for number in range(300)]
    profile = script(*names)
    for rank, name in enumerate(names):
        profile.sample(name, weight=1000 - rank)
    profile.run(exporter="html")
    browser.open("profile.html", "view=table")
    browser.run("document.querySelectorAll('#functions tbody a')[100].focus()")
    for _ in range(60):
        browser.tab_back()
        assert browser.run(
            "const focused = document.activeElement, {x, y} = focused.getBoundingClientRect();"
            "return focused.contains(document.elementFromPoint(x + 2, y + 2))"
        )
    show_all(browser, "#functions")
    browser.follow("#functions", "f0")
    assert browser.text("#function h2") == "f0"


@everywhere
def test_a_function_shows_callers_callees_and_source(browser, kitchen):
    def share_of_calls(*names):
        return percent(stack_share(kitchen.stacks, lambda f: ";".join(names) in ";".join(f)))

    browser.open(kitchen.page, "view=table")
    browser.follow("#functions", "chop")
    assert number(browser.text("#function .tiles")) == percent(share(kitchen.report, "chop"))
    for caller in ("cook", "stir"):
        assert figure_of(browser.rows("#callers"), caller) == share_of_calls(caller, "chop")
    hot = max((row for row in browser.rows("#lines") if row[0]), key=lambda row: number(row[0]))
    assert hot[3] == "    BUSY_FOR(seconds); /* the hot line of chop */"

    browser.follow("#callers", "stir")
    assert figure_of(browser.rows("#callees"), "chop") == share_of_calls("stir", "chop")
    callers = sum(number(row[0]) for row in browser.rows("#callers"))
    assert callers == pytest.approx(share(kitchen.report, "stir", "inclusive"), abs=0.03)
    browser.back()
    assert browser.text("#function h2") == "chop"

    browser.open(kitchen.page, "view=flame")
    browser.point(kitchen.depth, 0.1).double_click().perform()
    assert browser.text("#function h2") == "cook"
    assert browser.all('#callees a[title="season"] .swatch.inlined')


def test_a_fragment_that_names_nothing_is_harmless(browser, kitchen):
    nonsense = "event=x&process=x&thread=x&unit=x&sort=-x&zoom=zz.%00.-1&calls=x&function=%ff"
    for view in ("constructor", "flame", "function", "table"):
        browser.open(kitchen.page, f"view={view}&{nonsense}")
        assert browser.all("main .card")
    assert_table_equals(browser, kitchen.report)


def test_light_and_dark(browser, kitchen):
    browser.prefer("dark")
    browser.open(kitchen.page, "view=flame")
    dark = browser.colour(kitchen.depth, 0.1)
    browser.press("3", "t")
    browser.back()
    light = browser.colour(kitchen.depth, 0.1)
    assert sum(dark) < sum(light)
    browser.open(kitchen.page, "view=flame&theme=light")
    assert browser.colour(kitchen.depth, 0.1) == light


def test_nothing_spills_out_of_a_narrow_window(browser, kitchen):
    browser.resize(360, 700)
    for fragment in [*VIEWS, "view=function&function=cook"]:
        browser.open(kitchen.page, fragment)
        assert (
            browser.run(
                "const {scrollWidth, clientWidth} = document.documentElement;"
                "return scrollWidth - clientWidth"
            )
            == 0
        ), fragment


def test_a_pruned_page_says_so_and_stays_exact(browser, profkit, kitchen):
    profkit("report", "-i", kitchen.data, "-f", "html", "--max-frames", 12, "--max-threads", 1)
    browser.open("profile.html")
    assert re.search(r"Folded frames The lightest \d+ of \d+ frames", browser.text("#warnings"))
    assert "Merged threads" in browser.text("#warnings")
    browser.press("3")
    assert_table_equals(browser, kitchen.report)
    browser.follow("#functions", "chop")
    callers = {row[1]: number(row[0]) for row in browser.rows("#callers")}
    assert set(callers) == {"cook", "[folded]"}
    inclusive = share(kitchen.report, "chop", "inclusive")
    assert sum(callers.values()) == pytest.approx(inclusive, abs=0.02)


def test_deep_stacks_scroll_and_truncated_ones_are_flagged(browser, profkit, binary):
    flags = ["--stack-size", "65528"]
    record_kitchen(profkit, binary, "deep.data", "0", "2500", flags=flags)
    profkit("report", "-i", "deep.data", "-f", "html")
    browser.open("profile.html", "view=flame")
    assert browser.one("#flame").get_property("scrollHeight") > 2500 * 20
    browser.run("document.getElementById('flame').scrollTop = 2400 * 20")
    browser.wait_until_drawn()
    assert any(browser.colour(2405, x / 20)[3] == 255 for x in range(1, 20))

    record_kitchen(profkit, binary, "cut.data", "0", "2500", flags=["--stack-size", "4096"])
    profkit("report", "-i", "cut.data", "-f", "html")
    browser.open("profile.html")
    truncated = profkit.json("report", "-i", "cut.data")["events"][0]["truncated"]
    assert browser.table("#events")[0]["Truncated"] == f"{truncated:,}"
    assert "stacks are truncated" in browser.text("#warnings")
    assert browser.one("#warning-count").is_displayed()


def test_lost_and_unnamed_samples_are_flagged(browser, profkit, shared):
    recording = shared / "corpus" / "perf-4.4-x86_64-lost-samples.data"
    profkit("report", "-i", recording, "-f", "html")
    browser.open("profile.html")
    assert "samples were lost" in browser.text("#warnings")
    assert "Unnamed code" in browser.text("#warnings")


@everywhere
def test_hostile_names_are_text_in_every_view(browser, profkit):
    profkit("report", "-i", record_hostile(profkit), "-f", "html", "--source")
    browser.open("profile.html")
    assert browser.driver.title == "<img src=y> 0.3 · profkit"
    assert browser.text("#threads a").startswith("<img src=y>")
    hottest = [row["Function"] for row in browser.table("#hottest")]
    assert hottest[:3] == [MARKUP, r"bad\xff\xfe\x1b[31m", "__proto__"]
    browser.press("2", "i")
    browser.point(1, 0.1).perform()
    assert browser.text("#tooltip").startswith(MARKUP)
    browser.press("f")
    browser.open("profile.html", browser.fragment())
    assert browser.text("#function h2") == MARKUP
    assert "<b>&amp;.c" in browser.text("#lines")
    assert r"/* </script><!-- \xff */" in browser.text("#lines")
    assert not browser.all("img, b")


def test_a_profile_without_samples_says_so(browser, profkit, kitchen):
    profkit("record", "-e", "cpu-clock", "-c", 10**10, "--", "true")
    profkit("report", "-f", "html")
    for fragment in VIEWS:
        browser.open("profile.html", fragment)
        assert browser.text("#no-samples").startswith("This profile has no samples.")
    profkit("report", "-i", kitchen.data, "-f", "html", "--comms", "nobody")
    browser.open("profile.html")
    assert "filters" in browser.text("#no-samples")


def test_a_page_that_was_cut_short_says_so(browser, kitchen):
    Path("cut.html").write_bytes(kitchen.page.read_bytes()[:-500])
    browser.open("cut.html")
    assert "the file is damaged" in browser.text("main")


def test_off_cpu_and_wall_time(browser, profkit, binary):
    record_kitchen(profkit, binary, "perf.data", "0.05", flags=["--offcpu"])
    profkit("report", "-f", "html")
    report = profkit.json("report", *BY_FUNCTION)
    browser.open("profile.html", "view=table")
    for name in ("off-cpu", "wall"):
        browser.choose("#event", name)
        assert_table_equals(browser, report, [e["name"] for e in report["events"]].index(name))


@pytest.mark.root
def test_the_overview_says_where_threads_wait(browser, profkit, binary):
    record_kitchen(profkit, binary, "perf.data", "0.05", flags=["--offcpu"])
    profkit("report", "-f", "html")
    waited, runnable = (profkit.folded("report", "--event", e) for e in ("off-cpu", "runnable"))
    browser.open("profile.html", "event=off-cpu")
    show_all(browser, "#waits")
    sleeps = [row for row in browser.rows("#waits") if "usleep ← wash" in row[1]]
    asleep = sum(time - runnable.get(s, 0) for s, time in waited.items() if "usleep" in s)
    expected = 100 * asleep / sum(waited.values())
    assert expected > 0
    assert sum(number(row[0]) for row in sleeps) == pytest.approx(expected, abs=0.05)


def test_counters_and_metrics(browser, profkit, binary):
    Path("stat.yaml").write_text(
        f"""
        target: {{command: [{binary}]}}
        collectors: [{{plugin: count, events: [task-clock, page-faults], interval: 50ms}}]
        exporters: [html, {{plugin: json, output: stat.json}}]
        """
    )
    profkit("run", "stat.yaml")
    faults = json.loads(Path("stat.json").read_text())["events"][1]["total"]
    browser.open("profile.html")
    assert browser.table("#events")[1]["Count"] == f"{faults:,}"
    assert browser.all("#intervals .chart") and browser.all("#metrics .tile")
    assert sum(number(row["page-faults"]) for row in all_rows(browser, "#intervals")) == faults
    assert not browser.all("#no-samples")


def test_cache_columns_equal_the_json_report(browser, profkit, program):
    need("valgrind")
    profkit.pipeline(
        {
            "target": {"command": [program("shares.c"), "0.01"]},
            "collectors": [{"plugin": "cachesim", "mode": "icache"}],
            "report": {"sort": ["dso", "func"]},
            "exporters": ["html", {"plugin": "json", "output": "cache.json"}],
        }
    )
    report = json.loads(Path("cache.json").read_text())
    browser.open("profile.html")
    assert "Simulated" in browser.text("#warnings")
    browser.press("3", "u")
    rows = {(row["Library"], row["Function"]): row for row in browser.table("#functions")}
    events = [event["name"] for event in report["events"]]
    for item in report["items"][:20]:
        row = rows[os.path.basename(item["dso"]), item["func"]]
        refills, accesses = (item["self"][events.index(e)] for e in ("l1i-refill", "l1i-access"))
        assert (row["l1i-refill"], row["l1i-access"]) == (f"{refills:,}", f"{accesses:,}")
        assert number(row["l1i-miss-rate"]) == percent(100 * refills / accesses)


@pytest.mark.parametrize("flags", [[], ["--shares"]])
def test_a_diff_marks_the_noise_that_the_json_report_does(browser, profkit, kitchen, slower, flags):
    profkit("diff", kitchen.data, slower, "-f", "html", *flags)
    browser.open("profile.html", "view=table")
    rows = {(row["Library"], row["Function"]): row for row in all_rows(browser)}
    noise = set()
    for item in profkit.json("diff", kitchen.data, slower, *flags)["items"]:
        change, row = item["changes"][0], rows.get((item["dso"], item["func"]))
        if change["change"]:
            assert row["Self change"].startswith("~") == change["noise"]
            assert ("+" in row["Self change"]) == (change["change"] > 0)
            noise.add(change["noise"])
        if flags and change["after"]:
            assert number(row["Self after"]) == percent(change["after"])
    assert noise == {True, False}


@everywhere
def test_a_diff_shows_growth_in_red_and_shrinking_in_blue(browser, profkit, kitchen, slower):
    profkit("diff", kitchen.data, slower, "-f", "html")
    browser.open("profile.html")
    assert browser.table("#hottest")[0]["Function"] == "chop"
    browser.press("3")
    first = browser.table("#functions")[0]
    assert first["Function"] == "chop" and first["Self change"].startswith("+")

    browser.press("2")
    red, _, blue, _ = browser.colour(kitchen.depth + 1, 0.1)
    assert red > blue + 100
    browser.point(kitchen.depth + 1, 0.1).click().perform()
    assert re.match(r"chop [\d.]+ ms → [\d.]+ m?s \+", browser.text("#frame"))

    profkit("diff", slower, kitchen.data, "-f", "html")
    browser.open("profile.html", "view=flame&widths=before")
    red, _, blue, _ = browser.colour(kitchen.depth + 1, 0.1)
    assert blue > red + 100


def test_a_change_that_is_spread_thin_is_shown_in_its_caller(browser, script):
    leaves = [f"f{number}" for number in range(100)]
    before, after = script("main", *leaves), script("main", *leaves)
    for leaf in leaves:
        before.sample(f"main;{leaf}", samples=4, weight=4)
        after.sample(f"main;{leaf}", samples=8, weight=8)
    before.run(exporter="html", after=after)
    browser.open("profile.html", "view=overview")
    assert "with callees" in browser.text("#hottest")
    assert [row["Function"] for row in browser.table("#hottest")] == ["main"]
