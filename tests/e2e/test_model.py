"""Ordering, and the model of processes and mappings, against scripted truth."""

import pytest
from script import EXEC, BASE, EXIT, PID, column


def test_records_are_applied_in_order_of_time(script):
    profile = script("old").sample("old", time=10).sample("old", time=30)
    profile.load("/lib/new", ["new"], time=20)
    assert profile.folded() == {"demo;old": 1, "demo;new": 1}


def test_equal_times_keep_their_order(script):
    profile = script("old").sample("old", time=20).load("/lib/new", ["new"], time=20)
    assert profile.sample("old", time=20, weight=5).folded() == {"demo;old": 1, "demo;new": 5}


def test_a_late_record_is_still_counted(script):
    profile = script("f").sample("f", time=50).add("advance", time=60).sample("f", time=40)
    assert profile.folded() == {"demo;f": 2}


def test_fork_copies_mappings_and_exec_drops_them(script):
    profile = script("f").add("fork", time=1, pid=8, parent=PID).sample("f", time=2, pid=8)
    profile.add("comm", time=3, pid=8, name="other", flags=EXEC).sample("f", time=4, pid=8)
    profile.load("/bin/other", ["g"], pid=8, time=5).sample("f", time=6, pid=8)
    assert profile.sample("f", time=7, weight=10).folded() == {
        "demo;f": 11,
        "other;[unknown]+0x400010": 1,
        "other;g": 1,
    }


def test_a_reused_pid_keeps_nothing_of_its_last_life(script):
    profile = script("f").add("comm", time=1, pid=8, name="first")
    profile.load("/bin/first", ["g"], pid=8, time=1).sample("f", time=2, pid=8)
    profile.add("bare", kind=EXIT, time=3, pid=8).add("fork", time=4, pid=8, parent=PID)
    assert profile.sample("f", time=5, pid=8).folded() == {"first;g": 1, "demo;f": 1}


def test_a_fork_that_only_describes_replaces_nothing(script):
    profile = script("f").add("fork", pid=PID, parent=1, flags=1).sample("f")
    assert profile.folded() == {"demo;f": 1}


def test_a_thread_takes_its_creators_name_until_it_has_its_own(script):
    profile = script("f").add("fork", time=1, pid=PID, tid=8, parent=PID).sample("f", time=2, tid=8)
    profile.add("comm", time=3, pid=PID, tid=8, name="worker").sample("f", time=4, tid=8, weight=3)
    assert profile.folded() == {"demo;f": 1, "worker;f": 3}


def test_a_return_address_belongs_to_the_call_before_it(script):
    profile = script("caller", "never", "leaf")
    profile.add("sample", pid=PID, time=1, stack=f"{BASE + 0x200},{BASE + 0x100}")
    assert profile.folded() == {"demo;caller;leaf": 1}


def test_an_unnamed_address_is_library_plus_offset(script):
    profile = script("f").add("map", pid=PID, path="/lib/x.so", start=4096, length=99, offset=0x500)
    report = profile.add("sample", pid=PID, time=1, stack=4100).sample("f").json()
    assert column(report) == {"x.so+0x504": 1, "f": 1}
    assert report["events"][0]["unnamed"] == 1


def test_truncated_and_lost_samples_are_shown_everywhere(script):
    profile = script("f", "g").sample("f;g", truncation=1).sample("f;g", samples=2, weight=2)
    profile.add("loss", time=5, lost=1)
    assert profile.folded() == {"demo;[truncated];f;g": 1, "demo;f;g": 2}
    event = profile.json()["events"][0]
    assert (event["lost"], event["truncated"], event["truncated_by"]) == (1, 1, {"copy": 1})
    text = profile.text()
    assert "1 lost (25.00%), 1 truncated (33.33%)" in text and "stack-size" in text


def test_a_stack_past_the_depth_limit_is_cut_and_marked(script):
    (stack,) = script("f").sample(";".join(["f"] * 9000)).folded()
    assert stack == "demo;[truncated]" + ";f" * 8192


def test_sources_merge_by_event_and_share_no_processes(script):
    profile = script("f").sample("f", time=5).add("source", name="second")
    profile.add("event", event=3, name="cycles").add("event", event=0, name="faults")
    report = profile.sample("f", time=1, event=3, weight=4).sample("f", event=0).json()
    assert [(e["name"], e["total"]) for e in report["events"]] == [("cycles", 5), ("faults", 1)]
    assert column(report) == {"f": 1, "[unknown]+0x400010": 4}


def test_sources_are_chosen_by_label_and_date(script):
    profile = script()
    for weight, host, day in ((1, "a", 1), (2, "b", 2), (4, "a", 3)):
        profile.add("source").add("event", name="cycles")
        profile.add("property", key="rack", value=host, flags=1)
        profile.add("property", key="started", value=f"2026-01-0{day}T10:00:00Z")
        profile.add("sample", pid=1, time=1, stack=1, weight=weight)

    def total(*flags):
        return profile.json(*flags)["events"][0]["total"]

    assert total("--label", "rack=a") == 5
    assert total("--since", "2026-01-02") == 6
    assert total("--until", "2026-01-02", "--label", "rack=b") == 2
    assert "no recording has those labels" in profile.run("--label", "rack=c", status=1).stderr


@pytest.mark.parametrize(
    "word, fields, message",
    [
        ("sample", {"event": 9}, "event 9, which its source has not defined"),
        ("event", {"event": 1}, "an event needs a name"),
        ("bare", {"kind": 2}, "a property needs a key and a value"),
    ],
)
def test_a_collectors_mistake_is_named(script, word, fields, message):
    result = script("f").add(word, **fields).run(status=1)
    assert "collector script" in result.stderr and message in result.stderr
    assert result.stdout == ""


def test_a_record_of_a_later_release_is_passed_over(script):
    assert script("f").add("bare", kind=120).sample("f").folded() == {"demo;f": 1}
