"""Compiles, runs and frees one function after another, so that their addresses are reused."""

import time


def run(name):
    scope = {"time": time}
    body = "end = time.thread_time() + 0.02\n while time.thread_time() < end: sum(range(500))"
    exec(compile(f"def {name}():\n {body}", f"{name}.py", "exec"), scope)
    scope.pop(name)()


def even(number):
    run(f"even_{number:02}")


def odd(number):
    run(f"oddd_{number:02}")


for number in range(0, 40, 2):
    even(number)
    odd(number + 1)
