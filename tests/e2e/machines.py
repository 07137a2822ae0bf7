"""Folders for PROFKIT_MACHINE: what /proc/cpuinfo and sysfs say on other people's computers.

The x86 identities, and the hybrid CPU's PMU types and CPU lists, are those in the headers of real
perf recordings, or were read from the machine itself, unless marked otherwise. The Arm ones are
from the vendors' manuals. The format files are the kernel drivers' constants.
"""

import os
import re
from pathlib import Path

AMD_FORMAT = {"event": "config:0-7,32-35", "umask": "config:8-15", "cmask": "config:24-31"}
INTEL_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "frontend": "config1:0-23"}
ARM_FORMAT = {"event": "config:0-15", "long": "config1:0"}

ARM_EVENTS = {
    "l1i_cache_refill": 0x01,
    "l1i_tlb_refill": 0x02,
    "l1d_cache_refill": 0x03,
    "l1d_cache": 0x04,
    "l1d_tlb_refill": 0x05,
    "inst_retired": 0x08,
    "br_mis_pred": 0x10,
    "cpu_cycles": 0x11,
    "br_pred": 0x12,
    "mem_access": 0x13,
    "l1i_cache": 0x14,
    "l2d_cache": 0x16,
    "l2d_cache_refill": 0x17,
    "br_retired": 0x21,
    "br_mis_pred_retired": 0x22,
    "stall_frontend": 0x23,
    "stall_backend": 0x24,
    "l1d_tlb": 0x25,
    "l1i_tlb": 0x26,
}


def core_pmu(name, number, formats, cpus=None, events=None):
    files = {"type": number} | ({"cpus": cpus} if cpus else {})
    files |= {f"format/{term}": bits for term, bits in formats.items()}
    files |= {f"events/{event}": f"event={code:#06x}" for event, code in (events or {}).items()}
    return {f"sys/bus/event_source/devices/{name}/{path}": text for path, text in files.items()}


def cpuinfo(fields, count=1):
    block = "".join(f"{key}\t: {value}\n" for key, value in fields.items())
    return {"proc/cpuinfo": "\n".join(f"processor\t: {cpu}\n{block}" for cpu in range(count))}


def amd(family, model):
    identity = {"vendor_id": "AuthenticAMD", "cpu family": family, "model\t": model}
    return cpuinfo(identity) | core_pmu("cpu", 4, AMD_FORMAT)


def intel(model, hybrid=False):
    files = cpuinfo({"vendor_id": "GenuineIntel", "cpu family": 6, "model\t": model}, count=12)
    if not hybrid:
        return files | core_pmu("cpu", 4, INTEL_FORMAT)
    files |= core_pmu("cpu_core", 4, INTEL_FORMAT, "0-3")
    return files | core_pmu("cpu_atom", 7, INTEL_FORMAT, "4-11")


def arm(implementer, part, **more_events):
    identity = {"CPU implementer": implementer, "CPU variant": "0x1", "CPU part": part}
    events = ARM_EVENTS | more_events
    return cpuinfo(identity) | core_pmu("armv8_pmuv3_0", 8, ARM_FORMAT, "0", events)


MACHINES = {
    "ryzen-3900x": amd(23, 113),
    "epyc-milan": amd(25, 1),  # from the manual
    "epyc-genoa": amd(25, 17),
    "epyc-turin": amd(26, 2),
    "ryzen-1800x": amd(23, 1),  # from the manual
    "core-m7-6y75": intel(78),
    "xeon-8173m": intel(85),
    "xeon-icelake": intel(106),  # from the manual
    "xeon-sapphirerapids": intel(143),  # from the manual
    "core-i7-1365u": intel(186, hybrid=True),
    # These seven are from the kernel's list of models.
    "core-i7-1165g7": intel(0x8C),
    "core-i9-11900k": intel(0xA7),
    "xeon-emeraldrapids": intel(0xCF),
    "xeon-graniterapids": intel(0xAD),
    "xeon-sierraforest": intel(0xAF),
    "core-ultra-155h": intel(0xAA, hybrid=True),
    "core-ultra-258v": intel(0xBD, hybrid=True),
    "core-i7-5600u": intel(61),  # Broadwell has no table
    "neoverse-n1": arm("0x41", "0xd0c"),
    "neoverse-v2": arm("0x41", "0xd4f", l1i_cache_lmiss=0x4006),
    "kunpeng-920": arm("0x48", "0xd01", l2i_cache=0x27, l2i_cache_refill=0x28),
    "cortex-a72": arm("0x41", "0xd08"),
}


def write_machine(files, folder):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"{text}\n")
    return folder


def on_machine(files, **variables):
    """An environment in which profkit takes these files for the machine's."""
    folder = write_machine(files, Path("machine").resolve())
    return os.environ | {"PROFKIT_MACHINE": str(folder)} | variables


def encodings(listing):
    """{name: (config, config1)} from `profkit list raw`, but for the events that sysfs names."""
    found = {}
    for event in listing["events"]:
        fields = dict(re.findall(r"(config1?)=(\w+)", event.get("source", "")))
        if fields and "/" not in event["name"]:
            found[event["name"]] = (fields["config"], fields.get("config1", "0x0"))
    return found
