"""Spends 60, 30 and 10% of SECONDS of CPU time under three functions. With 0 it never ends."""

import sys
import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(500):
            pass


def sixty():
    spin(0.06)


def thirty():
    spin(0.03)


def ten():
    spin(0.01)


def main(seconds):
    print("ready", flush=True)
    while not seconds or time.thread_time() < seconds:
        sixty()
        thirty()
        ten()


main(float(sys.argv[1]))
