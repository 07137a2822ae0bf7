"""Profiles with known truth, for the collector in tests/plugins/script.c."""

import json

from harness import parse_folded

BASE, FUNCTION_SIZE, PID = 0x400000, 0x100, 7

# From the SDK's record.h.
EXIT, SWITCH, SPAN = 68, 69, 64
EXEC = 1
SAMPLED, COUNTED, UNSUPPORTED, SWITCH_OUT, EXACT = 1, 2, 32, 128, 256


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


def column(report, name="self", key="func", event=0):
    """{key: figure} for the items of a JSON report."""
    return {item[key]: item[name][event] for item in report["items"]}
