"""A fleet on two shards of two replicas each."""

import contextlib
import datetime
import socket
import subprocess
from pathlib import Path

import pytest
from clickhouse import ZOOKEEPER, Database, Server, free_ports
from fleets import folded, recording, small_fleet
from harness import need, wait_until

pytestmark = pytest.mark.large


def address(port):
    return f"<host>127.0.0.1</host><port>{port}</port>"


def serves(port):
    """ZooKeeper listens before it serves, and ClickHouse 18.16 crashes if it comes in between."""
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), 1) as keeper:
        keeper.sendall(b"srvr")
        return b"Mode: standalone" in keeper.makefile("rb").read()


@pytest.fixture
def servers(spawn):
    """Those of the first shard come first."""
    need("java")
    if not ZOOKEEPER.exists():
        pytest.skip("zookeeper is not installed")
    keeper, *ports = free_ports(9)
    settings = f"clientPort={keeper}", "clientPortAddress=127.0.0.1", "dataDir=keeper"
    Path("zoo.cfg").write_text("\n".join([*settings, "admin.enableServer=false", "forceSync=no"]))
    main = "org.apache.zookeeper.server.ZooKeeperServerMain"
    java = ("java", "-XX:TieredStopAtLevel=1", "-cp", ZOOKEEPER)
    spawn(*java, main, "./zoo.cfg", stderr=subprocess.DEVNULL)
    wait_until(lambda: serves(keeper), "ZooKeeper")
    shards = "".join(
        "<shard><internal_replication>true</internal_replication>"
        + "".join(f"<replica>{address(port)}</replica>" for port in pair)
        + "</shard>"
        for pair in (ports[:2], ports[2:4])
    )
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(
                Server(
                    f"server{number}",
                    f"""<tcp_port>{ports[number]}</tcp_port>
                    <interserver_http_host>127.0.0.1</interserver_http_host>
                    <interserver_http_port>{ports[4 + number]}</interserver_http_port>
                    <zookeeper><node>{address(keeper)}</node></zookeeper>
                    <distributed_ddl><path>/clickhouse/ddl</path></distributed_ddl>
                    <macros><shard>{number // 2}</shard><replica>{number}</replica></macros>
                    <remote_servers><main>{shards}</main></remote_servers>""",
                )
            )
            for number in range(4)
        ]


def test_two_shards(profkit, script, servers):
    fleet = Database(servers[0])
    urls = [fleet.through(server.port) for server in servers]
    for _ in range(2):
        profkit("fleet", "create", fleet, "--cluster", "main")
    assert (
        "not made for the cluster x"
        in profkit("fleet", "create", fleet, "--cluster", "x", status=1).stderr
    )

    def on_each(table):
        return [int(s.sql(f"SELECT count() FROM {fleet.name}.{table}_local")) for s in servers]

    def have_settled():
        tables = ("schema_version", "frames", "stacks", "samples", "recordings")
        return all(a == b and c == d for a, b, c, d in map(on_each, tables))

    wait_until(have_settled, "the replicas")
    spool = small_fleet(script)
    today = f"{datetime.datetime.now(datetime.timezone.utc):%FT%TZ}"
    for number in range(8):
        recording(script, f"{spool}/new{number}.data", number + 1, host=f"h{number}", started=today)
    profkit("push", urls[0], spool)
    profkit("push", urls[3], spool, "--force")
    wait_until(have_settled, "the replicas")
    assert min(on_each("recordings")) > 0 and sum(on_each("recordings")) == 2 * 2 * 13
    for url in urls:
        assert folded(profkit, url) == folded(profkit, spool)
    sides = [f"{urls[1]}?version={version}" for version in (41, 42)]
    assert "lex grew" in profkit("diff", *sides, "--fail-above", 20, status=1).stderr
    assert "75.00%" in profkit("fleet", "cost", urls[2], "parse", "--by", "version").stdout
    assert "13 recording(s)" in profkit("fleet", "labels", urls[2]).stdout

    profkit("fleet", "expire", urls[1], "--keep", "7d")
    wait_until(lambda: sum(on_each("samples")) == 2 * 2 * 2 * 8 and have_settled(), "the expiry")
    recent = folded(profkit, spool, "--since", today[:10])
    assert folded(profkit, fleet) == recent

    servers[3].kill()
    assert folded(profkit, fleet) == recent
    servers[2].kill()
    result = profkit("report", "-i", fleet, status=1)
    assert result.stdout == "" and "the server says" in result.stderr
