"""The derived events off-cpu and wall, against scripted truth."""

import pytest
from script import EXEC, EXIT, JOINED, PID, SAMPLED, SPAN, SWITCH, SWITCH_OUT


def waiting(script):
    profile = script("work", "sleep")
    return profile.add("event", event=1, name="context-switches", flags=SAMPLED | SWITCH_OUT)


def switch(profile, time, out, tid=PID):
    return profile.add("bare", kind=SWITCH, time=time, pid=PID, tid=tid, flags=int(out))


def observed(profile, begin, end):
    return profile.add("bare", kind=SPAN, time=begin).add("bare", kind=SPAN, time=end, flags=1)


def test_waits_that_are_open_at_either_end_count(script):
    profile = observed(waiting(script), 1000, 2000)
    switch(profile, 1100, out=False).sample("work", time=1200).sample("sleep", event=1, time=1300)
    switch(profile, 1301, out=True)
    assert profile.folded("--event", "off-cpu") == {"demo;[no stack]": 100, "demo;sleep": 699}
    assert profile.folded("--event", "wall") == {
        "demo;[no stack]": 100,
        "demo;work": 201,
        "demo;sleep": 699,
    }
    events = [(event["name"], event["derived"]) for event in profile.json()["events"]]
    assert events[1:] == [("context-switches", False), ("off-cpu", True), ("wall", True)]
    assert len(profile.json("--no-offcpu")["events"]) == 2


def test_each_threads_wall_time_is_its_observed_life(script):
    profile = observed(observed(waiting(script), 1000, 2000), 5000, 5500)
    profile.add("fork", time=1200, pid=PID, tid=8, parent=PID)
    switch(profile, 1250, out=False, tid=8).add("bare", kind=EXIT, time=1600, pid=PID, tid=8)
    items = profile.json("--sort", "tid")["items"]
    assert {item["tid"]: item["self"][2:] for item in items} == {7: [1500, 1500], 8: [50, 400]}


def test_without_switch_records_a_wait_lasts_until_the_next_sample(script):
    profile = waiting(script).sample("work", time=100).sample("sleep", event=1, time=150)
    profile.sample("work", time=450).sample("sleep", event=1, time=500)
    profile.sample("work", time=900, tid=8)
    assert profile.folded("--event", "off-cpu") == {"demo;sleep": 700}


def test_a_derived_event_counts_the_truncated_stacks_that_it_inherits(profkit, script):
    profile = observed(waiting(script), 1000, 2000).sample("work", time=1050)
    switch(profile.sample("sleep", event=1, time=1100, truncation=1), 1100, out=True)
    profile.run(exporter="perfdata")
    for report in (profile.json(), profkit.json("report")):
        derived = {e["name"]: e.get("truncated_by") for e in report["events"] if e["derived"]}
        assert derived == {"off-cpu": {"copy": 1}, "wall": {"copy": 1}}


def test_a_derived_event_counts_the_guessed_stacks_that_it_inherits(profkit, script):
    profile = observed(waiting(script), 1000, 2000).sample("work", time=1050)
    switch(profile.sample("sleep", event=1, time=1100, flags=JOINED), 1100, out=True)
    profile.run("--focus", "sleep", exporter="perfdata")
    for report in (profile.json(), profkit.json("report")):
        joined = {e["name"]: e["joined"] for e in report["events"] if "joined" in e}
        assert joined == {"context-switches": 1, "off-cpu": 1, "wall": 1}


def test_a_time_filter_clips_a_wait(script):
    profile = observed(waiting(script), 1000, 2000).sample("sleep", event=1, time=1100)
    switch(profile, 1100, out=True)
    assert profile.folded("--event", "off-cpu", "--time", "500ns,700ns") == {"demo;sleep": 200}


def test_a_switch_between_two_threads_is_no_wait_of_the_one_that_comes(script):
    profile = observed(waiting(script), 0, 10**5)
    # Thread 8 follows 7 at once, but something else runs before 7 is back.
    for time, tid, out in (
        (10**4, 7, 1),
        (10**4 + 700, 8, 0),
        (5 * 10**4, 8, 1),
        (6 * 10**4, 7, 0),
    ):
        profile.add("bare", kind=SWITCH, time=time, pid=PID, tid=tid, cpu=0, flags=out)
    items = profile.json("--sort", "tid")["items"]
    assert {item["tid"]: item["self"][2] for item in items} == {7: 5 * 10**4, 8: 6 * 10**4}


def test_a_thread_that_execs_leaves_no_ghost(script):
    profile = observed(waiting(script), 1000, 2000).add(
        "fork", time=1100, pid=PID, tid=8, parent=PID
    )
    switch(profile, 1100, out=False, tid=8).add("bare", kind=EXIT, time=1300, pid=PID)
    profile.add("comm", time=1400, pid=PID, name="next", flags=EXEC)
    items = profile.json("--sort", "tid")["items"]
    assert {item["tid"]: item["self"][3] for item in items} == {7: 900, 8: 300}


def test_a_new_wait_is_no_noise(script):
    def run_with(wait):
        profile = observed(waiting(script), 0, 10**10).add("bare", kind=SWITCH, time=1, pid=PID)
        switch(profile.sample("work", time=5).sample("sleep", event=1, time=10), 10, out=True)
        return switch(profile, 10 + wait, out=False)

    report = run_with(1).json("--event", "off-cpu", after=run_with(3 * 10**9))
    row = next(item for item in report["items"] if item["func"] == "sleep")
    assert [change["noise"] for change in row["changes"] if change["change"] > 10**9][0] is False


@pytest.mark.root
@pytest.mark.sampled
@pytest.mark.parametrize("sampler", ["perf", "bpf"])
@pytest.mark.large
def test_running_and_waiting_add_up_for_threads_that_switch_all_the_time(profkit, program, sampler):
    flags = ["--sampler", sampler, "--offcpu", "-e", "cpu-clock", "--call-graph", "fp"]
    profkit("record", *flags, "--ring-size", "32M", program("churn.c"), "ping-pong", 200000)
    report = profkit.json("report", "--sort", "tid")
    names = [event["name"] for event in report["events"]]
    assert len(report["items"]) == 2
    for item in report["items"]:
        running, waited, wall = (
            item["self"][names.index(n)] for n in ("cpu-clock", "off-cpu", "wall")
        )
        assert running + waited == pytest.approx(wall, rel=0.08)
        assert wall == pytest.approx(report["sources"][0]["duration_ns"], rel=0.08)
