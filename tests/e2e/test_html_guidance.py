"""The page leads to the cause: searches, recursion, waits, charts, places, diffs and listings."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from html_profiles import Page, everywhere
from regressions import CULPRITS, record_orders, record_regression
from script import COUNTED, EXACT, SAMPLED, with_a_wait

pytestmark = pytest.mark.large

ENTER = "\ue007"


def show(browser, profile, fragment="", **options):
    profile.run("--set", "html.output=page.html", exporter="html", **options)
    browser.open("page.html", fragment)


def cells(browser, card, column):
    return [row[column] for row in browser.rows(card)]


@pytest.fixture(scope="module")
def orders(profkit, program, scratch):
    data = record_orders(profkit, program, scratch, "NEW_WAIT")
    profkit("report", "-i", data, "-f", "html", "--source", "-o", scratch / "orders.html")
    return scratch / "orders.html"


def marked_pixels(browser):
    """How many of the flame graph's pixels have the colour of a narrow match."""
    return browser.run(
        "const canvas = document.querySelector('#flame canvas');"
        "const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');"
        "copy.drawImage(canvas, 0, 0);"
        "const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);"
        "return data.filter((red, i) => !(i % 4) && red === 0xa2 && data[i + 1] === 0x1f).length"
    )


@everywhere
@pytest.mark.parametrize("inverted", ["", "1"])
def test_every_match_is_shown_and_can_be_reached(browser, script, inverted):
    callers = [f"caller{i}" for i in range(16)]
    profile = script("main", "wide", "needle", *callers, *(f"leaf{i}" for i in range(16)))
    profile.sample("main;wide", weight=10**7)
    for i, caller in enumerate(callers):
        profile.sample(f"main;{caller};needle;leaf{i}", weight=100 - i)
    show(browser, profile, f"view=flame&inverted={inverted}")
    assert marked_pixels(browser) == 0
    browser.press("/", "needle")
    assert marked_pixels(browser) > 0 and browser.text("#match-position") == "16 frames"
    browser.press(ENTER)
    seen = []
    for _ in callers:
        seen.append((browser.text("#match-position"), *browser.text("#frame").split()[:3:2]))
        browser.press("n")
    assert seen == [(f"{i + 1} of 16", "needle", str(100 - i)) for i in range(16)]
    browser.click("#previous-match")
    assert browser.text("#match-position") == "16 of 16" and "zoom=" in browser.fragment()


def test_a_match_outside_the_zoom_can_be_reached(browser, script):
    profile = script("main", "left", "right").sample("main;left", weight=3).sample("main;right")
    show(browser, profile, "view=flame")
    browser.point(2, 0.1).click().perform()
    browser.press("/", "right", ENTER)
    assert browser.text("#frame").startswith("right") and "zoom=" not in browser.fragment()


@everywhere
def test_a_recursive_function_has_the_caller_from_outside(browser, script):
    profile = (
        script("main", "walk").sample("main;walk;walk;walk", weight=3).sample("main;walk;walk")
    )
    show(browser, profile, "view=function&function=walk")
    assert [row[:2] for row in browser.rows("#callers")] == [["100.00%", "main"]]
    assert "100.00% is within its recursion" in browser.text("#callees")
    assert "It calls only itself" in browser.text("#callees")


@everywhere
def test_typing_in_a_selector_selects(browser, script):
    profile = script("main").sample("main", weight=9)
    for pid, name in ((8, "tar"), (9, "true")):
        profile.add("comm", pid=pid, name=name).load("/bin/demo", ["main"], pid=pid)
        profile.sample("main", pid=pid, weight=10 - pid)
    show(browser, profile)
    browser.run("document.getElementById('process').focus()")
    browser.press("t", "r", "u")
    browser.wait(lambda: browser.fragment() == "process=true%3A9")
    assert browser.one("html").get_attribute("data-theme") == "light"


@everywhere
def test_cpp_names_show_what_tells_them_apart(browser, orders):
    browser.open(orders, "view=table&search=std::__introsort_loop")
    links = browser.all("#functions a")
    kinds = {
        re.fullmatch(
            r"std::__introsort_loop<.*<(\w+)\*, \.\.\.>, \.\.\.>", a.get_property("textContent")
        )[1]
        for a in links
    }
    assert kinds == {"long", "double"}
    assert all(a.get_attribute("title").startswith("void std::__introsort_loop<") for a in links)


@everywhere
def test_waits_name_the_inlined_function_of_the_user(browser, orders):
    browser.open(orders, "event=off-cpu")
    paths = cells(browser, "#waits", 1)
    assert any(path.endswith("usleep ← store_order ← serve") for path in paths), paths


@pytest.mark.parametrize("is_diff", [False, True])
def test_preemption_is_set_apart_from_waits(browser, script, is_diff):
    show(
        browser,
        with_a_wait(script),
        "event=off-cpu&unit=value",
        after=is_diff and with_a_wait(script),
    )
    rows = browser.rows("#waits")
    assert [row[1] for row in rows] == ["sleep ← main", "Ready to run, but without a CPU"]
    assert is_diff or [row[0] for row in rows] == ["2.50 s", "200.00 ms"]


@everywhere
@pytest.mark.parametrize("event", ["", "wall", "off-cpu"])
def test_the_overview_shows_both_running_and_waiting(browser, script, event):
    show(browser, with_a_wait(script), f"event={event}")
    assert cells(browser, "#hottest", 2)[:2] == ["lex", "burst"]
    assert cells(browser, "#waits", 1)[0] == "sleep ← main"


def cache_profile(script):
    """`lucky` has one miss in one access."""
    counts = {
        "main": (100, 1),
        "rows": (10**6, 10**3),
        "columns": (10**6, 9 * 10**5),
        "lucky": (1, 1),
    }
    profile = script(*counts, event="accesses")
    profile.lines[0] += f"\tflags={SAMPLED | EXACT}"
    profile.add("event", event=1, name="misses", flags=SAMPLED | EXACT)
    profile.add(
        "metric", name="miss-rate", numerator="misses", denominator="accesses", scale=100, flags=1
    )
    for name, pair in counts.items():
        for event, count in enumerate(pair):
            profile.sample(name, event=event, weight=count)
    return profile


@everywhere
def test_without_stacks_there_is_no_inclusive_figure(browser, script):
    show(browser, cache_profile(script), "view=table")
    assert "Inclusive" not in browser.table("#functions")[0]
    browser.follow("#functions", "main")
    assert "Inclusive Unknown recorded without stacks" in browser.text("#function")
    assert "recorded without stacks" in browser.text("#no-stacks") and not browser.all("#callees")
    assert "recorded without stacks" in cache_profile(script).text("--children")


@everywhere
def test_rates_with_little_behind_them_come_last(browser, script):
    show(browser, cache_profile(script), "view=table&sort=metric-miss-rate")
    assert [row["Function"] for row in browser.table("#functions")] == [
        "columns",
        "rows",
        "lucky",
        "main",
    ]
    browser.open("page.html", "view=table&sort=-metric-miss-rate")
    assert [row["Function"] for row in browser.table("#functions")] == [
        "rows",
        "columns",
        "main",
        "lucky",
    ]


@everywhere
def test_the_table_keeps_its_place(browser, script):
    names = [f"f{i:03}" for i in range(700)]
    profile = script(*names)
    for rank, name in enumerate(names):
        profile.sample(name, weight=1000 - rank)
    show(browser, profile, "view=table")
    browser.click("#functions .more")
    browser.click("#functions .more")
    browser.run("document.querySelectorAll('#functions a')[450].scrollIntoView({block: 'center'})")

    def place():
        return len(browser.all("#functions a")), browser.one("#functions").get_property("scrollTop")

    before = place()
    assert before[0] == 600 and before[1] > 10000
    browser.click("#theme")
    assert place() == before
    browser.follow("#functions", "f450")
    browser.back()
    assert place() == before
    browser.press("/", "f4")
    assert place() == (100, 0)


@everywhere
def test_counts_by_interval_are_a_chart_of_rates(browser, script):
    profile = script(event="faults")
    profile.lines[0] += f"\tflags={COUNTED}"
    second, step = 10**9, 5 * 10**6
    ends = [*range(step, 2 * second + 1, step), 2 * second + step // 5]
    for begin, end in zip([0, *ends], ends):
        count = (end - begin) // (10**5 if end > second else 2 * 10**5)
        profile.add("count", pid=-1, tid=-1, cpu=-1, begin=begin, end=end, value=count, flags=1)
    profile.add("count", pid=-1, tid=-1, cpu=-1, begin=0, end=ends[-1], value=15010)
    show(browser, profile)
    assert browser.text(".chart figcaption") == "faults, per second"
    assert browser.text(".levels") == "10,000 5,000 0" and browser.text(".ticks") == "0 s 1 s 2 s"
    plot, bars = browser.one(".plot").rect, [bar.rect for bar in browser.all(".bar")]
    assert plot["width"] > 200 and plot["height"] > 100
    assert bars[0]["height"] == pytest.approx(bars[-1]["height"] / 2, abs=1)
    assert bars[-1]["width"] < bars[0]["width"] / 2
    browser.click("#intervals .more")
    browser.click("#intervals .more")
    assert len(set(cells(browser, "#intervals", 0))) == len(ends)
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")


def test_links_of_the_overview_carry_no_old_search(browser, script):
    show(browser, script("main").sample("main"), "view=overview&search=old")
    for card in ("#processes", "#threads", "#hottest .card-head"):
        assert "search=" not in browser.one(f"{card} a").get_attribute("href")


@everywhere
def test_a_link_to_what_is_not_there_says_so(browser, script):
    show(browser, script("main").sample("main"), f"process={quote('<b>gone:1')}&event=none")
    assert "no event none and no process <b>gone:1" in browser.text("#unknown")
    browser.open("page.html", "process=demo:7")
    assert not browser.one("#unknown").is_displayed()


def test_a_function_without_samples_is_not_said_to_lack_debug_information(browser, orders):
    browser.open(orders, "view=function&function=main&range=0.2-0.3")
    assert "It has no samples in this selection" in browser.text("#lines")


def test_a_renamed_thread_is_one_thread(browser, script):
    profile = script("main").sample("main", weight=3)
    profile.add("comm", pid=7, tid=8, name="old", time=2).sample("main", tid=8, time=3, weight=2)
    profile.add("comm", pid=7, tid=8, name="new", time=4).sample("main", tid=8, time=5, weight=5)
    show(browser, profile)
    assert browser.rows("#threads") == [["70.00%", "new 8, also old"], ["30.00%", "demo 7"]]
    assert "Threads 2" in browser.text("#facts")


def test_the_callers_in_a_diff_have_before_after_and_new(browser, script):
    old, new = (script("main", "a", "b", "work") for _ in range(2))
    old.sample("main;a;work", weight=100, samples=100)
    new.sample("main;a;work", weight=150, samples=150).sample(
        "main;b;work", weight=900, samples=900
    )
    show(browser, old, "view=function&function=work", after=new)
    rows = [
        (row["Function"], row["Before"], row["After"], row["Growth"])
        for row in browser.table("#callers")
    ]
    assert rows == [("b", "–", "900", "new"), ("a", "100", "150", "+50.0%")]


# ---- Causes, own code and instructions ----


@pytest.mark.sampled
@pytest.mark.parametrize("kind", ["call", "python-often", "wait"])
def test_the_first_function_of_a_diff_is_the_one_that_was_edited(
    browser, profkit, program, scratch, kind
):
    edited, callee = CULPRITS[kind]
    profkit("diff", *record_regression(profkit, program, scratch, kind), "-f", "html")
    browser.open("profile.html")
    assert browser.text("main a") == edited and callee in browser.text("#grew .cause")
    browser.click("main a")
    assert browser.text("#function .subject") == edited and callee in browser.text("#callees")


@everywhere
def test_a_diff_without_a_change_says_so(browser, script):
    old, new = (script("main").sample("main", weight=n, samples=n) for n in (1000, 1020))
    show(browser, old, after=new)
    assert browser.text("#no-causes") == "Nothing changed beyond noise."


@everywhere
def test_own_code_has_its_colour_and_can_be_charged_with_libraries(browser, script):
    profile = (
        script("main", "parse", "std::find", path="/srv/demo")
        .sample("main;parse;std::find", weight=3)
        .sample("main")
    )
    show(browser, profile, "view=table")
    swatches = {
        a.text: a.find_element("css selector", ".swatch").get_attribute("title")
        for a in browser.all("#functions a")
    }
    assert swatches == {"main": "Own code", "parse": "Own code", "std::find": "Library"}
    browser.press("o")
    assert [(row["Function"], row["Self"]) for row in browser.table("#functions")] == [
        ("parse", "75.00%"),
        ("main", "25.00%"),
    ]


@everywhere
def test_instructions_have_the_counts_of_annotate(browser, profkit, program, scratch):
    data = record_orders(profkit, program, scratch, "NEW_WAIT")
    (annotation,) = profkit.json("annotate", "-i", data, "rank_orders")["annotations"]
    profkit("annotate", "-i", data, "rank_orders", "-f", "html")
    browser.open("profile.html")
    assert "just after the slow instruction" in browser.text("#instructions")
    if annotation["loop"]:
        browser.click("#instructions .more:not([hidden])")
    shown = {
        row["Address"]: int(row["Samples"])
        for row in browser.table("#instructions")
        if row["Samples"]
    }
    assert shown == {
        row["addr"][2:]: row["samples"][0]
        for row in annotation["rows"]
        if row.get("samples", [0])[0]
    }
    assert "std::sort(prices" not in browser.text("#instructions"), "source text needs --source"


def test_a_page_says_why_it_has_no_instructions_and_can_leave_them_out(browser, profkit, program):
    shutil.copy(program("shares.c"), "shares")
    profkit("record", "--", "./shares", 0.2)
    profkit("report", "-f", "html", "--max-listings", 0)
    assert Page("profile.html").facts["listings"] == []
    Path("shares").unlink()
    assert "warning" not in profkit("report", "-f", "html").stderr
    browser.open("profile.html", "view=function&function=sixty")
    assert "shares was not found" in browser.text("#instructions")
