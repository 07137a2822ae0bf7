"""Recordings with known content, as the hosts of a fleet would make them."""

import json
from pathlib import Path

from script import SPAN

FUNCTIONS = ("main", "lex^parse", "render", "idle")
SECOND = 10**9


def begin(script, started="2026-01-31T09:00:00Z", host="web1", functions=FUNCTIONS, **labels):
    profile = script(*functions, event="cpu-clock", unit="ns")
    known = [("host", host, 0), ("started", started, 0), *((k, v, 1) for k, v in labels.items())]
    for key, value, flags in known:
        profile.add("property", key=key, value=value, flags=flags)
    profile.lines = profile.lines[-len(known) :] + profile.lines[: -len(known)]
    return profile.add("bare", kind=SPAN, time=1)


def save(profile, path):
    profile.add("bare", kind=SPAN, time=1 + 10 * SECOND, flags=1)
    Path(path).parent.mkdir(exist_ok=True)
    profile.run(exporter={"plugin": "perfdata", "output": str(path)})
    return path


def recording(script, path, parse=3, render=2, **about):
    """The two functions get that many seconds, each in 1,000 samples a second."""
    profile = begin(script, **about)
    for stack, seconds in (("main;lex^parse", parse), ("main;render", render)):
        profile.sample(stack, weight=int(seconds * SECOND), samples=int(seconds * 1000))
    return save(profile, path)


def small_fleet(script, folder="spool"):
    """Two hosts run `web`, in version 41 at 9:00 and 42 at 10:00. A third runs `db` a day later."""
    for host in ("web1", "web2"):
        for version, hour, parse in ((41, "09", 3), (42, "10", 6)):
            about = {"host": host, "started": f"2026-01-31T{hour}:00:00Z", "version": version}
            recording(script, f"{folder}/{host}-{hour}.data", parse, service="web", **about)
    about = {"host": "db1", "started": "2026-02-01T09:30:00Z", "service": "db"}
    recording(script, f"{folder}/x-db1.data", 1, 7, **about)
    return folder


def folded(profkit, source, *flags, **options):
    stacks = profkit.folded("report", "-i", source, *flags, **options)
    assert stacks
    return stacks


def facts(report):
    """All that a JSON report says of its samples."""
    items = sorted(json.dumps(item, sort_keys=True) for item in report["items"])
    return report["events"], report["metrics"], report["meta"]["duration_ns"], items
