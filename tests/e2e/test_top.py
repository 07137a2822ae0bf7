"""`profkit top`, driven in a real terminal: tmux, with a server of its own."""

import contextlib
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from harness import need, run, share, wait_until

QUICK = ("--refresh", "200ms", "--half-life", "300ms")
PATIENCE = 60


class Terminal:
    def __init__(self, profkit):
        self.profkit = profkit
        self.socket = Path("tmux.socket").resolve()
        self.tmux("-f", "/dev/null", "new", "-d", "-x", 120, "-y", 30, "sh")

    def tmux(self, *arguments, **options):
        return run("tmux", "-u", "-S", self.socket, *arguments, **options).stdout

    def start(self, *arguments, before=""):
        command = shlex.join(map(str, (self.profkit.path, "top", *arguments)))
        inner = shlex.quote(f"echo $$ >pid; exec {command}")
        Path("go").write_text(
            f"trap : INT; stty -g >modes; {before} sh -c {inner}; "
            "echo status $?; stty -g >later; echo done"
        )
        self.press("sh go", "Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", "-J", *flags)

    def sees(self, pattern, *flags):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, screen := self.screen(*flags), re.M)):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{screen}"
            time.sleep(0.05)
        return found

    def leads_with(self, name):
        return self.sees(rf"Function *\n +([\d.]+)% .* {name} *$")

    def is_restored(self):
        status = int(self.sees(r"status (\d+) *\ndone")[1])
        assert Path("modes").read_text() == Path("later").read_text()
        assert (
            self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}")
            == "0 1 0\n"
        )
        return status

    def close(self):
        """Lets it end first: a hang-up during a sanitizer's leak check leaves it spinning."""
        try:
            if Path("pid").exists() and not Path("later").exists():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(Path("pid").read_text()), signal.SIGTERM)
                wait_until(Path("later").exists, "top to end")
        finally:
            self.tmux("kill-server")


@pytest.fixture
def terminal(profkit):
    need("tmux")
    opened = Terminal(profkit)
    yield opened
    opened.close()


@pytest.fixture(scope="module")
def phases(program):
    return program("phases.c", "-O2", "-g", "-pthread")


@pytest.fixture(scope="module")
def recording(profkit, program, scratch):
    profkit("record", "-o", scratch / "top.data", "--", program("shares.c"), 0.5)
    return scratch / "top.data"


@pytest.mark.large
def test_it_follows_a_program_from_one_phase_into_the_next(terminal, phases):
    terminal.start(*QUICK, "--", phases)
    terminal.leads_with("first_phase")
    assert "second_phase" not in terminal.screen() and "target said" not in terminal.screen()
    Path("next").touch()
    terminal.leads_with("second_phase")
    terminal.sees(r"\A(?![\s\S]*first_phase)")
    Path("end").touch()
    assert terminal.is_restored() == 0
    # What the target wrote was held back, and the last table stays.
    assert "what the target said" in terminal.screen() and terminal.leads_with("second_phase")


def test_a_pause_holds_the_screen_while_sampling_goes_on(terminal, phases):
    terminal.start(*QUICK, "--", phases)
    terminal.leads_with("first_phase")
    terminal.press("Space")
    terminal.sees("PAUSED")
    held = terminal.screen()
    Path("next").touch()
    time.sleep(1)
    assert terminal.screen() == held
    terminal.press("Space")
    terminal.leads_with("second_phase")


def test_one_thread_of_a_running_process_and_its_instructions(terminal, phases, spawn):
    target = spawn(phases)
    terminal.start(*QUICK, "-F", 999, "-p", target.pid)
    terminal.leads_with("first_phase")
    terminal.press("t", "/", "side")
    terminal.sees(r"Thread *\n.*side\\x1b\[2J")
    terminal.press("Enter", "Enter")
    terminal.sees(r"^Thread \d+ side")
    terminal.leads_with("steady")
    assert "first_phase" not in terminal.screen()
    terminal.press("Space", "/", "steady", "Enter", "a")
    terminal.sees(r"^ +[\d.]+% +[0-9a-f]+ [> ] \w+")
    terminal.press("Home")
    terminal.sees("A sample tends to land")
    terminal.press("q")
    assert terminal.is_restored() == 0 and target.poll() is None


@pytest.mark.root
def test_one_process_of_the_whole_system(terminal, phases, spawn, program):
    target = spawn(phases)
    spawn(program("shares.c"), 100)
    terminal.start(*QUICK, "-a")
    terminal.sees(" sixty *$")
    terminal.press("p", "/", "phases")
    terminal.sees(rf"Process *\n.* {target.pid} +phases")
    terminal.press("Enter", "Enter")
    terminal.sees(f"^Process {target.pid} phases")
    terminal.leads_with("first_phase")
    assert " sixty" not in terminal.screen()


def test_a_key_saves_a_recording_with_whole_stacks_and_lines(terminal, phases, profkit):
    terminal.start(*QUICK, "-o", "kept.data", "--", phases)
    terminal.sees(r"; \d\d\d samples")
    terminal.press("w")
    path = terminal.sees(r"wrote .* to (kept-\S+\.data)")[1]
    terminal.press("q")
    terminal.is_restored()
    report = profkit.json("report", "-i", path, "--children", "--sort", "func,srcline")
    assert share(report, "main", "inclusive") > 50
    assert any(
        item["func"] == "first_phase" and "phases.c:" in item["srcline"] for item in report["items"]
    )


@pytest.mark.parametrize(
    "flags, rates",
    [
        ((), ["frequency 99", "period 7"]),
        (("-F", 50), ["frequency 50", "frequency 50"]),
        (("--set", "sample.period=500000"), ["period 500000", "period 500000"]),
    ],
)
def test_faults_have_a_period_unless_a_rate_is_given(terminal, phases, profkit, flags, rates):
    terminal.start(*QUICK, "-e", "cpu-clock,page-faults", *flags, "--", phases)
    terminal.leads_with("first_phase")
    terminal.press("w")
    path = terminal.sees(r"wrote .* to (\S+\.data)")[1]
    assert re.findall(r"\b(?:period|frequency) \d+", profkit("dump", path).stdout)[:2] == rates


def test_waits_are_another_event(terminal, phases):
    terminal.start(*QUICK, "--offcpu", "--", phases)
    terminal.leads_with("first_phase")
    terminal.press("e", "e", "o")
    terminal.sees("^off-cpu.* a second")
    terminal.sees(r"^ +[\d.]+% +[\d.]+% +phases +steady")


def test_a_recording_has_the_figures_of_its_report(terminal, profkit, recording):
    report = profkit.json("report", "-i", recording, "--children")
    terminal.start("-i", recording)
    assert float(terminal.leads_with("sixty")[1]) == pytest.approx(
        share(report, "sixty"), abs=0.006
    )
    terminal.press("s", "s", "/", "t", "y", "Enter")
    terminal.sees(r"by name, with 'ty'[\s\S]* sixty *\n.* thirty")
    terminal.press("Escape")
    terminal.sees("by name *$")
    terminal.press("/", "sixty", "Enter", "Enter")
    terminal.sees(r"Called by: *\n.* main")
    terminal.press("Down", "Down", "Enter")
    callee = terminal.sees(r"Calls: *\n +([\d.]+)% .* sixty")
    assert float(callee[1]) == pytest.approx(share(report, "sixty", "inclusive"), abs=0.006)
    terminal.press("Left", "Left", "w")
    terminal.sees("That key is for a live target")
    terminal.leads_with("sixty")
    terminal.press("?")
    terminal.sees("Save the last seconds")


def test_it_follows_resizes(terminal, recording):
    terminal.start("-i", recording)
    terminal.leads_with("sixty")
    for width, height in ((50, 8), (3, 2), (150, 40)):
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.sees(rf"\A(.*\n){{{height - 1}}}\? .*\n\Z")
    terminal.leads_with("sixty")


@pytest.mark.parametrize("setting, has_colours", [("", True), ("NO_COLOR=1", False)])
def test_it_honours_no_color(terminal, recording, setting, has_colours):
    terminal.start("-i", recording, before=setting)
    terminal.sees("thirty")
    assert bool(re.search(r"\x1b\[(\d+;)*3[0-8]", terminal.screen("-e"))) == has_colours


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_the_terminal_is_restored_after_a_signal(
    terminal, recording, phases, spawn, number, is_live
):
    terminal.start(
        *(["-p", spawn(phases).pid] if is_live else ["-i", recording]), before="ulimit -c 0;"
    )
    terminal.leads_with(r"\w+")
    os.kill(int(Path("pid").read_text()), number)
    assert terminal.is_restored() == (0 if is_live and number != signal.SIGQUIT else 128 + number)


def test_an_error_is_shown_on_the_restored_terminal(terminal):
    terminal.start("-i", "missing.data")
    assert terminal.is_restored() == 1
    terminal.sees("error: .*missing.data")


def test_without_a_terminal_it_says_what_to_use(profkit, terminal, recording):
    said = profkit("top", "-i", recording, status=2).stderr
    assert "needs a terminal" in said and "profkit report" in said
    terminal.start("-i", recording, before="TERM=dumb")
    assert terminal.is_restored() == 2
    terminal.sees("cannot draw on the terminal")


def test_no_exporter_that_needs_stacks_may_run_beside_a_live_view(profkit):
    said = profkit.pipeline(
        {"collectors": ["sample"], "exporters": ["top", "folded"]}, "-a", status=2
    ).stderr
    assert "forgets what it has shown" in said
