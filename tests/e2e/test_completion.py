"""Bash completion, through the readline of an interactive bash."""

import os
from pathlib import Path

import pytest
from harness import run

TAB = "\t"
INSERT_ALL = "\x1b*"
LINE_START = "\x01"


@pytest.fixture
def press(profkit):
    """Types a line and then a key, and returns what the line has become."""

    def type_line(line, key, **variables):
        script = profkit.prefix / "share" / "bash-completion" / "completions" / "profkit"
        env = {**os.environ, "TERM": "xterm", "INPUTRC": os.devnull, "HISTFILE": "", **variables}
        env["PATH"] = f"{profkit.path.parent}:{env['PATH']}"
        keys = f"source {script}\nprofkit {line}{key}'{LINE_START}echo '\n"
        result = run("bash", "--norc", "-i", input=keys, env=env, start_new_session=True)
        return result.stdout.removeprefix("profkit ").removesuffix("\n")

    return type_line


@pytest.mark.parametrize(
    "typed, added",
    [
        ("rec", "ord "),
        ("-v cachem", "iss "),
        ("help dae", "mon "),
        ("--vers", "ion "),
        ("record --stack-s", "ize "),
        ("record --no-inh", "erit "),
        ("record --stacks d", "warf "),
        ("record --stacks=f", "p "),
        ("record -j any,ind_j", "mp "),
        ("record -e cycles:u,page-f", "aults "),
        ("record --clock boot", "time "),
        ("record --pid 1 --offc", "pu "),
        ("record -F a-f", ""),
        ("record -- profk", "it "),
        ("record -- cat --stack-s", ""),
        ("record -- cat a-f", "ile.data "),
        ("report -i a-f", "ile.data "),
        ("report --inputs=a-f", "ile.data "),
        ("report --sort comm,src", "line "),
        ("report -f fol", "ded "),
        ("report -f samp", ""),
        ("report --max-fr", ""),
        ("report -f html --max-fr", "ames "),
        ("report --call-stack-l", "imit-percent "),
        ("cachemiss --simulate --l1d", " "),
        ("cachemiss --sort cy", "cles "),
        ("diff a-f", "ile.data "),
        ("list met", "ric "),
        ("control -q run.sock pau", "se "),
        ("plugins libu", "nwind "),
        ("record --set samp", "le."),
        ("record --set sample.stack-", "size="),
        ("record --set sample.stacks=n", "one "),
        ("record --set=unwind.join=t", "rue "),
        ("record --set target.clock=re", "altime "),
        ("report --set report.sort=dso,fu", "nc "),
        ("report --set json.out", "put="),
        ("report --set text.report.chi", "ldren="),
    ],
)
def test_tab_completes(press, typed, added):
    Path("a-file.data").touch()
    assert press(typed, TAB) == typed + added


def test_it_offers_all_the_choices_and_no_more(press):
    assert press("record --stacks ", INSERT_ALL).split()[2:] == ["dwarf", "fp", "none"]
    keys = press("report --set text.", INSERT_ALL).split()[2:]
    names = ["full-names=", "output=", "report.", "rows=", "source-dir=", "width="]
    assert keys == [f"text.{name}" for name in names]


def test_it_knows_a_plugin_from_elsewhere(press, profkit):
    examples = profkit.prefix / "share" / "profkit" / "examples"
    folders = [profkit.build_plugin(examples / name, Path(name)) for name in ("csv", "synthetic")]
    path = {"PROFKIT_PLUGIN_PATH": ":".join(map(str, folders))}
    assert press("report -f cs", TAB) == "report -f cs"
    assert press("report -f cs", TAB, **path) == "report -f csv "
    assert press("run --set synthetic.nam", TAB, **path) == "run --set synthetic.names="


def test_it_runs_and_writes_nothing(press):
    press("record --log log -o out.data --offcpu -- touch ran ", TAB)
    press("record --log log -o out.data --offcpu --sta", TAB)
    assert list(Path().iterdir()) == []
