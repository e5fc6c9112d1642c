"""The Python client of animd, the animation server."""
from ._async_client import AsyncClient
from ._bulk import Bulk
from ._client import Client
from ._daemon import Daemon
from ._decoder import Decoder
from ._errors import AnimdError, ConnectionError, DecodeError, RpcError
from ._geometry import Matrix, Quaternion, Transform, Vector
from ._messages import Connected, Disconnected, Event, Failure, Message, Notification, Reply
from ._poses import Actor, Frame, Hair, Rig, RootMotion, Space
from ._report import ActorReport, read_report
from ._subscriptions import Subscription
from ._timeline import Timeline

__all__ = [
    "Actor", "ActorReport", "AnimdError", "AsyncClient", "Bulk", "Client", "Connected",
    "ConnectionError", "Daemon", "DecodeError", "Decoder", "Disconnected", "Event", "Failure",
    "Frame", "Hair", "Matrix", "Message", "Notification", "Quaternion", "Reply", "Rig",
    "RootMotion", "RpcError", "Space", "Subscription", "Timeline", "Transform", "Vector",
    "read_report",
]
