"""Subscriptions, which keep their numbers while the daemon's change with each connection."""
import json
from collections.abc import Callable, Sequence
from typing import Any, Optional

from ._decoder import Decoder
from ._fields import require
from ._framing import frame_json
from ._messages import Failure
from ._poses import Frame
from ._requests import Params, Request, Requests
from ._timeline import Timeline


class Feed:
    """The client's own side of a Subscription."""

    def __init__(self, number: int, params: Params, delay: Optional[float]) -> None:
        self.number = number
        self.params: dict[str, Any] = json.loads(frame_json(dict(params)))
        self.decoder, self.timeline = Decoder(), Timeline(delay)
        self.latest: Optional[Frame] = None
        self.is_cancelled = False
        self.is_broken = False  # from a bad frame until the next good one
        self.has_moved = False  # since it was last requested
        self.listed: dict[str, bool] = {}  # whether each name was last added or removed
        self.remote: Optional[int] = None  # the daemon's number for it

    @property
    def world(self) -> Any:
        """A player's is by default that of its view."""
        return self.params.get("world") or (self.latest.world if self.latest else "main")


class Subscriptions:
    def __init__(self, requests: Requests, report: Callable[[Failure], None],
                 is_player: bool) -> None:
        self._is_player = is_player
        self._requests, self._report = requests, report
        self._by_number: dict[int, Feed] = {}
        self.by_remote: dict[int, Feed] = {}
        self.unanswered = 0
        self.is_closed = False  # with their client
        self._last_number = 0

    def add(self, params: Params, delay: Optional[float]) -> tuple[Feed, Request]:
        if params.get("format") == "recipe":
            raise ValueError('this client cannot evaluate recipes, as the C and JavaScript clients '
                             'do; use the format "packed"')
        if self._is_player and params.get("format") in (None, "packed", "raw"):
            params = {"mixed_rates": True, **params}  # Or the view's tiers do not apply.
        feed = Feed(self._last_number + 1, params, delay)
        request = self._request(feed, is_renewal=False)
        self._last_number = feed.number
        self._by_number[feed.number] = feed
        return feed, request

    def cancel(self, feed: Feed) -> None:
        if self._by_number.pop(feed.number, None):
            feed.is_cancelled = True
            self._end(feed)

    def move(self, feed: Feed, position: Sequence[float], radius: float) -> None:
        if feed.params.get("near") is None:
            raise ValueError("that subscription was made without 'near', so it cannot move")
        x, y, z = map(float, position)
        if not (abs(x) + abs(y) + abs(z) + radius <= 1e15 and radius >= 0):
            raise ValueError("the position must be finite, and the radius 0 or more")
        feed.params["near"] = {"position": [x, y, z], "radius": float(radius)}
        feed.has_moved = True
        self._update(feed)

    def set_listed(self, feed: Feed, names: Sequence[str], is_added: bool) -> None:
        if not all(isinstance(name, str) and name for name in names):
            raise TypeError('give each actor\'s name, as in add("ann", "bob")')
        feed.listed.update(dict.fromkeys(names, is_added))
        self._tell_listed(feed, names)

    def renew(self) -> None:
        for feed in self._by_number.values():
            self._request(feed, is_renewal=True)

    def lose_all(self) -> None:
        for feed in self._by_number.values():
            feed.remote = None
        self.by_remote.clear()
        self.unanswered = 0

    def lose_world(self, world: Any) -> None:
        """They are kept for the next connection: a daemon that stops destroys its worlds too."""
        for remote, feed in list(self.by_remote.items()):
            if feed.world == world:
                self.by_remote.pop(remote).remote = None

    def _request(self, feed: Feed, is_renewal: bool) -> Request:
        def on_answer(request: Request) -> None:
            self.unanswered -= 1
            if not request.error:
                self._confirm(feed, request.result)
            elif is_renewal and not feed.is_cancelled:
                self._report(Failure(request.error, subscription=feed.number))

        request = self._requests.call("subscribe", feed.params, acknowledges=True)
        request.on_answer = on_answer
        feed.has_moved = False
        self.unanswered += 1
        return request

    def _confirm(self, feed: Feed, result: Any) -> None:
        require(isinstance(result, dict) and isinstance(result.get("subscription"), int),
                "the reply to subscribe has no number")
        feed.remote = result["subscription"]
        self.by_remote[result["subscription"]] = feed
        if feed.is_cancelled:
            self._end(feed)
        elif feed.has_moved:
            self._update(feed)
        if feed.listed:
            self._tell_listed(feed, list(feed.listed))

    def _tell_listed(self, feed: Feed, names: Sequence[str]) -> None:
        self._tell(feed, "subscription.update", add=[each for each in names if feed.listed[each]],
                   remove=[each for each in names if not feed.listed[each]])

    def _update(self, feed: Feed) -> None:
        self._tell(feed, "subscription.update", near=feed.params["near"])

    def _end(self, feed: Feed) -> None:
        self._tell(feed, "unsubscribe")
        if feed.remote is not None:
            self.by_remote.pop(feed.remote, None)
        feed.remote = None

    def _tell(self, feed: Feed, method: str, **params: Any) -> None:
        if feed.remote is not None:
            self._requests.call(method, {"world": feed.params.get("world"),
                                         "subscription": feed.remote, **params})


class Subscription:
    """A stream of frames and events that outlives any one connection. They arrive through the
    client's `poll`, with this one's `id` as their `subscription`."""

    def __init__(self, feed: Feed, owner: Subscriptions, flush: Callable[[], None]) -> None:
        self._feed, self._owner, self._flush = feed, owner, flush
        self.id = feed.number
        self.timeline = feed.timeline

    @property
    def world(self) -> str:
        return str(self._feed.world)

    @property
    def latest(self) -> Optional[Frame]:
        """The newest frame that `poll` has given."""
        return self._feed.latest

    @property
    def is_closed(self) -> bool:
        return self._feed.is_cancelled or self._owner.is_closed

    def sample(self, now: Optional[float] = None) -> Optional[Frame]:
        """The world as it should be drawn now, from the frames that `poll` has given."""
        return self.timeline.sample(now)

    def move(self, position: Sequence[float], radius: float) -> None:
        """For one that was made with `near`. Like `close`, it needs no connection."""
        self._owner.move(self._feed, position, radius)
        self._flush()

    def add(self, *names: str) -> None:
        """Has these actors sent, wherever they are. Like `move`, it holds across connections."""
        self._owner.set_listed(self._feed, names, True)
        self._flush()

    def remove(self, *names: str) -> None:
        """Has them left out, even within `near`."""
        self._owner.set_listed(self._feed, names, False)
        self._flush()

    def close(self) -> None:
        self._owner.cancel(self._feed)
        self._flush()
