"""A database that a release filled stays whole. tests/releases has a dump of each fleet schema."""

import pytest
from fleets import begin, facts, folded, save
from harness import ROOT
from script import COUNTED

pytestmark = pytest.mark.large

DUMPS = sorted((ROOT / "tests" / "releases").glob("*/fleet.sql"))


def recording_of_everything(script, path, **labels):
    """What each dump holds. Leave it as it is, because they cannot change."""
    profile = begin(script, service="web", **labels)
    profile.add("event", event=1, name="misses").add("event", event=2, name="ops", flags=COUNTED)
    profile.add("metric", name="rate", numerator="misses", denominator="cpu-clock", scale=9)
    profile.add("count", event=2, value=1234, raw=617, enabled=10, running=5)
    profile.sample("main;render", weight=90, samples=30, labels="route:/a")
    profile.sample("main;render", event=1, weight=40, samples=40)
    profile.sample("lex^parse", weight=10, truncation=2)
    profile.sample("main", branches=f"{profile.address('main')},{profile.address('render')}")
    return save(profile.add("loss", lost=6, time=9), path)


@pytest.fixture(params=DUMPS, ids=lambda path: path.parent.name)
def released(request, fleet):
    fleet.server.sql(f"CREATE DATABASE {fleet.name}")
    for statement in request.param.read_text().split(";\n")[:-1]:
        fleet.sql(statement)
    return fleet


def test_a_released_database_reads_as_its_recording(profkit, script, released):
    path = recording_of_everything(script, "a.data")
    for view in (["--children"], ["--sort", "labels,dso,func,srcline,addr"], ["--branch"]):
        ours, theirs = (
            profkit.json("report", "-i", source, *view)
            for source in (f"{released}?service=web&host=web1", path)
        )
        assert ours["items"] and facts(ours) == facts(theirs)
    assert [event["total"] for event in ours["events"]][1:] == [40, 1234]


def test_a_released_database_takes_more_and_knows_its_stacks(profkit, script, released):
    before, stacks = folded(profkit, released), released.count("stacks", "uniqExact(id)")
    profkit("push", released, recording_of_everything(script, "b.data", host="web2"))
    assert folded(profkit, released) == {stack: 2 * weight for stack, weight in before.items()}
    assert released.count("stacks", "uniqExact(id)") == stacks


def test_the_current_schema_has_a_dump(profkit, script, fleet):
    profkit("push", fleet, recording_of_everything(script, "a.data"))
    for table in fleet.sql(f"SHOW TABLES FROM {fleet.name}").split():
        made = fleet.sql(f"SHOW CREATE TABLE db.{table} FORMAT TSVRaw")
        assert made.replace(f"{fleet.name}.", "db.") + ";" in DUMPS[-1].read_text()
