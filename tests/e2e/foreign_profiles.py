"""Small profiles in other tools' formats, whose every field a test chooses."""

import json


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf from pairs of a field's number and an integer or bytes."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


class Pprof:
    def __init__(self, *types):
        """Each type is "name/unit"."""
        self.strings, self.fields = {"": 0}, []
        for kind in types or ("samples/count", "cpu/nanoseconds"):
            self.add(1, self.value_type(kind))

    def text(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def value_type(self, kind):
        return message(*zip((1, 2), map(self.text, kind.split("/"))))

    def add(self, number, value):
        self.fields.append((number, self.text(value) if isinstance(value, str) else value))

    def entry(self, number, *fields):
        """Adds a mapping, a location or a function, and returns its id, which leaves gaps."""
        identifier = 1000 + len(self.fields)
        self.add(number, message((1, identifier), *fields))
        return identifier

    def mapping(self, path, start, offset=0, build_id=""):
        texts = (5, self.text(path)), (6, self.text(build_id))
        return self.entry(3, (2, start), (3, start + (1 << 24)), (4, offset), *texts)

    def function(self, name, file="", start_line=0):
        return self.entry(5, (2, self.text(name)), (4, self.text(file)), (5, start_line))

    def location(self, *lines, mapping=0, address=0):
        """Each line is a name, or a function's id and a line's number."""
        pairs = [(self.function(one), 0) if isinstance(one, str) else one for one in lines]
        chain = [(4, message((1, function), (2, line))) for function, line in pairs]
        return self.entry(4, (2, mapping), (3, address), *chain)

    def sample(self, stack, *values, **labels):
        """The stack is leaf first, of names or the ids of locations."""
        ids = [self.location(one) if isinstance(one, str) else one for one in stack]
        encoded = [
            (3, message((1, self.text(key)), (3, v) if isinstance(v, int) else (2, self.text(v))))
            for key, v in labels.items()
        ]
        packed = [b"".join(map(varint, numbers)) for numbers in (ids, values)]
        self.add(2, message((1, packed[0]), (2, packed[1]), *encoded))
        return self

    def __bytes__(self):
        return message(*self.fields, *((6, text.encode()) for text in self.strings))


def v8_node(identifier, name, children=(), url="", line=-1, **more):
    frame = {"functionName": name, "url": url, "lineNumber": line}
    return {"id": identifier, "callFrame": frame, "children": list(children), **more}


def cpuprofile(**changes):
    """main calls work. Of 10 ms, work has 5, main 1, the collector 1, and 3 are idle."""
    script = "file:///srv/my%20app/a.js"
    nodes = [
        v8_node(1, "(root)", [2, 4, 5]),
        v8_node(2, "main", [3], script, 0, hitCount=1),
        v8_node(3, "work", [], script, 9, hitCount=5),
        v8_node(4, "(idle)", hitCount=3),
        v8_node(5, "(garbage collector)", hitCount=1),
    ]
    profile = {"nodes": nodes, "startTime": 7000, "endTime": 17000}
    profile |= {"samples": [2, 3, 3, 5, 4], "timeDeltas": [1000, 2000, 3000, 1000, 3000]}
    return json.dumps({k: v for k, v in (profile | changes).items() if v is not None}).encode()


def sampled(samples, weights, unit="none", name="one"):
    bounds = {"startValue": 0, "endValue": sum(weights)}
    lists = {"samples": samples, "weights": weights}
    return {"type": "sampled", "name": name, "unit": unit, **bounds, **lists}


def evented(events, unit="milliseconds", name="one", start=0, end=10):
    """`events` is such as "O0@1 C0@5"."""
    rows = [
        {"type": word[0], "frame": int(word[1:].split("@")[0]), "at": float(word.split("@")[1])}
        for word in events.split()
    ]
    bounds = {"startValue": start, "endValue": end}
    return {"type": "evented", "name": name, "unit": unit, **bounds, "events": rows}


def speedscope(*profiles):
    frames = [{"name": "main"}, {"name": "work", "file": "/srv/a.py", "line": 7, "col": None}]
    return json.dumps({"profiles": profiles, "shared": {"frames": frames}}).encode()


def one_of_each():
    """In each, `main;work` weighs five times as much as `main`."""
    stacks = Pprof().sample(["work", "main"], 5, 5000, tenant="a", thread="worker", process="app")
    return {
        "folded": b"main;work 5\nmain 1\n",
        "decimals": b"main;work 1.25\nmain 0.25\n",
        "pprof": bytes(stacks.sample(["main"], 1, 1000, pid=7, tid=8, thread="io", process="app")),
        "cpuprofile": cpuprofile(),
        "sampled": speedscope(sampled([[0, 1]], [5]), sampled([[0]], [1], name="two")),
        "evented": speedscope(evented("O0@1 O1@2 C1@7 C0@7")),
    }
