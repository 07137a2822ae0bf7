"""What no output may hold, whatever the names in a profile are."""

import re

# C0 and C1 controls, DEL, line separators and bidirectional controls.
UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def assert_harmless(output):
    """`output` is bytes, which must be UTF-8 too."""
    assert not UNSAFE.findall(output.decode().replace("\n", ""))
