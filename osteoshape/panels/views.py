"""A panel's hold on its module's layout."""

from collections.abc import Callable

import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from osteoshape.panels.base import Panel
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node


class PanelViews:
    """Shows the layout while the panel has something to show, and otherwise the user's."""

    def __init__(self, panel: Panel, name: str) -> None:
        self._panel, self._name = panel, name
        self.layout: ModuleLayout | None = None
        self._subject: object = None
        self._entered = False
        panel.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, self.put_away)

    def show(
        self,
        subject: object,
        arrange: Callable[[ModuleLayout], None],
        belongs: Callable[[Node], bool],
    ) -> None:
        """Call this in each refresh. Only a new `subject` is arranged, so the user's zoom stays."""
        if self.layout is None:
            self.layout = ModuleLayout(slicer.mrmlScene, self._name)
            self._panel.addObserver(self.layout.node, vtkCommand.ModifiedEvent, self._follow)
        if subject != self._subject:
            arrange(self.layout)
        if subject != self._subject or not self._entered:
            self.layout.enter()
        self._subject, self._entered = subject, True
        self.layout.show_only(belongs)

    def leave(self) -> None:
        if self.layout and self._entered:
            self.layout.leave()
        self._entered = False

    def put_away(self, *_event: object) -> None:
        """There is nothing to show. The views wait for the next subject."""
        self.leave()
        self._subject = None

    def close(self) -> None:
        if self.layout:
            self.layout.remove()
        self.layout = self._subject = None

    def _follow(self, *_event: object) -> None:
        if self.layout:
            self.layout.follow()
