"""A real daemon, and a plain JSON-RPC client on a real socket."""
import json
import os
import re
import signal
import socket
import struct
import subprocess
import time

TIMEOUT = 60


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.message = error["code"], error["message"]


class Client:
    """Keeps what arrives before a reply: `notifications` as dicts, and `binary` payloads."""

    def __init__(self, address):
        if address.startswith("unix:"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(address.removeprefix("unix:"))
        else:
            host, port = address.removeprefix("tcp://").rsplit(":", 1)
            self.socket = socket.create_connection((host.strip("[]"), int(port)))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(TIMEOUT)
        self.stream = self.socket.makefile("rb")
        self.notifications, self.binary = [], []
        self.last_id = 0

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, message):
        """Sends bytes as they are, and anything else as a line of JSON."""
        data = message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n"
        self.socket.sendall(data)

    def send_binary(self, payload):
        self.send(struct.pack("<BI", 0, len(payload)) + payload)

    def receive(self):
        """The next message: parsed JSON, a binary payload, or None once the daemon hangs up."""
        first = self.stream.read(1)
        if first == b"\0":
            return self.stream.read(struct.unpack("<I", self.stream.read(4))[0])
        return json.loads(first + self.stream.readline()) if first else None

    def reply(self):
        while True:
            message = self.receive()
            assert message is not None, "the daemon hung up"
            if isinstance(message, bytes):
                self.binary.append(message)
            elif "method" in message:
                self.notifications.append(message)
            else:
                return message

    def request(self, method, /, **params):
        self.last_id += 1
        return {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}

    def call(self, method, /, **params):
        self.send(self.request(method, **params))
        reply = self.reply()
        assert reply["id"] == self.last_id
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def batch(self, *calls):
        """Takes (method, params) pairs, and returns their results."""
        self.send([self.request(method, **params) for method, params in calls])
        replies = self.reply()
        for reply in replies:
            if "error" in reply:
                raise RpcError(reply["error"])
        return [reply["result"] for reply in replies]

    def refusal(self, method, /, **params):
        """The error of a call that must fail."""
        try:
            result = self.call(method, **params)
        except RpcError as error:
            return error
        raise AssertionError(f"{method} succeeded with {result}")

    def step(self, ticks=1, **params):
        """Returns the events."""
        return self.call("world.step", ticks=ticks, **params)["events"]

    def take(self, method):
        """Removes and returns the params of the notifications of one kind that have arrived."""
        taken = [each["params"] for each in self.notifications if each["method"] == method]
        self.notifications = [each for each in self.notifications if each["method"] != method]
        return taken

    def wait_for(self, method):
        """The params of the next notification of one kind. Others before it are dropped."""
        while True:
            message = self.notifications.pop(0) if self.notifications else self.receive()
            assert message is not None, "the daemon hung up"
            if isinstance(message, dict) and message.get("method") == method:
                return message["params"]


class Daemon:
    def __init__(self, program, script, log_path, flags=(), listen=("tcp://127.0.0.1:0",),
                 env=None, command="serve"):
        self.script, self.log_path, self.clients = script, log_path, []
        arguments = [program, command, script, *flags]
        for address in listen:
            arguments += ["--listen", address]
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen([str(word) for word in arguments], stderr=log,
                                            env={**os.environ, **(env or {})})
        listening = r'(?:^|"message":")listening on (\S+?)(?:"})?\n'
        self.addresses = self.wait_for_log(listening, len(listen))
        self.address = self.addresses[0]

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern, count=1):
        deadline = time.monotonic() + TIMEOUT
        while len(found := re.findall(pattern, self.log, re.MULTILINE)) < count:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise AssertionError(f"the daemon never logged {pattern!r}:\n{self.log}")
            time.sleep(0.002)
        return found

    def touch(self):
        """Edits the script to no effect, since a reload passes over one that is as it was."""
        self.script.write_text(self.script.read_text() + "\n")

    def connect(self, address=None):
        self.clients.append(Client(address or self.address))
        self.clients[-1].daemon = self
        return self.clients[-1]

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.process.kill()
            for client in self.clients:
                client.close()
