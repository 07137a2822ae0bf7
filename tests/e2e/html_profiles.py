"""The recordings that the tests of the html exporter share, and a reader for its pages."""

import base64
import json
import re
import shutil
import zlib
from collections import Counter
from pathlib import Path

import pytest
from harness import WORKLOADS, run

MARKUP = "</script><img src=x onerror=alert(1)>"
FAULTS = "page-faults/period=20,name=page-faults/"  # a frequency can miss a whole burst

everywhere = pytest.mark.parametrize("browser", ["chromium", "firefox", "phone"], indirect=True)


def record_kitchen(profkit, binary, path, *arguments, flags=()):
    profkit("record", "-e", "cpu-clock", "-F", "999", *flags, "-o", path, "--", binary, *arguments)
    return path


def record_hostile(profkit):
    """A program whose function, file and thread names are markup, or are not UTF-8."""
    source = Path("<b>&amp;.c")
    source.write_bytes(
        (WORKLOADS / "shares.c").read_bytes().replace(b"0.6);", b"0.6); /* </script><!-- \xff */")
    )
    # The names are swapped at their own length, in the symbols and the debug information alike.
    names = {"sixty": MARKUP.encode(), "thirty": b"bad\xff\xfe\x1b[31m", "ten": b"__proto__"}
    stand_ins = {old: old.ljust(len(new), "Q") for old, new in names.items()}
    defines = [f"-D{old}={stand_in}" for old, stand_in in stand_ins.items()]
    run("gcc", "-O1", "-g", f"-I{WORKLOADS}", *defines, source, "-o", "plain")
    image = Path("plain").read_bytes()
    for old, new in names.items():
        image = image.replace(stand_ins[old].encode(), new)
    binary = Path("<img src=y>")
    binary.write_bytes(image)
    shutil.copymode("plain", binary)
    profkit("record", "-e", "cpu-clock", "-o", "hostile.data", "--", f"./{binary}", "0.3")
    return "hostile.data"


def read_numbers(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


class Page:
    """What the exporter put into a page."""

    def __init__(self, path):
        self.html = Path(path).read_text()
        packed = re.search(r'<script id="profile"[^>]*>([^<]*)</script>', self.html)[1]
        document, _, columns = zlib.decompress(base64.b64decode(packed)).partition(b"\0")
        self.facts = json.loads(document)
        self.tables = {}
        numbers = read_numbers(columns)
        for column in self.facts["columns"]:
            values = [next(numbers) for _ in range(column["count"])]
            self.tables.setdefault(column["table"], {})[column["name"]] = values

    def rows(self, table):
        columns = self.tables[table]
        return [dict(zip(columns, values)) for values in zip(*columns.values())]

    def name(self, function):
        return self.facts["functions"][function]["name"]

    def identity(self, function):
        """Library and name: one stack can hold namesakes from two libraries."""
        library = self.facts["libraries"][self.facts["functions"][function]["library"]]
        return Path(library["path"]).name, self.name(function)

    def weighted_paths(self, event):
        """Yields each stack's thread name, functions from the outermost, and weight."""
        paths, path = [], ()
        for node in self.rows("nodes"):
            path = (*path[: len(path) - node["climb"]], node["label"] >> 1)
            paths.append(path[1:])
        node = 0
        for row in self.rows("stacks"):
            node += row["step"]
            if row["event"] == event:
                yield self.facts["tracks"][row["track"]]["comm"], paths[node], row["weight"]

    def stacks(self, event=0):
        """As harness.parse_folded gives them."""
        stacks = Counter()
        for comm, functions, weight in self.weighted_paths(event):
            stacks[(comm, *map(self.name, functions))] += weight
        return dict(stacks)

    def figures(self, event=0):
        """Self and inclusive weights by identity, with what was folded given back."""
        own, inclusive = Counter(), Counter()
        for _, functions, weight in self.weighted_paths(event):
            own[functions[-1]] += weight
            inclusive.update(dict.fromkeys(functions, weight))
        for row in self.rows("folded"):
            if row["event"] == event:
                own[row["subject"]] += row["self"]
                inclusive[row["subject"]] += row["inclusive"]
        return {
            self.identity(function): (own[function], inclusive[function])
            for function in inclusive
            if self.name(function) != "[folded]"
        }
