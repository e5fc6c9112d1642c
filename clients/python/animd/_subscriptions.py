"""Subscriptions, which keep their numbers while the daemon's change with each connection."""
import json
from collections.abc import Callable, Sequence
from typing import Any, Optional

from ._decoder import Decoder
from ._fields import require
from ._messages import Failure
from ._requests import Params, Request, Requests


class Subscription:
    def __init__(self, number: int, params: Params) -> None:
        self.number = number
        self.params: dict[str, Any] = json.loads(json.dumps(dict(params), allow_nan=False))
        self.decoder = Decoder()
        self.is_cancelled = False
        self.is_broken = False  # from a bad frame until the next good one
        self.has_moved = False  # since it was last requested
        self.remote: Optional[int] = None  # the daemon's number for it

    @property
    def world(self) -> Any:
        return self.params.get("world") or "main"


class Subscriptions:
    def __init__(self, requests: Requests, report: Callable[[Failure], None]) -> None:
        self._requests, self._report = requests, report
        self._by_number: dict[int, Subscription] = {}
        self.by_remote: dict[int, Subscription] = {}
        self.unanswered = 0
        self._last_number = 0

    def add(self, params: Params) -> tuple[int, Request]:
        subscription = Subscription(self._last_number + 1, params)
        request = self._request(subscription, is_renewal=False)
        self._last_number = subscription.number
        self._by_number[subscription.number] = subscription
        return subscription.number, request

    def cancel(self, number: int) -> None:
        subscription = self._find(number)
        del self._by_number[number]
        subscription.is_cancelled = True
        self._end(subscription)

    def move(self, number: int, position: Sequence[float], radius: float) -> None:
        subscription = self._find(number)
        if subscription.params.get("near") is None:
            raise ValueError(f"subscription {number} was made without 'near'")
        x, y, z = map(float, position)
        if not (abs(x) + abs(y) + abs(z) + radius <= 1e15 and radius >= 0):
            raise ValueError("the position must be finite, and the radius 0 or more")
        subscription.params["near"] = {"position": [x, y, z], "radius": float(radius)}
        subscription.has_moved = True
        self._update(subscription)

    def renew(self) -> None:
        for subscription in self._by_number.values():
            self._request(subscription, is_renewal=True)

    def lose_all(self) -> None:
        for subscription in self._by_number.values():
            subscription.remote = None
        self.by_remote.clear()
        self.unanswered = 0

    def lose_world(self, world: Any) -> None:
        """They are kept for the next connection: a daemon that stops destroys its worlds too."""
        for remote, subscription in list(self.by_remote.items()):
            if subscription.world == world:
                self.by_remote.pop(remote).remote = None

    def _find(self, number: int) -> Subscription:
        if number not in self._by_number:
            raise ValueError(f"there is no subscription {number}")
        return self._by_number[number]

    def _request(self, subscription: Subscription, is_renewal: bool) -> Request:
        def on_answer(request: Request) -> None:
            self.unanswered -= 1
            if not request.error:
                self._confirm(subscription, request.result)
            elif is_renewal and not subscription.is_cancelled:
                self._report(Failure(request.error, subscription=subscription.number))

        request = self._requests.call("subscribe", subscription.params)
        request.on_answer = on_answer
        subscription.has_moved = False
        self.unanswered += 1
        return request

    def _confirm(self, subscription: Subscription, result: Any) -> None:
        require(isinstance(result, dict) and isinstance(result.get("subscription"), int),
                "the reply to subscribe has no number")
        subscription.remote = result["subscription"]
        self.by_remote[result["subscription"]] = subscription
        if subscription.is_cancelled:
            self._end(subscription)
        elif subscription.has_moved:
            self._update(subscription)

    def _update(self, subscription: Subscription) -> None:
        self._tell(subscription, "subscription.update", near=subscription.params["near"])

    def _end(self, subscription: Subscription) -> None:
        self._tell(subscription, "unsubscribe")
        if subscription.remote is not None:
            self.by_remote.pop(subscription.remote, None)

    def _tell(self, subscription: Subscription, method: str, **params: Any) -> None:
        if subscription.remote is not None:
            self._requests.call(method, {"world": subscription.world,
                                         "subscription": subscription.remote, **params})
