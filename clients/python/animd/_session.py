"""All that a client does apart from I/O, for the blocking and the asyncio client to share."""
import json
import re
from collections import deque
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple, Optional, Union

from ._decoder import FRAME_TYPE, Header, read_header
from ._errors import AnimdError, DecodeError
from ._fields import Reader, require
from ._framing import Splitter
from ._messages import Connected, Disconnected, Event, Failure, Message, Notification, Reply
from ._requests import Request, Requests, read_outcome
from ._subscriptions import Feed, Subscriptions

FIRST_RETRY, SLOWEST_RETRY = 0.05, 2.0
VIEW_TOKEN = "view-.{64}"
MAX_UNREAD_BYTES = 256 << 20


class QueuedMessage(NamedTuple):
    """A frame waits as bytes, and costs its decoding only when it is taken."""

    content: Union[Message, bytes]
    size: int = 0
    subscription: Optional[Feed] = None
    arrival: float = 0.0


def read_notification(method: str, params: dict[str, Any]) -> Union[Event, Notification]:
    if method != "event":
        return Notification(method, params)
    try:
        return Event(params["world"], params["subscription"], params["id"], params["tick"],
                     params["actor"], params["name"], params.get("data"))
    except KeyError as missing:
        raise DecodeError(f"an event has no {missing}") from None


class Session:
    """Its owner sends `requests.outgoing`, and closes the connection once `is_open` is false."""

    def __init__(self, token: Optional[str] = None) -> None:
        self._token = token
        self.requests = Requests()
        self.subscriptions = Subscriptions(self.requests, self._post,
                                           re.fullmatch(VIEW_TOKEN, token or "") is not None)
        self.is_open = False
        self.unread_bytes = 0
        self.lag = 0.0
        self.retry_at = 0.0  # when to try connecting again
        self._retry_delay = FIRST_RETRY
        self._opened_at: Optional[float] = None
        self._splitter = Splitter()
        self._acknowledges = False  # once the daemon has shown that it takes that
        self._unacknowledged: Optional[Header] = None
        self._receive_queue: deque[QueuedMessage] = deque()
        # A subscription's first frame comes before the reply that says whose it is.
        self._early: list[tuple[int, QueuedMessage]] = []

    def open(self) -> None:
        if self._opened_at is not None:
            self._post(Connected())
        self.is_open, self._opened_at = True, monotonic()
        self._splitter = Splitter()
        if self._token is not None:
            self.requests.call("hello", {"token": self._token})
        self.subscriptions.renew()

    def lose(self, reason: str) -> None:
        """The connection has ended, or an attempt to make one has failed."""
        if self.is_open:
            self._post(Disconnected(reason))
            # A daemon that closes at once is tried less and less often, as one that refuses is.
            if self._opened_at is not None and monotonic() > self._opened_at + SLOWEST_RETRY:
                self._retry_delay = FIRST_RETRY
        self.is_open = False
        self.requests.abandon(reason)
        self.subscriptions.lose_all()
        self._early.clear()
        self._acknowledges = False
        self.retry_at = monotonic() + self._retry_delay
        self._retry_delay = min(2 * self._retry_delay, SLOWEST_RETRY)

    def detach(self, request: Request) -> int:
        """Has its answer come as a message. Returns the number that will be in that."""
        request.on_answer = lambda _: self._post(
            Failure(request.error, request.number) if request.error
            else Reply(request.number, request.result))
        return request.number

    def receive(self, data: bytes, waited: float = 0.0) -> None:
        """The data may have lain unread for `waited` seconds, which are not the link's fault."""
        try:
            for is_binary, message in self._splitter.split(data):
                if is_binary:
                    self._receive_binary(message)
                else:
                    self._receive_line(message)
        except DecodeError as error:
            self._give_up(error)
        self._acknowledge(waited)
        if self.unread_bytes > MAX_UNREAD_BYTES:
            self._receive_queue.clear()
            self.unread_bytes = 0
            self._give_up(AnimdError("dropped 256 MiB of messages that were never polled for"))

    def take(self) -> Optional[Message]:
        while self._receive_queue:
            content, size, subscription, arrival = self._receive_queue.popleft()
            self.unread_bytes -= size
            if subscription and subscription.is_cancelled:
                continue
            if not isinstance(content, bytes):
                return content
            if subscription and (message := self._decode(content, subscription, arrival)):
                return message
        return None

    def _post(self, message: Message) -> None:
        self._enqueue(QueuedMessage(message))

    def _enqueue(self, queued: QueuedMessage) -> None:
        self._receive_queue.append(queued)
        self.unread_bytes += queued.size

    def _acknowledge(self, waited: float) -> None:
        last, self._unacknowledged = self._unacknowledged, None
        if last and self._acknowledges:
            self.requests.notify("acknowledge", {
                "subscription": last.subscription, "sequence": last.sequence,
                "waited": round(waited, 4)})

    def _give_up(self, error: AnimdError) -> None:
        self._post(Failure(error))
        self.lose(f"closed the connection: {error}")

    def _receive_binary(self, message: bytes) -> None:
        """A later daemon may send other types."""
        if not message or message[0] == FRAME_TYPE:
            header = self._unacknowledged = read_header(Reader(message))
            self._route(header.subscription,
                        QueuedMessage(message, len(message), arrival=monotonic()))

    def _receive_line(self, line: bytes) -> None:
        require(not line.startswith(b"HTTP/"), "that port speaks HTTP; use the one that the daemon "
                "logs after 'listening on tcp://', by default 7420")
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            raise DecodeError("a line is not JSON; is this an animd daemon?") from None
        if isinstance(message, dict) and "method" in message:
            self._receive_notification(message["method"], message.get("params", {}), len(line))
        elif self.requests.pending:
            self.requests.answer(message)
            self._route_early()
        else:
            complaint = read_outcome(message, 0)
            require(isinstance(complaint, AnimdError), "a reply is to no request")
            self._post(Failure(complaint))

    def _receive_notification(self, method: Any, params: Any, size: int) -> None:
        require(isinstance(method, str) and isinstance(params, dict), "a notification is malformed")
        if method == "link.lag":
            require(isinstance(params.get("seconds"), (int, float)), "link.lag has no seconds")
            self.lag, self._acknowledges = params["seconds"], True
            self.requests.notify("acknowledge", {})
            return
        queued = QueuedMessage(read_notification(method, params), size)
        if method == "world.destroyed":
            self.subscriptions.lose_world(params.get("world"))
        if isinstance(params.get("subscription"), int):
            self._route(params["subscription"], queued)
        else:
            self._enqueue(queued)

    def _route(self, remote: int, queued: QueuedMessage) -> None:
        subscription, content = self.subscriptions.by_remote.get(remote), queued.content
        if subscription:
            if isinstance(content, (Event, Notification)):
                content = replace(content, subscription=subscription.number)
            self._enqueue(QueuedMessage(content, queued.size, subscription, queued.arrival))
        elif self.subscriptions.unanswered:
            self._early.append((remote, queued))

    def _route_early(self) -> None:
        early, self._early = self._early, []
        for remote, queued in early:
            self._route(remote, queued)

    def _decode(self, message: bytes, subscription: Feed, arrival: float) -> Optional[Message]:
        if subscription.is_broken and not read_header(Reader(message)).is_key:
            return None
        try:
            frame = subscription.decoder.decode(message)
        except DecodeError as error:
            subscription.is_broken = True
            # A new connection brings a key frame.
            self.lose(f"closed the connection after a bad frame: {error}")
            return Failure(error, subscription=subscription.number)
        subscription.is_broken = False
        frame = subscription.latest = replace(frame, subscription=subscription.number)
        subscription.timeline.add(frame, arrival)
        return frame
