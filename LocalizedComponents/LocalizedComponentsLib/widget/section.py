"""What the sections of the panel share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from LocalizedComponentsLib.results import Results
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.problems import Problem

if TYPE_CHECKING:
    from LocalizedComponentsLib.widget.panel import LocalizedComponentsWidget


@dataclass(frozen=True)
class State:
    """The scene, as one refresh sees it."""

    busy: bool
    ensemble: Ensemble | None
    problems: list[Problem]
    model: ShapeModel | None
    results: Results | None

    def missing(self, *needs: str) -> str | None:
        """Why a control with these needs is disabled."""
        reasons = {
            "idle": self.busy and _("Wait for the running job to finish, or cancel it."),
            "ensemble": not self.ensemble and _("Open the specimens first."),
            "problems": not self.problems and _("The specimens have no problems."),
            "clean": self.problems and _("Estimate or exclude the listed problems first."),
            "model": not self.model and _("Find components, or load a model, first."),
            "results": not self.results and _("This model has no analysis in the scene."),
        }
        return next((str(reasons[need]) for need in needs if reasons[need]), None)


class Section:
    """Connects some controls in `connect`, and shows the scene's state in them in `refresh`."""

    def __init__(self, panel: "LocalizedComponentsWidget") -> None:
        self.panel = panel
        self.ui = panel.ui
        self.logic = panel.logic
        self.connect()

    def connect(self) -> None:
        raise NotImplementedError

    def refresh(self, state: State) -> None:
        raise NotImplementedError
