"""Runs each kind of function for a while. A comment names each line that a test looks for."""

import asyncio
import ctypes
import os
import threading
import time
import zlib

DATA = os.urandom(1 << 20)  # so much that the system calls around one compression are rare


def spin(seconds=0.08):
    """Reads the clock seldom: it is a system call, which would draw the samples of ptrace."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(60000))  # spin


class Shop:
    def __init__(self, is_slow):
        if is_slow:
            spin()  # Shop.__init__

    def total(self):
        def inner():
            spin()  # Shop.total.<locals>.inner

        inner()  # Shop.total


def numbers():
    yield 1
    spin()  # numbers
    yield 2


async def fetch():
    await asyncio.sleep(0)
    spin()  # fetch


async def serve():
    await fetch()  # serve


def größe_测试():
    spin()  # größe_测试


def compare(*_):
    spin(0.01)  # compare
    return 0


def sort_in_c():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 8)(), 8, 4, callback)  # sort_in_c


def squeeze():
    """Outlasts spin on a machine of any speed."""
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        zlib.compress(DATA)  # squeeze


def worker():
    squeeze()  # worker
    spin()


def main():
    for count in range(100):
        shop = Shop(count == 99)
    shop.total()
    list(numbers())
    asyncio.run(serve())
    größe_测试()
    sort_in_c()
    thread = threading.Thread(target=worker)
    thread.start()
    squeeze()
    thread.join()


main()
