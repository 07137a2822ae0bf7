"""Measures the CPU time and memory of `top -a` over ten minutes, beside `perf top`.

One core runs Python, and the other compiles C++, which starts new processes all the time. Both
tools sample at 99 Hz with stacks. Their figures leave out the kernel's work of taking samples.
"""

import os
import pty
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from timing import profkit_argument
from harness import WORKLOADS

MINUTES = int(os.environ.get("MINUTES", 10))
LOADS = [
    f"while :; do /usr/bin/python3 {WORKLOADS}/interpreter.py 20; done",
    f"while :; do g++ -O2 -c {WORKLOADS}/regressions/orders.cpp; done",
]


class Screen:
    """A program on a terminal of its own."""

    def __init__(self, *command: object) -> None:
        self.terminal, far_end = pty.openpty()
        streams = {"stdin": far_end, "stdout": far_end, "stderr": far_end}
        environment = {**os.environ, "TERM": "xterm", "LINES": "50", "COLUMNS": "160"}
        self.process = subprocess.Popen(list(map(str, command)), env=environment, **streams)
        self.seconds = 0.0

    def usage(self, seconds: float) -> str:
        """Since the last call."""
        assert self.process.poll() is None, f"{self.process.args} has ended"
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        total = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        used, self.seconds = total - self.seconds, total
        resident = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        return f"{100 * used / seconds:6.2f}% {resident:5.0f} MiB"


def watch(screens: list[Screen], seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        for terminal in select.select([one.terminal for one in screens], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def main() -> None:
    profkit = profkit_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
        loads = [subprocess.Popen(load, shell=True, **quiet) for load in LOADS]
        screens = [Screen(profkit, "top", "-a"), Screen("perf", "top", "-g", "-F", 99)]
        try:
            print("minute       profkit top          perf top")
            for minute in range(1, MINUTES + 1):
                watch(screens, 60)
                print(f"{minute:6}", *(screen.usage(60) for screen in screens))
        finally:
            for load in loads:
                os.killpg(load.pid, signal.SIGKILL)
            for screen in screens:
                screen.process.kill()


if __name__ == "__main__":
    main()
