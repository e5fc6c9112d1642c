"""The package's exceptions."""
import builtins


class AnimdError(Exception):
    """The base of this package's exceptions."""


class RpcError(AnimdError):
    """The daemon refused a request, which has changed nothing. `code` is JSON-RPC's."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message, code)
        self.message, self.code = message, code

    def __str__(self) -> str:
        return self.message


class ConnectionError(AnimdError, builtins.ConnectionError):
    """There is no connection. A request that was under way may or may not have been carried out."""


class DecodeError(AnimdError, ValueError):
    """A message is truncated, malformed or out of sequence."""
