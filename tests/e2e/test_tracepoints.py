"""The fields of tracepoints, as text and as labels."""

import json
import re

import pytest
from harness import need, run

pytestmark = pytest.mark.root

EXECS = ("-e", "sched:sched_process_exec")
COMMAND = ("-o", "perf.data", "--", "sh", "-c", "/bin/true; /bin/true; /bin/false; :")


def with_tracefs(*command, **options):
    need("unshare")
    mounted = (
        "unshare",
        "-m",
        "sh",
        "-c",
        'mount -t tracefs - /sys/kernel/tracing && exec "$@"',
        "-",
    )
    if run(*mounted, "true", status=None).returncode:
        pytest.skip("cannot mount tracefs")
    return run(*mounted, *command, **options)


@pytest.fixture(params=["profkit", "perf"])
def recorder(request, profkit):
    need("perf")
    return profkit.path if request.param == "profkit" else "perf"


def samples_by_labels(report):
    return {tuple(item["labels"].values()): item["samples"][0] for item in report["items"]}


def test_fields_are_labels_to_sort_and_filter_by(profkit, recorder):
    with_tracefs(recorder, "record", *EXECS, *COMMAND)
    found = samples_by_labels(
        profkit.json("report", "--sort", "labels", "--trace-fields", "filename")
    )
    assert (found["/bin/true",], found["/bin/false",]) == (2, 1)
    report = profkit.json("report", "--sample-labels", "filename=/bin/true")
    assert sum(item["samples"][0] for item in report["items"]) == 2
    assert "filename = /bin/false" in profkit("dump").stdout
    assert "no sample has the field 'file'" in profkit("report", "--trace-fields", "file").stderr


def test_script_has_the_values_that_perf_prints(profkit, recorder):
    with_tracefs(recorder, "record", "-e", "sched:sched_process_fork", *EXECS, *COMMAND)
    ours, theirs = (
        [
            sorted(re.findall(r"(?<!\S)(?:filename|old_pid|child_pid|child_comm)=\S+", line))
            for line in text.splitlines()
        ]
        for text in (profkit("script", "-G").stdout, run("perf", "script", "-G").stdout)
    )
    assert ours == theirs and len(ours) >= 6 and all(ours)
    assert "filename" not in profkit("script", "-F", "-trace").stdout


def test_a_live_run_has_signed_numbers_and_arrays(profkit):
    pipeline = {
        "collectors": [
            {"plugin": "sample", "events": ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]}
        ],
        "exporters": [{"plugin": "jsonl", "output": "samples"}],
    }
    with open("pipeline.yaml", "w") as file:
        json.dump(pipeline, file)
    with_tracefs(profkit.path, "run", "pipeline.yaml", "--", "cat", "/nonexistent", status=1)
    with open("samples") as file:
        labels = [json.loads(line)["labels"] for line in file]
    assert "-2" in {row.get("ret") for row in labels}
    assert all(re.fullmatch(r"\[\w+(,\w+){5}]", row["args"]) for row in labels if "ret" not in row)
