"""Reports and samples of a recording, through profkit's JSON formats."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any, cast

from ._child import Child, Flags, Path, words_of
from ._errors import ProfkitError
from .formats import Report, Sample


def _arguments(command: str, format: str, recording: Path, flags: Flags) -> list[str]:
    words = words_of(flags, "-f", "--format", "-o", "--output")
    return [command, "-q", "-f", format, "-i", os.fspath(recording), *words]


def _lines(profkit: Path | None, arguments: list[str]) -> Generator[bytes, None, None]:
    child = Child(profkit, arguments, is_recorder=False)
    assert child.process.stdout
    try:
        # A line without its end means that profkit died, which check() explains.
        yield from (line for line in child.process.stdout if line.endswith(b"\n"))
        child.check()
    finally:
        child.process.stdout.close()
        child.end()


def _parse(text: bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ProfkitError(f"profkit printed no JSON, but {text[:80]!r}") from None


def report(
    recording: Path = "perf.data", *, flags: Flags = (), profkit: Path | None = None
) -> Report:
    """Returns what `profkit report -f json` prints. `flags` are its own, such as ["--children"]."""
    lines = _lines(profkit, _arguments("report", "json", recording, flags))
    return cast(Report, _parse(b"".join(lines)))


def samples(
    recording: Path = "perf.data", *, flags: Flags = (), profkit: Path | None = None
) -> Generator[Sample, None, None]:
    """Yields the samples of `profkit script -f jsonl` one by one, in order of time."""
    lines = _lines(profkit, _arguments("script", "jsonl", recording, flags))
    try:
        for line in lines:
            yield _parse(line)
    finally:
        lines.close()
