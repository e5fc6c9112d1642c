"""The blocking client."""
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Optional

from ._address import DEFAULT_ADDRESS, parse_address, unreachable
from ._bulk import Bulk
from ._deadline import Deadline
from ._errors import ConnectionError
from ._nonblocking_socket import NonblockingSocket
from ._messages import Message
from ._requests import Call, Request, raise_first_error
from ._session import Session
from ._subscriptions import Subscription

MAX_IDLE_READS = 4


class Client:
    """A connection to a daemon at unix:PATH or tcp://HOST:PORT, made again if it is lost.

    It has no threads: bytes move only inside its methods, and one thread at a time may use it. A
    request raises ConnectionError if the daemon cannot be reached, and TimeoutError after `timeout`
    seconds, which leaves it to run and its answer to be dropped. A `token` is presented on each
    connection.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, token: Optional[str] = None,
                 timeout: Optional[float] = None) -> None:
        self.address, self.timeout = address, timeout
        self._target = parse_address(address)
        self._session = Session(token)
        self._socket: Optional[NonblockingSocket] = None
        self._is_connecting = self._is_closed = False
        try:
            self._ensure_connected()
            if token is not None:
                self.call("hello")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Message]:
        """Every message, until the client is closed."""
        while not self._is_closed:
            if message := self.poll():
                yield message

    @property
    def is_connected(self) -> bool:
        return self._session.is_open

    @property
    def lag(self) -> float:
        """Seconds that frames take from the daemon to here, with every queue on the way."""
        return self._session.lag

    def fileno(self) -> int:
        """For an event loop of your own: poll until None comes whenever this is readable, and a few
        times a second. It is -1 while there is no connection, and changes with each."""
        return self._socket.fileno() if self._socket and self.is_connected else -1

    def close(self) -> None:
        self._is_closed = self._session.subscriptions.is_closed = True
        self._disconnect("the client is closed")

    def call(self, method: str, /, **params: Any) -> Any:
        """Returns the result, or raises RpcError. What else arrives meanwhile is kept for poll."""
        deadline = self._ensure_connected()
        return self._wait(self._session.requests.call(method, params), deadline)

    def batch(self, calls: Sequence[Call], *, return_errors: bool = False) -> list[Any]:
        """Runs (method, params) pairs with no ticks between them, and returns their results. All
        run whichever fail; the first RpcError is raised, or with `return_errors` each is listed."""
        deadline = self._ensure_connected()
        outcomes = self._wait(self._session.requests.batch(calls), deadline) if calls else []
        return list(outcomes) if return_errors else raise_first_error(outcomes)

    def call_bulk(self, bulk: Bulk) -> list[int]:
        """Returns the ids that were passed over, because their actors have gone or are attached."""
        deadline = self._ensure_connected()
        return list(self._wait(self._session.requests.bulk(bulk), deadline).get("skipped", ()))

    def send(self, method: str, /, **params: Any) -> int:
        """As call, without waiting. Returns the `request` of the Reply or Failure to come."""
        deadline = self._ensure_connected()
        return self._dispatch(self._session.requests.call(method, params), deadline)

    def send_bulk(self, bulk: Bulk) -> int:
        deadline = self._ensure_connected()
        return self._dispatch(self._session.requests.bulk(bulk), deadline)

    def subscribe(self, *, delay: Optional[float] = None, **params: Any) -> Subscription:
        """Subscribes with the params of the method `subscribe`, and again after each reconnection.
        `delay` is that of its Timeline."""
        deadline = self._ensure_connected()
        feed, request = self._session.subscriptions.add(params, delay)
        subscription = Subscription(feed, self._session.subscriptions, self._catch_up)
        try:
            self._wait(request, deadline)
        except BaseException:
            subscription.close()
            raise
        return subscription

    def poll(self, timeout: Optional[float] = None) -> Optional[Message]:
        """The next message, or None if none came in time. With 0 it does not wait."""
        deadline, is_late = Deadline(timeout), False
        while not (message := self._session.take()) and not is_late and not self._is_closed:
            # A large message takes several reads, which are not worth a poll each.
            is_late = not self._work(deadline) and deadline.has_passed
        return message

    def _disconnect(self, reason: str) -> None:
        self._session.lose(reason)
        self._drop_socket()

    def _drop_socket(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._is_connecting = None, False

    def _start_connecting(self, deadline: Deadline) -> None:
        if not self._is_connecting:
            self._drop_socket()
        try:
            self._socket = self._socket or NonblockingSocket(self._target)
            self._is_connecting = not self._socket.connect(deadline.left())
        except OSError as error:
            self._disconnect(str(error))
            raise unreachable(self.address, error.strerror or error) from None
        if not self._is_connecting:
            self._session.open()

    def _exchange(self, timeout: float) -> bool:
        """Returns whether anything arrived."""
        assert self._socket
        try:
            data = self._socket.exchange(self._session.requests.outgoing, timeout)
        except OSError as error:
            self._disconnect(str(error))
            return False
        self._session.receive(data, self._socket.waited)
        if data:  # Acknowledgements go at once, since decoding takes its time.
            self._socket.try_to_send(self._session.requests.outgoing)
        return bool(data)

    def _work(self, deadline: Deadline) -> bool:
        if self.is_connected:
            return self._exchange(deadline.left())
        time.sleep(deadline.left(self._session.retry_at))
        if time.monotonic() >= self._session.retry_at:
            with suppress(ConnectionError):
                self._start_connecting(deadline)
        return False

    def _catch_up(self) -> None:
        """Sends what it can, and reads far enough to notice a connection that has ended."""
        for _ in range(MAX_IDLE_READS):
            if not self.is_connected or not self._exchange(0):
                break

    def _ensure_connected(self) -> Deadline:
        if self._is_closed:
            raise ConnectionError("the client is closed")
        deadline = Deadline(self.timeout)
        self._catch_up()
        while not self.is_connected:
            self._start_connecting(deadline)
            if not self.is_connected and deadline.has_passed:
                raise TimeoutError(f"cannot connect to {self.address} in time")
        return deadline

    def _exchange_until(self, condition: Callable[[], bool], deadline: Deadline) -> None:
        while not condition():
            self._exchange(deadline.left())
            if deadline.has_passed and not condition():
                raise TimeoutError(f"{self.address} did not respond in time")

    def _wait(self, request: Request, deadline: Deadline) -> Any:
        self._exchange_until(lambda: request.is_done, deadline)
        return request.outcome()

    def _dispatch(self, request: Request, deadline: Deadline) -> int:
        number = self._session.detach(request)
        self._exchange_until(lambda: not self._session.requests.outgoing, deadline)
        if isinstance(request.error, ConnectionError):
            raise request.error
        return number
