"""`profkit list`, the bundled event tables on other people's machines, and the vendor examples."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import ROOT, need, run, share
from machines import MACHINES, amd, arm, encodings, intel, on_machine

ROLES = [
    f"l{level}{side}-{what}" for level in "12" for side in "id" for what in ("access", "refill")
]

# For each machine: the table that answers, and the config of each of ROLES. A role with none is
# unavailable, and one that starts with ~ is approximate.
ZEN_L2 = "764 164 f864 864"
INTEL_REST = "~81d0 ~8d1 e424 2424 ~e124 ~2124"
LATER_HYBRID = "~380 ~e424+280 ~81d0+81d0 ~8d1+40d1 ~e424 ~2424 ~e124+40d1 ~2124+80d1"
EXPECTED = {
    "ryzen-3900x": ("zen2 (pmu-amd)", f"- 1060 ~729 5b43 {ZEN_L2}"),
    "epyc-milan": ("zen3 (pmu-amd)", f"~100001f8e ~10000188e ~729 5f43 {ZEN_L2}"),
    "epyc-genoa": ("zen4 (pmu-amd)", f"~100001f8e ~10000188e ~729 df43 {ZEN_L2}"),
    "epyc-turin": ("zen5 (pmu-amd)", f"~100001f8e ~10000188e ~729 ff43 {ZEN_L2}"),
    "core-m7-6y75": ("skylake (pmu-intel)", f"~383 283 {INTEL_REST}"),
    "xeon-8173m": ("skylake (pmu-intel)", f"~383 283 {INTEL_REST}"),
    "xeon-icelake": ("icelake (pmu-intel)", f"~383 283 {INTEL_REST}"),
    "xeon-sapphirerapids": ("goldencove (pmu-intel)", f"- ~e424 {INTEL_REST}"),
    "core-i7-1365u": (
        "goldencove (pmu-intel) for cpu_core, gracemont (pmu-intel) for cpu_atom",
        "~380 ~e424+280 ~81d0+81d0 ~8d1+8d1 ~e424 ~2424 ~e124+8d1 ~2124+10d1",
    ),
    "neoverse-n1": ("neoverse-1 (pmu-arm)", "~14 1 4 3 - - ~16 ~17"),
    "neoverse-v2": ("neoverse (pmu-arm)", "~14 1 4 3 - - ~16 ~17"),
    "kunpeng-920": ("kunpeng920 (pmu-arm)", "14 1 4 3 27 28 16 17"),
    "cortex-a72": ("pmuv3 (pmu-arm)", "14 1 4 3 - - ~16 ~17"),
    "ryzen-1800x": ("zen1 (pmu-amd)", f"- 1060 ~729 ~c860 {ZEN_L2}"),
    "core-i7-1165g7": ("icelake (pmu-intel)", f"~383 283 {INTEL_REST}"),
    "core-i9-11900k": ("icelake (pmu-intel)", f"~383 283 {INTEL_REST}"),
    "xeon-emeraldrapids": ("goldencove (pmu-intel)", f"- ~e424 {INTEL_REST}"),
    "xeon-graniterapids": ("redwoodcove (pmu-intel)", f"- ~e424 {INTEL_REST}"),
    "xeon-sierraforest": ("crestmont (pmu-intel)", "380 280 ~81d0 ~40d1 - - ~40d1 ~80d1"),
    "core-ultra-155h": (
        "redwoodcove (pmu-intel) for cpu_core, crestmont (pmu-intel) for cpu_atom",
        LATER_HYBRID,
    ),
    "core-ultra-258v": (
        "lioncove (pmu-intel) for cpu_core, skymont (pmu-intel) for cpu_atom",
        LATER_HYBRID,
    ),
    "core-i7-5600u": (None, "- - - - - - - -"),
}


def table_of(profkit, *flags, **options):
    return profkit.json("list", "cache", *flags, **options)["meta"]["properties"].get("pmu")


@pytest.mark.parametrize("machine", ["core-i7-1365u", "cortex-a72"])
def test_a_machines_files_read_the_same_as_windows_saves_them(profkit, machine):
    saved = {
        path: "\ufeff" + f"{text} \n".replace("\n", "\r\n")
        for path, text in MACHINES[machine].items()
    }
    clean, other = (
        profkit.json("list", "raw", env=on_machine(files)) for files in (MACHINES[machine], saved)
    )
    assert encodings(clean) and other["events"] == clean["events"]


@pytest.mark.parametrize("machine", MACHINES)
def test_each_machine_gets_its_table_and_roles(profkit, machine):
    environment = on_machine(MACHINES[machine])
    report = profkit.json("list", "cache", env=environment)
    said = profkit("list", "cache", "-v", env=environment).stderr
    events = {event["name"]: event for event in report["events"]}
    found = []
    for role in ROLES:
        line = "".join(re.findall(f"{role} is .*", said))
        configs = "+".join(re.findall(r"config=0x(\w+)", line))
        found.append("~" * events[role]["approximate"] + (configs or "-"))
    assert (report["meta"]["properties"].get("pmu"), " ".join(found)) == EXPECTED[machine]
    assert "warning" not in said


@pytest.mark.parametrize(
    "machine, table",
    [
        (amd(23, 0x2F), "zen1"),
        (amd(23, 0x30), "zen2"),
        (amd(25, 0x0F), "zen3"),
        (amd(25, 0x10), "zen4"),
        (amd(25, 0x50), "zen3"),
        (amd(25, 0x61), "zen4"),
        (amd(26, 0x44), "zen5"),
        (amd(26, 0x50), None),
        (intel(0xBE), "gracemont"),
        (intel(0x97), "goldencove"),
        (intel(0xC6, hybrid=True), "lioncove"),
        (intel(0xCC, hybrid=True), None),
        (arm("0x61", "0x022"), None),
    ],
)
def test_tables_end_where_their_models_do(profkit, machine, table):
    found = table_of(profkit, env=on_machine(machine))
    assert (found and found.split()[0]) == table


# libpfm4's names for events that the tables name as perf does, or that combine unit masks. Where
# it knows several of one event's names on a CPU, the event is their union.
L2_STATUS = "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS"
FILLS_3 = "LCL_L2:INT_CACHE:EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT"
FILLS_4 = "LCL_L2:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:DRAM_IO_FAR"
LIBPFM_NAMES = {
    "ls_not_halted_cyc": ["CYCLES_NOT_IN_HALT"],
    "ex_ret_instr": ["RETIRED_INSTRUCTIONS"],
    "ex_ret_ops": ["RETIRED_OPS", "RETIRED_UOPS"],
    "ex_ret_brn": ["RETIRED_BRANCH_INSTRUCTIONS"],
    "ex_ret_brn_misp": ["RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"],
    "ls_dispatch.all": ["LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH"],
    "ic_cache_fill_l2": ["INSTRUCTION_CACHE_REFILLS_FROM_L2"],
    "ic_cache_fill_sys": ["INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM"],
    "l2_request_g1.cacheable_ic_read": ["REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ"],
    "l2_cache_req_stat.ic_access_in_l2": [f"{L2_STATUS}:IC_FILL_MISS:IC_FILL_HIT_S:IC_FILL_HIT_X"],
    "l2_cache_req_stat.ic_fill_miss": [f"{L2_STATUS}:IC_FILL_MISS"],
    "l2_cache_req_stat.dc_access_in_l2": [
        f"{L2_STATUS}:LS_RD_BLK_C:LS_RD_BLK_X:LS_RD_BLK_L_HIT_S:LS_RD_BLK_L_HIT_X:LS_RD_BLK_C_S"
    ],
    "l2_cache_req_stat.ls_rd_blk_c": [f"{L2_STATUS}:LS_RD_BLK_C"],
    "ic_tag_hit_miss.all_instruction_cache_accesses": ["IC_TAG_HIT_MISS:ALL_IC_ACCESS"],
    "ic_tag_hit_miss.instruction_cache_miss": ["IC_TAG_HIT_MISS:IC_MISS"],
    "ls_dmnd_fills_from_sys.all": [
        "DATA_CACHE_REFILLS_FROM_SYSTEM:MABRESP_LCL_L2:LS_MABRESP_LCL_CACHE:LS_MABRESP_LCL_DRAM"
        ":LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM",
        f"DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:{FILLS_3}",
        f"DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:{FILLS_4}:ALT_MEM_NEAR_FAR",
    ],
    "ls_any_fills_from_sys.all": [
        f"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:{FILLS_3}",
        f"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:{FILLS_4}:ALT_MEM_NEAR_FAR",
    ],
    "l2_cache_accesses_from_dc_misses": ["REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:CHANGE_TO_X"],
    "icache_64b.iftag_all": ["ICACHE_64B:IFTAG_HIT", "ICACHE_64B:IFTAG_MISS"],
}

x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")


@x86
@pytest.mark.parametrize(
    "machine, pmu",
    [
        ("ryzen-1800x", "amd64_fam17h_zen1"),
        ("ryzen-3900x", "amd64_fam17h_zen2"),
        ("epyc-milan", "amd64_fam19h_zen3"),
        ("epyc-genoa", "amd64_fam19h_zen4"),
        ("core-m7-6y75", "skl"),
        ("xeon-8173m", "skx"),
        ("xeon-icelake", "icx"),
        ("xeon-sapphirerapids", "spr"),
    ],
)
def test_every_event_is_encoded_as_libpfm_does(profkit, program, machine, pmu):
    ours = encodings(profkit.json("list", "raw", env=on_machine(MACHINES[machine])))
    names = [(name, other) for name in ours for other in LIBPFM_NAMES.get(name, [name])]
    oracle = program("counters/pfm_encode.c", "-lpfm")
    printed = run(oracle, *(other for _, other in names), env={"LIBPFM_FORCE_PMU": pmu}).stdout
    known = {name: codes for name, *codes in map(str.split, printed.splitlines())}
    theirs = {}
    for name, other in names:
        if other in known:
            pairs = zip(theirs.get(name, ("0", "0")), known[other])
            theirs[name] = tuple(hex(int(a, 16) | int(b, 16)) for a, b in pairs)
    assert len(ours) > 10 and ours == theirs


@pytest.mark.parametrize("model, config", [(0xCF, "0x1c6"), (0xAD, "0x3c6"), (0xC6, "0x3c6")])
def test_the_frontend_events_changed_their_code_with_redwood_cove(profkit, model, config):
    ours = encodings(profkit.json("list", "raw", "frontend", env=on_machine(intel(model))))
    assert ours["frontend_retired.l1i_miss"] == (config, "0x12")
    assert ours["frontend_retired.l2_miss"] == (config, "0x13")


@x86
def test_libpfm_answers_for_names_that_no_table_has(profkit):
    environment = on_machine(MACHINES["xeon-8173m"], LIBPFM_FORCE_PMU="skx")
    events = "uops_issued.any:u,BR_MISP_RETIRED:NEAR_CALL:c=2"
    said = profkit("stat", "-v", "-e", events, "--", "true", env=environment).stderr
    assert "uops_issued.any:u is cpu/config=0x10e/" in said and "cpu/config=0x20002c5/" in said
    listed = encodings(profkit.json("list", "raw", "uops_issued", env=environment))
    assert listed["UOPS_ISSUED.ANY"] == ("0x10e", "0x0")
    wrong = profkit("stat", "-e", "uops_issued.anny", "--", "true", env=environment, status=2)
    assert "did you mean UOPS_ISSUED.ANY?" in wrong.stderr


def test_intels_limits_on_groups_are_checked_before_a_run(profkit):
    environment = on_machine(MACHINES["xeon-icelake"])
    for group, words in [
        ("{l1d-access,l1d-refill,l2d-access,l2d-refill,l1i-refill}", "need the 4 counters"),
        ("{frontend_retired.l1i_miss,frontend_retired.l2_miss}", "cannot be in one group"),
    ]:
        assert words in profkit("stat", "-e", group, "--", "true", env=environment, status=2).stderr


def test_the_list_says_what_really_opens(profkit):
    need("perf")
    for event in profkit.json("list", "hw")["events"] + profkit.json("list", "sw")["events"]:
        counted = run("perf", "stat", "-x,", "-e", event["name"], "true", status=None).stderr
        assert event["available"] == ("<not supported>" not in counted), event


def test_the_list_takes_a_text_or_a_pattern(profkit):
    def names(*arguments):
        return [event["name"] for event in profkit.json("list", *arguments)["events"]]

    assert names("sw", "CLOCK") == ["cpu-clock", "task-clock"]
    assert names("cache", "l?d-refill") == ["l1d-refill", "l2d-refill"]
    assert "no name matches" in profkit("list", "sw", "nothing").stderr
    assert "Instructions per cycle" in profkit("list", "metric").stdout


def test_a_machine_can_be_recorded_as_the_manual_says(profkit):
    manual = (ROOT / "docs" / "pmu-plugins.md").read_text()
    run("bash", "-ec", re.search(r"```sh\n(mkdir machine.*?)```", manual, re.DOTALL)[1])
    copy = profkit.json("list", "raw", env=os.environ | {"PROFKIT_MACHINE": "machine"})
    real = profkit.json("list", "raw")
    assert copy["meta"]["properties"] == real["meta"]["properties"]
    assert encodings(copy).items() <= encodings(real).items()
    assert Path("machine/sys/bus/event_source/devices/software/type").read_text() == "1\n"


def build_example(profkit, name):
    source = profkit.prefix / "share" / "profkit" / "examples" / name
    return str(profkit.build_plugin(source, Path(name).resolve()))


def test_the_example_table_serves_its_cpu_and_can_be_chosen(profkit):
    path = build_example(profkit, "pmu-table")
    acme = on_machine(arm("0xac", "0x901"), PROFKIT_PLUGIN_PATH=path)
    assert table_of(profkit, env=acme) == "acme9 (pmu-acme)"
    assert table_of(profkit, "--pmu", "neoverse", env=acme) == "neoverse (pmu-arm)"
    listed = encodings(profkit.json("list", "raw", "acme", env=acme))
    assert listed["acme.load_miss_retired"] == ("0x21", "0x1")
    assert "acme-load-bound" in profkit("list", "metric", env=acme).stdout


def test_a_vendors_table_wins_over_a_bundled_one(profkit):
    path = profkit.build_plugin(ROOT / "tests/workloads/pmu-software", Path("plugin").resolve())
    zen = on_machine(MACHINES["epyc-genoa"], PROFKIT_PLUGIN_PATH=str(path))
    assert table_of(profkit, env=zen) == "software (pmu-software)"
    assert table_of(profkit, "--pmu", "pmu-amd", env=zen) == "zen4 (pmu-amd)"
    assert "did you mean zen" in profkit("list", "--pmu", "zen9", env=zen, status=2).stderr


def test_the_example_collector_profiles_a_command(profkit, program):
    path = build_example(profkit, "pmu-collector")
    pipeline = {
        "target": {"command": [program("counters/faults.c")]},
        "collectors": [
            {"plugin": "acme-loads", "event": "page-faults", "all-loads": "minor-faults"}
        ],
        "exporters": ["json"],
    }
    result = profkit.pipeline(pipeline, env=os.environ | {"PROFKIT_PLUGIN_PATH": path})
    report = json.loads(result.stdout)
    assert report["events"][0]["name"] == "slow-loads" and share(report, "touch_pages") > 90
    assert report["events"][1]["total"] == pytest.approx(12000, rel=0.03)
