"""The asyncio client."""
import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from math import inf
from time import monotonic
from typing import Any, Optional

from ._address import DEFAULT_ADDRESS, parse_address, unreachable
from ._bulk import Bulk
from ._deadline import Deadline
from ._errors import ConnectionError
from ._link import Link
from ._messages import Message
from ._requests import Call, Request, raise_first_error
from ._session import Session
from ._subscriptions import Subscription


def settle(waiter: "asyncio.Future[None]") -> None:
    if not waiter.done():
        waiter.set_result(None)


class AsyncClient:
    """As Client, with coroutines. It connects on `async with`, or on first use.

    Any number of tasks may use it at once, and each message goes to one of those that poll.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, token: Optional[str] = None,
                 timeout: Optional[float] = None) -> None:
        self.address, self.timeout = address, timeout
        self._target = parse_address(address)
        self._session = Session(token)
        self._link: Optional[Link] = None
        self._connect_task: Optional[asyncio.Task[None]] = None
        self._connect_error = ""
        self._waiters: set[asyncio.Future[None]] = set()
        self._is_closed = False
        self._has_token = token is not None

    async def __aenter__(self) -> "AsyncClient":
        try:
            await self._ensure_connected()
            if self._has_token:
                await self.call("hello")
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while not self._is_closed:
            if (message := await self.poll()) and not self._is_closed:
                yield message

    @property
    def is_connected(self) -> bool:
        return self._session.is_open

    @property
    def lag(self) -> float:
        """Seconds that frames take from the daemon to here, with every queue on the way."""
        return self._session.lag

    async def close(self) -> None:
        self._is_closed = self._session.subscriptions.is_closed = True
        if connect_task := self._connect_task:
            connect_task.cancel()
            await asyncio.wait([connect_task])
        self._session.lose("the client is closed")
        self._flush()
        self._wake()
        await asyncio.sleep(0)  # The transport closes its socket in the loop's next turn.

    async def call(self, method: str, /, **params: Any) -> Any:
        deadline = await self._ensure_connected()
        return await self._wait(self._session.requests.call(method, params), deadline)

    async def batch(self, calls: Sequence[Call], *, return_errors: bool = False) -> list[Any]:
        deadline = await self._ensure_connected()
        outcomes = await self._wait(self._session.requests.batch(calls), deadline) if calls else []
        return list(outcomes) if return_errors else raise_first_error(outcomes)

    async def call_bulk(self, bulk: Bulk) -> list[int]:
        deadline = await self._ensure_connected()
        result = await self._wait(self._session.requests.bulk(bulk), deadline)
        return list(result.get("skipped", ()))

    async def send(self, method: str, /, **params: Any) -> int:
        deadline = await self._ensure_connected()
        return await self._dispatch(self._session.requests.call(method, params), deadline)

    async def send_bulk(self, bulk: Bulk) -> int:
        deadline = await self._ensure_connected()
        return await self._dispatch(self._session.requests.bulk(bulk), deadline)

    async def subscribe(self, *, delay: Optional[float] = None, **params: Any) -> Subscription:
        deadline = await self._ensure_connected()
        feed, request = self._session.subscriptions.add(params, delay)
        subscription = Subscription(feed, self._session.subscriptions, self._flush)
        try:
            await self._wait(request, deadline)
        except BaseException:
            subscription.close()
            raise
        return subscription

    async def poll(self, timeout: Optional[float] = None) -> Optional[Message]:
        deadline, is_late = Deadline(timeout), False
        while not (message := self._session.take()) and not is_late and not self._is_closed:
            self._flush()
            if not self.is_connected and monotonic() >= self._session.retry_at:
                self._start_connecting()
            is_resting = not self.is_connected and not self._connect_task
            await self._change(deadline.left(self._session.retry_at if is_resting else inf))
            is_late = deadline.has_passed
        self._flush()
        if not self.is_connected:
            self._wake()  # A bad frame ends the connection, and the calls of other tasks with it.
        return message

    def _flush(self) -> None:
        if self._link:
            self._link.follow_session()

    def _wake(self) -> None:
        for waiter in self._waiters:
            settle(waiter)

    async def _change(self, timeout: float) -> None:
        """Returns when something may have happened, or after `timeout`."""
        loop = asyncio.get_running_loop()
        waiter: asyncio.Future[None] = loop.create_future()
        timer = loop.call_later(timeout, settle, waiter)
        self._waiters.add(waiter)
        try:
            await waiter
        finally:
            timer.cancel()
            self._waiters.remove(waiter)

    def _start_connecting(self) -> None:
        """In a task of its own, which outlasts a caller that is cancelled or does not wait."""
        if not self._connect_task:
            self._flush()
            self._connect_task = asyncio.get_running_loop().create_task(self._connect())

    async def _connect(self) -> None:
        loop, target = asyncio.get_running_loop(), self._target
        link = self._link = Link(self._session, self._wake)
        self._connect_error = "it hung up at once"
        try:
            if isinstance(target, str):
                await loop.create_unix_connection(lambda: link, target)
            else:
                await loop.create_connection(lambda: link, target[0], target[1])
        except OSError as error:
            self._connect_error = str(error)
            self._session.lose(self._connect_error)
        finally:
            self._connect_task = None
            self._wake()

    async def _until(self, condition: Callable[[], bool], deadline: Deadline) -> None:
        self._flush()
        while not condition():
            await self._change(deadline.left())
            if deadline.has_passed and not condition():
                raise TimeoutError(f"{self.address} did not respond in time")

    async def _ensure_connected(self) -> Deadline:
        deadline = Deadline(self.timeout)
        if not self.is_connected and not self._is_closed:
            self._start_connecting()
            await self._until(lambda: not self._connect_task or self._is_closed, deadline)
        if self._is_closed:
            raise ConnectionError("the client is closed")
        if not self.is_connected:
            raise unreachable(self.address, self._connect_error)
        return deadline

    async def _wait(self, request: Request, deadline: Deadline) -> Any:
        await self._until(lambda: request.is_done, deadline)
        return request.outcome()

    async def _dispatch(self, request: Request, deadline: Deadline) -> int:
        number, link = self._session.detach(request), self._link
        await self._until(lambda: request.is_done or not (link and link.is_choked), deadline)
        if isinstance(request.error, ConnectionError):
            raise request.error
        return number
