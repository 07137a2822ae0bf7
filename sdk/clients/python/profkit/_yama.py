"""Lets the recorder read this process, which it must do to see Python's frames.

Under Yama's ptrace_scope 1, as on Ubuntu, a child may not read its parent unless it is allowed to.
"""

PR_SET_PTRACER = 0x59616D61
NOBODY = 0


def allow_reader(pid: int) -> None:
    """Allows that process and its descendants, until it ends. Without Yama it does nothing."""
    try:
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PTRACER, *map(ctypes.c_ulong, (pid, 0, 0, 0)))
    except (ImportError, OSError):
        pass  # profkit then says in the report that it could not read the frames
