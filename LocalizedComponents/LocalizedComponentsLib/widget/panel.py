"""The Widget that Slicer shows: it reads the scene, and hands the state to each section."""

from LocalizedComponentsLib.display import aim_camera
from LocalizedComponentsLib.logic import LocalizedComponentsLogic
from LocalizedComponentsLib.specimen_nodes import OWN
from LocalizedComponentsLib.widget.analyse_section import AnalyseSection
from LocalizedComponentsLib.widget.check_section import CheckSection
from LocalizedComponentsLib.widget.explore_section import ExploreSection
from LocalizedComponentsLib.widget.export_section import ExportSection
from LocalizedComponentsLib.widget.fits_section import FitsSection
from LocalizedComponentsLib.widget.plot_section import PlotSection
from LocalizedComponentsLib.widget.specimens_section import SpecimensSection
from LocalizedComponentsLib.widget.state import ComponentsState
from LocalizedComponentsLib.widget.tests_section import TestsSection
from osteoshape.errors import InputError
from osteoshape.panels.base import Panel
from osteoshape.panels.views import PanelViews
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node, is_a, nodes_of_class
from osteoshape.shapes.model import ShapeModel

_POINTS = "vtkMRMLMarkupsFiducialNode"


class LocalizedComponentsWidget(Panel):
    foldsDataProbe = True

    def createLogic(self) -> LocalizedComponentsLogic:
        return LocalizedComponentsLogic()

    def connectControls(self) -> None:
        self.views = PanelViews(self, "Components")
        self.specimens = SpecimensSection(self)
        self.plots = PlotSection(self)
        self._sections = [
            self.specimens,
            CheckSection(self),
            FitsSection(self),
            TestsSection(self),
            AnalyseSection(self),
            ExploreSection(self),
            self.plots,
            ExportSection(self),
        ]

    def refresh(self) -> None:
        logic, damage = self.logic, []
        ensemble = model = results = None
        problems = []
        # A message box would come back with every refresh.
        try:
            ensemble, problems = logic.getEnsemble(), logic.getProblems()
        except InputError as error:
            damage.append(str(error))
        try:
            model, results = logic.getShapeModel(), logic.getResults()
        except InputError as error:
            damage.append(str(error))
        self.ui.damageSummary.text = "\n".join(damage)
        self.ui.damageSummary.setVisible(bool(damage))
        state = ComponentsState(self.jobs.busy, ensemble, problems, model, results)
        for section in self._sections:
            section.refresh(state)
        self._showViews(model)

    def showResults(self) -> None:
        self.ui.pages.setCurrentWidget(self.ui.explorePage)

    def leaveViews(self) -> None:
        self.views.leave()

    def cleanup(self) -> None:
        super().cleanup()
        self.views.close()

    def _showViews(self, model: ShapeModel | None) -> None:
        if model is None:
            self.views.put_away()
            return
        chart, look, found = self.plots.chart, self.logic.getLook(), self.logic.getResults()

        def arrange(layout: ModuleLayout) -> None:
            layout.arrange((1000, [layout.space, layout.plot] if chart else [layout.space]))
            layout.show_chart(chart)
            self.logic.showLegend()
            self._earlier_points = set(nodes_of_class(self.logic.scene, _POINTS))
            paint = found.paints().get(look.paint) if found else None
            aim_camera(layout, model, look.component, paint)

        self.views.show((self.logic.getModelNode(), chart, look.paint), arrange, self._belongs)

    def _belongs(self, node: Node) -> bool:
        """Besides the shape, the regions, and the points that may be being placed for them."""
        is_new = is_a(node, _POINTS) and node not in self._earlier_points
        return bool(node.GetAttribute(OWN)) or is_new or node is self.logic.getRegionsNode()
