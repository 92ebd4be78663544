"""One step of a panel: some controls, and why they may be disabled."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from osteoshape.panels.base import Panel
from osteoshape.panels.jobs import busy_text

PanelType = TypeVar("PanelType", bound=Panel)
LogicType = TypeVar("LogicType")
StateType = TypeVar("StateType")


class PanelSection(Generic[PanelType, LogicType, StateType]):
    """Connects some controls in `connect`, and shows the scene's state in them in `refresh`."""

    def __init__(self, panel: PanelType) -> None:
        self.panel = panel
        self.ui = panel.ui
        self.logic: LogicType = panel.logic
        self.connect()

    def connect(self) -> None:
        raise NotImplementedError

    def refresh(self, state: StateType) -> None:
        raise NotImplementedError


def first_remedy(needs: Iterable[str], busy: bool, remedies: Mapping[str, object]) -> str | None:
    """What to do for the first of `needs` that is not met. "idle" is a need of every panel.

    A need that is met has a false value in `remedies`.
    """
    remedies = {"idle": busy and busy_text(), **remedies}
    return next((str(remedies[need]) for need in needs if remedies[need]), None)
