"""Requests on their way out, and what becomes of them."""
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional

from ._bulk import Bulk
from ._errors import AnimdError, ConnectionError, DecodeError, RpcError
from ._fields import require
from ._framing import frame_binary, frame_json

Params = Mapping[str, Any]
Call = tuple[str, Params]


class Request:
    """One message to the daemon. A batch's result is a list of results and RpcErrors."""

    def __init__(self, number: int, batch_size: int = 0) -> None:
        self.number, self.batch_size = number, batch_size
        self.is_done = False
        self.result: Any = None
        self.error: Optional[AnimdError] = None
        self.on_answer: Optional[Callable[[Request], None]] = None

    def outcome(self) -> Any:
        if self.error:
            raise self.error
        return self.result


def read_outcome(reply: Any, number: int) -> Any:
    """A result, or an RpcError. An error has no id if the daemon could not read the request."""
    require(isinstance(reply, dict), "a reply is not an object")
    if reply.get("id") == number and "result" in reply:
        return reply["result"]
    try:
        require(reply["id"] in (number, None), "a reply is to another request")
        return RpcError(str(reply["error"]["message"]), int(reply["error"]["code"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise DecodeError("a reply is malformed or out of order") from None


def raise_first_error(outcomes: list[Any]) -> list[Any]:
    for outcome in outcomes:
        if isinstance(outcome, RpcError):
            raise outcome
    return outcomes


class Requests:
    """The daemon answers in order, so a reply is to the oldest."""

    def __init__(self) -> None:
        self.outgoing = bytearray()
        self.pending: deque[Request] = deque()
        self._next_number = 1

    def call(self, method: str, params: Params, **members: Any) -> Request:
        return self._add(frame_json({**self._envelope(0, method, params), **members}))

    def notify(self, method: str, params: Params) -> None:
        self.outgoing += frame_json({"jsonrpc": "2.0", "method": method, "params": params})

    def batch(self, calls: Sequence[Call]) -> Request:
        if any(isinstance(call, str) or len(call) != 2 for call in calls):
            raise TypeError('a batch is a list of pairs, as in [("world.step", {})]')
        envelopes = [self._envelope(offset, *call) for offset, call in enumerate(calls)]
        return self._add(frame_json(envelopes), len(calls))

    def bulk(self, bulk: Bulk) -> Request:
        return self._add(frame_binary(bulk.encode(self._next_number)))

    def answer(self, reply: Any) -> None:
        request = self.pending[0]
        if isinstance(reply, list):
            require(len(reply) == request.batch_size > 0, "a batch's replies do not match it")
            outcome = [read_outcome(each, request.number + at) for at, each in enumerate(reply)]
        else:
            outcome = read_outcome(reply, request.number)
            require(not request.batch_size or isinstance(outcome, RpcError), "a batch got a result")
        if isinstance(outcome, RpcError):
            request.error = outcome
        else:
            request.result = outcome
        if request.on_answer:
            request.on_answer(request)
        self.pending.popleft().is_done = True

    def abandon(self, reason: str) -> None:
        """None is sent again, since the daemon may have carried it out."""
        self.outgoing.clear()
        for request in self.pending:
            request.is_done, request.error = True, ConnectionError(reason)
        self.pending.clear()

    def _envelope(self, offset: int, method: str, params: Params) -> Params:
        return {"jsonrpc": "2.0", "id": self._next_number + offset, "method": method,
                "params": dict(params)}

    def _add(self, data: bytes, batch_size: int = 0) -> Request:
        self.outgoing += data
        self.pending.append(Request(self._next_number, batch_size))
        # A bulk message has 32 bits for it, and 0 there asks for no reply.
        self._next_number = (self._next_number + max(batch_size, 1)) % (1 << 32) or 1
        return self.pending[-1]
