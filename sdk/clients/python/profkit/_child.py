"""profkit as a child process, and what it says on standard error."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from typing import Union

from ._errors import ProfkitError, warn

Path = Union[str, "os.PathLike[str]"]
Flags = Sequence[Union[str, int, float, "os.PathLike[str]"]]

ERROR, WARNING = "profkit: error: ", "profkit: warning: "


def words_of(flags: Flags, *reserved: str) -> list[str]:
    if isinstance(flags, (str, bytes)):
        raise TypeError('flags must be a list of words, such as ["-F", 4999]')
    words = [str(flag) if isinstance(flag, (int, float)) else os.fspath(flag) for flag in flags]
    for word in words:
        if word.partition("=")[0] in reserved:
            raise TypeError(f"flags cannot have {word}, which the client sets itself")
    return words


class Child:
    def __init__(self, program: Path | None, arguments: list[str], *, is_recorder: bool) -> None:
        program = os.fspath(program or os.environ.get("PROFKIT") or "profkit")
        self._lock = threading.RLock()
        self._messages: list[str] = []
        # A pipe that nobody reads during the block would fill, and hold profkit up.
        self._stderr = tempfile.TemporaryFile()
        try:
            self.process = subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=None if is_recorder else subprocess.PIPE,
                stderr=self._stderr,
                # A recorder ends with the program, not with a Ctrl-C that the program survives.
                start_new_session=is_recorder,
            )
        except OSError as error:
            self._stderr.close()
            raise ProfkitError(
                f"cannot run {program}: {error.strerror}; put it on PATH, or set PROFKIT"
            ) from None

    def end(self, grace: float = 0) -> None:
        """Asks it to end, unless it does so by itself within `grace` seconds, and waits."""
        try:
            self.process.wait(grace)
        except subprocess.TimeoutExpired:
            self.process.terminate()
            self.process.send_signal(signal.SIGCONT)
        self._wait()

    def check(self) -> None:
        """Waits for its end. Raises its error, or passes on its warnings."""
        status = self._wait()
        said = [line.removeprefix(ERROR) for line in self._messages]
        if status < 0:
            said.append(f"profkit was ended by signal {-status} ({signal.strsignal(-status)})")
        # A program that ignores SIGCHLD is told no status, and must go by the messages.
        is_blind = signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN
        if status or is_blind and any(line.startswith(ERROR) for line in self._messages):
            raise ProfkitError("\n".join(said) or f"profkit ended with status {status}") from None
        self.pass_on_warnings()

    def pass_on_warnings(self) -> None:
        messages, self._messages = self._messages, []
        for line in messages:
            if line.startswith(WARNING):
                warn(line.removeprefix(WARNING))

    def _wait(self) -> int:
        status = self.process.wait()
        with self._lock:
            if not self._stderr.closed:
                with self._stderr:
                    self._stderr.seek(0)
                    lines = self._stderr.read().splitlines()
                self._messages = [line.decode(errors="backslashreplace") for line in lines]
        return status
