"""Writing perf.data: profkit reports the same from it, and perf agrees in both directions."""

import json
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import perf_file as perf
from harness import (
    WORKLOADS,
    as_ordinary_user,
    cpu_seconds,
    need,
    run,
    share,
    stack_share,
    wait_until,
)

# An ordinary user's call chains need --user-callchains.
PERF_RECORD = "perf record -o perf.data --no-buildid-cache --no-bpf-event --user-callchains".split()
FORMS = {"file": (), "zstd": ("-z",), "copies": ("--keep-stacks",)}


@pytest.fixture
def shares(program):
    return program("shares.c")


def by_perf(*arguments, **options):
    """The samples and the sum of periods of each function, as perf report has them."""
    report = ("perf", "report", "--stdio", "-q", "--no-children", "-g", "none", "-t", ";")
    rows = run(*report, "-F", "sample,period,sym", *arguments, text=False, **options).stdout
    found = {}
    for row in filter(None, rows.decode().splitlines()):
        samples, period, symbol = row.split(";")
        # Two symbols can have one name, and each has a row.
        name = symbol.strip()[len("[.] ") :]
        earlier = found.get(name, (0, 0))
        found[name] = (earlier[0] + int(samples), earlier[1] + int(period))
    return found


def assert_agreement(report, found, functions):
    event = report["events"][0]
    assert event["samples"] == sum(samples for samples, _ in found.values())
    assert event["total"] == sum(period for _, period in found.values())
    ours = {item["func"]: (item["samples"][0], item["self"][0]) for item in report["items"]}
    assert {name: ours[name] for name in functions} == {name: found[name] for name in functions}


def count_samples(path):
    return sum(kind == 9 for _, kind, _ in perf.walk(Path(path).read_bytes()))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.sampled
def test_perf_agrees_on_our_recordings(profkit, shares, form, piped):
    need("perf")
    command = ("record", "-e", "cpu-clock", *FORMS[form])
    if piped:
        content = profkit(*command, "-o", "-", "--", shares, 0.3, text=False).stdout
        Path("perf.data").write_bytes(content)
        found = by_perf("-i", "-", input=content)
    else:
        profkit(*command, "--", shares, 0.3)
        found = by_perf()
    report = profkit.json("report", "--sort", "func", "--no-inline")
    assert_agreement(report, found, ["sixty", "thirty", "ten"])
    assert share(report, "sixty") == pytest.approx(60, abs=12)


@pytest.mark.parametrize(
    "flags", [*FORMS.values(), ("--sampler", "ptrace")], ids=[*FORMS, "ptrace"]
)
def test_perf_sees_our_stacks(profkit, program, flags):
    need("perf")
    profkit("record", *flags, "--", program("spin.c"), 0.2)
    listing = run("perf", "script", "--no-inline", "-F", "ip,sym").stdout
    stacks = Counter(tuple(sample.split()[1::2][:4]) for sample in listing.split("\n\n"))
    assert stacks.most_common(1)[0][0][:3] == ("hot", "mid", "main")
    assert stacks.most_common(1)[0][0][3] != "hot"


@pytest.mark.parametrize(
    "flags",
    [("-g",), ("--call-graph", "dwarf", "-z"), ("-g", "--threads"), ("-o", "-")],
    ids=["fp", "dwarf-zstd", "threads", "pipe"],
)
def test_we_agree_on_perfs_recordings(profkit, shares, flags):
    need("perf")
    content = run(*PERF_RECORD, "-e", "cpu-clock", *flags, "--", shares, 0.3, text=False).stdout
    if content:
        Path("perf.data").write_bytes(content)
    report = profkit.json("report", "--sort", "func", "--no-inline")
    assert_agreement(report, by_perf(), ["sixty", "thirty", "ten"])


def test_varying_periods_keep_both_count_and_sum(profkit, program):
    need("perf")
    run(*PERF_RECORD, "-e", "page-faults,cpu-clock", "-F", 997, "--", program("fault_phases.c"))
    report = profkit.json("report", "--sort", "func", "--no-inline")
    assert [(event["unit"], event["samples"] > 0) for event in report["events"]] == [
        ("count", True),
        ("ns", True),
    ]
    run(*PERF_RECORD, "-e", "page-faults", "-F", 997, "--", program("fault_phases.c"))
    report = profkit.json("report", "--sort", "func", "--no-inline")
    assert_agreement(report, by_perf(), ["burst"])
    assert report["events"][0]["total"] > 5 * report["events"][0]["samples"]


@pytest.mark.root
def test_running_processes_are_named_in_a_system_wide_recording(profkit, program, spawn):
    need("perf")
    running = spawn(program("spin.c"), 100)
    run(*PERF_RECORD, "-a", "-g", "-e", "cpu-clock", "--", program("shares.c"), 0.3)
    report = profkit.json("report", "--pids", running.pid, "--no-inline", "--sort", "comm,func")
    assert (report["items"][0]["comm"], report["items"][0]["func"]) == ("spin", "hot")


@pytest.mark.root
@pytest.mark.sampled
def test_perfs_switch_samples_show_where_a_program_waits(profkit, program):
    need("perf")
    events = ("-e", "cpu-clock,cs/period=1/", "--switch-events", "--call-graph", "dwarf")
    slept = float(run(*PERF_RECORD, *events, "--", program("nap.c"), 0.1, 0.5).stdout)
    stacks = profkit.folded("report", "--event", "off-cpu")
    asleep = sum(
        weight for frames, weight in stacks.items() if "main" in frames and "usleep" in frames
    )
    assert asleep == pytest.approx(slept * 1e9, rel=0.1)


def test_perf_names_a_process_that_we_attached_to(profkit, program, spawn):
    need("perf")
    profkit("record", "-p", spawn(program("spin.c"), 100).pid, "-d", 0.4)
    assert_agreement(profkit.json("report", "--sort", "func", "--no-inline"), by_perf(), ["hot"])


@pytest.mark.root
@pytest.mark.parametrize(
    "output, flags", [("perf.data", []), ("-", []), ("perf.data", ["--no-raw-data"])]
)
def test_perf_opens_our_tracepoints(profkit, output, flags):
    need("perf", "unshare")
    mount = 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"'
    with_tracefs = ("unshare", "-m", "sh", "-c", mount, "sh")
    if run(*with_tracefs, "true", status=None).returncode:
        pytest.skip("cannot mount tracefs")
    record = (profkit.path, "record", "-e", "sched:sched_process_exec", *flags, "-o", output)
    content = run(*with_tracefs, *record, "--", "sh", "-c", "/bin/true; :", text=False).stdout
    report = run("perf", "report", "--stdio", "-i", output, input=content, text=False).stdout
    assert b"of event 'sched:sched_process_exec'" in report
    listing = run("perf", "script", "-i", output, input=content, text=False).stdout
    assert (b"filename=/bin/true" in listing) != bool(flags)


@pytest.mark.large
def test_perf2bolt_reads_our_samples(profkit, program):
    need("perf", "perf2bolt-19")
    binary = program("shares.c", "-O2", "-Wl,-q")
    profkit("record", "--call-graph", "none", "--", binary, 0.3)
    os.symlink(shutil.which("perf2bolt-19"), "perf2bolt")
    run("./perf2bolt", "-nl", "-p", "perf.data", "-o", "out.fdata", binary)
    counts = Counter()
    for line in Path("out.fdata").read_text().splitlines()[1:]:
        counts[line.split()[1]] += int(line.split()[3])
    report = profkit.json("report", "--sort", "func", "--no-inline")
    assert counts["sixty/1"] == report["items"][0]["samples"][0]


@pytest.mark.large
def test_perf2bolt_reads_our_branches_even_beside_stacks(profkit, program):
    need("perf", "perf2bolt-19", "objdump")
    binary = program("spin.c", "-O2", "-no-pie", "-Wl,-q")
    call = re.search(
        r"(\w+):\s+(?:call|bl)\s+(\w+) <mid>",
        run("objdump", "-d", "--no-show-raw-insn", binary).stdout,
    )
    source, target = int(call[1], 16), int(call[2], 16)
    taken = perf.sample(5, (target, source + 5), more=perf.words(1, source, target, 2))
    page = target & ~0xFFF
    mapping = perf.mmap(str(binary), page, length=0x1000, offset=page - perf.TEXT)
    events = [perf.event("cycles", perf.HARDWARE, fields=perf.USUAL | perf.BRANCHES)]
    Path("theirs").write_bytes(perf.file([perf.comm("spin"), mapping, *[taken] * 9], events))
    profkit("report", "-i", "theirs", "-f", "perfdata", "-o", "perf.data")
    os.symlink(shutil.which("perf2bolt-19"), "perf2bolt")
    run("./perf2bolt", "-p", "perf.data", "-o", "out.fdata", binary)
    assert re.search(r"^1 main \w+ 1 mid 0 0 9$", Path("out.fdata").read_text(), re.MULTILINE)
    assert profkit.folded("report") == {("spin", "main", "mid"): 9}


@pytest.mark.parametrize("flags", [(), ("-O2", "-g", "-Wl,--build-id=none")], ids=["id", "no-id"])
def test_a_recording_needs_no_binary(profkit, program, flags):
    shutil.copy(program("spin.c", *flags), "spin")
    view = {"sort": ["comm", "dso", "func", "srcline", "addr"], "call-stack": True}
    exporters = ["perfdata", {"plugin": "json", "output": "live.json"}]
    profkit.pipeline(
        {"collectors": ["sample"], "report": view, "exporters": exporters}, "--", "./spin", 0.2
    )
    shutil.copy(program("shares.c"), "spin")
    pipeline = {
        "collectors": ["perfdata"],
        "symbolizers": ["embedded"],
        "report": view,
        "exporters": ["json"],
    }
    saved = json.loads(profkit.pipeline(pipeline).stdout)
    live = json.loads(Path("live.json").read_text())
    assert saved["events"] == live["events"] and saved["items"] == live["items"]
    assert saved["meta"]["duration_ns"] == live["meta"]["duration_ns"]
    assert (
        stack_share(profkit.folded("report"), lambda frames: frames[-3:] == ("mid", "hot", "inl"))
        > 70
    )


@pytest.mark.parametrize(
    "view",
    [
        {"call-stack": False, "children": True, "sort": ["comm", "cpu", "func", "srcline"]},
        {"branch": True},
    ],
)
@pytest.mark.parametrize("compress", [False, True])
def test_any_collectors_output_is_kept(profkit, program, view, compress):
    plugin = shutil.copy(
        program("every_record.c", "-shared", "-fPIC", f"-I{profkit.prefix}/include"),
        "every-record.so",
    )
    exporters = [{"plugin": "perfdata", "compress": compress}, "json"]
    pipeline = {"collectors": [f"./{plugin}"], "report": view, "exporters": exporters}
    direct = json.loads(profkit.pipeline(pipeline).stdout)
    again = profkit.pipeline({"collectors": ["perfdata"], "report": view, "exporters": ["json"]})
    saved = json.loads(again.stdout)
    for report in direct, saved:
        del report["sources"][0]["file"]
    assert saved == direct and saved["items"]
    assert "the needle was stuck" in again.stderr
    stacks = profkit.folded("report")
    assert {frames[-1] for frames in stacks} >= {"first", "second"}
    assert max(map(len, stacks)) > 8192


@pytest.mark.parametrize("output", ["merged", "-"])
def test_several_inputs_are_saved_as_one(profkit, shares, output):
    need("perf")
    profkit("record", "-e", "cpu-clock", "-F", 4000, "-o", "a", "--", shares, 0.3)
    profkit("record", "-e", "page-faults", "-c", 1, "-o", "b", "--", shares, 0)
    inputs = ("-i", "a", "-i", "b", "-i", "a")
    content = profkit("report", *inputs, "-f", "perfdata", "-o", output, text=False).stdout
    direct = profkit.json("report", *inputs)
    saved = profkit("report", "-f", "json", "-i", output, input=content, text=False).stdout
    assert json.loads(saved)["items"] == direct["items"]
    listing = run("perf", "script", "-F", "event", "-i", output, input=content, text=False).stdout
    assert Counter(re.findall(r"^ *(\S+:)", listing.decode(), re.MULTILINE)) == {
        f"{event['name']}:": event["samples"] for event in direct["events"]
    }


@pytest.mark.large
@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_autofdo_reads_our_recordings(profkit, program, output):
    need("sample_merger")
    spin = program("spin.c", "-O2", "-g", "-no-pie")
    piped = profkit("record", "-e", "cpu-clock:u", "-o", output, spin, 0.2, text=False).stdout
    if output == "-":
        Path("perf.data").write_bytes(piped)
    run("sample_merger", f"--binary={spin}", "--profile=perf.data", "--output_file=counts")
    counts = re.findall(r"^[0-9a-f]+:(\d+)$", Path("counts").read_text(), re.M)
    items = profkit.json("report", "--sort", "dso", "--dsos", "spin")["items"]
    assert sum(map(int, counts)) == items[0]["samples"][0] > 0


@pytest.mark.sampled
def test_a_recording_streams_into_a_report(profkit, shares):
    script = '"$0" record -o - -- "$1" 0.3 | "$0" report -i - -f json'
    report = json.loads(run("bash", "-o", "pipefail", "-c", script, profkit.path, shares).stdout)
    assert share(report, "sixty") == pytest.approx(60, abs=12)
    assert not os.path.exists("perf.data")


@pytest.mark.parametrize("repeat", [1, 3])
def test_counts_are_kept(profkit, repeat):
    pipeline = {
        "target": {"repeat": repeat},
        "collectors": [{"plugin": "count", "events": ["task-clock", "page-faults"]}],
        "exporters": ["perfdata", "json"],
    }
    live = json.loads(profkit.pipeline(pipeline, "--", "true").stdout)
    assert profkit.json("report")["events"] == live["events"] and live["events"][1]["total"] > 0


def test_a_newer_form_is_read_as_plain_perf_data(profkit, shares):
    profkit("record", "--", shares, 0.1)
    content = Path("perf.data").read_bytes()
    Path("newer").write_bytes(content.replace(b"\x01\x01profkit ", b"\x02\x01profkit ", 1))
    result = profkit("report", "-i", "newer", "-f", "json")
    assert "newer form" in result.stderr
    assert json.loads(result.stdout)["events"][0]["samples"] == count_samples("newer") > 0


def test_kept_copies_can_be_unwound_again(profkit, program):
    pipeline = {
        "collectors": ["sample"],
        "symbolizers": ["elf"],
        "exporters": [{"plugin": "perfdata", "keep-stacks": True}],
    }
    profkit.pipeline(pipeline, "--", program("spin.c"), 0.2)
    assert stack_share(profkit.folded("report"), lambda frames: "_start" in frames) < 10
    assert (
        stack_share(profkit.folded("report", "--unwind-again"), lambda frames: "_start" in frames)
        > 90
    )


def test_a_recording_is_private_and_holds_no_stack_copy(profkit, shares):
    profkit("record", "--keep-stacks", "--", shares, 0.1, **as_ordinary_user())
    profkit("record", "--", shares, 0.1, **as_ordinary_user())
    assert "stack copy" in profkit("dump", "-i", "perf.data.old").stdout
    assert "stack copy" not in profkit("dump").stdout
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600


@pytest.mark.large
def test_a_recording_is_a_twentieth_of_perfs(profkit):
    need("perf")
    # Names are saved once, so the ratio grows with the run. This one lasts five to ten seconds.
    workload = ("python3", WORKLOADS / "interpreter.py", 45)
    profkit("record", "-F", 999, "--", *workload)
    run(*PERF_RECORD, "-F", 999, "--call-graph", "dwarf", "-o", "theirs", "--", *workload)
    ours, theirs = (os.path.getsize(path) / count_samples(path) for path in ("perf.data", "theirs"))
    assert theirs / ours >= 20


def test_compression_shrinks_a_recording(profkit, shares):
    profkit("record", "--", shares, 0.5)
    profkit("report", "-f", "perfdata", "-z", "-o", "small")
    assert os.path.getsize("small") < os.path.getsize("perf.data") / 2
    assert profkit.folded("report", "-i", "small") == profkit.folded("report")


def test_the_size_limit_ends_the_run(profkit, shares):
    messages = profkit("record", "--max-size", "40K", "--", shares, 1000).stderr
    assert "size limit" in messages
    assert 40 * 1024 <= os.path.getsize("perf.data") < 60 * 1024
    assert profkit.json("report")["items"][0]["func"] == "sixty"


def test_a_full_disk_keeps_what_was_written(profkit, shares):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50001, 50001))

    result = profkit(
        "record", "--", shares, 2, preexec_fn=limit_files, restore_signals=False, status=125
    )
    assert "cannot write perf.data" in result.stderr and "can still be reported" in result.stderr
    result = profkit("report", "-f", "json")
    assert "cut short" in result.stderr
    assert json.loads(result.stdout)["items"][0]["func"] == "sixty"


def test_a_closed_pipe_ends_the_run_and_what_went_through_it_reads(profkit, shares):
    script = '"$0" record -o - -- "$1" 1000 | head -c 30000 > part; exit ${PIPESTATUS[0]}'
    result = run("bash", "-c", script, profkit.path, shares, status=125)
    assert result.stderr.count("its reader has closed the pipe") == 1
    result = profkit("report", "-i", "part", "-f", "json")
    assert "cut short" in result.stderr and json.loads(result.stdout)["events"][0]["samples"] > 50


def report_of_killed(profkit, spawn, target, *flags):
    recorder = spawn(profkit.path, "record", "-e", "cpu-clock", *flags, "-p", target.pid)
    wait_until(
        lambda: os.path.exists("perf.data") and os.path.getsize("perf.data"), "the recording"
    )
    start = cpu_seconds(target.pid)
    wait_until(lambda: cpu_seconds(target.pid) > start + 1.5, "the target to run")
    recorder.kill()
    recorder.wait()
    return profkit("report", "-f", "json", "--no-inline")


@pytest.mark.parametrize("form", ["file", "zstd"])
def test_a_killed_recorder_loses_under_a_second(profkit, program, spawn, form):
    result = report_of_killed(profkit, spawn, spawn(program("spin.c"), 100), *FORMS[form])
    report = json.loads(result.stdout)
    assert "cut short" in result.stderr
    assert report["events"][0]["total"] > 0.5e9 and share(report, "hot") > 80

    # After a power cut, zeros may follow the records, or stand in the place of the last ones.
    content, samples = Path("perf.data").read_bytes(), report["events"][0]["samples"]
    for kept, least in [(content, samples - 1), (content[:-100], 1)]:
        Path("perf.data").write_bytes(kept + bytes(4096))
        result = profkit("report", "-f", "json")
        assert "cut short" in result.stderr
        assert least <= json.loads(result.stdout)["events"][0]["samples"] <= samples


def test_a_killed_recorder_is_named_from_a_binary_without_a_build_id(profkit, program, spawn):
    target = spawn(program("spin.c", "-O2", "-Wl,--build-id=none"), 100)
    assert share(json.loads(report_of_killed(profkit, spawn, target).stdout), "hot") > 80


def test_a_killed_perf_leaves_samples_that_we_unwind(profkit, program, spawn):
    need("perf")
    target = spawn(program("spin.c"), 100)
    recorder = spawn(
        *PERF_RECORD,
        "-e",
        "cpu-clock",
        "--call-graph",
        "dwarf",
        "-p",
        target.pid,
        stderr=subprocess.DEVNULL,
    )
    wait_until(
        lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 1 << 20,
        "the recording",
    )
    recorder.kill()
    recorder.wait()
    result = profkit("report", "-f", "json", "--children")
    report = json.loads(result.stdout)
    assert re.search("cut short at offset 0x", result.stderr)
    assert report["events"][0]["samples"] == count_samples("perf.data")
    assert share(report, "main", "inclusive") > 80
