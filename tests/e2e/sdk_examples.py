"""The SDK's examples, built once from the installed copies."""

import functools
import os

NAMES = ["synthetic", "namelist", "csv", "trace", "speedscope", "redact"]


@functools.cache
def build(profkit, scratch):
    sources = profkit.prefix / "share" / "profkit" / "examples"
    return [profkit.build_plugin(sources / name, scratch / f"sdk-{name}") for name in NAMES]


def environment(profkit, scratch):
    """An environment in which profkit finds them."""
    return {**os.environ, "PROFKIT_PLUGIN_PATH": ":".join(map(str, build(profkit, scratch)))}
