"""Runs a failed test again if the machine did something meanwhile that no tolerance can allow for.

A test's markers say what can disturb it. Every repeated test is listed at the end of the run.
"""

import re
from pathlib import Path

from _pytest.runner import runtestprotocol

ATTEMPTS = 3
DISTURBING_SHARE = 0.03
repeated = []


class StolenTime:
    """The kernel's timers count what a hypervisor takes, and a workload's own clock does not."""

    def __init__(self):
        times = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
        self.stolen, self.all = times[-1], sum(times)

    def since(self, before):
        share = (self.stolen - before.stolen) / max(self.all - before.all, 1)
        return share > DISTURBING_SHARE and f"{share:.0%} of the CPU time was stolen"


class MovedPages:
    """A sample cannot read a page that the kernel is moving, so its stack is truncated there."""

    def __init__(self):
        found = re.search(r"^pgmigrate_success (\d+)", Path("/proc/vmstat").read_text(), re.M)
        self.count = int(found[1]) if found else 0

    def since(self, before):
        moved = self.count - before.count
        return moved and f"the kernel moved {moved} pages"


BY_MARKER = {"sampled": StolenTime, "whole_stacks": MovedPages}


def pytest_runtest_protocol(item, nextitem):
    gauges = [gauge for marker, gauge in BY_MARKER.items() if item.get_closest_marker(marker)]
    if not gauges:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for attempt in range(1, ATTEMPTS + 1):
        before = {gauge: gauge() for gauge in gauges}
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        reasons = [reason for gauge in gauges if (reason := gauge().since(before[gauge]))]
        # A sanitizer's report fails the teardown, and is never excused.
        failed = [report.when for report in reports if report.failed]
        if failed != ["call"] or not reasons or attempt == ATTEMPTS:
            break
        repeated.append(f"{item.nodeid}: {', '.join(reasons)}")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for line in repeated:
        terminalreporter.write_line(f"REPEATED {line}")
