"""How the client reports trouble."""

import warnings


class ProfkitError(Exception):
    """profkit could not be run or reached, or it failed. The message is its own, if it left one."""


class RunIsGone(ProfkitError):
    """Nothing listens on the socket, or the run hung up without an answer."""


def warn(text: str) -> None:
    warnings.warn(f"profkit: {text}", RuntimeWarning)
