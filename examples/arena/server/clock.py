"""The game's time. Everything counts in ticks, the simulated latency too."""
import asyncio
import sys
import time
from collections.abc import AsyncIterator

TICK_RATE = 60  # As in fighter.lua.
TICK = 1 / TICK_RATE


class Clock:
    def __init__(self) -> None:
        self.tick = 0
        self._moved = asyncio.Event()

    @property
    def time(self) -> float:
        return self.tick / TICK_RATE

    def move_to(self, tick: int) -> None:
        self.tick = tick
        self._moved.set()
        self._moved.clear()

    async def reach(self, tick: int) -> None:
        while self.tick < tick:
            await self._moved.wait()


async def real_time() -> AsyncIterator[None]:
    """Yields when a tick is due. It makes up for a short stall, and lets a long one go."""
    due = time.monotonic()
    while True:
        due = max(due + TICK, time.monotonic() - 0.25)
        await asyncio.sleep(due - time.monotonic())
        yield


async def typed_time() -> AsyncIterator[None]:
    """Yields as often as each line of standard input says, for debugging and for tests."""
    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async for line in lines:
        for _ in range(int(line) if line.strip().isdigit() else 1):
            yield
        print("stepped", flush=True)
