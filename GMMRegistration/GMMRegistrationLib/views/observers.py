"""Observers that are dropped together."""

from collections.abc import Callable

from osteoshape.scene.nodes import Node


class Observers:
    """None of the callbacks hears of the changes that another of them makes."""

    def __init__(self) -> None:
        self._tags: list[tuple[Node, int]] = []
        self._busy = False

    def add(self, subject: Node, event: int | str, callback: Callable[[], None]) -> None:
        self._tags.append((subject, subject.AddObserver(event, lambda *_: self.call(callback))))

    def call(self, callback: Callable[[], None]) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            callback()
        finally:
            self._busy = False

    def clear(self) -> None:
        for subject, tag in self._tags:
            subject.RemoveObserver(tag)
        self._tags.clear()
