"""Pushing recordings to ClickHouse, and reading them back through a URL."""

import datetime
import json
import os
import shutil
import statistics
from pathlib import Path
from urllib.parse import quote

import pytest
from clickhouse import Proxy
from fleets import SECOND, begin, facts, folded, recording, save, small_fleet
from harness import WORKLOADS, need, run, wait_until
from script import CALLS, COUNTED, column

pytestmark = pytest.mark.large


@pytest.fixture
def spool(profkit, script, fleet):
    profkit("push", fleet, small_fleet(script))
    return "spool"


# ---- What goes in comes out ----


def test_a_url_equals_the_folder_of_real_runs(profkit, program, fleet):
    os.mkdir("runs")
    runs = {
        "native": ("--", "sh", "-c", "head -c 300000 /dev/urandom | xz >/dev/null"),
        "python": ("--", "/usr/bin/python3", WORKLOADS / "interpreter.py", 1),
        "waits": ("--offcpu", "--", "sh", "-c", "sleep 0.05; ls -R /usr/include >/dev/null"),
        "heap": ("--heap", "--heap-every", 4096, "--", "ls", "-R", "/usr/include"),
    }
    for name, words in runs.items():
        profkit("record", "-o", f"runs/{name}.data", "-e", "cpu-clock", *words)
    assert "4 recording(s) pushed" in profkit("push", fleet, "runs").stderr
    views = [
        ("--native",),
        ("--no-inline",),
        ("--focus", "main", "--hide", "^_"),
        ("--comms", "xz"),
    ]
    events = ["cpu-clock", "off-cpu", "wall", "alloc-bytes", "alloc-count", "live-bytes"]
    for view in [("--event", "cpu-clock", *v) for v in views] + [("--event", e) for e in events]:
        assert folded(profkit, fleet, *view) == folded(profkit, "runs", *view), view
    for keys in ("comm,dso,func", "srcline", "dso,addr"):
        ours, theirs = (
            profkit.json("report", "-i", source, "--sort", keys, "--event", "cpu-clock")
            for source in (fleet, "runs")
        )
        weights = [
            sorted(
                (
                    str([item.get(key) for key in ("comm", "dso", "func", "file", "line", "addr")]),
                    item["self"][at],
                )
                for item in report["items"]
                if item["self"][at]
            )
            for report in (ours, theirs)
            for at in [
                [event["name"].split(":")[0] for event in report["events"]].index("cpu-clock")
            ]
        ]
        assert weights[0] == weights[1], keys


def test_the_corpus_comes_back_as_it_reads(profkit, shared, fleet):
    recordings = sorted((shared / "corpus").rglob("*.data"))
    assert len(recordings) > 30
    compared = 0
    for number, path in enumerate(recordings):
        read = profkit("report", "-i", path, "-f", "json", status=None)
        pushed = profkit("push", fleet, path, "--label", f"n={number}", status=read.returncode)
        if read.returncode == 0 and "1 recording(s) pushed" in pushed.stderr:
            ours = profkit.json("report", "-i", f"{fleet}?n={number}")
            theirs = json.loads(read.stdout)
            for event in theirs["events"]:
                assert not event.pop("throttled", 0) or "throttled" in str(ours["notes"])
            for event in ours["events"] + theirs["events"]:
                if event["derived"]:  # a file counts these only for the event behind it
                    event.update(truncated=None, truncated_by=None)
            assert facts(ours) == facts(theirs), path
            compared += 1
    assert compared > 30


def test_losses_truncation_labels_counts_and_metrics_survive(profkit, script, fleet):
    profile = begin(script)
    profile.add("event", event=1, name="misses").add("event", event=2, name="ops", flags=COUNTED)
    profile.add(
        "metric", name="rate", numerator="misses", denominator="cpu-clock", scale=9, flags=1
    )
    profile.add("count", event=2, value=1234, raw=617, enabled=10, running=5)
    profile.sample("main;render", weight=90, samples=30, labels="route:/a=b,user:7")
    profile.sample("main;render", event=1, weight=40, samples=40)
    profile.sample("lex^parse", weight=10, truncation=2).add("sample", pid=7, time=9, weight=5)
    profile.add("loss", lost=6, time=9)
    profkit("push", fleet, save(profile, "a.data"))
    for view in ((), ("--sort", "labels,func"), ("--sample-labels", "route=/a=b")):
        ours, theirs = (profkit.json("report", "-i", source, *view) for source in (fleet, "a.data"))
        assert (
            facts(ours) == facts(theirs)
            and ours["counters"][0]["values"] == theirs["counters"][0]["values"]
        )
    event = ours["events"][0]
    assert (event["lost"], event["truncated"], ours["events"][2]["total"]) == (6, 1, 1234)


def test_a_recording_of_several_runs_counts_as_that_many(profkit, script, fleet):
    profile = begin(script).add("event", event=1, name="ops", flags=COUNTED)
    run_once = (
        profile.sample("main", weight=SECOND, samples=1000).add("count", event=1, value=7).lines
    )
    profile.lines = [*run_once, "source\tflags=2", *run_once, "source\tflags=2", *run_once]
    profkit("push", fleet, save(profile.add("count", event=1, value=1), "a.data"))
    assert changes(profkit.json("diff", "a.data", fleet, "--fail-above", 1))["main"]["noise"]
    assert profkit.json("report", "-i", fleet)["events"][1]["total"] == 22


def test_branches_survive(profkit, script, fleet):
    profile = begin(script)
    main, parse, render = map(profile.address, ("main", "lex^parse", "render"))
    for _ in range(5):
        profile.sample("main", branches=f"{parse + 8},{render},{main},{parse}")
    profkit("push", fleet, save(profile, "a.data"))
    ours, theirs = (
        profkit.json("report", "-i", source, "--branch") for source in (fleet, "a.data")
    )
    assert facts(ours) == facts(theirs)
    taken = {
        (item["comm"], item["from_func"], item["func"]): item["self"] for item in ours["items"]
    }
    assert taken == {("demo", "main", "lex"): [5], ("demo", "lex", "render"): [5]}


def test_other_tools_profiles_get_labels_and_their_files_date(profkit, fleet):
    os.mkdir("old")
    Path("old/a.folded").write_text("main;a b 3\nmain 4\n")
    os.utime("old/a.folded", (0, 1700000000))
    profkit("push", fleet, "old", "--label", "from=elsewhere")
    report = profkit(
        "report", "-i", f"{fleet}?from=elsewhere", "-f", "folded", "--until", "2023-11-14"
    )
    assert sorted(report.stdout.splitlines()) == ["main 4", "main;a b 3"]


@pytest.mark.parametrize(
    "text",
    [
        "it's",
        'a"b`c',
        "back\\slash\\",
        "tab\tand\nline",
        "\udcff\udcfe",
        "é&=?#%41+ ",
        "'); DROP TABLE samples; --",
        "Code: 241. DB::Exception: x",
    ],
)
def test_names_and_labels_are_data(profkit, fleet, text):
    raw = os.fsencode(text)
    name = raw.replace(b";", b":").replace(b"\n", b" ")
    Path("a.folded").write_bytes(b"main;<" + name + b"> 3\n")
    Path("b.folded").write_text("main;other 1\n")
    profkit(
        "push",
        fleet,
        "a.folded",
        "--label",
        f"{text.replace('=', '')}={text}",
        "--label",
        f"k={text}",
    )
    profkit("push", fleet, "b.folded", "--label", "k=other")
    assert (
        fleet.sql("SELECT hex(symbols.name[1]) FROM db.frames WHERE symbols.name[1] LIKE '<%'")
        == (b"<" + name + b">").hex().upper()
    )
    assert (b"k=" + raw).hex().upper() in fleet.sql(
        "SELECT arrayMap(x -> hex(x), labels) FROM db.recordings"
    )
    wanted = folded(profkit, "a.folded")
    assert folded(profkit, f"{fleet}?k={quote(raw, safe='')}") == wanted
    assert folded(profkit, fleet, "--labels", f"k={text}") == wanted
    function = os.fsdecode(b"<" + name + b">")
    rows = json.loads(
        profkit(
            "fleet", "cost", fleet, function, "--by", text.replace("=", ""), "-f", "json"
        ).stdout
    )
    shown = raw.decode(errors="backslashreplace")
    assert {row["group"]: row["inclusive"] for row in rows} == {"": 0, shown: 3}
    table = profkit("fleet", "labels", fleet).stdout
    assert len(table.splitlines()) == 6 and "\t" not in table


def test_addresses_without_names_are_named_by_whoever_has_the_symbols(profkit, program, fleet):
    os.mkdir("symbols")
    shutil.copy(program("spin.c"), "symbols")
    run("strip", "-o", "spin", "symbols/spin")
    profkit("record", "--", "./spin", 0.2)
    profkit("push", fleet, "perf.data")
    stripped, named = (
        folded(profkit, "perf.data", *flags) for flags in ((), ("--symbol-dir", "symbols"))
    )
    assert stripped != named
    assert folded(profkit, fleet, "--symbol-dir", "symbols") == named
    os.unlink("spin")
    assert folded(profkit, fleet) == stripped


@pytest.mark.parametrize("format", ["fdata", "autofdo"])
def test_a_compilers_profile_is_that_of_the_folder(profkit, program, fleet, format):
    os.mkdir("runs")
    binary, other = program("spin.c"), program("spin.c", "-O1", "-g")
    for host, build in (("a", binary), ("b", binary), ("c", other)):
        os.mkdir(host)
        profkit("record", "-o", f"runs/{host}.data", "--", shutil.copy(build, host), 0.2)
        shutil.rmtree(host)
    profkit("push", fleet, "runs")
    ours, theirs = (
        profkit("report", "-i", source, "-f", format, "--binary", binary, "-o", "-").stdout
        for source in (fleet, "runs")
    )
    assert ours == theirs and len(ours.splitlines()) > 2


@pytest.mark.parametrize(
    "format", ["text", "json", "html", "svg", "pprof", "speedscope", "perfdata"]
)
def test_formats(profkit, fleet, spool, format):
    profkit("report", "-i", fleet, "-f", format, "-o", "out")
    if format in ("pprof", "speedscope", "perfdata"):
        back = {frames[-2:]: weight for frames, weight in folded(profkit, "out").items()}
        assert back == {("parse", "lex"): 19 * SECOND, ("main", "render"): 15 * SECOND}
    else:
        assert "render" in Path("out").read_text()


def test_what_needs_times_or_ids_is_refused(profkit, fleet, spool):
    for words in ("script", "report --time 1s,2s", "report --sort time"):
        assert "has only sums" in profkit(*words.split(), "-i", fleet, status=1).stderr
    for flags in ("--cpus 0", "--pids 7", "--sort tid", "--per-process"):
        assert "has only sums" in profkit("report", *flags.split(), "-i", fleet, status=2).stderr


def test_calls_keep_their_sums_and_get_no_percentiles(profkit, script, fleet):
    profile = begin(script).add("event", event=1, name="call-time", unit="ns", flags=CALLS)
    profkit(
        "push",
        fleet,
        save(profile.sample("idle", event=1, weight=9).sample("idle", event=1), "a.data"),
    )
    report = profkit.json("report", "-i", fleet)
    assert not report.get("latencies") and "no table of latencies" in str(report["notes"])
    assert (report["events"][1]["samples"], report["events"][1]["total"]) == (2, 10)


def test_top_browses_a_url(profkit, fleet, spool):
    need("tmux")
    tmux = ("tmux", "-S", Path("socket").resolve(), "-f", os.devnull)
    run(
        *tmux,
        "new-session",
        "-d",
        "-x",
        120,
        "-y",
        30,
        profkit.path,
        "top",
        "-i",
        f"{fleet}?service=db",
    )
    try:
        wait_until(lambda: "87.5" in run(*tmux, "capture-pane", "-p").stdout, "render's share")
    finally:
        run(*tmux, "kill-server")


# ---- Once each ----


def test_pushing_again_changes_nothing(profkit, fleet, spool):
    shutil.copytree(spool, "copy")
    assert "0 recording(s) pushed, 5 there already" in profkit("push", fleet, "copy").stderr
    assert [fleet.count(table) for table in ("recordings", "stacks", "frames")] == [5, 2, 3]
    assert "5 recording(s) pushed" in profkit("push", fleet, spool, "copy", "--force").stderr
    assert fleet.count("recordings") == 10 and folded(profkit, fleet) == folded(profkit, spool)


def test_the_labels_of_a_stored_recording_stay(profkit, script, fleet):
    path = recording(script, "a.data")
    assert "warning" not in profkit("push", fleet, path, "--label", "host=a").stderr
    assert "warning" not in profkit("push", fleet, path, "--label", "host=a").stderr
    assert "keep their own" in profkit("push", fleet, path, "--label", "host=b").stderr
    assert "other labels" in profkit("push", fleet, path, "--force", status=1).stderr
    assert [row["value"] for row in rows(profkit, "labels", fleet)] == ["a"]


def test_a_date_in_the_future_becomes_the_servers_time(profkit, script, fleet):
    path = recording(script, "a.data", started="2099-01-01T00:00:00Z")
    assert "is dated 2099" in profkit("push", fleet, path).stderr
    assert fleet.count("recordings WHERE started <= now()") == 1
    assert fleet.count("stacks WHERE month <= today() + 1") == 2


def test_known_stacks_are_not_sent_again(profkit, script, fleet, spool):
    with Proxy(fleet.server) as proxy:
        profkit("push", fleet.through(proxy.port), recording(script, "new.data", 9))
    inserts = [
        e.text.split("INSERT INTO ")[1].split()[0] for e in proxy.exchanges if "INSERT" in e.text
    ]
    assert inserts == ["samples", "recordings"]


def test_machines_that_push_the_same_to_a_new_database_at_once(profkit, script, spawn, fleet):
    spool = small_fleet(script)
    pushes = [spawn(profkit.path, "push", fleet, spool) for _ in range(6)]
    assert [push.wait() for push in pushes] == [0] * 6
    assert folded(profkit, fleet) == folded(profkit, spool)
    assert profkit.json("report", "-i", fleet)["meta"]["properties"]["recordings"] == "5"


def test_a_push_during_a_query_is_not_half_seen(profkit, script, fleet, spool):
    late = recording(script, "late.data", 50)

    def push_meanwhile(exchange):
        if "FROM samples" in exchange.text:
            profkit("push", fleet, late)

    with Proxy(fleet.server, push_meanwhile) as proxy:
        assert folded(profkit, fleet.through(proxy.port)) == folded(profkit, spool)


# ---- Choosing ----


@pytest.mark.parametrize(
    "query, flags",
    [
        ("service=web", "--labels service=web"),
        ("service=web&version=42&host=web2", "--labels version=42 --labels host=web2"),
        ("version=41&host=web1&version=42", "--labels host=web1"),
        ("since=2026-01-31T10", "--since 2026-01-31T10"),
        ("until=2026-01-31", "--until 2026-01-31"),
        ("since=2026-01-31T09:00:01&until=2026-02-01T09:29", "--labels version=42"),
        ("since=1900-01-01&until=9999-01-01", "--since 1900-01-01 --until 9999-01-01"),
    ],
)
def test_labels_and_dates_choose_recordings(profkit, fleet, spool, query, flags):
    wanted = folded(profkit, spool, *flags.split())
    assert folded(profkit, f"{fleet}?{query}") == folded(profkit, fleet, *flags.split()) == wanted


def test_the_server_narrows_and_sums(profkit, script, fleet):
    for number in range(6):
        profile = begin(script, host=f"h{number}", team=number % 2).add(
            "event", event=1, name="faults"
        )
        profile.sample("main;render", weight=5).sample("main;idle", event=1, weight=7)
        save(profile, f"spool/{number}.data")
    profkit("push", fleet, "spool")
    replies = []

    def note_reply(exchange):
        if "FROM samples" in exchange.text:
            replies.append(exchange.forward()[1])

    with Proxy(fleet.server, note_reply) as proxy:
        stacks = folded(
            profkit, fleet.through(proxy.port), "--labels", "team=1", "--event", "faults"
        )
    assert stacks == {("demo", "main", "idle"): 21}
    assert [reply.count(b"\4demo\4demo") for reply in replies] == [1]


def test_one_exporters_event_does_not_narrow_anothers(profkit, script, fleet):
    profile = begin(script).add("event", event=1, name="faults")
    profkit("push", fleet, save(profile.sample("main", weight=5).sample("idle", event=1), "a.data"))
    exporters = [
        {"plugin": "folded", "output": e, "report": {"event": e}} for e in ("cpu-clock", "faults")
    ]
    profkit.pipeline(
        {"collectors": [{"plugin": "clickhouse", "inputs": [fleet.url]}], "exporters": exporters}
    )
    assert (Path("cpu-clock").read_text(), Path("faults").read_text()) == (
        "demo;main 5\n",
        "demo;idle 1\n",
    )
    assert (
        "among cpu-clock, faults" in profkit("report", "-i", fleet, "--event", "x", status=2).stderr
    )


@pytest.mark.parametrize(
    "words",
    [
        "report -i {}?service=wbe",
        "report -i {} --since 2030-01-01",
        "fleet labels {} team",
        "fleet cost {} main --by team",
    ],
)
def test_a_query_that_matches_nothing_lists_the_labels(profkit, fleet, spool, words):
    result = profkit(*words.format(fleet).split(), status=1)
    assert (
        result.stdout == "" and "from 2026-01-31T09:00:00Z to 2026-02-01T09:30:00Z" in result.stderr
    )
    assert "host=db1, web1, web2; service=db, web; version=42, 41" in result.stderr


# ---- Diffs ----


def releases(profkit, script, fleet, before, after):
    for version, seconds in ((41, before), (42, after)):
        for number, parse in enumerate(seconds):
            recording(script, f"{version}/{number}.data", parse, host=f"h{number}", version=version)
        profkit("push", fleet, version)
    return f"{fleet}?version=41", f"{fleet}?version=42"


def changes(report):
    """Without the differences: the means of two sides may be rounded apart."""
    return {item["func"]: item["changes"][0] | {"change": None} for item in report["items"]}


@pytest.mark.parametrize("flags", [(), ("--shares",), ("--children",)])
def test_a_diff_of_urls_is_that_of_their_folders(profkit, script, fleet, flags):
    urls = releases(profkit, script, fleet, (3, 3.5, 2.5), (6, 6.5, 5, 6.1))
    ours, theirs = (changes(profkit.json("diff", *sides, *flags)) for sides in (urls, (41, 42)))
    assert ours.keys() == theirs.keys() and not ours["lex"]["noise"]
    for name in ours:
        assert ours[name] == pytest.approx(theirs[name]), name
    assert "lex grew" in profkit("diff", *urls, "--fail-above", 20, status=1).stderr


def test_the_spread_of_many_recordings_is_estimated_from_sums(profkit, script, fleet):
    """The 70 and 45 recordings fall into parts of unequal size, which must not count as spread."""
    spread = [3 + (number * 37 % 11 - 5) / 5 for number in range(70)]
    urls = releases(profkit, script, fleet, spread, [seconds + 0.1 for seconds in spread[:45]])
    ours, theirs = (changes(profkit.json("diff", *sides)) for sides in (urls, (41, 42)))
    assert ours["lex"]["before"] == pytest.approx(statistics.mean(spread) * SECOND)
    assert ours["lex"]["after"] == pytest.approx(theirs["lex"]["after"])
    assert ours["lex"]["noise"] and 0.5 < ours["lex"]["margin"] / theirs["lex"]["margin"] < 2
    assert ours["render"] == pytest.approx(theirs["render"])
    assert "(70 recordings)" in profkit("diff", *urls, "--fail-above", 1).stdout


# ---- The command fleet ----


def rows(profkit, *words):
    return json.loads(profkit("fleet", *words, "-f", "json").stdout)


def test_labels_with_their_values_and_times(profkit, fleet, spool):
    profkit("push", fleet, spool, "--force")
    listed = {
        (r["label"], r["value"]): (r["recordings"], r["first"][5:13], r["last"][5:13])
        for r in rows(profkit, "labels", fleet)
    }
    assert len(listed) == 7 and listed["service", "web"] == (4, "01-31T09", "01-31T10")
    assert listed["host", "db1"] == (1, "02-01T09", "02-01T09")
    assert [
        r["value"]
        for r in rows(
            profkit, "labels", f"{fleet}?host=web1", "version", "--since", "2026-01-31T10"
        )
    ] == ["42"]
    text = profkit("fleet", "labels", fleet).stdout.splitlines()
    assert text[0] == "5 recording(s), from 2026-01-31T09:00:00Z to 2026-02-01T09:30:00Z"
    assert text[-1].split() == ["version", "41", "2", *["2026-01-31T09:00:00Z"] * 2]


@pytest.mark.parametrize(
    "by, wanted",
    [
        (
            "hour",
            {
                "2026-01-31T09": (2, 6, 60),
                "2026-01-31T10": (2, 12, 75),
                "2026-02-01T09": (1, 1, 12.5),
            },
        ),
        ("day", {"2026-01-31": (4, 18, 69.2308), "2026-02-01": (1, 1, 12.5)}),
        ("version", {"41": (2, 6, 60), "42": (2, 12, 75), "": (1, 1, 12.5)}),
        ("host", {"web1": (2, 9, 69.2308), "web2": (2, 9, 69.2308), "db1": (1, 1, 12.5)}),
    ],
)
def test_a_functions_cost(profkit, fleet, spool, by, wanted):
    found = rows(profkit, "cost", fleet, "parse", "--by", by)
    assert {
        r["group"]: (r["recordings"], r["inclusive"] / SECOND, r["inclusive_percent"])
        for r in found
    } == wanted
    assert all(row["self_percent"] == 0 for row in found)
    inlined = rows(profkit, "cost", fleet, "lex", "--by", by)
    assert [row["self_percent"] for row in inlined] == [row["inclusive_percent"] for row in found]


def test_idle_recordings_count_in_a_cost(profkit, script, fleet):
    profkit("push", fleet, recording(script, "busy.data"), save(begin(script), "idle.data"))
    (row,) = rows(profkit, "cost", fleet, "parse")
    assert (row["recordings"], row["per_recording"]) == (2, 1.5 * SECOND)


def test_the_cost_of_what_is_not_there(profkit, fleet, spool):
    assert "did you mean 'render'?" in profkit("fleet", "cost", fleet, "rendr", status=1).stderr
    assert (
        "among cpu-clock"
        in profkit("fleet", "cost", fleet, "main", "--event", "x", status=1).stderr
    )


def test_old_recordings_expire_with_the_stacks_that_only_they_had(profkit, script, fleet):
    now = datetime.datetime.now(datetime.timezone.utc)
    for name, age, stack in (("old", 100, "main;idle"), ("recent", 29, "main;render")):
        profile = begin(script, f"{now - datetime.timedelta(age):%FT%TZ}")
        profkit("push", fleet, save(profile.sample(stack).sample("main"), f"{name}.data"))
    assert "removed 1 recording" in profkit("fleet", "expire", fleet, "--keep", "30d").stderr
    assert folded(profkit, fleet) == folded(profkit, "recent.data") and fleet.count("samples") == 2
    wait_until(lambda: (fleet.count("stacks"), fleet.count("frames")) == (2, 3), "the deletion")
    assert folded(profkit, fleet) == folded(profkit, "recent.data")
    profkit("push", fleet, "old.data")
    assert column(profkit.json("report", "-i", fleet)) == {"main": 2, "idle": 1, "render": 1}
