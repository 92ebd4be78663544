"""A node selector that shows and sets one of the Logic's nodes."""

from collections.abc import Callable

import qt

from osteoshape.panels.base import Panel
from osteoshape.panels.controls import Control
from osteoshape.scene.nodes import Node


class NodeChoice:
    """When its node is deleted, a selector jumps to another, in the middle of the deletion.

    So the choice waits for the event loop, and counts as none if the last node has gone by then.
    """

    def __init__(
        self, panel: Panel, selector: Control, get: Callable[[], Node], put: Callable[[Node], None]
    ) -> None:
        self._selector, self._get, self._put = selector, get, put
        self._shown: Node = None
        self._change: tuple[Node, Node] = None, None
        self._timer = qt.QTimer(selector)
        self._timer.setSingleShot(True)
        panel.on(selector.currentNodeIDChanged, self._note)
        panel.on(self._timer.timeout, self._apply)

    def refresh(self) -> None:
        self._shown = self._get()
        self._selector.setCurrentNode(self._shown)

    def _note(self) -> None:
        self._change = self._shown, self._selector.currentNode()
        self._timer.start()

    def _apply(self) -> None:
        last, chosen = self._change
        self._put(None if last is not None and last.GetScene() is None else chosen)
