"""Step 1: adding and removing views."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import ctk
import qt
from slicer.i18n import tr as _

from GMMRegistrationLib.inputs import view_name
from GMMRegistrationLib.trial_import import DETECTOR_MM
from GMMRegistrationLib.widget.choices import offer_names
from GMMRegistrationLib.widget.section import Section
from GMMRegistrationLib.widget.state import State
from osteoshape.arrays import Array
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration import read_camera
from osteoshape.panels.controls import enable
from osteoshape.panels.messages import confirm
from osteoshape.scene.nodes import Node
from osteoshape.scene.tracking_job import ReadFramesJob


class ViewsSection(Section):
    def connect(self) -> None:
        self.ui.calibrationPath.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Readable
        self.ui.detectorSpin.value = round(DETECTOR_MM)
        self.panel.refreshOn(self.ui.calibrationPath.currentPathChanged)
        self.panel.refreshOn(self.ui.framesSelector.currentNodeIDChanged)
        self.panel.onAction(self.ui.addViewButton.clicked, self._add_node)
        self.panel.onAction(self.ui.addViewFolderButton.clicked, self._add_folder)
        self.panel.onAction(self.ui.addViewFileButton.clicked, self._add_file)
        self.panel.onAction(self.ui.removeViewButton.clicked, self._remove)

    def refresh(self, state: State) -> None:
        missing = state.missing("idle")
        if not self.ui.calibrationPath.currentPath:
            missing = missing or _("Choose the view's calibration.")
        no_frames = None if self.ui.framesSelector.currentNode() else _("Choose the frames.")
        enable(self.ui.addViewButton, missing or no_frames)
        enable(self.ui.addViewFolderButton, missing)
        enable(self.ui.addViewFileButton, missing)
        offer_names(self.ui.removeViewCombo, state.views)
        no_views = None if state.views else _("The trial has no views.")
        enable(self.ui.removeViewButton, state.missing("idle") or no_views)

    def _add_node(self) -> None:
        node = self.ui.framesSelector.currentNode()
        self._add(self._camera(), view_name(node), node)

    def _add_folder(self) -> None:
        self._read(qt.QFileDialog.getExistingDirectory(self.panel.parent, _("Folder of frames")))

    def _add_file(self) -> None:
        self._read(qt.QFileDialog.getOpenFileName(self.panel.parent, _("File of frames")))

    def _read(self, path: str) -> None:
        if path:
            add = partial(self._add, self._camera(), view_name(path))
            self.panel.jobs.start(ReadFramesJob(Path(path)), add, label=_("Reading the frames"))

    def _camera(self) -> Camera:
        return read_camera(Path(self.ui.calibrationPath.currentPath))

    def _add(self, camera: Camera, name: str, frames: Node | Sequence[Array]) -> None:
        self.logic.addView(frames, camera, self._unused(name), self.ui.detectorSpin.value)
        # Left in place, they would be taken for the next view's without a word.
        self.ui.calibrationPath.currentPath = ""
        self.ui.framesSelector.setCurrentNode(None)

    def _unused(self, name: str) -> str:
        """Both cameras' folders are often named alike."""
        taken = self.logic.getViews()
        names = [name, *(f"{name} {number}" for number in range(2, len(taken) + 2))]
        return next(each for each in names if each not in taken)

    def _remove(self) -> None:
        question = _("Remove this view and its outlines? The poses go with the last view.")
        if confirm(question):
            self.logic.removeView(self.ui.removeViewCombo.currentData)
