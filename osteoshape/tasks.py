"""Work shared among threads, whose results never depend on how many there are."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any, Generic, Self, TypeVar

from osteoshape.cores import thread_count

Result = TypeVar("Result")


class Task(Generic[Result]):
    """Work that is done once, by a spare thread or else by the first that needs its result.

    So a task may wait for tasks of its own, however few threads there are.
    """

    _result: Result

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work: Callable[[], Result] | None = work
        self._lock = Lock()
        self.is_offered = False

    def result(self) -> Result:
        with self._lock:
            self._do()
        return self._result

    def attempt(self) -> None:
        """Do it unless another thread is at it. An error is left for `result` to meet again."""
        if self.is_offered and self._lock.acquire(blocking=False):
            try:
                with suppress(Exception):
                    self._do()
            finally:
                self._lock.release()

    def withdraw(self) -> None:
        """Keep spare threads from starting it."""
        self.is_offered = False

    def _do(self) -> None:
        if self._work is not None:
            self._result, self._work = self._work(), None


class Workers:
    """`threads` threads, or one for each core. With one, the caller's own does everything."""

    def __init__(self, threads: int = 0) -> None:
        self.count = thread_count(threads)
        self._pool = ThreadPoolExecutor(self.count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def offer(self, task: Task[Result]) -> Task[Result]:
        """Let a spare thread take it."""
        if self.count > 1 and not task.is_offered:
            task.is_offered = True
            with suppress(RuntimeError):  # The pool has closed, and a last task is winding up.
                self._pool.submit(task.attempt)
        return task

    def map(self, work: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
        """The caller takes the first item, and then any that no other thread has taken."""
        items = list(items)
        others = [self.offer(Task(partial(work, item))) for item in items[1:]]
        try:
            results = [work(item) for item in items[:1]]
            for task in others:
                task.attempt()
            return results + [task.result() for task in others]
        finally:
            for task in others:
                task.withdraw()
