"""The derived events off-cpu and wall, against scripted truth."""

from script import EXIT, PID, SAMPLED, SPAN, SWITCH, SWITCH_OUT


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


def test_a_time_filter_clips_a_wait(script):
    profile = observed(waiting(script), 1000, 2000).sample("sleep", event=1, time=1100)
    switch(profile, 1100, out=True)
    assert profile.folded("--event", "off-cpu", "--time", "500ns,700ns") == {"demo;sleep": 200}
