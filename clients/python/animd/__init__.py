"""The Python client of animd, the animation server."""
from ._async_client import AsyncClient
from ._bulk import Bulk
from ._client import Client
from ._decoder import Decoder
from ._errors import ConnectionLost, DecodeError, Error, RpcError
from ._geometry import Matrix, Quaternion, Transform, Vector
from ._messages import Connected, Disconnected, Event, Failure, Message, Notification, Reply
from ._poses import Actor, Frame, Rig, RootMotion, Space
from ._timeline import Timeline

__all__ = [
    "Actor", "AsyncClient", "Bulk", "Client", "Connected", "ConnectionLost", "DecodeError",
    "Decoder", "Disconnected", "Error", "Event", "Failure", "Frame", "Matrix", "Message",
    "Notification", "Quaternion", "Reply", "Rig", "RootMotion", "RpcError", "Space", "Timeline",
    "Transform", "Vector",
]
