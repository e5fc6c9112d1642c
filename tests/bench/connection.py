"""Starts a paused daemon, calls it, and counts the frames that it sends."""
import json
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.stream = self.socket.makefile("rb")
        self.frames = self.frame_bytes = 0

    def call(self, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        while (first := self.stream.read(1)) == b"\0":
            size, = struct.unpack("<I", self.stream.read(4))
            self.frames += 1
            self.frame_bytes += 5 + len(self.stream.read(size))
        reply = json.loads(first + self.stream.readline())
        if "result" not in reply:
            sys.exit(f"{method}: {reply}")
        return reply["result"]


def announced_port(daemon: subprocess.Popen[str]) -> int:
    for line in daemon.stderr or []:
        if line.startswith("listening on "):
            return int(line.rsplit(":", 1)[1])
        print(line, end="", file=sys.stderr)
    sys.exit("the daemon did not start")


@contextmanager
def serve(animd: Path, script: Path, assets: Path) -> Iterator[Connection]:
    command = [str(animd), "serve", str(script), "--paused", "--assets", str(assets),
               "--listen", "tcp://127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            yield Connection(announced_port(daemon))
        finally:
            daemon.terminate()
