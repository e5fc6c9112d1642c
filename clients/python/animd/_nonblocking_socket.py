"""A socket that never blocks for longer than it is told to, even to connect."""
import errno
import os
import selectors
import socket
from contextlib import suppress
from time import monotonic
from typing import Any, Optional

from ._address import Address

READ_SIZE = 256 << 10
AT_ONCE = 0.001  # seconds


def resolve(address: Address) -> list[tuple[socket.AddressFamily, Any]]:
    if isinstance(address, str):
        return [(socket.AF_UNIX, address)]
    return [(each[0], each[4]) for each in socket.getaddrinfo(*address, type=socket.SOCK_STREAM)]


class NonblockingSocket:
    """After an OSError it must be closed."""

    def __init__(self, address: Address) -> None:
        self._candidates = resolve(address)
        self._selector = selectors.DefaultSelector()
        self._socket: Optional[socket.socket] = None
        self._looked_at = monotonic()
        self.waited = 0.0  # seconds for which what was last read may have lain unread

    def fileno(self) -> int:
        return self._socket.fileno() if self._socket else -1

    def close(self) -> None:
        self._drop_socket()
        self._selector.close()

    def connect(self, timeout: Optional[float]) -> bool:
        """Goes on connecting, to each of the host's addresses in turn. Returns whether it has."""
        try:
            link = self._socket or self._start_connecting()
            if not self._selector.select(timeout):
                return False
            if code := link.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise OSError(code, os.strerror(code))
        except OSError:
            self._drop_socket()
            if not self._candidates:
                raise
        return self._socket is not None

    def exchange(self, outgoing: bytearray, timeout: Optional[float]) -> bytes:
        """Sends the front of `outgoing`, and returns what has arrived. Doing both at once keeps
        the two ends from waiting for each other."""
        assert self._socket
        self._selector.modify(self._socket,
                              selectors.EVENT_READ | (selectors.EVENT_WRITE if outgoing else 0))
        start = monotonic()
        ready = sum(events for _, events in self._selector.select(timeout))
        now = monotonic()
        self.waited = now - self._looked_at if now - start < AT_ONCE else 0.0
        self._looked_at = now
        data = b""
        try:
            if ready & selectors.EVENT_READ and not (data := self._socket.recv(READ_SIZE)):
                raise ConnectionError("the daemon hung up")
            if ready & selectors.EVENT_WRITE:
                del outgoing[:self._socket.send(outgoing)]
        except OSError as error:
            # What was read may say why, and the next exchange fails again.
            if not data and not isinstance(error, BlockingIOError):
                raise
        return data

    def try_to_send(self, outgoing: bytearray) -> None:
        """A failure shows in a later exchange, once all that has arrived is read."""
        if self._socket and outgoing:
            with suppress(OSError):
                del outgoing[:self._socket.send(outgoing)]

    def _start_connecting(self) -> socket.socket:
        family, target = self._candidates.pop(0)
        link = self._socket = socket.socket(family, socket.SOCK_STREAM)
        self._selector.register(link, selectors.EVENT_WRITE)
        link.setblocking(False)
        if family in (socket.AF_INET, socket.AF_INET6):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        code = link.connect_ex(target)
        if code not in (0, errno.EINPROGRESS):
            raise OSError(code, os.strerror(code))
        return link

    def _drop_socket(self) -> None:
        if self._socket:
            self._selector.unregister(self._socket)
            self._socket.close()
        self._socket = None
