"""Runs a failed test that is marked `sampled` again if a hypervisor took the CPUs away meanwhile.

The kernel's timers count stolen time and a workload's own clock does not, so no tolerance makes the
two agree. Every such test is listed at the end of the run.
"""

from pathlib import Path

from _pytest.runner import runtestprotocol

ATTEMPTS = 3
DISTURBING_SHARE = 0.03
repeated = []


def ticks():
    """Those that were stolen, and all."""
    times = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return times[-1], sum(times)


def pytest_runtest_protocol(item, nextitem):
    if not item.get_closest_marker("sampled"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for attempt in range(1, ATTEMPTS + 1):
        before = ticks()
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        stolen, passed = (now - then for now, then in zip(ticks(), before))
        # A sanitizer's report fails the teardown, and is never excused.
        failed = [report.when for report in reports if report.failed]
        if failed != ["call"] or stolen <= DISTURBING_SHARE * passed or attempt == ATTEMPTS:
            break
        repeated.append(f"{item.nodeid}: {stolen / passed:.0%} of the CPU time was stolen")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for line in repeated:
        terminalreporter.write_line(f"REPEATED {line}")
