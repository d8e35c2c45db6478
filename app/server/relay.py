"""Carrying what a thread makes to a response."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
Job = Callable[[threading.Event, Callable[[T], None]], None]
"""It is given a stop, and a function to hand each thing to."""
# Waking for each token would take a core from the model, so all but the first and the last wait for a batch.
_BATCH, _HEARTBEAT = 0.1, 0.25


async def relayed(job: Job[T]) -> AsyncGenerator[list[T], None]:
    """Batches, which are empty while it is silent. Closing this stops the job, whose error is raised here."""
    loop, woken, stop = asyncio.get_running_loop(), asyncio.Event(), threading.Event()
    made: deque[T] = deque()
    ended: list[Exception | None] = []
    begun = False

    def wake() -> None:
        with suppress(RuntimeError):  # the server has closed
            loop.call_soon_threadsafe(woken.set)

    def emit(item: T) -> None:
        nonlocal begun
        made.append(item)
        if not begun:
            begun = True
            wake()

    def run() -> None:
        try:
            job(stop, emit)
            ended.append(None)
        except Exception as error:
            ended.append(error)
        wake()

    threading.Thread(target=run, name="luna-request", daemon=True).start()
    try:
        while True:
            timer = loop.call_later(_BATCH if begun else _HEARTBEAT, woken.set)
            await woken.wait()
            timer.cancel()
            woken.clear()
            last, batch = ended[:], [made.popleft() for _ in range(len(made))]
            if batch or not last:
                yield batch
            if last and last[0]:
                raise last[0]
            if last:
                return
    finally:
        stop.set()
