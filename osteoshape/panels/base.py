"""The base of each module's Widget."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import RenderBlocker, VTKObservationMixin
from vtkmodules.vtkCommonCore import vtkCommand

from osteoshape.panels.controls import Control, keep_narrow
from osteoshape.panels.jobs import JobRunner
from osteoshape.panels.messages import showing_errors
from osteoshape.panels.settings import BoundControls
from osteoshape.scene.layouts import is_own_layout, users_layout
from osteoshape.scene.nodes import Node

_LAYOUT_SETTING = "MainWindow/layout"


class Panel(ScriptedLoadableModuleWidget, VTKObservationMixin):  # type: ignore[misc]
    """Shows `Resources/UI/<module>.ui` and keeps it in step with the scene.

    A subclass supplies `createLogic`, `connectControls` and `refresh`.

    Attributes:
        ui: The form's controls, by name.
        jobs: Runs long work. Its progress bar is above the form.
        keepsViewsIn: The modules that the user may visit without losing this one's layout.
        foldsDataProbe: On a laptop, Slicer's Data Probe takes a quarter of the panel's height.
    """

    keepsViewsIn: tuple[str, ...] = ()
    foldsDataProbe = False

    def createLogic(self) -> Any:
        """The module's Logic, which has a `getParameterNode`."""
        raise NotImplementedError

    def connectControls(self) -> None:
        """Call `on` and `bindSettings`."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Make the controls show the scene. Signals that this causes reach no action."""
        raise NotImplementedError

    def enterViews(self) -> None:
        """The user has come to this module, and a refresh follows: bring its layout back."""

    def leaveViews(self) -> None:
        """The user has gone to another module: give their layout back."""

    def watch(self, node: Node, event: int = vtkCommand.ModifiedEvent) -> None:
        """Call this in `refresh`, for each event that must cause the next refresh."""
        if not self._watched.hasObserver(node, event, self.requestRefresh):
            self._watched.addObserver(node, event, self.requestRefresh)

    def on(self, signal: Any, action: Callable[[], object]) -> None:
        """When the user causes `signal`, call `action`, show what it raises, and refresh."""

        def slot() -> None:
            if not self._refreshing and not slicer.mrmlScene.IsBatchProcessing():
                try:
                    # Otherwise Slicer may draw the views again after each node that changes.
                    with showing_errors(), RenderBlocker():
                        action()
                finally:
                    self.requestRefresh()

        signal.connect(slot)

    def bindSettings(self, kind: type[Any], **controls: Control) -> None:
        """Keep each field of the dataclass `kind` and its control equal."""
        settings = BoundControls(kind, controls)
        self._settings.append(settings)
        for field in controls:
            self.on(settings.signal(field), partial(self._store, settings, field))

    def requestRefresh(self, *_event: object) -> None:
        """Refresh once the event loop is back, when no change to the scene is half made."""
        self._timer.start()

    # Slicer calls these.

    def setup(self) -> None:
        super().setup()
        self._entered = self._refreshing = False
        self._folded: list[Control] = []
        self._settings: list[BoundControls] = []
        self._watched = VTKObservationMixin()
        form = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        self.ui = slicer.util.childWidgetVariables(form)
        self._timer = qt.QTimer(form)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._refreshNow)
        self.jobs = JobRunner(form, self.requestRefresh)
        self.layout.addWidget(self.jobs.progress.widget)
        self.layout.addWidget(form)

        scene = slicer.mrmlScene
        form.setMRMLScene(scene)
        self.addObserver(scene, scene.StartCloseEvent, self._onSceneClosing)
        for event in scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent:
            self.addObserver(scene, event, self.requestRefresh)
        self.logic = self.createLogic()
        self.connectControls()
        slicer.util.moduleSelector().moduleSelected.connect(self._onModuleSelected)
        if self.parent.isEntered:  # Reload makes a new Widget, and does not enter it.
            self.enter()

    def enter(self) -> None:
        self._entered = True
        keep_narrow(self.parent)  # Slicer resets its size policy each time that it shows it.
        if self.foldsDataProbe:
            for probe in slicer.util.findChildren(name="DataProbeCollapsibleWidget"):
                if not probe.collapsed:
                    probe.collapsed = True
                    self._folded.append(probe)
        self.enterViews()
        self._refreshNow()

    def exit(self) -> None:
        """A job goes on while another module is shown."""
        self._entered = False
        self._watched.removeObservers()
        while self._folded:
            self._folded.pop().collapsed = False

    def cleanup(self) -> None:
        self.exit()
        self.jobs.abandon()
        self.removeObservers()
        self.leaveViews()
        _remember_users_layout()
        if window := slicer.util.mainWindow():  # It has gone when Slicer is closing.
            window.moduleSelector().moduleSelected.disconnect(self._onModuleSelected)

    def _onModuleSelected(self, name: str) -> None:
        if name != self.moduleName and name not in self.keepsViewsIn:
            self.leaveViews()

    def _store(self, settings: BoundControls, field: str) -> None:
        settings.store(self.logic.getParameterNode(), field)

    def _onSceneClosing(self, *_event: object) -> None:
        self.jobs.abandon(_("The scene was closed, so the running job was stopped."))

    def _refreshNow(self) -> None:
        # Asking for the parameter node may make one, which a hidden panel has no reason to do.
        if not self._entered or self._refreshing or slicer.mrmlScene.IsBatchProcessing():
            return
        self._refreshing = True
        try:
            self._watched.removeObservers()
            node = self.logic.getParameterNode()
            self.watch(node)
            for settings in self._settings:
                settings.show(node)
            with RenderBlocker():
                self.refresh()
        finally:
            self._refreshing = False
            self._timer.stop()  # Otherwise a refresh's own changes would cause another, forever.


def _remember_users_layout() -> None:
    """Slicer notes the layout as it closes, and at its next start would not know one of ours."""
    settings = qt.QSettings()
    if is_own_layout(int(settings.value(_LAYOUT_SETTING) or 0)):
        settings.setValue(_LAYOUT_SETTING, users_layout(slicer.mrmlScene))
