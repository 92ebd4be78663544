"""What the sections of the panel share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from GMMRegistrationLib.widget.state import State
from osteoshape.scene.nodes import Node

if TYPE_CHECKING:
    from GMMRegistrationLib.widget.panel import GMMRegistrationWidget

Watch = tuple[Node, int]


class Section:
    """Connects some controls in `connect`, and shows the scene's state in them in `refresh`."""

    def __init__(self, panel: "GMMRegistrationWidget") -> None:
        self.panel = panel
        self.ui = panel.ui
        self.logic = panel.logic
        self.connect()

    def connect(self) -> None:
        raise NotImplementedError

    def refresh(self, state: State) -> None:
        raise NotImplementedError

    def watched(self, state: State) -> Iterable[Watch]:
        """The nodes and events after which the panel must refresh."""
        return ()
