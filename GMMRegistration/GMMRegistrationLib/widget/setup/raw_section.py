"""An undistortion table from a grid, and a calibration from beads."""

from functools import partial

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from GMMRegistrationLib.widget.choices import offer
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.panels.controls import Control, enable
from osteoshape.panels.files import ask_for_folder
from osteoshape.scene.jobs.rig import Measured
from osteoshape.scene.nodes import Node


class RawSection(Section):
    def connect(self) -> None:
        self._kept: list[tuple[Node, Node]] = []
        self.ui.beadsPath.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Readable
        offer(self.ui.beadUnitsCombo, {"": _("Not stated"), "mm": _("mm"), "cm": _("cm")})
        self.panel.refreshOn(self.ui.beadsPath.currentPathChanged)
        self.panel.on(self.ui.beadImageSelector.currentNodeIDChanged, self._show_image)
        self.panel.refreshOn(self.ui.beadPointsSelector.currentNodeIDChanged)
        self.panel.onAction(self.ui.gridButton.clicked, self._measure_grid)
        self.panel.onAction(self.ui.keepImageButton.clicked, self._keep_image)
        self.panel.onAction(self.ui.forgetImagesButton.clicked, self._forget_images)
        self.panel.onAction(self.ui.calibrateButton.clicked, self._calibrate)

    def refresh(self, state: TrackingState) -> None:
        needs = [
            (self.ui.beadsPath.currentPath, _("Choose the table of the beads' positions.")),
            (self.ui.beadImageSelector.currentNode(), _("Choose the image of the beads.")),
            (self.ui.beadPointsSelector.currentNode(), _("Choose the points on identified beads.")),
        ]
        missing = next((remedy for chosen, remedy in needs if not chosen), None)
        enable(self.ui.gridButton, state.missing("idle"))
        enable(self.ui.calibrateButton, state.missing("idle") or missing)
        self._kept = [pair for pair in self._kept if all(node.GetScene() for node in pair)]
        enable(self.ui.keepImageButton, state.missing("idle") or missing)
        enable(self.ui.forgetImagesButton, None if self._kept else _("No further image is kept."))
        self.ui.rawSummary.setVisible(bool(self.ui.rawSummary.text))

    def _measure_grid(self) -> None:
        grid = qt.QFileDialog.getOpenFileName(self.panel.parent, _("Image of the grid"))
        if grid and (folder := ask_for_folder(self.panel.parent, _("Folder for this camera"))):
            self.ui.rawSummary.text = ""
            self.panel.jobs.start(
                self.logic.createGridJob(grid, folder),
                partial(self._choose, self.ui.undistortionPath),
                label=_("Measuring the distortion"),
            )

    def _show_image(self) -> None:
        """Its beads are marked in Slicer's own views, which an earlier camera's view has hidden."""
        if image := self.ui.beadImageSelector.currentNode():
            self.panel.views.leave()
            application = slicer.app.applicationLogic()
            application.GetSelectionNode().SetActiveVolumeID(image.GetID())
            application.PropagateBackgroundVolumeSelection()

    def _keep_image(self) -> None:
        selectors = self.ui.beadImageSelector, self.ui.beadPointsSelector
        image, points = (selector.currentNode() for selector in selectors)
        self._kept.append((image, points))
        self.ui.rawSummary.text = _("Further images: {names}. Choose the next image.").format(
            names=", ".join(kept.GetName() for kept, _points in self._kept)
        )
        for selector in selectors:
            selector.setCurrentNode(None)

    def _forget_images(self) -> None:
        self._kept = []
        self.ui.rawSummary.text = ""

    def _calibrate(self) -> None:
        if folder := ask_for_folder(self.panel.parent, _("Folder for this camera")):
            self.ui.rawSummary.text = ""
            job = self.logic.createBeadsJob(
                self.ui.beadImageSelector.currentNode(),
                self.ui.beadsPath.currentPath,
                self.ui.beadPointsSelector.currentNode(),
                folder,
                undistortion=self.ui.undistortionPath.currentPath or None,
                units=self.ui.beadUnitsCombo.currentData or None,
                moreImages=self._kept,
            )
            self.panel.jobs.start(job, self._choose_camera, label=_("Calibrating"))

    def _choose_camera(self, measured: Measured) -> None:
        self._forget_images()  # The next camera has its own.
        units = self.ui.unitsCombo
        units.currentIndex = units.findData("mm")  # The new calibration is always in mm.
        self._choose(self.ui.calibrationPath, measured)

    def _choose(self, control: Control, measured: Measured) -> None:
        control.currentPath = str(measured.path)
        self.ui.rawSummary.text = _(
            "{summary}\nThe next view will use {path}. Check {picture} beside it."
        ).format(summary=measured.summary, path=measured.path, picture=measured.picture.name)
