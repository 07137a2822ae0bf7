"""The sending end of a control socket: one line out, and one line back."""

from __future__ import annotations

import contextlib
import os
import socket
from typing import Literal, cast

from ._child import Path
from ._errors import ProfkitError, RunIsGone

State = Literal["running", "paused", "stopped"]

LONGEST_PATH = 107
PATIENCE = 10
PATIENCE_FOR_OUTPUT = 120  # the first one must find names for all that was sampled


def fits(path: str) -> bool:
    return len(os.fsencode(path)) <= LONGEST_PATH


def _receive(line: socket.socket, path: str) -> bytes:
    answer = b""
    while not answer.endswith(b"\n"):
        try:
            piece = line.recv(4096)
        except socket.timeout:
            # A run that stops removes its socket, and answers when its outputs are written.
            if os.path.exists(path):
                raise
            continue
        if not piece:
            raise ConnectionResetError
        answer += piece
    return answer[:-1]


def ask(path: str, command: str) -> str:
    """Returns what follows "ok" in the answer."""
    patience = PATIENCE_FOR_OUTPUT if command == "output" else PATIENCE
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(patience)
            line.connect(path)
            # If this fails, the run has hung up, and may have said why.
            with contextlib.suppress(ConnectionError):
                line.sendall(f"{command}\n".encode(), socket.MSG_NOSIGNAL)
            outcome, _, text = os.fsdecode(_receive(line, path)).partition(" ")
    except (FileNotFoundError, ConnectionRefusedError):
        raise RunIsGone(f"no run is listening on {path}; start one with --control") from None
    except ConnectionResetError:
        raise RunIsGone("the run ended before it answered") from None
    except PermissionError:
        raise ProfkitError(f"{path}: only the user who started the run may control it") from None
    except (socket.timeout, BlockingIOError):
        raise ProfkitError(
            f"the run on {path} did not answer within {patience} s; "
            "if it is suspended, continue it with fg or SIGCONT"
        ) from None
    except OSError as error:
        raise ProfkitError(f"cannot connect to {path}: {error.strerror or error}") from None
    if outcome != "ok":
        raise ProfkitError(text if outcome == "error" else f"{path} is not a socket of profkit")
    return text


class Run:
    """A run of profkit, from connect() or start(). Each call returns once it has taken effect."""

    def __init__(self, path: str) -> None:
        self._socket = path

    def pause(self) -> None:
        """Observes nothing until resume()."""
        self._ask("pause")

    def resume(self) -> None:
        """Observes again, or for the first time if the run began paused."""
        self._ask("resume")

    def status(self) -> State:
        """Says whether the run observes."""
        return cast(State, self._ask("status"))

    def output(self) -> str:
        """Has a flight recorder (--backtrack) save the recent past, and returns the file's path."""
        return self._ask("output")

    def stop(self) -> None:
        """Ends the run, and returns when its outputs are whole."""
        self._ask("stop")

    def _ask(self, command: str) -> str:
        return ask(self._socket, command)


def connect(socket: Path) -> Run:
    """Steers a run that is going already, and was given `--control SOCKET`."""
    # The program may change its folder later.
    absolute = os.path.abspath(socket)
    run = Run(absolute if fits(absolute) else os.fspath(socket))
    run.status()
    return run
