"""Simulated latency: messages are really held back, in order, on their way in and out."""
import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from .clock import Clock

Item = TypeVar("Item")


async def race(*jobs: Coroutine[Any, Any, None]) -> None:
    """Runs the jobs until one of them ends or fails."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def carry(source: AsyncIterable[Item], deliver: Callable[[Item], Awaitable[None]],
                clock: Clock, delay_ticks: Callable[[], int]) -> None:
    """Delivers each item that many ticks after it came, until the source ends."""
    on_the_way: asyncio.Queue[tuple[int, Item]] = asyncio.Queue(256)

    async def take() -> None:
        async for item in source:
            await on_the_way.put((clock.tick + delay_ticks(), item))

    async def give() -> None:
        while True:
            due, item = await on_the_way.get()
            await clock.reach(due)
            await deliver(item)

    await race(take(), give())
