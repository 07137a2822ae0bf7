"""Measures the size of a large page, and how fast Chromium draws, zooms and narrows it.

The recording is the fp.data of report.py. Exits with 1 if a figure misses its target.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import profkit_argument
from browser import ROW_HEIGHT, Browser
from report import make_recordings

ROUNDS = 5
ZOOMS = [(depth, part) for depth in (2, 6, 12, 20, 28) for part in (0.02, 0.3, 0.7)]
DRAGS = [(0.2, 0.25), (0.3, 0.9), (0.5, 0.6), (0.18, 0.98)]

# Each script yields the milliseconds from its action until the next frame has been painted.
TIMED = """
const done = arguments[arguments.length - 1];
const start = performance.now();
ACTION;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""
CLICK = """
const canvas = document.querySelector("#flame canvas");
const { x, y, width } = canvas.getBoundingClientRect();
canvas.dispatchEvent(
  new MouseEvent("click", { clientX: x + arguments[1] * width, clientY: y + arguments[0] }))
"""
DRAG = """
const lanes = document.querySelector(".lanes-extent");
const { x, y, width } = lanes.getBoundingClientRect();
for (const [type, part] of [["pointerdown", arguments[0]], ["pointerup", arguments[1]]]) {
  lanes.dispatchEvent(new PointerEvent(type, { clientX: x + part * width, clientY: y + 5 }));
}
"""
KEY = 'dispatchEvent(new KeyboardEvent("keydown", { key: arguments[0] }))'
SEARCH = """
const input = document.getElementById("search");
input.value = arguments[0];
input.dispatchEvent(new Event("input"))
"""


def timed(browser: Browser, action: str, *arguments: object) -> float:
    return float(browser.driver.execute_async_script(TIMED.replace("ACTION", action), *arguments))


def export(profkit: Path, recording: str, output: Path, form: str) -> float:
    start = time.perf_counter()
    subprocess.run([profkit, "report", "-q", "-i", recording, "-f", form, "-o", output], check=True)
    return time.perf_counter() - start


def zoom_times(browser: Browser) -> list[float]:
    """Into frames all over the graph, and out again."""
    times = []
    for depth, part in ZOOMS:
        taken = timed(browser, CLICK, (depth + 0.5) * ROW_HEIGHT, part)
        if "zoom=" in browser.fragment():
            times += [taken, timed(browser, KEY, "Escape")]
    return times


def measure_round(browser: Browser, page: Path) -> dict[str, float]:
    browser.open(page, "view=flame")
    browser.wait_until_drawn()
    drawn = browser.run("return performance.getEntriesByName('shown')[0].startTime")
    zooms = zoom_times(browser)
    return {
        "open and draw": drawn,
        "zoom": statistics.median(zooms),
        "slowest zoom": max(zooms),
        "slowest drag": max(timed(browser, DRAG, *ends) for ends in DRAGS),
        "clear the range": timed(browser, 'document.getElementById("clear-range").click()'),
        "search": timed(browser, SEARCH, "e"),
        "invert": timed(browser, KEY, "i"),
        "open the table": timed(browser, KEY, "3"),
    }


def main() -> int:
    profkit = profkit_argument(__doc__)
    make_recordings()
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "profile.html"
        seconds = export(profkit, "fp.data", page, "html")
        peer = export(profkit, "fp.data", Path(folder) / "text", "text")
        figures = [("size", page.stat().st_size / 1e6, "MB")]
        # Without the animation, the first frame after a zoom is the finished picture.
        browser = Browser("--force-prefers-reduced-motion")
        try:
            rounds = [measure_round(browser, page) for _ in range(ROUNDS)]
        finally:
            browser.close()
    figures += [(name, statistics.median(one[name] for one in rounds), "ms") for name in rounds[0]]

    targets = {"size": 10, "open and draw": 1000, "slowest zoom": 100, "slowest drag": 100}
    missed = False
    print(f"{'export':16}{seconds:8.1f} s   {seconds / peer:.1f} times the text report")
    for name, value, unit in figures:
        verdict = ""
        if name in targets:
            missed |= value >= targets[name]
            verdict = f"{'under' if value < targets[name] else 'MISSES'} {targets[name]}"
        print(f"{name:16}{value:8.1f} {unit:4}{verdict}".rstrip())
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
