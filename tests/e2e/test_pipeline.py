"""Pipeline files and the command line: mistakes are reported in place, before anything runs."""

import json
from pathlib import Path

import pytest
from harness import CONFIGS

TARGET = "target:\n  command: [touch, started]\n"
SAMPLE = "collectors:\n  - plugin: sample\n"

MISTAKES = [
    ("collectors: [sampel]\n", "3:14", "did you mean 'sample'?"),
    ("collectors: [json]\n", "3:14", "belongs under exporters"),
    ("colectors: [sample]\n", "3:1", "did you mean 'collectors'?"),
    (SAMPLE + "    frequncy: 99\n", "5:5", "did you mean 'frequency'?"),
    (SAMPLE + "    frequency: fast\n", "5:16", "expected a whole number, found 'fast'"),
    (SAMPLE + "    frequency: -5\n", "5:16", "out of range"),
    (SAMPLE + "    frequency: [1, 2]\n", "5:16", "expected a single value"),
    (SAMPLE + "    frequency:\n", "5:5", "has no value"),
    (SAMPLE + "    stacks: dwraf\n", "5:13", "did you mean 'dwarf'?"),
    (SAMPLE + "    events: [cpu-clok]\n", "5:13", "cpu-clock"),
    (SAMPLE + "    period: 1\n    period: 2\n", "6:5", "already set at pipeline.yaml:5:5"),
    (SAMPLE + "\tperiod: 1\n", "5:1", "indent with spaces"),
    (SAMPLE + "report: {sort: [comm, fnc]}\n", "5:23", "did you mean 'func'?"),
    (SAMPLE + "report: {time: soon}\n", "5:16", "not a range"),
    (SAMPLE + "report: {fail-above: 5}\n", "5:22", "needs a diff"),
    (SAMPLE + "exporters: [{plugin: json, output: no/x}]\n", "5:36", "folder does not exist"),
    (SAMPLE + "exporters: [{plugin: json, output: .}]\n", "5:36", "Is a directory"),
    (SAMPLE + "exporters: [{plugn: json}]\n", "5:14", "did you mean 'plugin'?"),
    (SAMPLE + "exporters: [{plugin: text, report: {time: '1,2'}}]\n", "5:37", "every exporter"),
    (
        SAMPLE + "exporters: [{plugin: json, output: a}, {plugin: text, output: ./a}]\n",
        "5:63",
        "exporter json writes to ./a too",
    ),
    ("collectors: sample\n", "3:13", "expected a list"),
    ("  pids: [1]\n  name: a\n" + SAMPLE, "4:9", "both pids and name"),
    ("  duration: 10 parsecs\n" + SAMPLE, "3:13", "a duration such as 10s"),
    (SAMPLE + "---\n" + SAMPLE, "6:1", "one pipeline per file"),
    ("report: *nothing\n", "3:9", "no earlier value"),
]


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("text, place, words", MISTAKES)
def test_a_mistake_is_reported_in_place(profkit, workdir, command, text, place, words):
    Path("pipeline.yaml").write_text(TARGET + text)
    result = profkit(command, "pipeline.yaml", status=2)
    assert f"pipeline.yaml:{place}: " in result.stderr and words in result.stderr
    assert [path.name for path in workdir.iterdir()] == ["pipeline.yaml"]


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "expected keys such as 'collectors:'"),
        (b"# caf\xe9 noir\ncollectors: [sample]", "saved as UTF-8"),
        (b"#" * (2 << 20), "larger than 1 MiB"),
        (b"collectors: " + b"[" * 500_000, "levels deep"),
        (
            b"a0: &a0 [x]\n"
            + b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(12)),
            "with aliases expanded",
        ),
        (
            b"collectors: [sample]\nexporters: [" + b"text," * 90_000 + b"]",
            "more than 256 exporters",
        ),
    ],
    ids=["empty", "latin-1", "large", "deep", "aliases", "plugins"],
)
def test_a_file_past_a_limit_is_refused_quickly(profkit, content, words):
    Path("pipeline.yaml").write_bytes(content)
    checked = profkit.capped("check", "pipeline.yaml", seconds=2, mebibytes=128, status=2)
    assert words in checked.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(profkit, encoding):
    text = "\n" + TARGET + "\n" + SAMPLE + "    stack_size: 8K  \n\n"
    Path("clean.yaml").write_text(text)
    Path("saved.yaml").write_text(text, encoding=encoding, newline="\r\n")
    printed = [profkit("run", f"{n}.yaml", "--print-pipeline").stdout for n in ("clean", "saved")]
    assert printed[0] == printed[1] and "8K" in printed[0]


@pytest.mark.parametrize(
    "text, words",
    [
        ("collectors:\n  - plugin: sample\n    period:\xa09\n    stacks: fp\n", "no-break spaces"),
        ("collectors: [sample]\nreport:\n\xa0\xa0children: true\n", "3:1: the file has no-break"),
        ("```yaml\ncollectors: [sample]\n```\n", "remove Markdown's ``` lines"),
    ],
)
def test_what_a_web_page_leaves_in_a_file_is_named(profkit, text, words):
    assert words in profkit.pipeline(text, status=2).stderr


def test_a_commands_words_are_verbatim(profkit):
    words = "[printf, '%s|', 010, 1e3, no, null, ~, '', 'a, b', $HOME]"
    result = profkit.pipeline(f"target: {{command: {words}}}\ncollectors: [sample]\n")
    assert result.stdout.startswith("010|1e3|no|null|~||a, b|$HOME|")


@pytest.mark.parametrize("config", sorted(path.name for path in CONFIGS.glob("*.yaml")))
def test_every_ready_pipeline_passes_check(profkit, workdir, config):
    assert profkit("check", CONFIGS / config).stdout.endswith(": ok\n")
    assert not list(workdir.iterdir())


def test_a_printed_pipeline_reruns_to_the_same_result(profkit, program):
    profkit("record", "-o", "a: b.data", program("shares.c"), 0.1)
    flags = ["-i", "a: b.data", "--children", "--sort=func", "--no-inline", "-f", "json"]
    printed = profkit("report", *flags, "--set", "report.funcs=main,sixty", "--print-pipeline")
    direct = profkit("report", *flags, "--funcs", "main", "--funcs", "sixty")
    assert profkit.pipeline(printed.stdout).stdout == direct.stdout
    assert {item["func"] for item in json.loads(direct.stdout)["items"]} == {"main", "sixty"}


def test_set_reaches_every_part(profkit):
    assignments = [
        "sample.frequency=77",
        "text.output=out.txt",
        "text.report.sort=[dso]",
        "unwind.join=true",
        "target.pids=1",
    ]
    flags = [word for assignment in assignments for word in ("--set", assignment)]
    printed = profkit.pipeline(TARGET + "collectors: [sample]", *flags, "--print-pipeline").stdout
    for line in ("frequency: 77", "output: out.txt", "sort: [dso]", "join: true", "pids: 1"):
        assert line in printed
    assert "touch" not in printed


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["reprot"], "did you mean 'report'?"),
        (["report", "--childen"], "did you mean --children?"),
        (["report", "-f", "jsn"], "did you mean 'json'?"),
        (["report", "--sort"], "--sort needs a value"),
        (["record", "-F", "x", "true"], "-F: frequency: expected a whole number"),
        (["record", "--set", "sample.frequncy=1", "true"], "did you mean 'frequency'?"),
        (["record", "--set", "smple.frequency=1", "true"], "did you mean 'sample'?"),
        (["record", "--set", "frequency", "true"], "PLUGIN.OPTION=VALUE"),
        (["record"], "nothing to observe"),
        (["diff", "one"], "usage: profkit diff BEFORE AFTER"),
        (["run", "absent.yaml"], "absent.yaml: cannot read the pipeline"),
        ([], "usage: profkit COMMAND"),
    ],
)
def test_a_usage_error_exits_with_2(profkit, workdir, arguments, words):
    assert words in profkit(*arguments, status=2).stderr
    assert not list(workdir.iterdir())


@pytest.mark.parametrize(
    "arguments, line",
    [
        (["record", "-D", "500"], "delay: 500ms"),
        (["stat", "--delay=2s"], "delay: 2s"),
        (["stat", "-I100"], "interval: 100ms"),
        (["record", "-d", "2"], "duration: 2\n"),
        (["record", "--exclude-process", "sh"], "exclude-processes: [sh]"),
    ],
)
def test_flags_mean_what_they_do_with_perf(profkit, arguments, line):
    assert line in profkit(*arguments, "--print-pipeline").stdout


def test_a_file_is_named_if_the_user_did_not_or_meant_another_format(profkit):
    assert "wrote profile.html" in profkit("stat", "-f", "html", "true").stderr
    assert "did you mean to add -f html?" in profkit("stat", "-o", "a.html", "true").stderr
    assert "-f" not in profkit("stat", "-f", "text", "-o", "a.html", "true").stderr


def test_a_delay_that_outlasts_the_command_is_warned_of(profkit):
    assert "before its delay of 60" in profkit("record", "-D", "60s", "true").stderr


def test_every_command_has_help(profkit):
    overview = profkit("--help").stdout
    commands = [line.split()[0] for line in overview.splitlines() if line.startswith("  ")]
    assert len(commands) == 20
    for command in commands:
        assert profkit(command, "--help").stdout.startswith(f"usage: profkit {command}")
    assert "--binary" in profkit("report", "-f", "fdata", "--help").stdout
    assert profkit("--version").stdout.startswith("profkit 0.")


def test_logging_has_levels_and_a_file(profkit):
    def messages(*flags):
        return profkit("record", "-e", "cpu-clock", "--no-kernel", *flags, "true").stderr

    assert "perf.data" in messages()
    assert "perf.data" not in messages("-q", "--log", "log.txt")
    assert "perf.data" in Path("log.txt").read_text()
    assert "debug:" in messages("-vv") and "debug:" not in messages("-v")
