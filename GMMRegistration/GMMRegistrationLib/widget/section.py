"""What the sections of the panel share."""

from typing import TYPE_CHECKING

from GMMRegistrationLib.widget.state import State

if TYPE_CHECKING:
    from GMMRegistrationLib.widget.panel import GMMRegistrationWidget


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
