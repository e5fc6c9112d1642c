"""A TCP relay on loopback with an endless queue, which passes the daemon's bytes at a set speed."""
import contextlib
import math
import queue
import socket
import threading
import time

PIECE = 1400


class Relay:
    """For one connection. `speed` is in bytes a second, and may be changed; 0 holds everything."""

    def __init__(self, target, speed=math.inf):
        self.speed, self.received, self.is_closed = speed, 0, False
        host, port = target.removeprefix("tcp://").rsplit(":", 1)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets, self.queue = [self.listener], queue.SimpleQueue()
        self.start(self.accept, (host, int(port)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_closed = True
        self.queue.put(b"")
        for each in self.sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    @staticmethod
    def start(work, *args):
        def run():
            with contextlib.suppress(OSError):
                work(*args)
        threading.Thread(target=run, daemon=True).start()

    def accept(self, target):
        client, daemon = self.listener.accept()[0], socket.create_connection(target)
        self.sockets += [client, daemon]
        for each in client, daemon:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.start(self.take, daemon)
        self.start(self.give, client)
        while data := client.recv(1 << 16):
            daemon.sendall(data)

    def take(self, daemon):
        while data := daemon.recv(PIECE):
            self.received += len(data)
            self.queue.put(data)

    def give(self, client):
        free_at = 0
        while data := self.queue.get():
            while not self.speed and not self.is_closed:
                time.sleep(0.002)
            # A late wake-up is made up for, and an idle link saves nothing up.
            free_at = max(free_at, time.monotonic() - 0.01) + len(data) / (self.speed or math.inf)
            time.sleep(max(free_at - time.monotonic(), 0))
            client.sendall(data)
