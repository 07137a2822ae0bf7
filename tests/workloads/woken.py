"""The main thread waits for a socket, a queue and its standard input, in three functions."""

import queue
import socket
import sys
import threading
import time

TURNS = 10


def feed(sender, items):
    for _ in range(TURNS):
        time.sleep(0.02)
        sender.send(b"x")
        time.sleep(0.02)
        hand_over(items)


def hand_over(items):
    items.put(1)
    # The interpreter's lock then passes to the waiter in this function too.
    time.sleep(0.005)


def on_socket(receiver):
    receiver.recv(1)


def on_queue(items):
    items.get()


def on_input():
    print("ready", flush=True)
    sys.stdin.readline()


with socket.create_server(("127.0.0.1", 0)) as server:
    near, far = socket.create_connection(server.getsockname()), server.accept()[0]
    near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shared = queue.SimpleQueue()
    threading.Thread(target=feed, args=(near, shared)).start()
    for _ in range(TURNS):
        on_socket(far)
        on_queue(shared)
    on_input()
