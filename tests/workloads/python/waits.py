"""One thread waits for ever, and the main one sleeps and works in turns."""

import threading
import time


def stuck():
    threading.Event().wait()


def nap():
    time.sleep(0.03)


def work():
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        sum(range(500))


threading.Thread(target=stuck, daemon=True).start()
nap()
print("ready", flush=True)
while True:
    nap()
    work()
