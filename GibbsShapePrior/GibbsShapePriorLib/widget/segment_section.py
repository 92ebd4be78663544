"""The Segment page: segmenting, and correcting the result with scribbles."""

from collections.abc import Callable, Iterable, Iterator

import slicer
from slicer.i18n import tr as _

from GibbsShapePriorLib import views
from GibbsShapePriorLib.target import DOUBTFUL, PRIOR_NAME, REMARK, Target
from GibbsShapePriorLib.widget.state import PriorPanelState, Section
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.panels.controls import enable, set_choices
from osteoshape.panels.node_choice import NodeChoice
from osteoshape.scene.jobs.priors import SegmentedFrame, SegmentJob
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node
from osteoshape.scene.sequences import browser_of, sequence_of

_EDITOR, _TRACKER = "SegmentEditor", "GMMRegistration"
_BRUSH_VOXELS = 4


class SegmentSection(Section):
    def connect(self) -> None:
        panel, ui, logic = self.panel, self.ui, self.logic
        self._surfaced: Node = None
        self._is_new = False
        self._choices = [
            NodeChoice(panel, ui.imageSelector, lambda: logic.getNode("image"), logic.setImage),
            NodeChoice(panel, ui.regionSelector, lambda: logic.getNode("region"), logic.setRegion),
            NodeChoice(panel, ui.scribblesSelector, self._scribbles, self._set_scribbles),
        ]
        panel.on(ui.segmentButton.clicked, lambda: self._segment(None))
        panel.on(ui.segmentFramesButton.clicked, self._segment_frames)
        panel.on(ui.scribbleButton.clicked, self._scribble)
        panel.on(ui.trackButton.clicked, self._track)
        panel.on(ui.bonesButton.clicked, lambda: self._find_bones(None))
        panel.on(ui.finishButton.clicked, lambda: self._find_bones(ui.roughSelector.currentNode()))
        panel.on(ui.roughSelector.currentNodeIDChanged, panel.requestRefresh)
        panel.on(ui.relearnButton.clicked, self._relearn)
        panel.on(ui.uncertaintyCheck.toggled, panel.requestRefresh)
        panel.bindSettings(SegmentOptions, prior_weight=ui.weightSpin, finish=ui.finishCheck)

    def refresh(self, state: PriorPanelState) -> None:
        ui, target = self.ui, self._target
        for choice in self._choices:
            choice.refresh()
        browser = target and browser_of(target.image)
        if browser:
            self.panel.watch(browser)
        missing = state.missing("idle", "image")
        enable(ui.segmentButton, missing)
        unmarked = None if self._scribbles() else _("Add or choose scribbles first.")
        enable(ui.bonesButton, missing or unmarked)
        no_rough = None if ui.roughSelector.currentNode() else _("Choose the rough bones first.")
        enable(ui.finishButton, missing or no_rough)
        for control in ui.weightSpin, ui.finishCheck:
            enable(control, state.missing("prior"))
        ui.bonesButton.setVisible(not browser)
        enable(ui.relearnButton, state.missing("idle", "prior", "image"))
        enable(ui.segmentFramesButton, missing)
        ui.segmentFramesButton.setVisible(bool(browser))
        enable(ui.scribbleButton, state.missing("image"))
        enable(ui.scribblesSelector, state.missing("image"))
        uncertainty = target and target.uncertainty
        enable(ui.uncertaintyCheck, None if uncertainty else _("Segment the image first."))
        has_bones = target and target.segmentation and not browser
        enable(ui.trackButton, state.missing("idle") or (None if has_bones else _("Segment a CT.")))
        sides = target.sides if target else []
        set_choices(ui.sideCombo, {side: _(side.capitalize()) for side in sides})
        ui.sideCombo.setVisible(len(sides) > 1)
        ui.resultSummary.text = _summary(target) if target and target.segmentation else ""

    @property
    def shown_nodes(self) -> list[Node]:
        """Other segmentations would pass for results on this image."""
        target = self._target
        return [target.segmentation, self._scribbles()] if target else []

    def show_in(self, layout: ModuleLayout) -> None:
        target = self.logic.getTarget()
        views.overlay(
            layout, target.image, target.uncertainty if self.ui.uncertaintyCheck.checked else None
        )
        segments = target.segmentation
        unseen = segments is not self._surfaced
        if (unseen or self._is_new) and target.found_any and not sequence_of(segments):
            views.show_surfaces(layout, target.image, segments, aim=unseen)
        self._surfaced, self._is_new = segments, False

    @property
    def _target(self) -> Target | None:
        return self.logic.getTarget() if self.logic.getNode("image") else None

    def _scribbles(self) -> Node:
        target = self._target
        return target and target.scribbles(target.shown)

    def _set_scribbles(self, node: Node) -> None:
        if self._target:
            self.logic.setScribbles(node)

    def _segment_frames(self) -> None:
        self._segment(range(len(self.logic.getTarget().frames)))

    def _segment(self, frames: Iterable[int] | None) -> None:
        jobs, store = self.logic.createSegmentJobs(frames)
        self._run(jobs, self._showing(store))

    def _find_bones(self, rough: Node) -> None:
        job, store = self.logic.createBonesJob(rough)
        self.panel.jobs.start(job, self._showing(store), label=_("Finding the bones"))

    def _showing(self, store: Callable[[SegmentedFrame], None]) -> Callable[[SegmentedFrame], None]:
        def store_and_show(found: SegmentedFrame) -> None:
            store(found)
            self._is_new = True

        return store_and_show

    def _run(self, jobs: Iterator[SegmentJob], store: Callable[[SegmentedFrame], None]) -> None:
        if job := next(jobs, None):
            total = len(job.images) if len(job.images) > 1 else None
            self.panel.jobs.start(
                job, store, lambda: self._run(jobs, store), total, _("Segmenting")
            )

    def _track(self) -> None:
        self.logic.sendToTracking(self.ui.sideCombo.currentData or None)
        slicer.util.selectModule(_TRACKER)

    def _relearn(self) -> None:
        job = self.logic.createRelearnJob()
        self.panel.jobs.start(job, self.logic.addPrior, label=_("Learning the appearance"))

    def _scribble(self) -> None:
        scribbles, scene = self.logic.addScribbles(), self.logic.scene
        self.panel.keepsViewsIn = (_EDITOR,)
        slicer.util.selectModule(_EDITOR)  # Entering it makes its node.
        editor = scene.GetSingletonNode(_EDITOR, "vtkMRMLSegmentEditorNode")
        editor.SetAndObserveSegmentationNode(scribbles)
        editor.SetAndObserveSourceVolumeNode(image := self.logic.getNode("image"))
        _narrow_brush(editor, image)


def _narrow_brush(editor: Node, image: Node) -> None:
    """Slicer's brush, a share of the screen, is wider than a fibula. A size in mm is left alone."""
    if editor.GetAttribute("BrushDiameterIsRelative") != "0":
        editor.SetAttribute("BrushDiameterIsRelative", "0")
        editor.SetAttribute("BrushAbsoluteDiameter", str(_BRUSH_VOXELS * min(image.GetSpacing())))


def _summary(target: Target) -> str:
    lines = [_("The result is “{name}”.").format(name=target.segmentation.GetName())]
    if results := sequence_of(target.segmentation):
        items = [results.GetNthDataNode(n) for n in range(results.GetNumberOfDataNodes())]
        doubtful = sum(bool(item.GetAttribute(DOUBTFUL)) for item in items)
        count = _("{done} of {total} frames are segmented, {doubtful} of them doubtful.")
        lines.append(count.format(done=len(items), total=len(target.frames), doubtful=doubtful))
        if len({item.GetAttribute(PRIOR_NAME) for item in items}) > 1:
            lines.append(_("They come from different priors."))
    if not target.segmentation.GetAttribute(DOUBTFUL):
        lines.append(_("The checks miss some failures, so look at it."))
    return "\n".join(filter(None, [*lines, target.segmentation.GetAttribute(REMARK)]))
