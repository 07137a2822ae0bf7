"""PHP's functions in stacks, with no flags."""

import os
import re
import shutil
import signal
import socket
import struct
from pathlib import Path

import pytest
from harness import (
    ROOT,
    TIMEOUT,
    WORKLOADS,
    as_ordinary_user,
    from_conda_forge,
    need,
    run,
    stack_share,
    wait_until,
)
from live import SAMPLERS
from marked_lines import assert_marked_lines
from runtimes import assert_shares, below, false_call_share, follows, record, start_ready, under

pytestmark = pytest.mark.large

DEBIAN = Path("/usr/bin/php")
PROGRAMS = WORKLOADS / "php"
SHARES = PROGRAMS / "shares.php"
AT_THE_INSTANT = [sampler for sampler in SAMPLERS if sampler != "perf"]

each_version = pytest.mark.parametrize("php", ["php-8.1", "debian", "php"], indirect=True)
debians_and_newest = pytest.mark.parametrize("php", ["debian", "php"], indirect=True)


@pytest.fixture
def php(request):
    """Debian's, unless the test names a package of conda-forge."""
    package = getattr(request, "param", "debian")
    if package != "debian":
        return from_conda_forge(package, "php")
    need(DEBIAN)
    return DEBIAN


def assert_php_shares(stacks):
    assert_shares(stacks, "work")
    assert stack_share(stacks, lambda frames: follows(frames, "{main}", "work")) > 80
    assert not any("execute_ex" in frames for frames in under(stacks, "work"))


@each_version
def test_the_layout_is_that_of_the_headers(php):
    need(php.with_name("php-config"))
    row = run(ROOT / "tools" / "php-layout", php.with_name("php-config")).stdout
    table = (ROOT / "plugins" / "runtimes" / "php" / "layout.c").read_text()
    assert ".last_line" in row and "".join(row.split()) in "".join(table.split())


@each_version
def test_names_lines_and_native_code(profkit, php):
    source = PROGRAMS / "names.php"
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", php, source)
    assert_marked_lines(profkit, source)

    spinning = under(stacks, r"Town\spin")
    for chain in (("{main}", r"Town\Shop::open"), ("{main}", "{main}", "evaluated")):
        assert all(follows(frames, *chain) for frames in under(spinning, chain[-1])), chain
    for frames in under(spinning, "array_map"):
        assert re.search(r"::total;array_map;\{closure:[^;]*:18\};Town.spin", ";".join(frames))
    assert not any("{main}" in frames for frames in under(stacks, r"Town\in_fiber"))
    if "zlib" in run(php, "-m").stdout:
        compressing = under(stacks, r"Town\compress")
        assert stack_share(compressing, lambda frames: below(frames, "gzcompress", "deflate")) > 70


def test_a_callback_is_below_the_native_code_that_calls_it(profkit, php):
    stacks, _ = record(profkit, "--sampler", "ptrace", "--", php, PROGRAMS / "callback.php")
    for frames in under(stacks, "compare"):
        assert re.search(r"\{main\};sort_in_c;.*qsort.*;compare", ";".join(frames)), frames


@debians_and_newest
@pytest.mark.sampled
def test_shares_of_a_launched_program(profkit, php):
    assert_php_shares(record(profkit, "--", php, SHARES, 1)[0])


@debians_and_newest
@pytest.mark.sampled
def test_shares_of_a_running_process(profkit, spawn, php):
    process = start_ready(spawn, php, SHARES, 300)
    assert_php_shares(record(profkit, "-d", "1500ms", "-p", process.pid)[0])


@pytest.mark.sampled
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_an_ordinary_user(profkit, php, sampler):
    command = ("--sampler", sampler, "--", php, shutil.copy(SHARES, "."), 1.5)
    assert_php_shares(record(profkit, *command, **as_ordinary_user())[0])


@pytest.mark.sampled
def test_the_jit(profkit, php):
    jit = ("-dopcache.enable_cli=1", "-dopcache.jit=tracing", "-dopcache.jit_buffer_size=16M")
    command = (php, *jit, "-dopcache.file_update_protection=0", SHARES, 1, 8)
    stacks, _ = record(profkit, "--", *command)
    assert_php_shares(stacks)
    for view, limits in ((stacks, (0, 2)), (profkit.folded("report", "--native"), (50, 100))):
        assert limits[0] <= stack_share(view, lambda f: f[-1].startswith("[anon]")) <= limits[1]


@debians_and_newest
@pytest.mark.parametrize("sampler", AT_THE_INSTANT)
def test_no_call_that_never_happens(profkit, php, sampler):
    stacks, _ = record(profkit, "--sampler", sampler, "--", php, PROGRAMS / "calls.php", 9_000_000)
    calls = {"work": {"a1", "b1", "c1"}, "a1": {"a2"}, "a2": {"a3"}, "b1": {"b2"}}
    assert false_call_share(stacks, calls) < 1
    assert stack_share(stacks, lambda frames: "a2" in frames) > 2


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_waits(profkit, php, sampler):
    profkit("record", "--sampler", sampler, "--offcpu", "--", php, PROGRAMS / "waits.php")
    stacks = profkit.folded("report", "--event", "off-cpu")
    for name, seconds in (("nap", 0.2), ("doze", 0.4)):
        waited = sum(w for frames, w in stacks.items() if follows(frames, name, "usleep"))
        assert waited / 1e9 > 0.7 * seconds, name


@pytest.mark.parametrize(
    "flag, words",
    [("-DAPI=20990101", "not a known version"), ("-DZTS=1", "a thread-"), ("-DDEBUG=1", "a debug")],
)
def test_an_unknown_php_gets_native_frames_and_one_notice(profkit, program, flag, words):
    impostor = program("php/impostor.c", "-O2", "-rdynamic", flag)
    stacks, messages = record(profkit, "--", "sh", "-c", f"{impostor}; {impostor}")
    assert messages.count(f"PHP 9.9.9 is {words}") == 1
    assert stack_share(stacks, lambda frames: "main" in frames) > 80


@pytest.mark.sampled
def test_the_example_builds_from_the_installed_sdk(profkit, php):
    source = shutil.copytree(profkit.prefix / "share/profkit/examples/php", "example")
    # A change that shows which of the two plugins ran.
    names = Path(source, "names.c")
    names.write_text(names.read_text().replace('"{main}"', '"{example}"'))
    folder = profkit.build_plugin(source, Path("built").resolve())
    profkit("plugins", "--verify", folder / "php.so")
    environment = {**os.environ, "PROFKIT_PLUGIN_PATH": str(folder)}
    stacks, _ = record(profkit, "--", php, SHARES, 0.3, env=environment)
    assert stack_share(stacks, lambda frames: follows(frames, "{example}", "work")) > 50


# ---- Servers ----


def request(script, length=1):
    """Asks the FastCGI server at server.sock to run a script, and returns all that it sends."""

    def message(kind, content=b""):
        return struct.pack(">BBHHBx", 1, kind, 1, len(content), 0) + content

    begin, parameters, body, responder = 1, 4, 5, 1
    pairs = {b"SCRIPT_FILENAME": bytes(script), b"REQUEST_METHOD": b"GET"}
    pairs[b"QUERY_STRING"] = b"%d" % length
    encoded = b"".join(
        struct.pack(">II", 1 << 31 | len(name), 1 << 31 | len(value)) + name + value
        for name, value in pairs.items()
    )
    with socket.socket(socket.AF_UNIX) as server:
        server.settimeout(TIMEOUT)
        if server.connect_ex("server.sock"):
            return b""
        server.sendall(
            message(begin, struct.pack(">HB5x", responder, 0))
            + message(parameters, encoded)
            + message(parameters)
            + message(body)
        )
        return b"".join(iter(lambda: server.recv(4096), b""))


def fpm(*options):
    program = f"/usr/sbin/php-fpm{DEBIAN.resolve().name.removeprefix('php')}"
    need(program)
    Path("fpm.conf").write_text(
        f"[global]\nerror_log = {Path.cwd()}/fpm.log\n"
        f"[pool]\nlisten = {Path.cwd()}/server.sock\npm = static\npm.max_children = 2\n"
    )
    return [program, "-n", "--nodaemonize", "--allow-to-run-as-root", "-y", "fpm.conf", *options]


SERVERS = {
    "fpm": fpm,
    "fpm-opcache": lambda: fpm("-dzend_extension=opcache", "-dopcache.file_update_protection=0"),
    # conda-forge's PHP has no FPM.
    "cgi": lambda: [from_conda_forge("php", "php-cgi"), "-dopcache.enable=0", "-b", "server.sock"],
}


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("sampler", AT_THE_INSTANT)
def test_pages_that_share_addresses_keep_their_names(profkit, spawn, server, sampler):
    pages = {word: Path(f"{word}.php").resolve() for word in ("cart", "home", "shop")}
    for word, page in pages.items():
        page.write_text((PROGRAMS / "page.php").read_text().replace("PAGE", word))
    launch = ("sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *SERVERS[server]())
    recorder = spawn(profkit.path, "record", "--sampler", sampler, "--", *launch)
    try:
        wait_until(lambda: request(pages["home"]), "the server")
        # A name can be read only while its request lasts, so the first requests are long.
        for length in [50] + [1] * 90:  # php-cgi ends after 500 requests
            for word in ["cart", "home", "cart", "shop", "cart"]:
                assert f"served {word}".encode() in request(pages[word], length)
    finally:
        os.kill(int(Path("pid").read_text()), signal.SIGTERM)
        recorder.wait(TIMEOUT)

    stacks = under(profkit.folded("report"), "{main}")
    for word, wanted in (("cart", 60), ("home", 20), ("shop", 20)):
        chain = ("{main}", f"outer_{word}", f"inner_{word}")
        assert stack_share(stacks, lambda f: follows(f, *chain)) == pytest.approx(wanted, abs=10)
    for item in profkit.json("report", "--children", "--sort", "func,dso")["items"]:
        if made := re.fullmatch(r"(?:inner|outer)_(cart|home|shop)", item["func"]):
            assert item["dso"] == str(pages[made[1]])
    calls = {"{main}": {f"outer_{word}" for word in pages}}
    assert false_call_share(stacks, calls | {f"outer_{w}": {f"inner_{w}"} for w in pages}) < 1
