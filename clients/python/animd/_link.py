"""The asyncio client's socket."""
import asyncio
from collections.abc import Callable
from typing import Optional, cast

from ._session import Session

# Past this, reading pauses, so that the daemon sees a slow reader and skips frames for it.
READ_AHEAD = 1 << 20


class Link(asyncio.Protocol):
    """One connection. Once the session has left it, it is closed and tells the session nothing."""

    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session, self._on_change = session, on_change
        self._transport: Optional[asyncio.Transport] = None
        self.is_choked = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._session.open()
        self.follow_session()

    def data_received(self, data: bytes) -> None:
        self._session.receive(data)
        self.follow_session()
        self._on_change()

    def connection_lost(self, error: Optional[Exception]) -> None:
        if self._transport:
            self._transport = None
            self._session.lose(str(error or "the daemon hung up"))
        self._on_change()

    def pause_writing(self) -> None:
        self.is_choked = True

    def resume_writing(self) -> None:
        self.is_choked = False
        self._on_change()

    def follow_session(self) -> None:
        session, transport = self._session, self._transport
        if not transport:
            return
        if not session.is_open:
            self._transport = None
            transport.close()
            return
        if session.requests.outgoing:
            transport.write(bytes(session.requests.outgoing))
            session.requests.outgoing.clear()
        if session.unread_bytes > READ_AHEAD and not session.requests.pending:
            transport.pause_reading()
        else:
            transport.resume_reading()
