"""A fleet's server that fails, lies or is killed, and what may not be pushed."""

import os
import ssl
import threading
import time
from pathlib import Path

import pytest
from clickhouse import PASSWORD, Database, Proxy, Server, free_ports
from fleets import folded, recording, small_fleet
from harness import need, parse_folded, run, wait_until

large = pytest.mark.large
NOWHERE = "clickhouse://127.0.0.1:{}/profiles".format(*free_ports(1))
INSERTS = ["frames", "stacks", "samples", "recordings"]


# ---- Without a server ----


@pytest.mark.parametrize(
    "command",
    [
        "push {} a.data",
        "report -i {}",
        "report -i {} --print-pipeline",
        "diff {0} {0}",
        "fleet labels {}",
        "daemon none.yaml --spool s --upload {}",
    ],
)
@pytest.mark.parametrize(
    "url",
    ["me:hunter2@127.0.0.1:1/db", "127.0.0.1:1/db?password=hunter2", "me:hunter2/x@127.0.0.1:1/db"],
)
@pytest.mark.parametrize("scheme", ["clickhouse://", "http://"])
def test_a_password_in_a_url_is_refused_and_not_repeated(profkit, command, scheme, url):
    Path("none.yaml").write_text("collectors: [sample]\ntarget: {command: ['true']}\n")
    result = profkit(*command.format(scheme + url).split(), status=2)
    assert "URL" in result.stderr and "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("push {}", "an argument is missing"),
        ("push a.data {}", "has the form clickhouse://HOST:PORT/DATABASE"),
        ("push {}?service=web a.data", "use --label KEY=VALUE"),
        ("report -i clickhouse://127.0.0.1:1", "must name a database"),
        ("report -i {}`x", "must name a database"),
        ("report -i {}?service", "LABEL=VALUE"),
        ("report -i {}?a=%00", "LABEL=VALUE"),
        ("report -i {}?since=2026-02-31", "not a UTC date"),
        ("fleet", "usage: profkit fleet"),
        ("fleet cost {}", "an argument is missing"),
        ("fleet expire {} --keep 12h", "--keep 30d"),
        ("fleet expire {}?service=web --keep 1d", "acts on the whole database"),
        ("fleet create {} --cluster a`b", "not a name"),
    ],
)
def test_mistakes(profkit, words, message):
    assert message in profkit(*words.format(NOWHERE).split(), status=2).stderr


@pytest.mark.parametrize("words", ["push {} a.data", "report -i {} -o out", "fleet labels {}"])
def test_a_server_that_is_down(profkit, script, words):
    recording(script, "a.data")
    result = profkit(*words.format(NOWHERE).split(), status=1)
    assert NOWHERE in result.stderr and "check that it runs" in result.stderr
    assert not os.path.exists("out")


def test_only_a_url_loads_libcurl(profkit):
    Path("a.folded").write_text("a;b 1\n")
    traced = {"env": {**os.environ, "LD_DEBUG": "files"}}
    assert "libcurl" in profkit("push", NOWHERE, "--check", **traced).stderr
    for words in ("report a.folded", "plugins", "daemon --help"):
        assert "libcurl" not in profkit(*words.split(), **traced).stderr


# ---- Who may talk ----


@large
@pytest.mark.parametrize("content", [None, "{}", "{}\n", "\ufeff{}\r\n\r\n"])
def test_a_password_from_the_environment_or_a_file(profkit, script, fleet, monkeypatch, content):
    url = fleet.through(fleet.server.port, "clickhouse://writer@")
    path = recording(script, "a.data")
    assert "CLICKHOUSE_PASSWORD" in profkit("push", url, path, status=1).stderr
    if content:
        Path("secret").write_bytes(content.format(PASSWORD).encode())
        monkeypatch.setenv("CLICKHOUSE_PASSWORD_FILE", "secret")
    else:
        monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    profkit("push", url, path)
    result = profkit("report", "-i", url, "-f", "json", "-vv")
    assert "render" in result.stdout and "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize("content", [b"", b"user\npassword\n"])
def test_a_file_that_is_not_a_password_alone(profkit, monkeypatch, content):
    Path("secret").write_bytes(content)
    monkeypatch.setenv("CLICKHOUSE_PASSWORD_FILE", "secret")
    assert (
        "secret must hold the password alone"
        in profkit("push", NOWHERE, "--check", status=1).stderr
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_password_in_utf_16_is_not_cut_short(profkit, monkeypatch, encoding):
    Path("secret").write_text("password", encoding=encoding)
    monkeypatch.setenv("CLICKHOUSE_PASSWORD_FILE", "secret")
    assert "secret is UTF-16" in profkit("push", NOWHERE, "--check", status=1).stderr


@large
def test_a_password_that_a_server_repeats_is_hidden(profkit, fleet, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    reply = f"Code: 516. DB::Exception: {PASSWORD} is wrong".encode()
    with Proxy(fleet.server, lambda exchange: exchange.answer(403, reply)) as proxy:
        message = profkit("report", "-i", fleet.through(proxy.port), status=1).stderr
    assert "*** is wrong" in message and "s3cret" not in message


@large
def test_a_user_who_may_only_read(profkit, script, fleet):
    url = fleet.through(fleet.server.port, "clickhouse://reader@")
    spool = small_fleet(script)
    assert "needs a user who may write" in profkit("push", url, spool, status=1).stderr
    assert "holds no profiles" in profkit("report", "-i", url, status=1).stderr
    profkit("push", fleet, spool)
    assert "may write" in profkit("push", url, recording(script, "a.data", 9), status=1).stderr
    assert folded(profkit, url) == folded(profkit, spool)
    assert "60.00%" in profkit("fleet", "cost", url, "parse").stdout


@large
def test_tls_is_verified(profkit, script, fleet, monkeypatch):
    need("openssl")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key")
    names = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    run("openssl", "req", "-x509", *key, *names, "-out", "certificate")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate", "key")
    path = recording(script, "a.data")
    with Proxy(fleet.server, tls=tls) as proxy:
        url = fleet.through(proxy.port, "clickhouses://")
        assert "SSL_CERT_FILE" in profkit("push", url, path, status=1).stderr
        monkeypatch.setenv("SSL_CERT_FILE", "certificate")
        other_name = url.replace("127.0.0.1", "localhost")
        assert "certificate" in profkit("push", other_name, path, status=1).stderr
        assert not proxy.exchanges
        profkit("push", url, path)
        assert folded(profkit, url) == folded(profkit, path)


@large
@pytest.mark.parametrize(
    "words", ["push {} a.data", "report -i {}", "fleet expire {} --keep 1d", "fleet create {}"]
)
def test_a_newer_schema_is_refused_by_name(profkit, script, fleet, words):
    profkit("push", fleet, recording(script, "a.data"))
    fleet.sql("INSERT INTO db.schema_version VALUES (2, '')")
    assert "has fleet schema 2" in profkit(*words.format(fleet).split(), status=1).stderr
    assert fleet.count("recordings") == 1


# ---- Replies that go wrong ----


def exception_at(share):
    def spoil(exchange):
        body = exchange.forward()[1]
        error = b"Code: 241, e.displayText() = DB::Exception: Memory limit exceeded, e.what() = x\n"
        return exchange.answer(200, body[: int(share * len(body))] + error)

    return spoil


def broken_off(exchange):
    body = exchange.forward()[1]
    return exchange.answer(200, body[: len(body) // 2], len(body) + 1)


@large
@pytest.mark.parametrize(
    "spoil, message",
    [
        (exception_at(0), "Memory limit exceeded"),
        (exception_at(0.5), ""),
        (exception_at(1), "Memory limit exceeded"),
        (broken_off, "broke off"),
        (lambda exchange: exchange.answer(200, b"<html>Welcome</html>"), "is not ClickHouse's"),
        (lambda exchange: exchange.answer(502, b""), "HTTP status 502"),
    ],
)
def test_no_spoilt_reply_gives_a_profile(profkit, script, fleet, spoil, message):
    profkit("push", fleet, small_fleet(script))
    with Proxy(fleet.server) as proxy:
        command = ("report", "-i", fleet.through(proxy.port), "-f", "folded")
        profkit(*command)
        for number in range(1, len(proxy.exchanges) + 1):
            proxy.exchanges.clear()
            proxy.meddle = lambda exchange: len(proxy.exchanges) == number and spoil(exchange)
            result = profkit(*command, status=1)
            assert result.stdout == "" and message in result.stderr, number


@large
def test_a_reply_that_is_cut_at_the_end_of_a_row_never_passes_for_whole(profkit, script, fleet):
    """A proxy can do that if it has the reply without its length."""
    profkit("push", fleet, small_fleet(script))

    def cut(exchange):
        body = exchange.forward()[1]
        return exchange.answer(200, body[: max(body.rfind(b"\xf5"), 0)])

    with Proxy(fleet.server) as proxy:
        for part in ("GROUP BY id", "ARRAY JOIN events", "event, stack"):
            proxy.meddle = lambda exchange: part in exchange.text and cut(exchange)
            assert profkit("report", "-i", fleet.through(proxy.port), status=1).stdout == ""


@large
def test_this_machine_is_not_reached_through_a_proxy(profkit, script, fleet, monkeypatch):
    with Proxy(fleet.server) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        profkit("push", fleet, recording(script, "a.data"))
    assert not proxy.exchanges


@large
def test_a_clock_that_is_ahead(profkit, script, fleet):
    """It neither empties the database, nor outranks a later push."""
    need("faketime")
    if "sanitize" in profkit.c_flags:
        pytest.skip("faketime cannot be loaded before a sanitizer")
    ahead = ("faketime", "+400 days", profkit.path)
    path = recording(script, "a.data", started=time.strftime("%FT%TZ", time.gmtime()))
    run(*ahead, "push", fleet, path)
    assert "removed 0" in run(*ahead, "fleet", "expire", fleet, "--keep", "30d").stderr
    fleet.sql("TRUNCATE TABLE db.samples")
    profkit("push", fleet, path, "--force")
    assert folded(profkit, fleet) == folded(profkit, path)


@large
def test_a_real_error_after_status_200(profkit, script, fleet):
    """The table becomes a view that fails once megabytes of it have been sent."""
    profkit("push", fleet, recording(script, "a.data"))
    fleet.sql("DROP TABLE db.stacks")
    fleet.sql(
        f"CREATE VIEW db.stacks AS SELECT toUInt64({fleet.count('samples', 'any(stack)')}) AS id, "
        "toUInt64(throwIf(number = 900000)) AS truncation, [number] AS frames FROM numbers(1000000)"
    )
    result = profkit("report", "-i", fleet, status=1)
    assert result.stdout == "" and "throwIf" in result.stderr


@large
def test_a_server_that_is_silent(profkit, script, fleet, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_TIMEOUT", "1")
    ended = threading.Event()
    with Proxy(fleet.server, lambda exchange: ended.wait()) as proxy:
        result = profkit(
            "push", fleet.through(proxy.port), recording(script, "a.data"), status=None
        )
        ended.set()
    assert result.returncode == 1 and "silent for 1 s" in result.stderr


@large
@pytest.mark.root
def test_a_server_that_is_full(profkit, script):
    mount = 'mount -t tmpfs -o size=16m none clickhouse-data && exec "$@"'
    if run("unshare", "-m", "mount", "-t", "tmpfs", "none", ".", status=None).returncode:
        pytest.skip("no file system can be mounted here")
    with Server("server", wrapper=("unshare", "-m", "sh", "-c", mount, "sh")) as server:
        fleet = Database(server)
        profkit("push", fleet, recording(script, "spool/a.data"))
        ballast = f"/proc/{server.process.pid}/cwd/clickhouse-data/ballast"
        run("dd", "if=/dev/zero", f"of={ballast}", "bs=4k", status=1)
        recording(script, "spool/b.data", 9)
        assert "its disk is full" in profkit("push", fleet, "spool", status=1).stderr
        assert folded(profkit, fleet) == folded(profkit, "spool/a.data")
        os.unlink(ballast)
        profkit("push", fleet, "spool")
        assert folded(profkit, fleet) == folded(profkit, "spool")


@large
def test_what_the_server_has_lost_is_named_and_can_be_sent_again(profkit, script, fleet):
    spool = small_fleet(script)
    profkit("push", fleet, spool)
    fleet.sql("ALTER TABLE db.samples DROP PARTITION '2026-02-01'")
    result = profkit("report", "-i", fleet, "-f", "folded")
    assert "1 of 5 recordings are left out, such as one from 2026-02-01T09:30:00Z" in result.stderr
    assert folded(profkit, fleet) == folded(profkit, spool, "--labels", "service=web")
    fleet.sql("TRUNCATE TABLE db.frames")
    assert (
        "lacks 0 of 2 stacks and 3 frames" in profkit("report", "-i", f"{fleet}?service=web").stderr
    )
    profkit("push", fleet, spool, "--force")
    assert folded(profkit, fleet) == folded(profkit, spool)


# ---- kill -9 ----


@large
@pytest.mark.parametrize("victim", ["client", "server"])
@pytest.mark.parametrize("moment", ["half", "after"])
def test_killing_either_side_at_each_insert(profkit, script, spawn, victim, moment):
    spool = small_fleet(script)
    wanted = folded(profkit, spool)
    with Server("server") as server:
        for table in ["schema_version", *INSERTS]:
            fleet, started = Database(server), threading.Event()

            def kill(exchange):
                if "INSERT INTO" not in exchange.text or f"{table} " not in exchange.text[:300]:
                    return False
                started.wait()
                connection = exchange.forward_half() if moment == "half" else exchange.forward()
                (server if victim == "server" else push).kill()
                if moment == "half":
                    connection.close()
                return True

            with Proxy(server, kill) as proxy:
                push = spawn(profkit.path, "push", fleet.through(proxy.port), spool)
                started.set()
                assert push.wait() == (1 if victim == "server" else -9), table
            if victim == "server":
                server.start()
            between = profkit("report", "-i", fleet, "-f", "folded", status=None)
            if table != "recordings":
                assert (between.returncode, between.stdout) == (1, ""), table
            profkit("push", fleet, spool)
            assert folded(profkit, fleet) == wanted, table


# ---- Files that cannot be pushed ----


@large
def test_a_bad_file_is_named_and_stops_no_other(profkit, script, fleet):
    spool = small_fleet(script)
    wanted = folded(profkit, spool)
    profkit("report", "-i", spool, "-f", "perfdata", "-o", "merged.data")
    Path(spool, "notes.txt").write_text("not a profile\n")
    Path(spool, "damaged.data").write_bytes(b"PERFILE2" + b"\xff" * 200)
    os.mkfifo("pipe")
    messages = profkit("push", fleet, "missing", "pipe", "merged.data", spool, status=1).stderr
    for words in (
        "missing: cannot read",
        "pipe: it is not a regular file",
        "merged.data: ",
        "merged from several",
        "damaged.data",
        "such as spool/notes.txt",
        "5 recording(s) pushed",
    ):
        assert words in messages
    assert folded(profkit, fleet) == wanted
    assert (
        "is not KEY=VALUE"
        in profkit("push", fleet, spool, "--force", "--label", "x", status=2).stderr
    )


@large
def test_a_recording_that_is_still_being_written_waits(profkit, program, spawn, fleet):
    recorder = spawn(profkit.path, "record", "-p", spawn(program("spin.c"), 300).pid)
    wait_until(lambda: "spin" in profkit("report", "-f", "folded", status=None).stdout, "samples")
    assert "may still be being written" in profkit("push", fleet, "perf.data", status=1).stderr
    recorder.kill()
    recorder.wait()
    os.utime("perf.data", (0, 0))
    assert "is cut short" in profkit("push", fleet, "perf.data").stderr
    assert folded(profkit, fleet) == folded(profkit, "perf.data")


# ---- The daemon ----

PIPELINE = """
target: {{command: [{command}]}}
collectors: [{{plugin: sample, events: [cpu-clock], sampler: perf}}]
exporters: [{exporters}]
"""


def daemon(profkit, spool, url, *flags):
    times = ("--interval", "300ms", "--duration", "200ms")
    return [
        profkit.path,
        "daemon",
        "pipeline.yaml",
        "--spool",
        spool,
        "--upload",
        url,
        *times,
        *flags,
    ]


@large
def test_three_daemons_lose_nothing_in_an_outage(profkit, program, spawn):
    """Each round also leaves its folded stacks in the spool, since those are not pushed."""
    command = f"{program('spin.c')}, 0.05"
    Path("pipeline.yaml").write_text(PIPELINE.format(command=command, exporters="perfdata, folded"))
    names = ("web", "db", "cache")

    def each_has(pattern, count):
        return all(len(list(Path(name).glob(pattern))) >= count for name in names)

    with Server("server") as server, open("log", "w") as log:
        fleet = Database(server)
        daemons = [
            spawn(*daemon(profkit, n, fleet, "--label", f"service={n}"), stderr=log) for n in names
        ]
        wait_until(lambda: Path("log").read_text().count("uploaded") >= 3, "uploads")
        server.kill()
        wait_until(lambda: each_has("*.data", 5), "a backlog")
        server.start()
        wait_until(
            lambda: not any(len(list(Path(name).glob("*.data"))) > 1 for name in names), "its end"
        )
        for process in daemons:
            process.terminate()
        assert [process.wait() for process in daemons] == [0] * 3
        assert "will be tried again" in Path("log").read_text()
        for name in names:
            run(*daemon(profkit, name, fleet, "--label", f"service={name}", "--iterations", 1))
            assert not list(Path(name).glob("*.data"))
            rounds = len(list(Path(name).glob("*.folded")))
            report = profkit.json("report", "-i", f"{fleet}?service={name}")
            assert int(report["meta"]["properties"]["recordings"]) == rounds >= 6
            written = "".join(path.read_text() for path in Path(name).glob("*.folded"))
            assert folded(profkit, f"{fleet}?service={name}") == parse_folded(written)


@large
def test_the_daemon_keeps_the_password_from_what_it_launches(profkit, fleet, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    command = "sh, -c, 'env >environment'"
    Path("pipeline.yaml").write_text(PIPELINE.format(command=command, exporters="perfdata"))
    url = fleet.through(fleet.server.port, "clickhouse://writer@")
    assert "uploaded" in run(*daemon(profkit, "spool", url, "--iterations", 1)).stderr
    assert "PATH=" in Path("environment").read_text()
    assert "s3cret" not in Path("environment").read_text() and fleet.count("recordings") == 1


def test_the_daemon_pushes_only_recordings(profkit):
    Path("pipeline.yaml").write_text(PIPELINE.format(command="'true'", exporters="pprof"))
    assert "one exporter perfdata" in run(*daemon(profkit, "spool", NOWHERE), status=2).stderr
