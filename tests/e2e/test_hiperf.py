"""`profkit hiperf`: hiperf's command lines, its control verbs and pipes, and its JSON."""

import json
import os
import platform
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import cpu_seconds, run, share, wait_until

RECORD = "record -o perf.data -d 10000 --call-graph none --cpu-limit 25"
AT_4000 = f"{RECORD} --default-frequency 4000"
COUNTS = "stat -d 10000 -e sw-task-clock"
REPORT = "report --relative -i perf.data"
ROWS = f"{REPORT} --sort comm,pid,tid,dso,func"

TARGETS = {
    "-a": "-a",
    "-p 1,2": "-p 1,2",
    "-t 3": "-t 3",
    "-a -c 0,1": "-a -C 0,1",
    "--app web": "--name web --wait-limit 20s",
    "--app web --restart": "--name web --wait-limit 20s --restart",
    "-p 1 --no-inherit": "-p 1 --no-inherit",
    "-a -d 0.5": "-a -d 0.5",
    "ls -a -f": "-- ls -a -f",
    "-a -g hw-cpu-cycles,0x8:u -g 0x11": "-a -e {hw-cpu-cycles,0x8:u} -e {0x11}",
}
SAME = {
    "list": "list",
    "list tp": "list tp",
    **{f"stat -e sw-task-clock {theirs}": f"{COUNTS} {ours}" for theirs, ours in TARGETS.items()},
    "stat -e sw-task-clock -a -i 500 --per-core -o n": f"{COUNTS} -a -I 500 --per cpu -o n",
    "stat -e sw-task-clock -p 1 --per-thread": f"{COUNTS} -p 1 --per thread",
    **{f"record -o perf.data {theirs}": f"{AT_4000} {ours}" for theirs, ours in TARGETS.items()},
    **{
        f"record -o perf.data -a {theirs}": f"{ours} -a"
        for theirs, ours in {
            "--exclude-hiperf --exclude-tid 7": f"{AT_4000} --exclude-self --exclude-tids 7",
            "--exclude-thread a --exclude-process b": f"{AT_4000} --exclude-threads a"
            " --exclude-processes b",
            "-f 100": f"{RECORD} -F 100",
            "-f100": f"{RECORD} -F 100",
            "--period=5": f"{RECORD} -c 5",
            "-e sched:sched_switch --raw-data": f"{AT_4000} -e sched:sched_switch --raw-data",
            "-e sw-cpu-clock:u": f"{AT_4000} -e sw-cpu-clock:u",
            "--add-counter sw-page-faults": f"{AT_4000} --add-counter sw-page-faults",
            "--offcpu --clockid clock_tai": f"{AT_4000} --offcpu -k tai",
            "-j any_call,u": f"{AT_4000} -j any_call,u",
            "-s fp": f"{AT_4000} --call-graph fp",
            "--call-stack dwarf,8192": f"{AT_4000} --call-graph dwarf,8192",
            "--disable-unwind --symbol-dir d": f"{AT_4000} --keep-stacks --symbol-dir d",
            "--cpu-limit 50 --data-limit 1M": f"{AT_4000} --cpu-limit 50 --max-size 1M",
            "-m 16 -z": f"{AT_4000} --ring-size {16 * os.sysconf('SC_PAGESIZE')} -z",
            "--control prepare --backtrack": f"{AT_4000} --backtrack 10 --no-remind",
            "--control prepare --backtrack --backtrack-sec 5": f"{AT_4000} --backtrack 5"
            " --no-remind",
        }.items()
    },
    "dump -i perf.data -o d --head": "dump -i perf.data -o d --parts header,attrs",
    "dump -d -f": "dump --parts records --parts features",
    "dump --proto perf.proto": "dump -i perf.proto",
    "report": ROWS,
    "report -i b --sort dso": "report --relative -i b --sort dso",
    "report -o r --symbol-dir d --hide_count": f"{ROWS} -o r --symbol-dir d --hide-count",
    "report --limit-percent 1": f"{ROWS} --limit-percent 1",
    "report -s --call-stack-limit-percent 2": f"{ROWS} -g --call-stack-limit-percent 2",
    "report --comms a --pids 1 --tids 2": f"{ROWS} --comms a --pids 1 --tids 2",
    "report --dsos a --funcs b": f"{ROWS} --dsos a --funcs b",
    "report --branch --from_dsos a --from_funcs b": f"{REPORT} -b --from-dsos a --from-funcs b",
    "report --json": f"{ROWS} -f hiperf-json",
    "report --proto": f"{ROWS} -f hiperf",
    "report --diff b": "diff perf.data b --shares --relative --sort comm,dso,func",
}
IGNORED = [
    "record --chkms 5",
    "record --kernel-callchain",
    "record --callchain-useronly",
    "record --delay-unwind",
    "record --disable-callstack-expand",
    "record --dedup_stack",
    "record --enable-debuginfo-symbolic",
    "record --parallel-symbolic",
    "record --append-smo-data",
    "record --cmdline-size 1024",
    "dump --sympath d",
    "list --nodebug",
    "list --mixlog",
    "list --logtag a",
    "list --hilog",
]


def pipeline_of(profkit, command, *words):
    """The printed pipeline's lines, in an order that does not depend on that of the flags."""
    head = 2 if command == "hiperf" else 1
    words = (command, *words)
    return sorted(profkit(*words[:head], "--print-pipeline", *words[head:]).stdout.splitlines())


@pytest.fixture
def hiperf(profkit, workdir):
    """Runs profkit through a link of that name. Its sessions are this test's own."""
    Path("hiperf").symlink_to(profkit.path)
    env = os.environ | {"TMPDIR": "."}
    yield lambda *words, **options: run("./hiperf", *words, env=env, **options)
    for command in ("record", "stat"):
        run("./hiperf", command, "--control", "stop", env=env, status=None)


def test_each_option_stands_for_flags_of_ours(profkit):
    for theirs, ours in SAME.items():
        translated = pipeline_of(profkit, "hiperf", *theirs.split())
        assert translated == pipeline_of(profkit, *ours.split()), theirs


def test_what_has_no_meaning_here_is_noted_and_changes_nothing(profkit):
    for line in IGNORED:
        command, option, *_ = line.split()
        result = profkit("hiperf", *line.split(), "--print-pipeline")
        assert re.search(f"hiperf {command} {option} is ignored: \\S", result.stderr)
        assert result.stdout == profkit("hiperf", command, "--print-pipeline").stdout


def test_every_option_in_its_help_is_used_by_a_test(profkit):
    options = set(re.findall(r"(?<=^  )-[\w-]+", profkit("hiperf", "--help").stdout, re.M))
    assert len(options) > 60
    assert options <= set(re.findall(r"-[\w-]+", Path(__file__).read_text()))


@pytest.mark.parametrize(
    "line, message",
    [
        ("record -F 99 -a", "hiperf record has no option -F"),
        ("record --exclude-hiper", "hiperf record has no option.*did you mean --exclude-hiperf"),
        ("recrod -a", "hiperf has no command 'recrod'"),
        ("", "usage: hiperf"),
        ("record -a -f", "hiperf record -f needs a value"),
        ("record -a -f 100001", "hiperf record -f: '100001' is not a number from 1 to 100000"),
        ("record -a -d 1s", "hiperf record -d: '1s' is not a number"),
        ("record -a --clockid tai", "not one of .*clock_tai"),
        ("record -a --backtrack", "add --control prepare"),
        ("record -a --pipe_input 0", "go together"),
        ("record -a --pipe_input 0 --pipe_output 99", "descriptor 99 is not open"),
        ("stat --control pause", "not one of prepare, start, stop"),
        ("dump --elf a", "hiperf dump --elf: .*readelf"),
        ("dump --export 1", "hiperf dump --export: .*--unwind-again"),
        ("report --sort count", "count"),
        ("report --diff b --json", "cannot hold --diff"),
        ("report --diff b --proto", "cannot hold --diff"),
        ("report extra", "hiperf report takes no argument 'extra'"),
    ],
)
def test_a_mistake_names_the_tool(profkit, line, message):
    assert re.search(message, profkit("hiperf", *line.split(), status=2).stderr)
    assert not os.listdir()


def test_arms_raw_events_are_only_for_arm(profkit):
    words = (
        "hiperf",
        "stat",
        "-a",
        "-e",
        "raw-l1-dcache-refill:u,raw-sample-pop",
        "--print-pipeline",
    )
    if platform.machine() == "aarch64":
        assert "r3/name=raw-l1-dcache-refill-u/u,sample_pop" in profkit(*words).stdout
    else:
        assert "raw-l1-dcache-refill is one of Arm's" in profkit(*words, status=2).stderr


@pytest.mark.root
def test_the_lines_of_its_readme_run(hiperf, program, spawn):
    spawn("taskset", "-c", "0", program("spin.c"), 1000)
    assert "instructions" in hiperf("list", "hw").stdout
    counts = hiperf("stat", "-d", 0.3, "-c", 0).stdout
    assert re.search(r"\d ms +sw-task-clock", counts) and "hw-branch-misses" in counts
    assert "sample: " in hiperf("record", "-d", 0.5, "-a", "--verbose", "-o", "perf.data").stderr
    rows = hiperf("report", "--limit-percent", 1).stdout
    assert re.search(r"Thread +Pid +Tid +Module +Function", rows) and " inl" in rows
    assert min(map(float, re.findall(r"^ *([\d.]+)%", rows, re.M))) >= 1
    assert "SAMPLE" in hiperf("dump", "-d").stdout.upper()


@pytest.mark.parametrize("faults", ["sw-page-faults", "page-faults"])
def test_the_default_frequency_is_not_for_events_that_come_in_bursts(hiperf, profkit, faults):
    hiperf("record", "-o", "perf.data", "-e", f"sw-cpu-clock,{faults}", "true")
    rates = re.findall(r"\b(?:period|frequency) \d+", profkit("dump").stdout)
    assert rates[:2] == ["frequency 4000", "period 7"]


def test_logs_help_and_reports_after_a_run(hiperf, program):
    words = ("record", "-o", "a.data", "-s", "dwarf", "--report", "--dumpoptions")
    result = hiperf("--logpath", "log", "--debug", *words, program("spin.c"), 0.2)
    assert re.search(r"frequency: .?4000.*\bmid\b", result.stdout, re.S)
    assert "a.data" in Path("log").read_text()
    assert "debug:" in hiperf("--much", "report", "-i", "a.data").stderr
    for words in (("--help", "dump"), ("help", "dump"), ("dump", "-h")):
        assert "--head" in (text := hiperf(*words).stdout) and "--offcpu" not in text
    assert "inl" in hiperf("report", "-i", "a.data", "--diff", "a.data", "-s").stdout


def spin_for(process, seconds):
    until = cpu_seconds(process.pid) + seconds
    wait_until(lambda: cpu_seconds(process.pid) >= until, "the target to run")


def observed_seconds(profkit, path):
    return profkit.json("report", "-i", path)["events"][0]["total"] / 1e9


class Stopwatch:
    """Bounds the CPU time that a process used while a run was on."""

    def __init__(self, process):
        self.process, self.least, self.most = process, 0, 0

    def span(self, begin, end):
        before = cpu_seconds(self.process.pid)
        begin()
        spin_for(self.process, 0.3)
        end()
        self.least += 0.3
        self.most += cpu_seconds(self.process.pid) - before
        spin_for(self.process, 0.4)

    def allows(self, seconds):
        return 0.85 * self.least < seconds < 1.1 * self.most + 0.02


@pytest.mark.sampled
def test_control_steers_a_run_in_the_background(profkit, hiperf, program, spawn):
    def verb(name, **options):
        return lambda: hiperf("record", "--control", name, **options)

    assert "no run is prepared" in verb("start", status=1)().stderr
    target = spawn(program("spin.c"), 1000)
    prepare = ("record", "--control", "prepare", "-e", "sw-cpu-clock", "-o", "a.data")
    assert "no process" in hiperf(*prepare, "-p", 2**22 + 1, status=1).stderr
    hiperf(*prepare, "-p", target.pid)
    assert "prepared already" in hiperf(*prepare, "-p", target.pid, status=1).stderr
    spin_for(target, 0.4)
    watch = Stopwatch(target)
    watch.span(verb("start"), verb("pause"))
    watch.span(verb("resume"), verb("stop"))
    assert watch.allows(observed_seconds(profkit, "a.data"))
    assert "no run is prepared" in verb("stop", status=1)().stderr


def test_stat_prints_its_counts_at_stop(hiperf, program, spawn):
    target = spawn(program("spin.c"), 1000)
    hiperf("stat", "--control", "prepare", "-p", target.pid)
    hiperf("stat", "--control", "start")
    spin_for(target, 0.1)
    assert re.search(r"[1-9].* m?s +sw-task-clock", hiperf("stat", "--control", "stop").stdout)


def test_a_run_that_ends_by_itself_is_still_stopped(profkit, hiperf, program, spawn):
    target = spawn(program("spin.c"), 1000)
    hiperf("record", "--control", "prepare", "-p", target.pid, "-d", 0.2, "-o", "a.data")
    hiperf("record", "--control", "start")
    wait_until(lambda: not list(Path().glob("*/record.sock")), "the run to end")
    assert "the run has ended" in hiperf("record", "--control", "pause", status=1).stderr
    assert "wrote" in hiperf("record", "--control", "stop").stderr
    assert profkit.json("report", "-i", "a.data")["events"][0]["samples"]


def test_backtrack_saves_under_the_name_that_was_prepared(profkit, hiperf, program, spawn):
    target = spawn(program("spin.c"), 1000)
    hiperf("record", "--control", "prepare", "--backtrack", "-p", target.pid, "-o", "a.data")
    hiperf("record", "--control", "start")
    for _ in range(2):
        spin_for(target, 0.2)
        hiperf("record", "--control", "output")
    hiperf("record", "--control", "stop")
    assert sorted(map(str, Path().glob("a.*"))) == ["a.data", "a.data.old"]
    first, second = (profkit.json("report", "-i", name) for name in ("a.data.old", "a.data"))
    assert 0 < first["events"][0]["total"] < second["events"][0]["total"]


@pytest.mark.sampled
@pytest.mark.parametrize("ending", ["STOP", None])
def test_its_client_is_answered_on_pipes(profkit, program, spawn, ending):
    target = spawn(program("spin.c"), 1000)
    (theirs_in, to), (answers, theirs_out) = os.pipe(), os.pipe()
    flags = f"-e sw-cpu-clock -o a.data --pipe_input {theirs_in} --pipe_output {theirs_out}"
    command = (profkit.path, "hiperf", "record", "-p", target.pid, *shlex.split(flags))
    options = {"pass_fds": (theirs_in, theirs_out), "env": os.environ | {"TMPDIR": "."}}
    recorder = spawn(*command, stderr=subprocess.DEVNULL, **options)
    os.close(theirs_in)
    os.close(theirs_out)

    def says(line, answer=b"OK\n"):
        def say():
            os.write(to, f"{line}\n".encode())
            assert os.read(answers, 16) == answer

        return say

    for say in (says("CHECK"), says("OUTPUT", b"FAIL\n"), says("DANCE", b"FAIL\n")):
        say()
    watch = Stopwatch(target)
    watch.span(says("START"), says("PAUSE"))
    watch.span(says("RESUME"), says("PAUSE"))
    says(ending or "OUTPUT_CHECK")()
    os.close(to)
    assert recorder.wait() == 0
    assert watch.allows(observed_seconds(profkit, "a.data"))


def paths_of(node, names, above=()):
    """The self weight of each path of a call tree."""
    assert node["subEvents"] == node["selfEvents"] + sum(n["subEvents"] for n in node["callStack"])
    path = above if node["symbol"] == -1 else (*above, names[node["symbol"]])
    paths = {path: node["selfEvents"]} if node["selfEvents"] else {}
    for child in node["callStack"]:
        paths |= paths_of(child, names, path)
    return paths


def test_its_json_has_known_sums_and_exact_names(script):
    odd = 'operator""_k\\'
    profile = script("main", "walk", odd)
    profile.sample("main;walk;walk", weight=5).sample("main;walk;walk", weight=5)
    profile.sample(f"main;walk;{odd}", weight=7).sample("main", weight=1, tid=9)
    report = json.loads(profile.text("--set", "hiperf-json.output=-", exporter="hiperf-json"))
    names = {int(number): entry["symbol"] for number, entry in report["SymbolMap"].items()}
    (event,) = report["recordSampleInfo"]
    (process,) = event["processes"]
    assert (report["totalRecordSamples"], event["eventCount"], process["eventCount"]) == (4, 18, 18)
    assert set(report["threadNameMap"]) == {str(thread["tid"]) for thread in process["threads"]}
    thread = max(process["threads"], key=lambda thread: thread["eventCount"])
    assert (thread["eventCount"], thread["sampleCount"]) == (17, 3)
    (library,) = thread["libs"]
    counts = {names[function["symbol"]]: function["counts"] for function in library["functions"]}
    assert counts == {"main": [0, 0, 17], "walk": [2, 10, 17], odd: [1, 7, 7]}
    stacks = {("main", "walk", "walk"): 10, ("main", "walk", odd): 7}
    assert paths_of(thread["CallOrder"], names) == stacks
    assert paths_of(thread["CalledOrder"], names) == {k[::-1]: v for k, v in stacks.items()}


def test_its_json_of_its_own_recording_agrees_with_ours(profkit, shared):
    recording = shared / "corpus" / "hiperf-arm64-fp-callchain.data"
    profkit("hiperf", "report", "-i", recording, "--json")
    theirs, ours = json.loads(Path("perf.json").read_text()), profkit.json(
        "report", "-i", recording
    )
    assert list(theirs) == [
        *("deviceTime", "deviceType", "osVersion", "deviceCommandLine", "processNameMap"),
        *(
            "threadNameMap",
            "recordSampleInfo",
            "totalRecordSamples",
            "symbolsFileList",
            "SymbolMap",
        ),
    ]
    event = theirs["recordSampleInfo"][0]
    assert theirs["totalRecordSamples"] == sum(event["samples"] for event in ours["events"])
    hottest = ours["items"][0]["func"]
    weight = sum(
        function["counts"][1]
        for process in event["processes"]
        for thread in process["threads"]
        for library in thread["libs"]
        for function in library["functions"]
        if theirs["SymbolMap"][str(function["symbol"])]["symbol"] == hottest
    )
    assert 100 * weight / event["eventCount"] == pytest.approx(share(ours, hottest))
