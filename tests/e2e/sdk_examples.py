"""The SDK's examples, built once from the installed copies."""

import functools
import os

from harness import run, stack_share

NAMES = ["synthetic", "namelist", "csv", "trace", "speedscope", "redact"]

# For the example calltree.
TREE = "# calltree\nmain 0\n parse 10\n  next token 50\n render 37\n  parse 3\n"
TREE_STACKS = {
    ("main", "parse"): 10,
    ("main", "parse", "next token"): 50,
    ("main", "render"): 37,
    ("main", "render", "parse"): 3,
}

# For the example toy. `twice` and `burn` are native.
TOY_PROGRAM = ["work=parse render", "parse=100 +lex", "lex=300", "render=300"]
TOY_SHARES = {
    ("main", "work", "parse", "twice", "lex", "burn"): 60,
    ("main", "work", "render", "burn"): 30,
    ("main", "work", "parse", "burn"): 10,
}


def sources(profkit):
    return profkit.prefix / "share" / "profkit" / "examples"


@functools.cache
def build(profkit, scratch, name):
    return profkit.build_plugin(sources(profkit) / name, scratch / f"sdk-{name}")


def environment(profkit, scratch, names=NAMES):
    """An environment in which profkit finds them."""
    folders = (str(build(profkit, scratch, name)) for name in names)
    return {**os.environ, "PROFKIT_PLUGIN_PATH": ":".join(folders)}


@functools.cache
def plain_toy_interpreter(profkit, scratch):
    """It has no sanitizer, which would move its frames off the stack."""
    path = scratch / "toy-interpreter"
    run("gcc", "-O2", "-rdynamic", sources(profkit) / "toy" / "interpreter.c", "-o", path)
    return path


def toy_shares(stacks):
    """The percentage of the stacks that has each chain of calls in TOY_SHARES."""
    return {
        calls: stack_share(stacks, lambda frames: f";{';'.join(calls)};" in f";{';'.join(frames)};")
        for calls in TOY_SHARES
    }
