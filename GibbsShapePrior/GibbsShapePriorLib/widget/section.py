"""What the sections of the panel share."""

import slicer
from slicer.i18n import tr as _

from GibbsShapePriorLib.logic import GibbsShapePriorLogic
from osteoshape.panels.base import Panel
from osteoshape.scene.nodes import Node


class Section:
    """Connects some controls in `connect`, and shows the scene's state in them in `refresh`."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.ui = panel.ui
        self.logic: GibbsShapePriorLogic = panel.logic
        self.connect()

    def connect(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    def missing(self, *needs: str) -> str | None:
        """Why a control with these needs is disabled."""
        logic = self.logic
        reasons = {
            "idle": self.panel.jobs.busy and _("Wait for the running job to finish, or cancel it."),
            "examples": not logic.getExamples() and _("Add an example first."),
            "prior": not logic.getNode("prior") and _("Learn or load a prior first."),
            "image": not logic.getNode("image") and _("Choose an image to segment."),
        }
        return next((str(reasons[need]) for need in needs if reasons[need]), None)


def show_in_slices(image: Node) -> None:
    application = slicer.app.applicationLogic()
    if application.GetSelectionNode().GetActiveVolumeID() != image.GetID():
        application.GetSelectionNode().SetActiveVolumeID(image.GetID())
        application.PropagateBackgroundVolumeSelection()
