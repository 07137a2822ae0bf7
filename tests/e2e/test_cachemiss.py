"""The live `cachemiss` path, through a PMU plugin that fills the roles with software events."""

import os
import tempfile
from pathlib import Path

import pytest
from harness import CONFIGS, WORKLOADS, as_ordinary_user, need, run
from machines import MACHINES, cpuinfo, on_machine

PAGES = [4000, 8000]  # of the workload's two processes
PERIOD = 20


@pytest.fixture(scope="module")
def software(profkit, scratch):
    """An environment in which the plugin is installed."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(0o755)
    profkit.build_plugin(WORKLOADS / "pmu-software", folder)
    return os.environ | {"PROFKIT_PLUGIN_PATH": str(folder)}


@pytest.fixture
def faults(program):
    return program("counters/faults.c")


def position(rows, name):
    return [row["name"] for row in rows].index(name)


def test_it_finds_the_function_that_takes_the_faults(profkit, software, faults):
    flags = ("--mode", "dcache", "--sort", "l1", "-c", PERIOD)
    report = profkit.json("cachemiss", *flags, "--", faults, env=software, **as_ordinary_user())
    refills = position(report["events"], "l1d-refill")
    top = report["items"][0]
    assert top["func"] == "touch_pages"
    assert int(top["end"], 16) - int(top["start"], 16) == top["length"] > 0
    assert report["events"][refills]["source"] == "minor-faults"
    assert report["meta"]["properties"]["pmu"] == "software (pmu-software)"

    processes = [row for row in report["counters"] if row["pid"]]
    assert sorted(row["values"][refills] for row in processes) == pytest.approx(PAGES, abs=200)
    rates = [row["metrics"][position(report["metrics"], "l1d-miss-rate")] for row in processes]
    assert rates == pytest.approx([100, 100], abs=1)


def test_an_unavailable_role_has_no_number(profkit, software, faults):
    report = profkit.json("cachemiss", "--mode", "dcache", "--", faults, env=software)
    missing = position(report["events"], "l2d-refill")
    assert report["items"][0]["func"] == "compute"
    assert report["events"][missing]["description"] == "software has no second level"
    assert {item["self"][missing] for item in report["items"]} == {None}
    assert report["metrics"][position(report["metrics"], "l2d-miss-rate")]["value"] is None


def test_instructions_are_rows_and_thin_ratios_are_marked(profkit, software, faults):
    flags = ("--mode", "dcache", "--level", "inst", "--sort", "l1", "-c", PERIOD)
    items = profkit.json("cachemiss", *flags, "--", faults, env=software)["items"]
    stores = [item for item in items if item["func"] == "touch_pages" and item["self"][1]]
    assert len({item["addr"] for item in stores}) == 1
    assert sorted(item["self"][1] for item in stores) == pytest.approx(PAGES, rel=0.05)
    assert not any(any(item["few_samples"]) for item in stores)
    assert any(any(item["few_samples"]) for item in items)


def test_it_attaches_to_a_process(profkit, software, program, spawn):
    process = spawn(program("spin.c"), "1000")
    report = profkit.json("cachemiss", "-p", process.pid, "-d", "500ms", env=software)
    assert (report["items"][0]["pid"], report["items"][0]["func"]) == (process.pid, "hot")
    assert [row["pid"] for row in report["counters"]] == [None, process.pid]


def test_samples_can_be_charged_to_the_nearest_named_caller(profkit, software, program):
    spin = program("spin.c")
    run("objcopy", "--strip-all", "--keep-symbol=mid", spin, "spin")
    plain = profkit.json("cachemiss", "--", "./spin", "0.3", env=software)
    charged = profkit.json("cachemiss", "--charge-named", "--", "./spin", "0.3", env=software)
    assert plain["items"][0]["func"].startswith("spin+0x") and charged["items"][0]["func"] == "mid"


@pytest.mark.parametrize("mode, role", [("icache", "l1i-refill"), ("dcache", "l1d-refill")])
def test_the_ready_pipelines_run(profkit, software, faults, mode, role):
    flags = ("--set", f"cachemiss.period={PERIOD}")
    text = profkit("run", CONFIGS / f"{mode}.yaml", *flags, "--", faults, env=software).stdout
    assert role in text and "touch_pages" in text and "software (pmu-software)" in text


def test_the_table_can_be_made_from_a_recording(profkit, software, faults):
    events = "cpu-clock/freq=999/,l1d-refill,l1d-access"
    profkit("record", "-e", events, "-c", PERIOD, "--", faults, env=software)
    report = profkit.json("cachemiss", "--mode", "dcache", "--sort", "l1", "-i", "perf.data")
    assert report["items"][0]["func"] == "touch_pages"
    assert report["events"][1]["source"] == "minor-faults"
    rate = report["items"][0]["metrics"][position(report["metrics"], "l1d-miss-rate")]
    assert rate == pytest.approx(100, abs=10)


def test_a_recording_may_have_perfs_names(profkit, faults):
    need("perf")
    events = f"cpu-clock:u,page-faults/name=L1-dcache-load-misses,period={PERIOD}/u"
    run("perf", "record", "-N", "-o", "perf.data", "-e", events, "--", faults)
    report = profkit.json("cachemiss", "--mode", "dcache", "--sort", "l1", "-i", "perf.data")
    assert report["items"][0]["func"] == "touch_pages"


def test_stat_uses_the_tables_roles_and_metrics(profkit, software, faults):
    report = profkit.json("stat", "-e", "minor-share", "--", faults, env=software)
    assert [event["name"] for event in report["events"]] == ["l1d-refill", "page-faults"]
    assert report["metrics"][0]["value"] == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    "machine, reason",
    [
        (cpuinfo({"vendor_id": "Virtual"}), "no hardware counters"),
        (MACHINES["core-i7-5600u"], "no event table serves this CPU (GenuineIntel, family 6"),
    ],
)
def test_without_cache_events_it_fails_before_the_command_runs(profkit, machine, reason):
    result = profkit("cachemiss", "--", "touch", "ran", env=on_machine(machine), status=None)
    assert result.returncode != 0 and not Path("ran").exists()
    assert reason in result.stderr and "--simulate" in result.stderr


def test_cache_collects_options_stand_for_flags_of_ours(profkit):
    Path("cache_collect").symlink_to(profkit.path)
    for theirs, ours in {
        "-p 1,2": "-p 1,2 -d 10 -F 1000",
        "-p 1 -m dcache -l inst -o l1": "-p 1 -d 10 -F 1000 --mode dcache --level inst --sort l1",
        "--pid=1 --duration 2 --frequency 99 --summary 5 --interval 2000": "-p 1 -d 2 -F 99",
    }.items():
        result = run("./cache_collect", *theirs.split(), "--print-pipeline")
        expected = profkit("cachemiss", *ours.split(), "--print-pipeline")
        assert sorted(result.stdout.splitlines()) == sorted(expected.stdout.splitlines())
        assert result.stderr.count("is ignored: ") == 2 * ("--summary" in theirs)
    for line, message in {
        "-d 2": "give -p PIDS",
        "-p 1 -F 99": "cache_collect has no option -F",
        "-p 1 -l line": "cache_collect -l: 'line' is not one of inst",
        "-p 1 -m dcache -b all": "drop -m dcache",
    }.items():
        assert message in profkit("cache-collect", *line.split(), status=2).stderr


def test_cache_collect_writes_bolt_files_for_each_process(profkit, software, program, spawn):
    pids = [spawn(program(name), 1000).pid for name in ("spin.c", "shares.c")]
    flags = ("-p", ",".join(map(str, pids)), "-d", 1, "-b", "all")
    tables = profkit("cache-collect", *flags, env=software).stdout
    assert all(str(pid) in tables for pid in pids)
    for pid, own, other in zip(pids, ("hot", "sixty"), ("sixty", "hot")):
        (path,) = Path().glob(f"{pid}_????????_??????_cycles.txt")
        header, *lines = path.read_text().splitlines()
        names = {line.split()[1].split("/")[0] for line in lines}
        assert header.startswith("no_lbr ") and own in names and other not in names
