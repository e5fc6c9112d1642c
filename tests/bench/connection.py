"""Starts a paused daemon, calls it, and counts the frames that it sends."""
import json
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Request = tuple[str, dict[str, Any]]


class Connection:
    def __init__(self, where: int | Path, pid: int) -> None:
        """To a port on loopback, or a Unix socket."""
        self.pid = pid
        self.socket = socket.socket(socket.AF_INET if isinstance(where, int) else socket.AF_UNIX)
        self.socket.connect(("127.0.0.1", where) if isinstance(where, int) else str(where))
        self.stream = self.socket.makefile("rb")
        self.frames = self.frame_bytes = 0

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def call(self, method: str, **params: Any) -> Any:
        return self.batch([(method, params)])[0]

    def batch(self, requests: list[Request]) -> list[Any]:
        message = [{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                   for method, params in requests]
        self.socket.sendall(json.dumps(message).encode() + b"\n")
        while (first := self.stream.read(1)) == b"\0":
            size, = struct.unpack("<I", self.stream.read(4))
            self.frames += 1
            self.frame_bytes += 5 + len(self.stream.read(size))
        replies = json.loads(first + self.stream.readline())
        for (method, _), reply in zip(requests, replies):
            if "result" not in reply:
                sys.exit(f"{method}: {reply}")
        return [reply["result"] for reply in replies]

    def daemon_cpu_ns(self) -> int:
        """Of all its threads. This is the clock that Linux's clock_getcpuclockid names."""
        return time.clock_gettime_ns(~self.pid << 3 | 2)


def announced_port(daemon: subprocess.Popen[str]) -> int:
    for line in daemon.stderr or []:
        if line.startswith("listening on "):
            return int(line.rsplit(":", 1)[1])
        print(line, end="", file=sys.stderr)
    sys.exit("the daemon did not start")


@contextmanager
def serve(animd: Path, script: Path, assets: Path, *flags: str,
          under: Sequence[str] = ()) -> Iterator[Connection]:
    """`under` is a command that runs the daemon."""
    command = [*under, str(animd), "serve", str(script), "--paused", "--assets", str(assets),
               "--listen", "tcp://127.0.0.1:0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            yield Connection(announced_port(daemon), daemon.pid)
        finally:
            daemon.terminate()
