"""Where a daemon listens."""
import re
from typing import Union

DEFAULT_ADDRESS = "tcp://127.0.0.1:7420"

# A Unix socket's path, or a host and a port.
Address = Union[str, tuple[str, int]]


def parse_address(text: str) -> Address:
    if re.fullmatch(r"unix:.+", text):
        return text.removeprefix("unix:")
    found = re.fullmatch(r"tcp://(?:\[(.+)\]|([^:/]+)):([0-9]{1,5})/?", text)
    if not found or int(found[3]) > 65535:
        raise ValueError(f"cannot connect to {text!r}: write unix:PATH or tcp://HOST:PORT")
    return found[1] or found[2], int(found[3])
