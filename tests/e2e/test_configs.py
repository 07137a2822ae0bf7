"""Every ready pipeline is run, as installed."""

import os
from pathlib import Path

import pytest
from harness import CONFIGS, WORKLOADS

# What each prints of a program whose hottest function is `sixty`, and the files that it writes.
EXPECTED = {
    "bolt.yaml": (["sixty"], ["profile.json", "profile.pb.gz", "shares.fdata"]),
    "continuous.yaml": ([], ["perf.data"]),
    "count.yaml": (["task-clock", "branch-misses"], []),
    "cpu.yaml": (["sixty"], []),
    "dcache.yaml": (["sixty", "l1d-refill"], []),
    "icache.yaml": (["sixty", "l1i-refill"], []),
    "jit.yaml": (["sixty"], ["jit.folded"]),
    "offcpu.yaml": (["sixty", "wall"], []),
    "report.yaml": (["sixty", "Children"], ["perf.data", "profile.folded"]),
}


@pytest.fixture(scope="module")
def with_cache_events(profkit, scratch):
    """An environment in which software events stand in for those of the caches."""
    folder = profkit.build_plugin(WORKLOADS / "pmu-software", scratch / "configs-pmu")
    return {**os.environ, "PROFKIT_PLUGIN_PATH": str(folder)}


@pytest.mark.parametrize(
    "name", sorted({path.name for path in CONFIGS.glob("*.yaml")} | set(EXPECTED))
)
def test_a_ready_pipeline_runs(profkit, program, request, name):
    assert name in EXPECTED, "say in EXPECTED what the new pipeline gives"
    words, files = EXPECTED[name]
    config = profkit.prefix / "share" / "profkit" / "configs" / name
    text, target, env = config.read_text(), ["--", program("shares.c"), 0.2], None
    if "system: true" in text and os.geteuid() != 0:
        pytest.skip("needs root")
    if "plugin: cachemiss" in text:
        env = request.getfixturevalue("with_cache_events")
    if "inputs:" in text:
        profkit("record", *target)
        target = []
    printed = profkit("run", config, *target, env=env).stdout
    assert [word for word in words if word not in printed] == []
    assert sorted(path.name for path in Path().iterdir() if path.stat().st_size) == files
    if "perf.data" in files:
        assert "sixty" in profkit("report").stdout
