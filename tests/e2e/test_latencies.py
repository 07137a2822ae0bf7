"""Percentiles and histograms, of calls whose lengths the test chooses."""

import pytest
from script import CALLS


@pytest.fixture
def calls(script):
    profile = script("main", "fast", "slow", "<b>\x1b[31m")
    return profile.add("event", event=1, name="call-time", unit="ns", flags=CALLS)


def test_percentiles_are_those_of_the_nearest_rank(calls):
    for i in range(1000):
        calls.sample("main;slow", event=1, weight=1000 * (1 + 7 * i % 1000), time=10**7 * (i + 1))
    calls.sample("main;fast", event=1, weight=0).sample("main")
    slow, fast = calls.json()["latencies"]
    wanted = {"p50_ns": 500_000, "p90_ns": 900_000, "p99_ns": 990_000}
    assert {key: slow[key] for key in wanted} == pytest.approx(wanted, rel=0.004)
    assert (slow["calls"], slow["total_ns"], slow["max_ns"]) == (1000, 500_500_000, 10**6)
    assert [call["length_ns"] for call in slow["slowest"]] == [10**6 - 1000 * i for i in range(5)]
    assert slow["histogram"][-1] == {"from_ns": 524_288, "calls": 476}
    assert (fast["func"], fast["calls"], fast["max_ns"]) == ("fast", 1, 0)


def test_a_sum_counts_as_calls_of_its_mean_length(calls):
    calls.sample("main;fast", event=1, weight=9900, samples=99).sample(
        "main;fast", event=1, weight=5000
    )
    (row,) = calls.json()["latencies"]
    assert [row[key] for key in ("calls", "p50_ns", "p99_ns", "max_ns")] == [100, 100, 100, 5000]


def test_a_diff_has_the_latencies_of_each_side(calls, script):
    after = script("fast").add("event", event=1, name="call-time", unit="ns", flags=CALLS)
    calls.sample("fast", event=1, weight=100)
    report = calls.json(after=after.sample("fast", event=1, weight=300))
    sides = {report["events"][row["event"]]["side"]: row["p50_ns"] for row in report["latencies"]}
    assert sides == {"before": 100, "after": 300}


def test_names_stay_text(calls):
    text = calls.sample("main;<b>\x1b[31m", event=1, weight=100).text()
    assert "Calls of <b>\\x1b[31m" in text and "\x1b" not in text


def test_a_profile_without_calls_has_none(script):
    assert "latencies" not in script("main").sample("main").json()
