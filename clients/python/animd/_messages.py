"""What `poll` returns, besides frames."""
from dataclasses import dataclass
from typing import Any, Optional, Union

from ._errors import AnimdError
from ._poses import Frame


@dataclass(frozen=True)
class Event:
    world: str
    subscription: int
    id: str
    tick: int
    actor: Optional[str]  # None for the world's own
    name: str
    data: Any


@dataclass(frozen=True)
class Notification:
    """Any other, such as `events.lost`, `world.reloaded`, or a `frame` in the json format."""

    method: str
    params: dict[str, Any]
    subscription: Optional[int] = None


@dataclass(frozen=True)
class Reply:
    """To `send` or `send_bulk`."""

    request: int
    result: Any


@dataclass(frozen=True)
class Failure:
    """Of a request that was not waited for, of a subscription, or of the stream."""

    error: AnimdError
    request: Optional[int] = None
    subscription: Optional[int] = None


@dataclass(frozen=True)
class Disconnected:
    """No request that was under way will be answered. Polling goes on trying to connect."""

    reason: str


@dataclass(frozen=True)
class Connected:
    """Reconnected. The subscriptions start again from key frames."""


Message = Union[Frame, Event, Notification, Reply, Failure, Disconnected, Connected]
