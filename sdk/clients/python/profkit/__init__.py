"""Profile a block of code with profkit, and load reports and samples as plain objects.

    with profkit.start(output="solve.data"):
        solve()
    hottest = profkit.report("solve.data")["items"][0]
"""

from . import formats
from ._control import Run, connect
from ._errors import ProfkitError
from ._load import report, samples
from ._recorder import Recorder, start

__all__ = ["ProfkitError", "Recorder", "Run", "connect", "formats", "report", "samples", "start"]
