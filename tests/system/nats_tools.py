"""A real nats-server on loopback, a small client of NATS's own protocol, and fleets of daemons."""
import base64
import itertools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from dataclasses import dataclass

from harness import TIMEOUT, RpcError

SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


def eventually(probe, seconds=TIMEOUT):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
    return value


class NatsServer:
    def __init__(self, folder, config=""):
        self.folder, self.port = folder, -1
        (folder / "nats.conf").write_text(config + "\n")
        self.start()

    def start(self):
        """After the first time, on the same port and with the same storage."""
        log = self.folder / "nats.log"
        with open(log, "wb") as output:
            self.process = subprocess.Popen(
                [SERVER, "-a", "127.0.0.1", "-p", str(self.port), "-js", "-sd", self.folder,
                 "-c", self.folder / "nats.conf"], stderr=output)
        eventually(lambda: "is ready" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.port = int(re.search(r"client connections on \S+:(\d+)", log.read_text())[1])
        self.url = f"nats://127.0.0.1:{self.port}"

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        if how != signal.SIGSTOP:
            self.process.wait(TIMEOUT)

    def revive(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
        else:
            self.start()


class NatsCluster:
    """Three servers with default settings. `port` and `url` are those of the first that is well."""

    def __init__(self, folder):
        self.folder, self.servers, self.failed = folder, {}, None
        reserved = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
        ports = [each.getsockname()[1] for each in reserved]
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports)
        for name, port, reservation in zip("abc", ports, reserved):
            (folder / name).mkdir()
            reservation.close()
            self.servers[name] = NatsServer(folder / name, f"""server_name: {name}
                cluster {{ name: test, listen: "127.0.0.1:{port}", routes: [{routes}] }}""")

    @property
    def well(self):
        return [each for each in self.servers.values() if each is not self.failed]

    port = property(lambda self: self.well[0].port)
    url = property(lambda self: self.well[0].url)

    def fail(self, name, how):
        self.failed = self.servers[name]
        self.failed.stop(how)

    def revive(self):
        self.failed.revive()
        self.failed = None

    def stop(self):
        for each in self.servers.values():
            each.stop()


@dataclass
class Message:
    subject: str
    headers: dict
    body: bytes
    unheard: bool

    @property
    def term(self):
        return int(self.headers["Animd-Term"])


class Nats:
    def __init__(self, port, **credentials):
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.numbers, self.waiting = itertools.count(1), {}
        options = {"verbose": False, "headers": True, "no_responders": True, **credentials}
        self.socket.sendall(f"CONNECT {json.dumps(options)}\r\n".encode())

    def close(self):
        self.stream.close()
        self.socket.close()

    def subscribe(self, subject):
        """Returns the list that its messages are added to, as `read` comes to them."""
        number = next(self.numbers)
        self.socket.sendall(f"SUB {subject} {number}\r\n".encode())
        return self.waiting.setdefault(number, [])

    def unsubscribe(self, messages):
        number = next(key for key, each in self.waiting.items() if each is messages)
        self.socket.sendall(f"UNSUB {number}\r\n".encode())
        del self.waiting[number]

    def publish(self, subject, body, reply="", headers=None):
        head = "".join(f"{key}: {value}\r\n" for key, value in (headers or {}).items())
        head = f"NATS/1.0\r\n{head}\r\n".encode() if headers else b""
        line = (f"HPUB {subject} {reply} {len(head)} {len(head) + len(body)}" if headers
                else f"PUB {subject} {reply} {len(body)}")
        self.socket.sendall(line.encode() + b"\r\n" + head + body + b"\r\n")

    def read(self):
        """Takes one message from the server, and returns its kind."""
        kind, *words = self.stream.readline().decode().split() or ["-ERR", "it hung up"]
        if kind == "PING":
            self.socket.sendall(b"PONG\r\n")
        elif kind == "-ERR":
            raise ConnectionError(" ".join(words))
        elif kind in ("MSG", "HMSG"):
            data = self.stream.read(int(words[-1]) + 2)[:-2]
            head = int(words[-2]) if kind == "HMSG" else 0
            lines = data[:head].decode().splitlines()
            headers = dict(line.split(": ", 1) for line in lines[1:] if line)
            message = Message(words[0], headers, data[head:], lines[:1] == ["NATS/1.0 503"])
            self.waiting.get(int(words[1]), []).append(message)
        return kind

    def flush(self):
        self.socket.sendall(b"PING\r\n")
        while self.read() != "PONG":
            pass

    def take(self, messages):
        deadline = time.monotonic() + TIMEOUT
        while not messages:
            assert time.monotonic() < deadline, "no message came"
            self.read()
        return messages.pop(0)

    def ask(self, subject, body, tag=""):
        """The reply with its parts joined, or None if nobody took the request."""
        inbox = f"_INBOX.{os.urandom(8).hex()}{tag}"
        parts = self.subscribe(inbox)
        self.publish(subject, body if isinstance(body, bytes) else json.dumps(body).encode(), inbox)
        reply = self.take(parts)
        for _ in range(1, int(reply.headers.get("Animd-Part", "1/1").split("/")[1])):
            reply.body += self.take(parts).body
        self.unsubscribe(parts)
        return reply if reply.body or "Animd-Term" in reply.headers else None

    def ask_briefly(self, subject, body):
        """As `ask`, but also None after a second, since JetStream is silent without a leader."""
        inbox, deadline = f"_INBOX.{os.urandom(8).hex()}", time.monotonic() + 1
        replies = self.subscribe(inbox)
        self.publish(subject, body, inbox)
        while not replies and time.monotonic() < deadline:
            time.sleep(0.01)
            self.flush()
        self.unsubscribe(replies)
        return replies[0] if replies and replies[0].body else None

    def get(self, stream, query):
        """The body of a stream's message."""
        reply = json.loads(self.ask(f"$JS.API.STREAM.MSG.GET.{stream}", query).body)
        return base64.b64decode(reply["message"]["data"])

    def send(self, subject, method, /, **params):
        reply = json.loads(eventually(lambda: self.ask(subject, request(method, **params))).body)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def call(self, method, /, **params):
        """Chooses the subject, and sends again for as long as nobody listens."""
        subject = {"world.create": "create", "world.list": "fleet", "world.locate": "fleet"}.get(
            method) or "control." + token(params["world"])
        return self.send("animd." + subject, method, **params)

    def stored(self, stream, subject):
        """Every message that a stream has on a subject."""
        found, sequence = [], 1
        while True:
            inbox = f"_INBOX.{os.urandom(8).hex()}"
            replies = self.subscribe(inbox)
            self.publish(f"$JS.API.DIRECT.GET.{stream}",
                         json.dumps({"seq": sequence, "next_by_subj": subject}).encode(), inbox)
            message = self.take(replies)
            self.unsubscribe(replies)
            if "Nats-Sequence" not in message.headers:
                return found
            found.append(message)
            sequence = int(message.headers["Nats-Sequence"]) + 1

    def subjects(self, stream):
        reply = self.ask(f"$JS.API.STREAM.INFO.{stream}", {"subjects_filter": ">"})
        return sorted(json.loads(reply.body)["state"].get("subjects", {}))


def request(method, /, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def token(world):
    return re.sub(rb"[^\w-]", lambda found: b"=%02X" % found[0][0], world.encode()).decode()


class Fleet:
    """`serve` is the fixture of that name."""

    def __init__(self, server, serve, script, animd):
        self.server, self.serve, self.script, self.animd = server, serve, script, animd
        self.daemons, self.links, self.watchers = {}, [], []

    def connect(self, **credentials):
        self.links.append(Nats(self.server.port, **credentials))
        return self.links[-1]

    def join(self, *flags, lease=60, save_every=1000, url=None, **options):
        """With `lease` or `save_every` None, it has the default."""
        settings = [*(["--nats-lease", lease] if lease else []),
                    *(["--save-every", save_every] if save_every else [])]
        daemon = self.serve(self.script, "--nats", url or self.server.url, *settings,
                            "--threads", 2, *flags, paused=False, **options)
        self.daemons[daemon.wait_for_log(r"joined the fleet .* as daemon (\w+)")[0]] = daemon
        return daemon

    def create(self, nats, *worlds, paused=True):
        for world in worlds:
            nats.call("world.create", world=world, script=self.script.name, paused=paused)

    def command(self, name, *words, url=None, env=None):
        return subprocess.run([self.animd, name, "--connect", url or self.server.url, *words],
                              capture_output=True, text=True, timeout=TIMEOUT,
                              env={**os.environ, **(env or {})})

    def watch(self, world, *flags, url=None):
        self.watchers.append(Watcher(self, world, flags, url or self.server.url))
        return self.watchers[-1]

    def close(self):
        for each in self.watchers + self.links:
            each.close()
        running = [each for each in self.daemons.values() if each.process.returncode is None]
        try:
            for daemon in running:
                daemon.process.send_signal(signal.SIGCONT)
                assert daemon.stop() == 0, daemon.log
        finally:
            self.server.stop()


class Watcher:
    """`animd watch`, with its output in a file."""

    def __init__(self, fleet, world, flags, url):
        self.path = fleet.server.folder / f"watch{len(fleet.watchers)}.txt"
        with open(self.path, "wb") as output:
            self.process = subprocess.Popen(
                [fleet.animd, "watch", "--connect", url, "--world", world, *flags],
                stdout=output, stderr=subprocess.STDOUT)
        eventually(self.lines)

    def lines(self):
        return self.path.read_text().split("\n")[:-1]

    def frames(self):
        return [json.loads(line) for line in self.lines() if line.startswith("{")]

    def close(self):
        self.process.kill()
        self.process.wait()
