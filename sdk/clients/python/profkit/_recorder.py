"""Runs profkit as a child that is attached to this process."""

from __future__ import annotations

import atexit
import contextlib
import os
import tempfile
import time
from types import TracebackType

from ._child import Child, Flags, Path, words_of
from ._control import PATIENCE, Run, State, ask, fits
from ._errors import ProfkitError, RunIsGone, warn
from ._yama import NOBODY, allow_reader

PATIENCE_FOR_START = 60
RETRY_SECONDS = 0.002


def _choose_socket() -> str:
    name = f"profkit-{os.urandom(8).hex()}.sock"
    path = os.path.join(tempfile.gettempdir(), name)
    return path if fits(path) else os.path.join("/tmp", name)


def _launch(profkit: Path | None, arguments: list[str]) -> Child:
    # It may try to read before its pid is known, so for that moment all our children may.
    allow_reader(os.getpid())
    reader = NOBODY
    try:
        child = Child(profkit, arguments, is_recorder=True)
        reader = child.process.pid
        return child
    finally:
        allow_reader(reader)


class Recorder(Run):
    """A run that observes this process, from start(). A `with` block stops it at its end."""

    def __init__(self, path: str, child: Child) -> None:
        super().__init__(path)
        self._child = child
        self._owner = os.getpid()
        self._left_its_socket = False
        atexit.register(self._stop_without_raising)

    def __enter__(self) -> Recorder:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            self._stop_without_raising(error)
        elif self._is_ours():
            self.stop()

    def status(self) -> State:
        """Says whether the run observes, or has stopped."""
        try:
            return super().status()
        except RunIsGone:
            return "stopped"

    def stop(self) -> None:
        """Ends the run, and returns when its outputs are whole. It may have ended already."""
        if not self._is_ours():
            return super().stop()
        try:
            ask(self._socket, "stop")
        except RunIsGone:
            self._finish(PATIENCE)
        except ProfkitError:
            # Either it is stuck and must be ended, or its own words say more.
            self._finish(0 if os.path.exists(self._socket) else PATIENCE)
            raise
        else:
            self._release(PATIENCE)
            self._child.pass_on_warnings()

    def _ask(self, command: str) -> str:
        try:
            return super()._ask(command)
        except RunIsGone:
            if self._is_ours():
                self._finish(PATIENCE)
            raise RunIsGone("the run has ended") from None

    def _await_socket(self) -> None:
        deadline = time.monotonic() + PATIENCE_FOR_START
        while self._child.process.poll() is None:
            with contextlib.suppress(ProfkitError):
                ask(self._socket, "status")
                return
            if time.monotonic() > deadline:
                raise ProfkitError(f"profkit did not start within {PATIENCE_FOR_START} s")
            time.sleep(RETRY_SECONDS)
        self._finish(0)
        raise ProfkitError("profkit ended before it observed anything")

    def _is_ours(self) -> bool:
        """A forked child cannot wait for the recorder, and must not stop it by leaving a block."""
        return os.getpid() == self._owner

    def _stop_without_raising(self, pending: BaseException | None = None) -> None:
        try:
            if self._is_ours():
                self.stop()
        except ProfkitError as error:
            if pending is None or error.args != pending.args:
                warn(str(error))

    def _release(self, grace: float) -> None:
        self._child.end(grace)
        atexit.unregister(self._stop_without_raising)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._socket)
            self._left_its_socket = True

    def _finish(self, grace: float) -> None:
        self._release(grace)
        self._child.check()
        # The only sign of its death for a program that ignores SIGCHLD.
        if self._left_its_socket:
            raise ProfkitError("profkit was killed") from None


def start(
    *,
    output: Path | None = None,
    flags: Flags = (),
    paused: bool = False,
    pipeline: Path | None = None,
    profkit: Path | None = None,
) -> Recorder:
    """Starts to profile every thread of this process.

    output: the recording; by default perf.data.
    flags: more words for the command, such as ["-F", 4999, "--offcpu"].
    paused: observe nothing until resume().
    pipeline: a pipeline file to run in place of `profkit record`.
    profkit: the executable; by default $PROFKIT, or else profkit on PATH.
    """
    if pipeline is not None and output is not None:
        raise TypeError("a pipeline names its own outputs; leave out `output`")
    path = _choose_socket()
    arguments = ["record"] if pipeline is None else ["run", os.path.join(os.curdir, pipeline)]
    arguments += ["-q", "--paused", "--control", path, "-p", str(os.getpid())]
    arguments += [] if output is None else ["-o", os.fspath(output)]
    recorder = Recorder(path, _launch(profkit, arguments + words_of(flags, "--control")))
    try:
        recorder._await_socket()
        if not paused:
            recorder.resume()
    except BaseException:
        recorder._release(0)
        raise
    return recorder
