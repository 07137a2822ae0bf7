"""The page's timeline in headless Chromium, checked against reports with --time."""

from pathlib import Path

import pytest
from html_profiles import MARKUP, Page
from script import COUNTED, SPAN, with_a_wait

pytestmark = pytest.mark.large

SHIFT, ENTER, ESCAPE, RIGHT, DOWN, PAGE_DOWN = "\ue008\ue007\ue00c\ue014\ue015\ue00f"
# From page/timeline/paint.js.
NAMES_WIDTH, PADDING, AXIS_HEIGHT, LANE_HEIGHT = 190, 12, 20, 20


def place(browser, part, lane):
    """Where a part of the run is in a lane, from the canvas's corner."""
    width = browser.one("#lanes canvas").rect["width"] - NAMES_WIDTH - PADDING
    return round(NAMES_WIDTH + part * width), round(AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT)


def point(browser, *parts, lane=0, press=False):
    """Moves the pointer through these parts of the run."""
    actions = browser.actions()
    pointer = actions.w3c_actions.pointer_action
    box = browser.run("return arguments[0].getBoundingClientRect()", browser.one("#lanes canvas"))
    for index, part in enumerate(parts):
        x, y = place(browser, part, lane)
        pointer.move_to_location(box["x"] + x, box["y"] + y)
        if press and not index:
            pointer.pointer_down()
    if press:
        pointer.pointer_up()
    actions.perform()
    browser.wait_until_drawn()


def painted(browser, part, lane):
    """The name of the colour at the foot of a lane."""
    x, y = place(browser, part, lane)
    return browser.run(
        "const copy = new OffscreenCanvas(1, 1).getContext('2d');"
        "copy.drawImage(document.querySelector('#lanes canvas'), -arguments[0], -arguments[1]);"
        "const hex = [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)]"
        "  .map((byte) => byte.toString(16).padStart(2, '0')).join('');"
        "const style = getComputedStyle(document.documentElement);"
        "return ['running', 'runnable', 'waiting', 'match', 'match-wait', 'kernel', 'jit', 'track']"
        "  .find((name) => style.getPropertyValue(`--${name}`).trim() === `#${hex}`)",
        x,
        y + 7,
    )


def self_figures(browser):
    return {
        row["Function"].removesuffix("inlined"): row["Self"] for row in browser.table("#functions")
    }


@pytest.mark.sampled
def test_a_burst_is_found_by_searching_hovering_and_dragging(profkit, program, browser):
    said = profkit("record", "-e", "cpu-clock", "--", program("one_burst.c")).stdout
    begin, end = map(float, said.split())
    profkit("report", "-f", "html", "--source")
    axis = Page("profile.html").facts["timeline"]
    length = axis["count"] * axis["width"] / 1e9
    inside = [(begin + (end - begin) * (0.3 + step / 50)) / length for step in range(20)]

    browser.open("profile.html", "view=table&search=burst")
    assert [painted(browser, part, 0) for part in inside].count("match") >= 5
    assert "match" not in [painted(browser, part - 0.3, 0) for part in inside]
    said = []
    for part in inside[::2]:
        point(browser, part)
        said.append(browser.text("#tooltip"))
    assert any("Running in burst burst main" in text for text in said)

    browser.open("profile.html", "view=table")
    point(browser, inside[0], inside[-1], press=True)
    first, last = (float(time) for time in browser.fragment().split("range=")[1].split("-"))
    assert (first, last) == pytest.approx((inside[0] * length, inside[-1] * length), abs=0.01)
    (top, *_) = browser.table("#functions")
    assert top["Function"] == "burst" and float(top["Inclusive"].rstrip("%")) > 80
    browser.click("#compare")
    (top, *_) = browser.table("#functions")
    assert top["Function"] == "burst" and top["Self change"].startswith("+")


@pytest.mark.parametrize("event", ["cpu-clock", "off-cpu", "wall"])
def test_a_range_has_the_figures_of_a_report_on_it(script, browser, event):
    profile = with_a_wait(script)
    profile.run(exporter="html")
    items = profile.json("--time", "1s,4s", "--event", event, "--sort", "func", "--relative")[
        "items"
    ]
    total = sum(item["self"][0] for item in items)
    browser.open("profile.html", f"view=table&event={event}&range=1-4")
    shown = {name: text for name, text in self_figures(browser).items() if text != "0.00%"}
    assert shown == {item["func"]: f"{100 * item['self'][0] / total:.2f}%" for item in items}


def test_a_range_narrows_the_flame_graph_and_the_lines(script, browser):
    with_a_wait(script).run(exporter="html")
    for fragment, amount in (
        ("", "300.00 ms"),
        ("&range=0-2", "200.00 ms"),
        ("&range=5-6", "100.00 ms"),
    ):
        browser.open("profile.html", f"view=function&function=lex&unit=value{fragment}")
        assert browser.rows("#lines") == [[amount, amount, "demo.c:2"]]
    browser.open("profile.html", "view=function&function=main&unit=value&range=2-6")
    assert browser.rows("#lines") == [["", "300.00 ms", "demo.c:1"]]
    browser.open("profile.html", "view=flame&range=2-4")
    assert "200.00 ms 2 samples" in browser.text("#frame")
    browser.click("#clear-range")
    assert "500.00 ms 5 samples" in browser.text("#frame") and "range" not in browser.fragment()


def test_lanes_tell_running_from_runnable_and_asleep(script, browser):
    with_a_wait(script).run(exporter="html")
    browser.open("profile.html")
    assert browser.text("#step") == "In steps of 100.00 ms"
    assert [painted(browser, time / 6, 0) for time in (0.55, 1, 3, 5.1)] == [
        "running",
        "track",
        "waiting",
        "runnable",
    ]
    assert [painted(browser, time / 6, 1) for time in (0.55, 3.05)] == ["track", "running"]
    point(browser, 5.1 / 6)
    assert "demo · Runnable in main, preempted" in browser.text("#tooltip")


def test_keys_choose_a_range_and_open_a_wait(script, browser):
    with_a_wait(script).run(exporter="html")
    browser.open("profile.html", "view=table")
    browser.press("l", PAGE_DOWN, PAGE_DOWN, PAGE_DOWN, DOWN)
    assert browser.text("#moment") == "3.0 s · demo · Running in burst"
    browser.actions().key_down(SHIFT).send_keys(RIGHT, RIGHT).key_up(SHIFT).perform()
    assert "range=3.0-3.2" in browser.fragment() and self_figures(browser)["burst"] == "100.00%"
    browser.press("c")
    assert "Self range" in browser.table("#functions")[0]
    browser.press(ESCAPE, "\ue013", ENTER)
    assert "range=2.0-4.5" in browser.fragment() and browser.rows("#waits") == [
        ["100.00%", "sleep ← main"]
    ]


def test_an_empty_range_says_so(script, browser):
    with_a_wait(script).run(exporter="html")
    for times in ("0.7-1.2", "50-60"):
        for view in ("overview", "flame", "table"):
            browser.open("profile.html", f"view={view}&range={times}")
            assert "This range is empty" in browser.text(
                "#timeline"
            ) and "No samples" in browser.text("#view")
    browser.open("profile.html", "range=nonsense")
    assert not browser.all("#range")


def test_counts_and_labels_share_the_axis(script, browser):
    profile = script("serve").add("event", event=1, name="faults", flags=COUNTED)
    profile.add("bare", kind=SPAN, time=10**6).add("bare", kind=SPAN, time=2 * 10**6, flags=1)
    profile.add("count", event=1, value=50, begin=500_000, end=10**6, flags=1)
    for time in range(1_100_000, 1_300_000, 1000):
        profile.sample("serve", time=time, labels=f"request:{MARKUP}")
    profile.run(exporter="html")
    browser.open("profile.html")
    assert [[painted(browser, part, lane) for part in (0.2, 0.8)] for lane in range(3)] == [
        ["track", "kernel"],
        ["jit", "track"],
        ["running", "track"],
    ]
    point(browser, 0.8)
    assert browser.text("#tooltip").endswith("faults · 100,000 a second")
    point(browser, 0.2, lane=1)
    assert browser.text("#tooltip").endswith(f"request={MARKUP}")


def test_a_long_run_gets_wider_steps_and_keeps_its_totals(script, browser):
    profile = script("even", "odd").add("bare", kind=SPAN, time=1)
    for second in range(2000):
        profile.sample(["even", "odd"][second % 2], time=1 + second * 10**9)
    for flags, step in (((), "1.00 s"), (("--set", "html.max-cells=100"), "50.00 s")):
        profile.run(*flags, exporter="html")
        browser.open("profile.html", "view=table&unit=samples&range=100-300")
        assert browser.text("#step") == f"In steps of {step}"
        assert self_figures(browser) == {"even": "100", "odd": "100"}


def test_sums_get_a_page_without_a_timeline(profkit, browser):
    Path("in.folded").write_text("main;parse 3\n")
    assert "the page has no timeline" in profkit("report", "-i", "in.folded", "-f", "html").stderr
    browser.open("profile.html", "range=0-1")
    assert not browser.one("#timeline").is_displayed() and "No timeline" in browser.text(
        "#warnings"
    )
    assert browser.table("#hottest")[0]["Function"] == "parse"


@pytest.mark.root
def test_a_wait_leads_to_its_wakers_stack(profkit, program, browser):
    profkit("record", "--sampler", "bpf", "--offcpu", "--", program("contended.c"))
    view = (
        "--focus",
        "^wait_for_lock$",
        "--rename",
        "^holder$=renamed",
        "--hide",
        "^start_thread$",
    )
    profkit("report", "-f", "html", *view)
    browser.open("profile.html", "view=flame")
    for step in range(20):
        point(browser, 0.5 + step / 100)
        if "The waker's stack" in browser.text("#tooltip"):
            break
    point(browser, 0.5 + step / 100, press=True)
    waker = browser.rows("#wakers")[0][1]
    assert waker.startswith("woken by holder in ") and "hold ← renamed" in waker
    assert "start_thread" not in [
        function["name"] for function in Page("profile.html").facts["functions"]
    ]
    browser.open("profile.html", "view=function&function=wait_for_lock&event=off-cpu")
    assert browser.rows("#wakers")[0][1] == waker
