"""A daemon that lives and dies with the program."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Optional, Union

from ._errors import AnimdError

Path = Union[str, "os.PathLike[str]"]

LISTENING = re.compile(r'(?:^|"message":")listening on (.+?)(?:"})?$')
# Seconds that it has to save its worlds and exit.
PATIENCE = 30


def flags_for(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        if value is True:
            yield flag
        elif value is not None and value is not False:
            for each in value if isinstance(value, (list, tuple)) else [value]:
                yield from (flag, str(each))


def find_program(program: Optional[Path]) -> str:
    name = os.fspath(program or os.environ.get("ANIMD") or "animd")
    if found := shutil.which(name):
        return found
    raise AnimdError(f"there is no program {name!r}; build animd, and give its path as `program` "
                     "or in $ANIMD")


class Daemon:
    """Runs `animd serve FILE`, and returns once it is ready, or raises AnimdError with its log.

    `address` is a private Unix socket, and `addresses` are those of `listen`, with their real
    ports. Other keywords are the command's flags: `paused=True`, `assets=[…]`, `limit={…}`. The log
    goes on to standard error. Signals from the terminal reach only this program, and the daemon
    stops when this program ends, however that comes about.
    """

    def __init__(self, file: Path, *, program: Optional[Path] = None, listen: Sequence[str] = (),
                 token: Optional[str] = None, watch_token: Optional[str] = None,
                 **options: Any) -> None:
        command = [find_program(program), "serve", os.fspath(file), "--stop-on-eof"]
        self._folder = tempfile.TemporaryDirectory(prefix="animd-")
        self.address = f"unix:{self._folder.name}/socket"
        wanted = [self.address, *([listen] if isinstance(listen, str) else listen)]
        # Not on the command line, where any user could read them.
        tokens = {name: value for name, value
                  in (("ANIMD_TOKEN", token), ("ANIMD_WATCH_TOKEN", watch_token)) if value}
        self.process = subprocess.Popen(
            [*command, *flags_for({"listen": wanted, **options})], env={**os.environ, **tokens},
            stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
            start_new_session=True)
        assert self.process.stderr
        self._relay = threading.Thread(target=self._relay_log, args=[self.process.stderr],
                                       daemon=True)
        try:
            self.addresses = self._await_addresses(self.process.stderr, len(wanted))[1:]
        except BaseException:
            self._relay.start()
            self.close()
            raise
        self._relay.start()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE)
        self.process.kill()
        self.process.wait()
        self._relay.join()
        if self.process.stdin:
            self.process.stdin.close()
        self._folder.cleanup()

    def _await_addresses(self, log: IO[str], count: int) -> list[str]:
        addresses, said = [], ""
        for line in log:
            if found := LISTENING.search(line):
                addresses.append(found[1])
            else:
                said += line
            if len(addresses) == count:
                sys.stderr.write(said)
                return addresses
        raise AnimdError(said.strip() or f"animd ended with status {self.process.wait()}")

    def _relay_log(self, log: IO[str]) -> None:
        with log:
            for line in log:
                sys.stderr.write(line)
