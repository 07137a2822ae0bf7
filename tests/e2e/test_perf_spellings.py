"""perf's command lines in profkit's own commands, and the outputs that are in perf's layout."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import TIMEOUT, need, run
from script import COUNTED, UNSUPPORTED, column

PAGE = os.sysconf("SC_PAGESIZE")
COMMANDS = ["record", "stat", "top", "report", "script", "annotate", "diff", "list"]
CSV = "stat -o /dev/stderr -f perf-stat"

SAME = {
    "record --freq=99 --all-cpus": "record -F 99 -a",
    "record --count 5 -m 16 ls": f"record -c 5 --ring-size {16 * PAGE} ls",
    "record --mmap-pages=1M ls": f"record --ring-size {1 << 20} ls",
    "record -sTN --sample-cpu ls -s": "record -- ls -s",
    "record --switch-events ls": "record --offcpu --sampler perf ls",
    "record --off-cpu -k mono ls": "record --offcpu -k monotonic ls",
    "record --clockid CLOCK_MONOTONIC_RAW ls": "record -k monotonic_raw ls",
    "record --all-user -iR -z3 ls": "record --no-kernel --no-inherit --raw-data -z ls",
    "record -d ls": "record --data-addresses ls",
    "record -dag -d 2": "record --data-addresses -a -g --duration 2",
    "record --per-thread ls": "record --no-inherit ls",
    "record --period ls": "record ls",
    "record -s --period 7 --name -s": "record -c 7 --name=-s",
    "record -N df -h": "record -- df -h",
    "stat -d ls": "stat --detail 1 ls",
    "stat -d du -d 1": "stat --detail 1 -- du -d 1",
    "stat -dd -d -d -a": "stat --detail 3 -a",
    "stat -d -a -d 5": "stat --detail 1 -a --duration 5",
    "stat -d -f json -o n ls": "stat -f json -o n --detail 1 ls",
    "stat -x, ls": f"{CSV} --separator , ls",
    "stat -o n -x ' ' ls": "stat -f perf-stat -o n --separator ' ' ls",
    "stat -j --interval-print 50 --summary ls": f"{CSV} --json -I 50 --summary ls",
    "stat -M ipc --timeout 20 --no-aggr -a": "stat -e ipc -d 20ms -A -a",
    "top": "top -a",
    "top -K -i -g --call-graph fp,graph -p 1": "top --no-kernel --no-inherit --stacks fp -p 1",
    "report --stdio -n -f": "report",
    "report -f -i a -f json": "report -i a -f json",
    "report -s comm,dso,sym": "report -s comm -s dso -s func",
    "report -F overhead,symbol": "report -s func",
    "report --sort +cpu": "report -s comm,dso,func -s cpu",
    "report -g graph,2,caller": "report -g --call-stack-limit-percent 2",
    "report --call-graph --stdio": "report -g",
    "report -g none": "report --no-call-stack",
    "report -g a --stdio": "report -g a",
    "report -c a -d b -S c -C 0": "report --comms a --dsos b --funcs c --cpus 0",
    "report --percentage relative --group": "report --relative --combined",
    "report --symfs d -k e/vmlinux": "report --symbol-dir d --symbol-dir e/.",
    "report -D -i a": "dump -i a",
    "report --tui": "top -i perf.data",
    "script -f -F comm,pid --max-stack 2": "script -F comm,pid --max-stack 2",
    "annotate --stdio -s time": "annotate time",
    "diff -c delta -C sh a b": "diff --shares --comms sh a b",
    "diff -f -o n a b": "diff -o n a b",
}


def pipeline(profkit, line):
    command, *words = shlex.split(line)
    return profkit(command, "--print-pipeline", *words).stdout


@pytest.mark.parametrize("theirs", SAME)
def test_a_line_of_perfs_stands_for_one_of_ours(profkit, theirs):
    assert sorted(pipeline(profkit, theirs).splitlines()) == sorted(
        pipeline(profkit, SAME[theirs]).splitlines()
    )


def test_the_highest_frequency_is_the_kernels_limit(profkit):
    # The kernel may lower it at any moment, and never raises it.
    limit = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    before = int(limit.read_text())
    chosen = int(re.search(r"frequency: (\d+)", pipeline(profkit, "record -F max ls"))[1])
    assert int(limit.read_text()) <= chosen <= before


def test_top_observes_everything_only_if_nothing_is_chosen(profkit):
    for target in ("-p 1", "ls", "--name ls", "-i a", "--set target.pids=1"):
        assert "system" not in pipeline(profkit, f"top {target}")


@pytest.mark.parametrize(
    "line, words",
    [
        ("record --overwrite -a", "perf record --overwrite: --backtrack TIME"),
        ("record -D -1 ls", "--control SOCKET --paused"),
        ("record -m lots ls", "perf record -m: 'lots' is not a number of pages"),
        ("record -a -m", "perf record -m: it needs a value"),
        ("record -s --bogus ls", "record has no flag --bogus"),
        ("stat -d 5x ls", "-d: duration: expected a duration"),
        ("report --stdio=1", "it takes no value"),
        ("report --stdio --childen", "did you mean --children?"),
        ("report --sort sym,parent", "parent: --focus REGEX"),
        ("report -g folded", "-f folded"),
        ("script -s mine.py", "-f jsonl"),
        ("script report flamegraph", "svg"),
        ("top -z", "--half-life"),
        ("diff", "there is no perf.data.old"),
        ("sched latency", "--offcpu"),
    ],
)
def test_what_cannot_be_honoured_says_what_to_use(profkit, workdir, line, words):
    assert words in profkit(*line.split(), status=2).stderr
    assert not list(workdir.iterdir())


def test_an_ignored_option_is_told_of_once(profkit):
    line = ["record", "--print-pipeline", "--no-buffering", "ls"]
    assert profkit(*line).stderr.count("perf record --no-buffering is ignored: ") == 1
    assert profkit("-q", *line).stderr == ""


def test_other_lines_do_not_load_the_plugin(profkit):
    def loads(line):
        command, *words = line.split()
        env = {**os.environ, "LD_DEBUG": "files"}
        return "commands/perf.so" in profkit(command, "--print-pipeline", *words, env=env).stderr

    Path("a").touch()
    assert loads("report --stdio")
    for line in (
        "record -d 1 -k tai -a",
        "stat -p 1 ls",
        "report -g a -s dso",
        "top",
        "hiperf list",
    ):
        assert not loads(line), line


def test_the_tables_are_printed_apart_from_the_help(profkit):
    assert re.search(r"--off-cpu +Stands for --offcpu\.", profkit("perf", "record").stdout)
    assert "--off-cpu" not in profkit("record", "--help").stdout
    assert re.search(r"^  sched +use ", profkit("perf").stdout, re.M)
    for command in COMMANDS:
        terms = re.findall(r"^  (?:-\w, )?(--[\w-]+)", profkit("perf", command).stdout, re.M)
        assert terms and len(terms) == len(set(terms))


# ---- Against the installed perf ----

# Values that the option takes, by its long name. Any other gets 1.
VALUES = {
    "--branch-filter": "any",
    "--call-graph": "none",
    "--clockid": "mono",
    "--compute": "delta",
    "--fields": "comm",
    "--percentage": "relative",
    "--sort": "sym",
    "--time": "1,2",
    "--vmlinux": "vmlinux",
}


def options_of_perf(command):
    """The words of each use of an option that perf's help has, by each of its names."""
    result = run("perf", command, "-h", status=None)
    pattern = r"^    (?:(-\w),? )? *(--[\w-]+)?(\[=| <)?"
    for letter, name, value in re.findall(pattern, result.stdout + result.stderr, re.M):
        for spelling in filter(None, (letter, name)):
            yield [spelling, VALUES.get(name, "1")] if value == " <" else [spelling]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_perf_is_taken_or_refused_with_advice(profkit, command):
    need("perf")
    Path("vmlinux").touch()
    uses = list(options_of_perf(command))
    listed = set(run("perf", command, "--list-opts", status=None).stdout.split())
    assert len(uses) > 5
    uses += [[hidden] for hidden in listed - {use[0] for use in uses}]
    launches = command in ("record", "stat", "top")
    rest = ["--", "true"] if launches else ["--", "a", "b"] if command == "diff" else []
    for use in uses:
        result = profkit(command, "--print-pipeline", *use, *rest, status=None)
        if result.returncode:
            assert re.search(f"perf {command} {use[0]}: .{{20}}", result.stderr), result.stderr
            assert "takes no value" not in result.stderr and "needs a value" not in result.stderr
        else:
            # A value that was not taken would have become an argument.
            assert not launches or re.search(r"command: \[\W?true\W?\]", result.stdout), use
            assert "inputs: [1]" not in result.stdout or use[0] in ("-i", "--input"), use


def test_every_command_of_perf_exists_or_has_advice(profkit):
    need("perf")
    for command in run("perf", "--list-cmds").stdout.split():
        result = profkit(command, "--help", status=None) if command != "help" else profkit("help")
        assert not result.returncode or f"no `perf {command}`: " in result.stderr


def shape(text):
    """Each line without its figures, which differ from run to run, or their multiples."""
    text = re.sub(r"# started on .*", "# started on", text)
    text = re.sub(r"\d+\.(\d+)", lambda match: "N." + "N" * len(match[1]), text)
    text = re.sub(r"^ +", " ", text, flags=re.M)
    return re.sub(r"[KMG]/sec", "/sec", re.sub(r"\d+", "N", text)).splitlines()


@pytest.mark.root
@pytest.mark.parametrize(
    "flags", ["-x,", "-x; -r2", "-x\\t -a -A", "-x, -o counts", "-x, -I 2000 --summary", "-j"]
)
def test_counts_are_in_perfs_layout(profkit, flags):
    need("perf")
    events = "cpu-clock" if "-a" in flags else "task-clock"
    outputs = []
    for tool in ("perf", profkit.path):
        result = run(tool, "stat", *flags.split(), "-e", f"{events},page-faults", "sleep", 0.01)
        assert result.stdout == ""
        outputs.append(shape(Path("counts").read_text() if "-o" in flags else result.stderr))
    # Intervals between the first and the totals come and go with the load.
    assert outputs[0][:2] == outputs[1][:2] and outputs[0][-2:] == outputs[1][-2:]
    assert len(outputs[0]) == len(outputs[1]) or "-I" in flags


@pytest.mark.root
def test_each_level_of_detail_adds_perfs_events(profkit):
    need("perf")

    def caches(tool, flag):
        lines = run(tool, "stat", flag, "-x;", "true").stderr
        return set(re.findall(r"\b(?:L1-\w+|LLC|[di]TLB)-[a-z-]+", lines))

    # Later versions of perf leave out what the CPU lacks.
    for flag, count in (("-d", 4), ("-dd", 10), ("-ddd", 12)):
        ours = caches(profkit.path, flag)
        assert len(ours) == count and caches("perf", flag) <= ours


@pytest.mark.root
@pytest.mark.large
def test_the_header_has_perfs_lines(profkit):
    need("perf")
    run("perf", "record", "-N", "-o", "perf.data", "-e", "page-faults", "-c", 1, "true")
    theirs = run("perf", "report", "--header-only").stdout.splitlines()
    ours = profkit("report", "--header-only").stdout
    for label in ("hostname", "os release", "perf version", "arch", "nrcpus online", "cmdline"):
        assert re.search(f"^# {label} : .*", ours, re.M)[0] in theirs
    assert "\n# event : name = page-faults, " in ours
    assert all(line.startswith("#") for line in ours.splitlines())
    assert profkit("script", "--header").stdout == ours + profkit("script").stdout


@pytest.mark.root
def test_perf_finds_the_switches_that_were_asked_for(profkit):
    need("perf")
    profkit("record", "--switch-events", "sleep", 0.05)
    assert "PERF_RECORD_SWITCH OUT" in run("perf", "script", "--show-switch-events").stdout


# ---- Meanings ----


@pytest.fixture
def recorded(script):
    """perf.data.old has parse at 1 sample in 10, and perf.data at 9 in 18."""
    for parses in (1, 9):
        profile = script("main", "parse", "lex", "rare")
        for stack in ["main;parse"] * parses + ["main;lex"] * 8 + ["main;rare"]:
            profile.sample(stack, weight=1)
        profile.run(exporter="perfdata")


def test_a_report_is_sorted_limited_and_filtered(profkit, recorded):
    line = "--stdio -n --no-children --sort comm,dso,sym".split()
    assert column(profkit.json("report", *line)) == {"parse": 9, "lex": 8, "rare": 1}
    assert column(profkit.json("report", *line, "--percent-limit", 10)) == {"parse": 9, "lex": 8}
    assert column(profkit.json("report", "--symbols", "lex,rare")) == {"lex": 8, "rare": 1}
    assert re.search(r"50\.00% +9 .* parse", profkit("report", *line).stdout)
    trees = [profkit("report", "-g", value).stdout for value in ("graph,0.5,caller", "0.5", "none")]
    assert [tree.count("<- main") for tree in trees] == [3, 3, 0]


def test_script_prints_the_chosen_fields(profkit, recorded):
    text = profkit("script", "-F", "comm,pid,time,ip,sym", "-S", "rare").stdout
    assert re.fullmatch(r"demo +7 +\d+\.\d{6}: \n\t +\w+ rare\n\t +\w+ main\n\n", text)


def test_annotate_takes_the_function_after_s(profkit, recorded):
    result = profkit("annotate", "--stdio", "-s", "lex")
    assert result.stdout == profkit("annotate", "lex").stdout
    assert "lex" in result.stdout and "parse" not in result.stdout


def test_a_bare_diff_compares_the_last_two_recordings(profkit, recorded):
    whole = profkit("diff", "perf.data.old", "perf.data").stdout
    assert profkit("diff").stdout == whole == profkit("diff", "perf.data").stdout
    assert whole != profkit("diff", "perf.data", "perf.data.old").stdout


def test_list_takes_perfs_names_of_categories(profkit):
    def names(category):
        return {event["name"] for event in profkit.json("list", category)["events"]}

    assert "page-faults" in names("sw") and names("sw") <= names("software")
    assert "cycles" not in names("software")


def test_the_columns_of_known_counts(script):
    profile = script(event="unused")
    events = [("task-clock", "ns"), ("cycles", "count"), ("instructions", "count"), ("a", "count")]
    for number, (name, unit) in enumerate(events, 1):
        profile.add("event", event=number, name=name, unit=unit, flags=COUNTED)
    profile.add("event", event=5, name="b", flags=COUNTED | UNSUPPORTED)
    for name in ("ipc", "mine"):
        profile.add("metric", name=name, numerator="instructions", denominator="cycles", scale=1)
    profile.add("count", event=1, value=2_500_000, enabled=80, running=80, end=10**7)
    profile.add("count", event=2, value=4000, enabled=80, running=20, end=10**7)
    profile.add("count", event=3, value=6000, enabled=80, running=80, end=10**7)
    profile.add("count", event=4, value=0, enabled=80, running=0, end=10**7)
    assert profile.text(exporter="perf-stat").splitlines() == [
        "2.50,msec,task-clock,80,100.00,0.250,CPUs utilized",
        "4000,,cycles,20,25.00,1.600,M/sec",
        "6000,,instructions,80,100.00,1.500,insn per cycle",
        ",,,,,1.500,mine",
        "<not counted>,,a,0,0.00,,",
        "<not supported>,,b,0,100.00,,",
    ]
    lines = profile.text("--set", "perf-stat.json=true", exporter="perf-stat").splitlines()
    assert [json.loads(line)["metric-value"] for line in lines] == [0.25, 1.6, 1.5, 1.5, 0, 0]


@pytest.mark.root
def test_intervals_are_printed_while_the_run_goes_on(profkit, spawn):
    line = ["stat", "-x,", "-I", 20, "-e", "task-clock", "cat"]
    running = spawn(profkit.path, *line, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert re.match(r" *\d+\.\d{9},[^,]+,msec,task-clock,", running.stderr.readline())
    running.communicate(timeout=TIMEOUT)
    assert running.returncode == 0


@pytest.mark.root
@pytest.mark.parametrize("sampler", ["auto", "perf"])
def test_a_command_times_an_attached_recording(profkit, spawn, sampler):
    target = spawn("sleep", TIMEOUT)
    timer = ["sh", "-c", "sleep 0.2; exit 3"]
    profkit("record", "--sampler", sampler, "--offcpu", "-p", target.pid, "--", *timer, status=3)
    assert target.poll() is None
    report = profkit.json("report", "--sort", "pid")
    assert {item["pid"] for item in report["items"]} == {target.pid}
    assert report["sources"][0]["command"] == ["sleep", str(TIMEOUT)]
    assert report["sources"][0]["duration_ns"] >= 2e8


@pytest.mark.root
def test_a_timer_is_not_counted_and_ends_with_the_target(profkit, spawn):
    target = spawn("sleep", TIMEOUT)
    timer = ["sh", "-c", f"kill {target.pid}; exec sleep {2 * TIMEOUT}"]
    result = profkit("stat", "-x,", "--per-thread", "-e", "page-faults", "-p", target.pid, *timer)
    assert re.findall(r"^\w+-(\d+),", result.stderr, re.M) == [str(target.pid)]


def test_perfs_control_pipes_are_a_socket_as_released_and_get_a_warning(profkit):
    result = profkit("record", "--control", "fifo:a,b", "--print-pipeline", "ls")
    assert "fifo:a,b" in result.stdout and "not perf's pipes" in result.stderr


def test_perfs_limit_on_depth_is_taken_as_released_and_gets_a_warning(profkit):
    result = profkit("record", "--call-graph", "fp,1024", "--print-pipeline", "ls")
    assert "stacks: fp" in result.stdout and "--max-stack" in result.stderr
