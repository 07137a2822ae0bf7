"""Uses of the Python client. scenes.js has the same. Usage: scenes.py SCENE [JSON ARGUMENT...]

It prints the scene's result as JSON, or the kind and the text of its error.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

import profkit


def spin():
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        for _ in range(500):
            pass


def before():
    spin()


def first():
    spin()


def while_paused():
    spin()


def second():
    spin()


def after():
    spin()


def children():
    return [int(pid) for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]


def block(options):
    before()
    with profkit.start(**options) as run:
        first()
        states = [run.status()]
        run.pause()
        while_paused()
        states.append(run.status())
        run.resume()
        second()
    after()
    run.stop()
    return [*states, run.status()]


def flight(options):
    with profkit.start(**options) as run:
        os.chdir("/")
        before()
        run.resume()
        first()
        paths = [run.output()]
        second()
        return [*paths, run.output()]


def empty(options):
    with profkit.start(**options):
        pass


def refused_output(options):
    with profkit.start(**options) as run:
        try:
            run.output()
        except profkit.ProfkitError as error:
            return [str(error), run.status()]


def steer(socket):
    run = profkit.connect(socket)
    os.chdir("/")
    before()
    states = [run.status()]
    run.resume()
    first()
    run.pause()
    after()
    return states


def stop_other(socket):
    profkit.connect(socket).stop()


def throws(options):
    with profkit.start(**options):
        first()
        raise RuntimeError("of the block")


def forgets(options):
    profkit.start(**options)
    first()


def waits(options):
    signal.signal(signal.SIGINT, lambda *_: None)
    with profkit.start(**options) as run:
        os.killpg(0, signal.SIGINT)
        first()
        print(json.dumps(run.status()), flush=True)
        time.sleep(600)


def loses_recorder(options, then):
    if then == "ignore SIGCHLD":
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with profkit.start(**options) as run:
        os.kill(*children(), signal.SIGKILL)
        if then == "pause":
            run.pause()
        if then == "throw":
            raise RuntimeError("of the block")


def outlasts(options):
    with profkit.start(**options) as run:
        while run.status() != "stopped":
            time.sleep(0.01)
        run.resume()


def forks(options):
    with profkit.start(**options) as run:
        if not os.fork():
            sys.exit()
        os.wait()
        return run.status()


def load(recording, options):
    return [profkit.report(recording, **options), list(profkit.samples(recording, **options))]


def peek(recording):
    for sample in profkit.samples(recording):
        return [sample["time_ns"], len(children())]


def loses_reader(recording):
    for number, _ in enumerate(profkit.samples(recording)):
        if number == 0:
            os.kill(*children(), signal.SIGKILL)


try:
    outcome = {"result": globals()[sys.argv[1]](*map(json.loads, sys.argv[2:]))}
except (profkit.ProfkitError, RuntimeError, TypeError) as error:
    kind = "ProfkitError" if isinstance(error, profkit.ProfkitError) else type(error).__name__
    outcome = {"error": f"{kind}: {error}"}
print(json.dumps({**outcome, "children": len(children())}))
