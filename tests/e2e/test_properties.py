"""What must hold for any profile, tried on random ones. The seeds make them the same each time."""

import random
from collections import Counter

import pytest
from harness import parse_folded
from script import EXEC, EXIT, PID, column

FUNCTIONS = [f"f{number}" for number in range(12)] + ["i0^f0x", "i1^i0^f1x"]
THREADS = {PID: "demo", 8: "worker", 9: "worker", 10: "io"}
KEYS = ["comm", "tid", "cpu", "dso", "func", "addr", "srcline"]
each_seed = pytest.mark.parametrize("seed", range(8))


def random_profile(script, chance):
    """Also returns the true weight of each (event, comm, outermost, ..., leaf)."""
    profile = script(*FUNCTIONS).add("event", event=1, name="faults", unit="count")
    for tid, name in THREADS.items():
        profile.add("comm", pid=PID, tid=tid, name=name)
    truth = Counter()
    for _ in range(chance.randrange(1, 300)):
        stack = chance.choices(FUNCTIONS, k=chance.randrange(1, 10))
        fields = {
            "event": chance.randrange(2),
            "tid": chance.choice(list(THREADS)),
            "cpu": chance.randrange(4),
            "weight": chance.choice([1, 999, 1 << 50]) + chance.randrange(100),
            "time": chance.randrange(1, 10**9),
            "truncation": chance.choice([0, 0, 0, 1, 2]),
        }
        profile.sample(";".join(stack), **fields)
        names = [name for function in stack for name in reversed(function.split("^"))]
        root = ["[truncated]"] if fields["truncation"] else []
        truth[fields["event"], THREADS[fields["tid"]], *root, *names] += fields["weight"]
    return profile, truth


def figures(report):
    """What does not depend on where a profile came from, or on the order of its tables."""
    frames = report["frames"]
    stacks = ({**row, "frames": [frames[i] for i in row["frames"]]} for row in report["stacks"])
    return report["events"], report["items"], sorted(map(repr, stacks))


@each_seed
def test_self_and_inclusive_weights_are_those_of_the_stacks(script, seed):
    profile, truth = random_profile(script, random.Random(seed))
    report = profile.json("--children", "--sort", "func")
    for event in (0, 1):
        stacks = {key[2:] + (key[1],): w for key, w in truth.items() if key[0] == event}
        for func, inclusive in column(report, "inclusive", event=event).items():
            assert inclusive == sum(w for stack, w in stacks.items() if func in stack[:-1])
        for func, own in column(report, event=event).items():
            assert own == sum(w for stack, w in stacks.items() if func == stack[-2])


@each_seed
def test_self_weights_sum_to_the_total_and_no_inclusive_one_exceeds_it(script, seed):
    chance = random.Random(seed)
    profile, truth = random_profile(script, chance)
    keys = ",".join(chance.sample(KEYS, chance.randrange(1, 4)))
    report = profile.json("--sort", keys, *chance.sample(["--children", "--no-inline"], seed % 3))
    for index, event in enumerate(report["events"]):
        total = sum(weight for key, weight in truth.items() if key[0] == index)
        assert sum(item["self"][index] for item in report["items"]) == event["total"] == total
        assert all(i["self"][index] <= i["inclusive"][index] <= total for i in report["items"])


@each_seed
@pytest.mark.parametrize("streamed", [False, True])
def test_stacks_that_begin_like_their_threads_last_one_keep_their_weights(script, seed, streamed):
    """Unless samples are streamed, several wait to be placed while threads go on, or end."""
    chance = random.Random(seed)
    names = FUNCTIONS[:3]
    profile, last, truth = script(*names), {}, Counter()
    for time in range(1, 1500):
        tid = chance.choice([PID, PID, PID, 8, 9])
        if chance.random() < 0.01:
            profile.add("bare", kind=EXIT, time=time, pid=PID, tid=tid)
        before = last.get(tid, [])
        kept = before[: max(0, len(before) - chance.choice([0, 0, 1, 2, 5, 1000]))]
        stack = last[tid] = kept + chance.choices(names, k=chance.choice([0, 0, 1, 2, 3, 40]))
        fields = {"tid": tid, "time": time, "weight": time, "truncation": int(time % 50 > 44)}
        if stack:
            profile.sample(";".join(stack), **fields)
        else:
            profile.add("sample", pid=PID, **fields)
        root = ["[truncated]"] if fields["truncation"] else [] if stack else ["[no stack]"]
        truth["demo", *root, *stack] += time
    exporters = ["folded", "perfdata"] if streamed else ["folded"]
    pipeline = {"collectors": [profile.entry()], "exporters": exporters}
    assert parse_folded(profile.profkit.pipeline(pipeline).stdout) == truth


@each_seed
def test_an_address_is_in_what_its_process_had_mapped_at_the_time(script, seed):
    """Through mappings that fill gaps or replace others, forks, and reused process ids."""
    chance = random.Random(seed)
    profile, spaces, truth = script(), {PID: {}}, Counter()
    for time in range(1, 2000):
        pid, page, deed = chance.choice(list(spaces)), chance.randrange(1, 7), chance.random()
        if deed < 0.06:
            path = spaces[pid][page] = f"/lib/{time}.so"
            profile.add("map", time=time, pid=pid, path=path, start=page << 12, length=4096)
        elif deed < 0.09:
            child = chance.choice([other for other in range(PID, PID + 3) if other != pid])
            spaces[child] = dict(spaces[pid])
            profile.add("fork", time=time, pid=child, parent=pid)
        elif deed < 0.11:
            spaces[pid] = {}
            profile.add("comm", time=time, pid=pid, name="demo", flags=EXEC)
        else:
            truth[spaces[pid].get(page, "[unknown]")] += time
            profile.add("sample", time=time, pid=pid, weight=time, stack=page << 12)
    assert column(profile.json("--sort", "dso"), key="dso") == truth


@each_seed
def test_a_recording_reads_back_as_it_was_written(profkit, script, seed):
    profile, _ = random_profile(script, random.Random(seed))
    profile.run(exporter={"plugin": "perfdata", "compress": seed % 2 == 1})
    view = ["--call-stack", "--children", "--sort", ",".join(KEYS)]
    assert figures(profkit.json("report", *view)) == figures(profile.json(*view))


@each_seed
def test_the_order_of_a_merge_does_not_matter(profkit, script, seed):
    chance = random.Random(seed)
    inputs, truth = [], Counter()
    for number in range(4):
        profile, part = random_profile(script, chance)
        profile.run(exporter={"plugin": "perfdata", "output": f"{number}.data"})
        inputs.append(f"--inputs={number}.data")
        truth += part
    view = ["--call-stack", "--children"]
    merged = profkit.json("report", *inputs, *view)
    chance.shuffle(inputs)
    assert figures(profkit.json("report", *inputs, *view)) == figures(merged)
    folded = profkit.folded("report", *inputs, "--event", "faults")
    assert folded == {key[1:]: weight for key, weight in truth.items() if key[0] == 1}
