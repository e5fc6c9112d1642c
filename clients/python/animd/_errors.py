"""What can go wrong."""


class Error(Exception):
    """The base of this package's exceptions."""


class RpcError(Error):
    """The daemon refused a request, which has changed nothing."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class ConnectionLost(Error, ConnectionError):
    """There is no connection. A request that was under way may or may not have been carried out."""


class DecodeError(Error, ValueError):
    """A message is truncated, malformed or out of sequence."""
