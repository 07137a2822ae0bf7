"""Calls and returns millions of times a second, for SECONDS of CPU time."""

import sys
import time


# The leaves compute a little, so that every run has plenty of samples in them.
def leaf_a(x=3):
    return (x * x + x) % 7


def leaf_b(x=5):
    return (x * x + x) % 7


def left():
    return leaf_a() + leaf_a()


def right():
    return sum(map(from_c, (1, 2)))


def from_c(_):
    return leaf_b()


def main():
    while time.thread_time() < float(sys.argv[1]):
        for _ in range(10000):
            left()
            right()


main()
