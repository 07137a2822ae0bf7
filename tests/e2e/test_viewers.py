"""The exporters firefox, perfetto, speedscope and svg, each in the program that reads it."""

import base64
import json
import os
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import from_conda_forge, from_npm, run, wait_until
from script import with_a_wait
from test_protobuf import decode

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def recording(profkit, program, scratch):
    """Its path, and the samples and the total of each event."""
    path = scratch / "viewers.data"
    profkit("record", "-e", "cpu-clock", "--offcpu", "-o", path, "--", program("contended.c"), 15)
    events = profkit.json("report", "-i", path)["events"]
    return path, {event["name"]: (event["samples"], event["total"]) for event in events}


def boxes_of(path):
    """{(depth, name): group} of a picture."""
    groups = ElementTree.parse(path).find(f"{SVG}g[@id='boxes']")
    return {(int(group.get("data-depth")), group[0].text.split("\n")[0]): group for group in groups}


def read_perfetto(profkit, path):
    """Its samples and its slices. Each must refer only to what earlier packets have defined."""
    packets = decode(profkit, "perfetto.proto", "perfetto.protos.Trace", Path(path).read_bytes())[
        "packet"
    ]
    assert packets[0]["sequence_flags"] == [1]
    known, tracks, counts, samples, slices, begun = {}, {}, Counter(), [], [], {}

    def stack(message):
        frames = [
            known["frames", iid]
            for iid in known["callstacks", message["callstack_iid"][0]]["frame_ids"]
        ]
        assert all(("mappings", frame["mapping_id"][0]) in known for frame in frames)
        return ";".join(
            known["function_names", frame["function_name_id"][0]]["str"][0] for frame in frames
        )

    for packet in packets:
        assert packet["trusted_packet_sequence_id"] == [1]
        for data in packet["interned_data"]:
            known |= {(table, row["iid"][0]): row for table in data for row in data[table]}
        for track in packet["track_descriptor"]:
            tracks[track["uuid"][0]] = (
                track["thread"][0]["tid"][0] if track["thread"] else track["name"]
            )
        for sample in packet["perf_sample"]:
            (cpu,), (count,) = sample["cpu"], sample["timebase_count"]
            samples.append(
                (packet["timestamp"][0], sample["tid"][0], count - counts[cpu], stack(sample))
            )
            counts[cpu] = count
        for event in packet["track_event"]:
            (uuid,), (time,) = event["track_uuid"], packet["timestamp"]
            if event["type"] == [1]:
                begun[uuid] = (
                    tracks[uuid],
                    event["name"][0],
                    time,
                    event["callstack_iid"] and stack(event),
                )
            else:
                slices.append((*begun.pop(uuid), time))
    assert not begun
    return samples, slices


def test_svg_and_speedscope_have_the_totals_of_the_text(profkit, recording):
    path, totals = recording
    for event in ("cpu-clock", "off-cpu"):
        for exporter in ("svg", "speedscope"):
            profkit("report", "-i", path, "-f", exporter, "--event", event)
        root = boxes_of("profile.svg")[0, "all"]
        assert (int(root.get("data-samples")), int(root.get("data-weight"))) == totals[event]
        profiles = json.loads(Path("profile.speedscope.json").read_text())["profiles"]
        weights = [weight for profile in profiles for weight in profile["weights"]]
        assert (len(weights), sum(weights)) == totals[event]
        assert (
            profkit.json("report", "-i", "profile.speedscope.json")["events"][0]["total"]
            == totals[event][1]
        )


@pytest.mark.large
def test_perfetto_has_the_totals_of_the_text(profkit, recording):
    path, totals = recording
    profkit("report", "-i", path, "-f", "perfetto")
    samples, slices = read_perfetto(profkit, "profile.pftrace")
    assert (len(samples), sum(sample[2] for sample in samples)) == totals["cpu-clock"]
    waits = [end - begin for _, name, begin, _, end in slices if name == "Waiting"]
    assert (len(waits), sum(waits)) == totals["off-cpu"]


@pytest.mark.large
def test_perfetto_has_the_states_of_a_thread(profkit, script):
    profile = with_a_wait(script)
    profile.run(exporter="perfetto")
    samples, slices = read_perfetto(profkit, "profile.pftrace")
    assert samples[0] == (500_000_000, 7, 10**8, "main;parse;lex")
    assert [
        (tid, name, begin / 1e9, end / 1e9, stack) for tid, name, begin, stack, end in slices
    ] == [
        (7, "Waiting", 2, 4.5, "main;sleep"),
        (7, "Running", 4.5, 5, []),
        (7, "Waiting", 5, 5.2, "main"),
        (7, "Runnable", 5, 5.2, "main"),
    ]
    # A filter may have taken out a wait, so nothing is known of the time between two.
    profile.run("--ignore", "burst", exporter="perfetto")
    assert "Running" not in [one[1] for one in read_perfetto(profkit, "profile.pftrace")[1]]


@pytest.fixture
def firefox():
    """Loads a file into the Firefox Profiler, and returns a function that asks it."""
    command = [from_conda_forge("nodejs-24", "node"), from_npm(".bin/profiler-cli")]
    env = os.environ | {"PROFILER_CLI_SESSION_DIR": str(Path("session").resolve())}

    def call(*words, **options):
        return run(*command, *words, "--session", "test", env=env, **options)

    def load(path):
        # It gives its daemon only half a second, which then goes on starting.
        result = call("load", path, status=None)
        assert not result.returncode or "did not become ready" in result.stderr, result.stderr
        wait_until(lambda: not call("thread", "list", status=None).returncode, "the profile")
        return lambda *words: json.loads(call(*words, "--json").stdout)

    yield load
    run(*command, "stop", "--all", env=env, status=None)


def tracks_in(ask):
    return {
        track["name"]: ("--thread", track["threadHandle"])
        for track in ask("thread", "list")["threads"]
    }


@pytest.mark.large
def test_the_firefox_profiler_has_the_totals_of_the_text(profkit, recording, firefox):
    path, totals = recording
    profkit("report", "-i", path, "-f", "firefox")
    ask = firefox("profile.firefox.json")
    found = Counter()
    for track in ask("thread", "list")["threads"]:
        event, thread = track["name"].partition(": ")[2] or "cpu-clock", (
            "--thread",
            track["threadHandle"],
        )
        found[event, "samples"] += ask("thread", "info", *thread)["sampleCount"]
        found[event, "total"] += ask("thread", "samples", *thread)["categoryBreakdown"][
            "totalSamples"
        ]
    for event in ("cpu-clock", "off-cpu"):
        assert found[event, "samples"] == totals[event][0]
        assert found[event, "total"] * 1e6 == pytest.approx(totals[event][1], rel=1e-9)


@pytest.mark.large
def test_the_firefox_profiler_has_times_stacks_and_waits(script, firefox):
    with_a_wait(script).run(exporter="firefox")
    ask = firefox("profile.firefox.json")
    threads = ask("thread", "list")["threads"]
    (worker,) = [track["threadHandle"] for track in threads if track["tid"] == "7"]
    (top, *_) = ask("thread", "samples", "--thread", worker)["topFunctionsBySelf"]
    assert (top["name"], top["selfSamples"]) == ("demo!lex", 300)
    waits = ask("thread", "markers", *tracks_in(ask)["demo: off-cpu"], "--list")["flatMarkers"]
    assert [wait["duration"] for wait in waits] == [2500, 200]
    assert "sleep" in json.dumps(ask("marker", "stack", waits[0]["handle"]))


@pytest.mark.large
def test_the_firefox_profiler_imports_script(profkit, recording, firefox):
    path, totals = recording
    profkit("script", "-i", path, "--event", "cpu-clock", "-F", "+pid", "-o", "samples.txt")
    ask = firefox("samples.txt")
    tracks = tracks_in(ask)
    assert (
        sum(ask("thread", "info", *track)["sampleCount"] for track in tracks.values())
        == totals["cpu-clock"][0]
    )
    assert (
        ask("thread", "samples", *tracks["holder"])["topFunctionsBySelf"][0]["name"].split("!")[-1]
        == "hold"
    )


@pytest.mark.large
@pytest.mark.parametrize("exporter", ["speedscope", "script"])
def test_speedscope_opens_it(script, chromium, exporter):
    page = from_npm("speedscope/dist/release/index.html")
    profile = script("main", "parse", "lex", event="cpu-clock", unit="ns")
    for turn, stack in enumerate(["main;parse;lex"] * 3 + ["main;parse"]):
        profile.sample(stack, time=10**9 + turn * 10**6, weight=10**6)
    content = profile.run(exporter={"plugin": exporter, "output": "-"}, text=False).stdout
    Path("load.js").write_text(
        f'speedscope.loadFileFromBase64("profile", "{base64.b64encode(content).decode()}")'
    )
    chromium.open(page, f"localProfilePath={Path('load.js').resolve()}")
    chromium.wait(lambda: "Sandwich" in chromium.text("body"))
    chromium.press("3")
    chromium.wait(lambda: chromium.all("tr, [class*=tableRow]") or "lex" in chromium.text("body"))
    shares = {
        name: (total, own)
        for total, own, name in re.findall(
            r"\(([\d.]+)%\) \S+ \(<?([\d.]+)%\) (\w+)", chromium.text("body")
        )
    }
    # Its importer for perf weighs a sample by the distance to its neighbours.
    assert shares["main"][0] == "100" and shares["lex"] == (
        ("75", "75") if exporter == "speedscope" else ("83", "83")
    )
    assert not [line for line in chromium.complaints() if "Error" in line]


@pytest.mark.large
def test_the_picture_zooms_and_searches(script, browser):
    profile = script("main", "parse", "lex", "</text><script>alert(1)</script>\uffff")
    profile.sample("main;parse;lex", weight=10).sample("main;parse", weight=15).sample(
        f"main;{profile.functions[3]}", weight=75
    )
    profile.run(exporter="svg")
    browser.open("profile.svg")

    def box(name):
        return next(
            one
            for one in browser.all("#boxes g")
            if one.get_property("textContent").startswith(f"{name}\n")
        )

    def width(name):
        return box(name).find_element("css selector", "rect").rect["width"]

    assert (width("parse"), width("lex")) == pytest.approx((295, 118), abs=1)
    assert "alert(1)</script>\\xef\\xbf\\xbf" in browser.one("#boxes").get_property("textContent")
    box("parse").click()
    assert (width("parse"), width("lex")) == pytest.approx((1180, 472), abs=1)
    browser.press("\ue00c")
    assert width("parse") == pytest.approx(295, abs=1)
    browser.one("#search").click()
    browser.driver.switch_to.alert.send_keys("x")
    browser.driver.switch_to.alert.accept()
    assert browser.one("#search").get_property("textContent") == "x: 85.00%"
    assert len(browser.all(".found")) == 2


def test_a_diff_is_red_and_blue_beyond_noise(script):
    def side(**counts):
        profile = script("main", "grew", "shrank", "same", "gone")
        for name, count in counts.items():
            profile.sample(f"main;{name}", samples=count, weight=count)
        return profile

    before = side(grew=1000, shrank=2000, same=1000, gone=77)
    before.run(exporter="svg", after=side(grew=2000, shrank=1000, same=1010))
    boxes = boxes_of("profile.svg")
    red, _, blue = zip(
        *(bytes.fromhex(boxes[2, name][1].get("fill")[1:]) for name in ("grew", "shrank", "same"))
    )
    assert red[0] > blue[0] and red[1] < blue[1] and red[2] == blue[2]
    assert boxes[2, "same"][0].text == "same\n1000 before, 1010 after, within sampling noise"
    assert "Stacks that are gone had 77." in Path("profile.svg").read_text()


@pytest.mark.parametrize("exporter", ["script", "jsonl", "firefox", "perfetto", "speedscope"])
def test_a_timeline_refuses_a_diff(script, exporter):
    profile = script("main").sample("main")
    assert "cannot hold a diff" in profile.run(exporter=exporter, after=profile, status=1).stderr


def test_sums_open_in_the_formats_without_times(profkit):
    Path("in.folded").write_text("main;parse 1.5\nmain 2\n")
    profkit("report", "-i", "in.folded", "-f", "speedscope")
    assert json.loads(Path("profile.speedscope.json").read_text())["profiles"][0]["weights"] == [
        1.5,
        2,
    ]
    profkit("report", "-i", "in.folded", "-f", "svg")
    assert boxes_of("profile.svg")[2, "parse"][0].text.startswith("parse\n1.5, 42.86%")
