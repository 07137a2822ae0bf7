"""Checks lines against a program in which comments such as `at: Shop#total` say who runs there."""

import re


def lines_of(profkit, name):
    """The source lines in perf.data of each function in the file of that name."""
    lines = {}
    for item in profkit.json("report", "--children", "--sort", "func,srcline")["items"]:
        path, _, line = (item["srcline"] or "").rpartition(":")
        if path.endswith(name):
            lines.setdefault(item["func"], {})[int(line)] = item["inclusive"][0]
    return lines


def assert_marked_lines(profkit, source):
    """Each marked line has samples, and a function's marked lines have nearly all of its own."""
    marked = {}
    for number, text in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r" at: (.*)", text):
            marked.setdefault(mark[1], []).append(number)
    assert marked
    found = lines_of(profkit, str(source))
    for function, numbers in marked.items():
        weights = [found[function].get(number, 0) for number in numbers]
        assert all(weights) and sum(weights) > 0.8 * sum(found[function].values()), function
