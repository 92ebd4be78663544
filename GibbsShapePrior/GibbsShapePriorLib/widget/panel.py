"""The Widget that Slicer shows."""

import qt

from GibbsShapePriorLib import views
from GibbsShapePriorLib.logic import GibbsShapePriorLogic
from GibbsShapePriorLib.target import uncertainty_maps
from GibbsShapePriorLib.widget.learn_section import LearnSection
from GibbsShapePriorLib.widget.prior_section import PriorSection
from GibbsShapePriorLib.widget.segment_section import SegmentSection
from GibbsShapePriorLib.widget.state import PriorPanelState
from osteoshape.panels.base import Panel
from osteoshape.panels.views import PanelViews
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node, is_a


class GibbsShapePriorWidget(Panel):
    def createLogic(self) -> GibbsShapePriorLogic:
        return GibbsShapePriorLogic()

    def connectControls(self) -> None:
        self.views = PanelViews(self, "Segments")
        self._image: Node = None
        # A new slice view moves itself to the origin once the event loop is back, so fitting waits.
        self._fitting = qt.QTimer(self.ui.pages)
        self._fitting.setSingleShot(True)
        self.on(self._fitting.timeout, self._fit)
        self.on(self.ui.pages.currentChanged, self.requestRefresh)
        self._prior, self._segmenting = PriorSection(self), SegmentSection(self)
        self._learning = LearnSection(self)
        self._sections = [self._learning, self._prior, self._segmenting]

    def refresh(self) -> None:
        state = PriorPanelState(self.jobs.busy, self.logic)
        maps = [volume.GetID() for volume in uncertainty_maps(self.logic.scene)]
        for selector in self.ui.imageSelector, self.ui.exampleImageSelector:
            selector.sortFilterProxyModel().hiddenNodeIDs = maps
        for section in self._sections:
            section.refresh(state)
        self._showViews()

    def enterViews(self) -> None:
        self.keepsViewsIn = ()

    def leaveViews(self) -> None:
        self.views.leave()

    def cleanup(self) -> None:
        super().cleanup()
        self.views.close()

    def _showViews(self) -> None:
        page = self.ui.pages.currentWidget()
        example, labels = self._learning.chosen if page is self.ui.learnPage else (None, None)
        image = example or self.logic.getNode("image")
        image = image if image and image.GetImageData() else None
        on_page = page is self.ui.priorPage
        plotted = self.logic.getNode("prior") if on_page and self._prior.has_offsets else None
        is_new, self._image = image is not self._image, image
        if not (image or plotted):
            self.views.put_away()
            return

        def arrange(layout: ModuleLayout) -> None:
            views.arrange(layout, image, bool(plotted))
            layout.show_chart(plotted and self.logic.getChart())

        own = [labels] if example else self._segmenting.shown_nodes

        def belongs(node: Node) -> bool:
            return node in own or is_a(node, "vtkMRMLMarkupsROINode")

        self.views.show((image, plotted), arrange, belongs)
        if is_new:
            self._fitting.start()
        if self.views.layout and example:
            views.overlay(self.views.layout, image, None)
        elif self.views.layout and image and not self._fitting.isActive():
            self._segmenting.show_in(self.views.layout)

    def _fit(self) -> None:
        if self.views.layout:
            views.fit(self.views.layout, self._image)
