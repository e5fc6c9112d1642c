"""Time-outs, which are seconds, or None for no limit."""
from math import inf
from time import monotonic
from typing import Optional

# Longer waits overflow some systems' timers, and are made in several.
MAX_WAIT = 3600.0


class Deadline:
    def __init__(self, timeout: Optional[float]) -> None:
        self._moment = inf if timeout is None else monotonic() + timeout

    @property
    def has_passed(self) -> bool:
        return monotonic() >= self._moment

    def left(self, until: float = inf) -> float:
        """How long to wait for this deadline, or for `until` if that is sooner."""
        return min(max(min(self._moment, until) - monotonic(), 0.0), MAX_WAIT)
