"""Profiles with known truth, for the collector in tests/plugins/script.c."""

import json

from harness import parse_folded

BASE, FUNCTION_SIZE, PID = 0x400000, 0x100, 7

# From the SDK's record.h.
EXIT, SWITCH, SPAN = 68, 69, 64
EXEC, JOINED = 1, 8
SAMPLED, COUNTED, UNSUPPORTED, SWITCH_OUT, EXACT = 1, 2, 32, 128, 256
CALLS = SAMPLED | EXACT | 1 << 13 | 1 << 14


class Script:
    """Starts as process 7, "demo", which maps `functions`; "a^b" is b with a inlined into it."""

    def __init__(self, profkit, library, functions, path="/bin/demo", event="cycles", unit="count"):
        self.profkit, self.library, self.functions = profkit, library, functions
        self.lines = []
        self.time = 0
        self.add("event", name=event, unit=unit)
        self.add("comm", pid=PID, name="demo")
        if functions:
            self.load(path, functions)

    def add(self, word, **fields):
        self.lines.append("\t".join([word, *(f"{key}={value}" for key, value in fields.items())]))
        return self

    def load(self, path, functions, pid=PID, time=0):
        self.add("names", path=path, functions="|".join(functions))
        length = len(functions) * FUNCTION_SIZE
        return self.add("map", pid=pid, time=time, path=path, start=BASE, length=length)

    def address(self, function):
        return BASE + self.functions.index(function) * FUNCTION_SIZE + 0x10

    def sample(self, stack, **fields):
        """`stack` is "outermost;...;leaf"."""
        self.time = fields.setdefault("time", self.time + 1)
        addresses = ",".join(str(self.address(name)) for name in reversed(stack.split(";")))
        return self.add("sample", **{"pid": PID, "stack": addresses, **fields})

    def entry(self, **keys):
        return {"plugin": self.library, "records": self.lines, **keys}

    def run(self, *flags, exporter="text", after=None, processors=(), **options):
        """With `after`, a second script, the run is a diff."""
        sides = [self.entry(side="before"), after.entry(side="after")] if after else [self.entry()]
        pipeline = {"collectors": sides, "symbolizers": ["embedded"], "exporters": [exporter]}
        if processors:
            pipeline["processors"] = list(processors)
        return self.profkit.pipeline(pipeline, *flags, **options)

    def text(self, *flags, **options):
        return self.run(*flags, **options).stdout

    def json(self, *flags, **options):
        return json.loads(self.text(*flags, exporter="json", **options))

    def folded(self, *flags, **options):
        stacks = parse_folded(self.text(*flags, exporter="folded", **options))
        return {";".join(frames): weight for frames, weight in stacks.items()}


def with_a_wait(script):
    """Thread 7 sleeps from 2 s to 4.5 s and is preempted from 5 s to 5.2 s; 8 only works."""
    second, start = 10**9, 100 * 10**9
    profile = script("main", "lex^parse", "sleep", "burst", event="cpu-clock", unit="ns")
    profile.add("event", event=1, name="context-switches", flags=SAMPLED | SWITCH_OUT)
    profile.add("bare", kind=SPAN, time=start).add(
        "bare", kind=SPAN, time=start + 6 * second, flags=1
    )
    for tid, stack, times in ((7, "main;lex^parse", (0.5, 1.5, 5.5)), (8, "main;burst", (3, 3.1))):
        for time in times:
            profile.sample(stack, tid=tid, cpu=1, time=start + int(time * second), weight=10**8)
    for stack, begin, end, flags in (("main;sleep", 2, 4.5, 1), ("main", 5, 5.2, 3)):
        profile.sample(stack, event=1, time=start + int(begin * second))
        profile.add("bare", kind=SWITCH, pid=PID, time=start + int(begin * second), flags=flags)
        profile.add("bare", kind=SWITCH, pid=PID, time=start + int(end * second))
    return profile


def column(report, name="self", key="func", event=0):
    """{key: figure} for the items of a JSON report."""
    return {item[key]: item[name][event] for item in report["items"]}
