"""ClickHouse servers of a test's own, and a proxy that lets it break a conversation anywhere."""

import http.client
import http.server
import os
import socket
import subprocess
import threading
import uuid
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from harness import CONFIGS, TIMEOUT, wait_until

PROGRAM = Path("/usr/sbin/clickhouse-server")
ZOOKEEPER = Path("/usr/share/java/zookeeper.jar")
PASSWORD = "s3cret pass:w@rd"
USERS = f"""<yandex>
  <profiles><reading><readonly>1</readonly></reading></profiles>
  <users>
    <writer><password>{PASSWORD}</password><profile>default</profile><quota>default</quota>
      <networks><ip>127.0.0.1</ip></networks></writer>
    <reader><password/><profile>reading</profile><quota>default</quota>
      <networks><ip>127.0.0.1</ip></networks></reader>
  </users>
</yandex>"""


def free_ports(count):
    """They lie below those that the kernel hands out, so no connection takes one meanwhile."""
    ports = []
    while len(ports) < count:
        free_ports.next += 1
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", free_ports.next))
                ports.append(free_ports.next)
            except OSError:
                pass
    return ports


free_ports.next = 20000 + os.getpid() % 100 * 100


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def post(port, path, body, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
    try:
        connection.request("POST", path, body, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


class Server:
    """The installed config, with another port, two more users, and any `settings` in XML."""

    def __init__(self, folder, settings="", wrapper=()):
        if not PROGRAM.exists():
            pytest.skip("clickhouse-server is not installed")
        self.folder, self.wrapper, self.process = Path(folder).resolve(), wrapper, None
        (self.port,) = free_ports(1)
        (self.folder / "clickhouse-data").mkdir(parents=True)
        config = ElementTree.parse(CONFIGS / "clickhouse.xml")
        config.find("http_port").text = str(self.port)
        for section in ElementTree.fromstring(USERS):
            config.find(section.tag).extend(section)
        config.getroot().extend(ElementTree.fromstring(f"<all>{settings}</all>"))
        config.write(self.folder / "config.xml")

    def start(self):
        command = [*self.wrapper, PROGRAM, "-C", self.folder / "config.xml"]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_until(lambda: listens(self.port) or self.process.poll() is not None, "the server")
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()

    def sql(self, statement):
        status, body = post(self.port, "/", statement.encode())
        assert status == 200, body
        return body.decode().strip()


class Database:
    """A new name on a server. It is made by the first push."""

    def __init__(self, server):
        self.server, self.name = server, f"test_{uuid.uuid4().hex[:12]}"
        self.url = self.through(server.port)

    def __str__(self):
        return self.url

    def through(self, port, start="clickhouse://"):
        return f"{start}127.0.0.1:{port}/{self.name}"

    def sql(self, statement):
        """`db` stands for the database."""
        return self.server.sql(statement.replace("db.", f"{self.name}."))

    def count(self, table, what="count()"):
        return int(self.sql(f"SELECT {what} FROM db.{table}"))


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request to a proxy."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.text = unquote(self.path) + self.body.decode("latin-1")
        self.close_connection = True
        self.server.exchanges.append(self)
        if not self.server.meddle(self):
            self.answer(*self.forward())

    def forward(self):
        names = ("Content-Type", "Authorization")
        headers = {name: self.headers[name] for name in names if name in self.headers}
        return post(self.server.target, self.path, self.body, headers)

    def forward_half(self):
        """Returns the connection, on which the server waits for the rest."""
        connection = socket.create_connection(("127.0.0.1", self.server.target))
        head = f"POST {self.path} HTTP/1.1\r\nContent-Length: {len(self.body)}\r\n\r\n"
        connection.sendall(head.encode() + self.body[: len(self.body) // 2])
        return connection

    def answer(self, status, body, length=None):
        self.send_response(status)
        self.send_header("Content-Length", len(body) if length is None else length)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
        return True

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    """`meddle` sees each exchange first, and returns true if it has dealt with it."""

    def __init__(self, server, meddle=lambda exchange: False, tls=None):
        super().__init__(("127.0.0.1", 0), Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.target, self.meddle, self.exchanges = server.port, meddle, []
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
