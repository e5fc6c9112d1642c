"""Where a daemon listens."""
import re
from typing import Union

from ._errors import ConnectionError

DEFAULT_ADDRESS = "tcp://127.0.0.1:7420"

# A Unix socket's path, or a host and a port.
Address = Union[str, tuple[str, int]]


def unreachable(address: str, reason: object) -> ConnectionError:
    return ConnectionError(
        f"cannot connect to {address}: {reason}; is 'animd serve' running there?")


def parse_address(text: str) -> Address:
    if re.fullmatch(r"unix:.+", text):
        return text.removeprefix("unix:")
    if re.match(r"(http|ws)s?://", text):
        raise ValueError(f"{text!r} is for browsers; use the daemon's tcp:// or unix: address, "
                         f"by default {DEFAULT_ADDRESS}")
    if re.match(r"(nats|tls)://", text):
        raise ValueError("this client does not speak NATS; use a daemon's tcp:// or unix: address")
    found = re.fullmatch(r"tcp://(?:\[(.+)\]|([^:/]+)):([0-9]{1,5})/?", text)
    if not found or int(found[3]) > 65535:
        raise ValueError(f"cannot connect to {text!r}: write unix:PATH or tcp://HOST:PORT")
    return found[1] or found[2], int(found[3])
