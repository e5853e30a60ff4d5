"""Cancellation for threads that block."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from ._errors import Stopped


class Life:
    """The span of some work. Ending it wakes whatever waits on the work's behalf."""

    def __init__(self) -> None:
        self.ended = threading.Event()
        self._lock = threading.Lock()
        self._wakers: dict[object, Callable[[], object]] = {}

    def end(self) -> None:
        with self._lock:
            self.ended.set()
            while self._wakers:
                self._wakers.popitem()[1]()

    @contextlib.contextmanager
    def waking(self, wake: Callable[[], object]) -> Iterator[None]:
        """Calls wake if the life ends during the block, and never after the block. Raises Stopped if it has ended."""
        with self._lock:
            self.check()
            self._wakers[key := object()] = wake
        try:
            yield
        finally:
            with self._lock:
                self._wakers.pop(key, None)

    def check(self) -> None:
        if self.ended.is_set():
            raise Stopped

    def sleep(self, seconds: float) -> None:
        self.ended.wait(seconds)
        self.check()

    def wait(self, event: threading.Event, timeout: float | None = None) -> None:
        """Waits for an event that no other thread waits for, and clears it."""
        with self.waking(event.set):
            event.wait(timeout)
        event.clear()
        self.check()


def spawn(work: Callable[[], object]) -> threading.Thread:
    """Runs work in a thread that ends quietly when it is stopped, and never keeps the process alive."""

    def run() -> None:
        with contextlib.suppress(Stopped):
            work()

    thread = threading.Thread(target=run, name="cellward", daemon=True)
    thread.start()
    return thread
