"""The shapes of reports and samples: JSON schema 1, which profkit's docs/json.md explains.

The objects are plain dicts, and may have more members. A class whose name begins with an
underscore holds the members that are always there.
"""

from typing import Any, Literal, Optional, TypedDict


class _Origin(TypedDict):
    command: list[str]
    duration_ns: Optional[int]
    labels: dict[str, str]
    properties: dict[str, str]


class Meta(_Origin):
    runs: int
    sort: list[str]


class Source(_Origin):
    file: Optional[str]


class Note(TypedDict):
    level: Literal["warning", "notice"]
    text: str


class Shown(TypedDict):
    samples: int
    total: int
    truncated: int
    unnamed: int


class _Event(TypedDict):
    name: str
    samples: int
    total: Optional[int]
    lost: int
    truncated: int
    unnamed: int
    simulated: bool
    approximate: bool
    derived: bool
    user_only: bool
    status: str


class Event(_Event, total=False):
    unit: str
    base: int
    shown: Shown
    truncated_by: dict[str, int]
    joined: int
    throttled: int
    runnable: int
    source: str
    description: str
    scale: float


class _Call(TypedDict):
    func: str
    weight: list[int]


class Call(_Call, total=False):
    callers: list["Call"]
    callees: list["Call"]
    cut: bool


class _Item(TypedDict):
    samples: list[Optional[int]]
    self: list[Optional[int]]
    inclusive: list[Optional[int]]


class Item(_Item, total=False):
    """A row. It has its sort keys, and a figure for each of the report's events."""

    comm: Optional[str]
    pid: Optional[int]
    tid: Optional[int]
    cpu: Optional[int]
    dso: Optional[str]
    func: Optional[str]
    addr: Optional[str]
    srcline: Optional[str]
    from_dso: Optional[str]
    from_func: Optional[str]
    labels: dict[str, str]
    time_ns: int
    own: bool
    inlined: bool
    start: Optional[str]
    end: Optional[str]
    length: Optional[int]
    metrics: list[Optional[float]]
    few_samples: list[bool]
    callers: list[Call]
    callees: list[Call]


class _Stack(TypedDict):
    event: int
    pid: Optional[int]
    tid: Optional[int]
    samples: int
    weight: int
    frames: list[int]


class Stack(_Stack, total=False):
    """Its `frames` are indexes into the report's, leaf first."""

    comm: str
    labels: dict[str, str]


class _Place(TypedDict):
    func: str
    dso: Optional[str]
    file: Optional[str]
    line: Optional[int]


class _Frame(_Place):
    addr: Optional[str]
    inlined: bool


class Frame(_Frame, total=False):
    kind: str
    reason: str


class _Report(TypedDict):
    schema: int
    meta: Meta
    sources: list[Source]
    notes: list[Note]
    events: list[Event]
    metrics: list[dict[str, Any]]
    counters: list[dict[str, Any]]
    items: list[Item]


class Report(_Report, total=False):
    stacks: list[Stack]
    frames: list[Frame]
    branches: list[dict[str, Any]]
    latencies: list[dict[str, Any]]
    levels: list[dict[str, Any]]
    annotations: list[dict[str, Any]]


class SampleFrame(_Place, total=False):
    inlined: bool


class _Sample(TypedDict):
    time_ns: int
    pid: Optional[int]
    tid: Optional[int]
    comm: Optional[str]
    event: str
    weight: int
    stack: list[SampleFrame]


class Sample(_Sample, total=False):
    """Its `stack` begins with the leaf."""

    cpu: int
    labels: dict[str, str]
    samples: int
    source: int
