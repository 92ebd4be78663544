"""Adding and removing views."""

import ctk
import qt
from slicer.i18n import tr as _

from GMMRegistrationLib.widget.choices import offer_names
from GMMRegistrationLib.widget.setup.view_settings import ViewSettingsForm
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.panels.controls import enable
from osteoshape.panels.messages import confirm
from osteoshape.registration.trial import View
from osteoshape.scene.nodes import Node
from osteoshape.scene.steps import Steps


class ViewsSection(Section):
    def connect(self) -> None:
        self.ui.calibrationPath.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Readable
        self._settings = ViewSettingsForm(self.ui)
        self.panel.refreshOn(self.ui.calibrationPath.currentPathChanged)
        self.panel.refreshOn(self.ui.framesSelector.currentNodeIDChanged)
        self.panel.onAction(self.ui.addViewButton.clicked, self._add_node)
        self.panel.onAction(self.ui.addViewFolderButton.clicked, self._add_folder)
        self.panel.onAction(self.ui.addViewFileButton.clicked, self._add_file)
        self.panel.onAction(self.ui.removeViewButton.clicked, self._remove)
        self.ui.delaySpin.keyboardTracking = False
        self.panel.refreshOn(self.ui.removeViewCombo.currentIndexChanged)
        self.panel.onAction(self.ui.delayCheck.clicked, self._set_delay)
        self.panel.onAction(self.ui.delaySpin.valueChanged, self._set_delay)
        self.panel.onAction(self.ui.holdRigCheck.clicked, self._set_hold)

    def refresh(self, state: TrackingState) -> None:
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
        view = self.ui.removeViewCombo.currentData
        delay = self.logic.getDelay(view) if state.views else None
        is_later = view in state.views[1:]
        first = None if is_later else _("Choose a view after the first, from which delays count.")
        enable(self.ui.delayCheck, state.missing("idle") or first)
        estimated = _("Tick the box to state the delay.") if delay is None else None
        enable(self.ui.delaySpin, state.missing("idle") or first or estimated)
        enable(self.ui.holdRigCheck, state.missing("idle"))
        self.ui.delayCheck.checked = delay is not None
        self.ui.delaySpin.value = delay or 0
        self.ui.holdRigCheck.checked = self.logic.getHoldRig()

    def _set_delay(self) -> None:
        delay = self.ui.delaySpin.value if self.ui.delayCheck.checked else None
        self.logic.setDelay(self.ui.removeViewCombo.currentData, delay)

    def _set_hold(self) -> None:
        self.logic.setHoldRig(self.ui.holdRigCheck.checked)

    def _add_node(self) -> None:
        self._read(self.ui.framesSelector.currentNode())

    def _add_folder(self) -> None:
        self._read(qt.QFileDialog.getExistingDirectory(self.panel.parent, _("Folder of frames")))

    def _add_file(self) -> None:
        self._read(qt.QFileDialog.getOpenFileName(self.panel.parent, _("File of frames")))

    def _read(self, frames: Node | str) -> None:
        if frames:
            calibration = self.ui.calibrationPath.currentPath
            job = self.logic.createViewJob(frames, calibration, **self._settings.read())
            self.panel.jobs.start(job, self._add, label=_("Reading the frames"))

    def _add(self, view: View) -> Steps[None]:
        yield from self.logic.addViewInSteps(view)
        self.panel.views.show()  # The user may have left them, to mark beads.
        # Clear the settings, or they would silently apply to the next view too.
        self.ui.calibrationPath.currentPath = ""
        self.ui.framesSelector.setCurrentNode(None)
        self._settings.clear()

    def _remove(self) -> None:
        question = _("Remove this view and its outlines? The poses go with the last view.")
        if confirm(question):
            self.logic.removeView(self.ui.removeViewCombo.currentData)
