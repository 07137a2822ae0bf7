"""What every exporter promises, whatever the names and wherever the output goes."""

import gzip
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import sdk_examples
from harness import WORKLOADS, run
from hostile import assert_harmless
from html_profiles import Page
from script import COUNTED

EXPORTERS = ["text", "json", "folded", "pprof", "hiperf", "perfprofd", "fdata", "html"]
EXPORTERS += ["script", "jsonl", "firefox", "perfetto", "svg", "speedscope", "autofdo"]
EXAMPLES = ["csv", "trace", "example-speedscope"]
BINARY = ["pprof", "hiperf", "perfprofd", "perfetto"]
OF_A_BINARY = ["fdata", "autofdo"]
CODES = [
    "\x1b[2J",
    "\r\n",
    "\x7f",
    "\x9b",
    "\u2028",
    "\u202e",
    "\u2066",
    "\u061c",
    "\u200e",
    "\u200f",
]
NAME = f"""<odd>'"\\; {"".join(CODES)}"""
RAW_NAME = NAME.encode() + b"\xff"


@pytest.fixture(scope="module")
def with_examples(profkit, scratch):
    return sdk_examples.environment(profkit, scratch)


@pytest.fixture(scope="module")
def recording(profkit, scratch):
    """The name is in the program's path, arguments, thread, function and source file."""
    folder = scratch / "odd-names"
    folder.mkdir()
    stand_in = "Q" * len(RAW_NAME)
    source = folder / f"{stand_in}.c"
    source.write_bytes((WORKLOADS / "shares.c").read_bytes())
    run("gcc", "-O1", "-g", f"-I{WORKLOADS}", f"-Dsixty={stand_in}", source, "-o", folder / "plain")
    name = os.fsdecode(RAW_NAME)
    program, data = folder / name, folder / f"{name}.data"
    program.write_bytes((folder / "plain").read_bytes().replace(stand_in.encode(), RAW_NAME))
    program.chmod(0o755)
    said = profkit("record", "-e", "cpu-clock", "-o", data, "--", program, 0.1, name, text=False)
    assert_harmless(said.stderr)
    return data


def check(result, exporter):
    """The output is harmless, is still its format, and has not lost the name."""
    assert_harmless(result.stderr)
    output = gzip.decompress(result.stdout) if exporter == "pprof" else result.stdout
    if exporter in BINARY:
        # Numbers can look like any one code, so look at what follows each copy of the name.
        names = re.findall(rb"<odd>.{5}(.{4})", output, re.S)
        assert names and not any(b"\x1b" in name or b"\r" in name for name in names)
        assert b"\\xc2\\x9b\\xe2\\x80\\xa8\\xe2\\x80\\xae\\xe2\\x81\\xa6" in output
        return
    assert_harmless(output.replace(b"\n\t", b"\n") if exporter in ("trace", "script") else output)
    if exporter == "html":
        assert b"<odd>" not in output
        Path("page.html").write_bytes(output)
        output = json.dumps(Page("page.html").facts, ensure_ascii=False).encode()
        assert_harmless(output)
    elif exporter in ("json", "speedscope", "firefox"):
        json.loads(output)
    elif exporter == "jsonl":
        assert [json.loads(line) for line in output.splitlines()]
    elif exporter == "svg":
        assert b"<odd>" not in output
        output = "".join(ElementTree.fromstring(output).itertext()).encode()
    elif exporter == "folded":
        assert re.fullmatch(rb"(<odd>[^;\n]*(;[^;\n]+)+ \d+\n)+", output)
    elif exporter == "autofdo":
        assert re.fullmatch(rb"(\S.*:\d+:\d+\n( +[\d.]+: .*\n)*)+", output)
        assert b"they are escaped" in result.stderr
    elif exporter == "fdata":
        assert re.fullmatch(rb"no_lbr .*\n(1 \S+ [0-9a-f]+ \d+\n)+", output)
        assert b"are left out" in result.stderr
        return
    assert b"<odd>" in output


@pytest.mark.parametrize("exporter", EXPORTERS + EXAMPLES)
def test_a_programs_names_stay_text(profkit, recording, with_examples, exporter):
    env = with_examples if exporter in EXAMPLES else None
    exporter = exporter.removeprefix("example-")
    view = ("--call-stack", "--sort", "comm,dso,func,srcline")
    arguments = ("-i", recording, "-f", exporter, "-o", "-", *view)
    check(profkit("report", *arguments, env=env, text=False), exporter)


@pytest.mark.parametrize(
    "exporter", [name for name in EXPORTERS + EXAMPLES if name not in OF_A_BINARY]
)
def test_a_recorders_names_stay_text(script, with_examples, exporter):
    profile = script("f", event=NAME, unit=NAME).add("comm", pid=7, name=NAME)
    for key in ("host", "os", "cpu", "cpus", "started", "pmu", "caches", NAME):
        profile.add("property", key=key, value=NAME).add("property", key=key, value=NAME, flags=1)
    profile.sample("f", truncation=1).add("loss", lost=1)
    profile.add("event", event=1, name=f"{NAME}2", flags=COUNTED).add("count", event=1, value=5)
    profile.add("count", event=1, value=5, end=9, flags=1)
    profile.add("metric", name=NAME, numerator=f"{NAME}2", scale=1)
    env = with_examples if exporter in EXAMPLES else None
    exporter = exporter.removeprefix("example-")
    check(profile.run(exporter={"plugin": exporter, "output": "-"}, env=env, text=False), exporter)


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_bolts_command_and_file_are_safe_in_a_shell(profkit, recording, shell):
    said = profkit("report", "-i", recording, "-f", "fdata").stderr
    (written,) = os.listdir()
    assert_harmless(os.fsencode(written))
    command = re.search("next: llvm-bolt (.*)", said)[1]
    words = run(shell, "-c", f"printf '%s\\0' {command}", text=False).stdout.split(b"\0")
    assert words[1:2] + words[3:5] == [b"-o", b"--data", os.fsencode(written)]
    assert os.listdir() == [written]
    if shell == "bash":  # dash has no way to spell these bytes
        assert words[0] == os.fsencode(recording.with_suffix(""))


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_a_full_disk_and_a_closed_pipe_are_errors(profkit, recording, exporter):
    arguments = ("report", "-i", recording, "-f", exporter, "-o")
    full = profkit(*arguments, "/dev/full", status=1).stderr
    assert f"exporter {exporter}: cannot write '/dev/full': No space left on device" in full

    reader, writer = os.pipe()
    os.close(reader)
    # Someone who pipes lines into `head` has seen enough; any other format is cut short.
    fails = exporter not in ("text", "script", "jsonl")
    closed = profkit(*arguments, "-", stdout=writer, status=int(fails)).stderr
    os.close(writer)
    assert (f"exporter {exporter}: cannot write to standard output: Broken pipe" in closed) == fails
    assert "next: " not in full + closed
