"""Pairs of recordings between which one known function was edited."""

import shutil
from pathlib import Path

from harness import WORKLOADS, run

PYTHON = "/usr/bin/python3"
SCRIPT_EDITS = {
    "python-call": ('json.dumps({"amount": amount})  # render', "json.dumps(list(range(9000)))"),
    "python-often": ("for _ in range(1):  # bill", "for _ in range(10):"),
}


def record_orders(profkit, program, folder, define=None):
    """Each build is recorded once."""
    path = folder / f"orders-{define}.data"
    if not path.exists():
        flags = ["-O2", "-g", "-pthread", *([f"-D{define}"] if define else [])]
        binary = program("regressions/orders.cpp", *flags, compiler="g++")
        profkit("record", "--offcpu", "-o", path, "--", binary, 300)
    return path


def record_packets(profkit, *defines, keeps_binary=True, flags=("-O2", "-g")):
    """Without `keeps_binary`, the second build takes the place of the first."""
    for side, more in (("before", ()), ("after", defines)):
        binary = Path(side if keeps_binary else ".") / "packets"
        binary.parent.mkdir(exist_ok=True)
        run("gcc", *flags, *more, WORKLOADS / "regressions/packets.c", "-o", binary)
        profkit("record", "-o", f"{side}.data", "--", binary.resolve(), 800)
    return "before.data", "after.data"


def record_invoices(profkit, edit):
    """The script is edited in place, so its earlier text is gone."""
    script = Path(shutil.copy(WORKLOADS / "regressions/invoices.py", "."))
    for side in ("before", "after"):
        profkit("record", "--offcpu", "-o", f"{side}.data", "--", PYTHON, script.resolve())
        script.write_text(script.read_text().replace(*SCRIPT_EDITS[edit]))
    return "before.data", "after.data"


def record_regression(profkit, program, folder, kind):
    """The two recordings."""
    if kind in SCRIPT_EDITS:
        return record_invoices(profkit, kind)
    if kind == "often":
        return record_packets(profkit, "-DCHECKS=20")
    define = {"call": "NEW_CALL", "wait": "NEW_WAIT"}[kind]
    return tuple(record_orders(profkit, program, folder, one) for one in (None, define))


# By kind: the function that was edited, and a part of the name of what it then calls.
CULPRITS = {
    "call": ("validate_order", "basic_regex"),
    "often": ("send_packet", "checksum"),
    "wait": ("store_order", "usleep"),
    "python-call": ("render", "dumps"),
    "python-often": ("bill", "tax"),
}
