"""What the panel and the console call to see a trial."""

from collections.abc import Iterable
from typing import get_args

from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.views.bystanders import belongs_in_views
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.stage import ViewStage
from GMMRegistrationLib.views.xray.greys import window_on_bones
from GMMRegistrationLib.views.xray.projection import Mode
from osteoshape.errors import InputError
from osteoshape.registration.fit import Fit
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node


class TrialViews:
    """A layout with a view from each X-ray source, a 3-D view and a plot view."""

    def __init__(self, logic: GMMRegistrationLogic) -> None:
        self._logic = logic
        self._layout: ModuleLayout | None = None
        self._stage: ViewStage | None = None
        self._dragging: str | None = None
        self._painted: str | None = None
        self._observers = Observers()

    def show(self) -> None:
        """Switch to the layout of the current trial. A trial without views has none."""
        self._observers.call(lambda: self._update(self._trial, enter=True))

    def setDragging(self, bone: str | None) -> None:
        """Give one bone handles, or none. A drag shows in `shown_pose()`, and records nothing."""
        self._dragging = None if bone is None else self._trial.bone(bone).name
        if self._stage:
            self._stage.give_handles(self._dragging)

    def setJointSpace(self, bone: str | None) -> None:
        """Paint on one bone, or on none, how far it is from the others in the current frame."""
        self._painted = None if bone is None else self._trial.bone(bone).name
        if self._stage:
            self._stage.paint(self._painted)

    def setProjection(self, mode: Mode | None) -> None:
        """Show the bones' CTs over the frames, as a "blend", a "chequerboard" or a "difference".

        "detail" shows the frames alone, with the same filter.
        """
        if mode not in (None, *get_args(Mode)):
            raise InputError(f"{mode!r} is not one of {', '.join(get_args(Mode))}")
        self._shown.projection.mode = mode
        self._shown.follow()

    def setHeldStill(self, bone: str | None) -> None:
        """In the 3-D view, ride on one bone, or watch from the room."""
        self._shown.camera.held = None if bone is None else self._trial.bone(bone).name
        self._shown.follow()

    def setSecondTrack(self, fits: Iterable[Fit]) -> None:
        """Draw the contours of other poses of the same models too, or of none."""
        by_bone: dict[str, dict[int, Fit]] = {}
        for fit in fits:
            by_bone.setdefault(fit.bone, {})[fit.frame] = fit
        self._shown.second_track.fits = by_bone
        self._shown.follow()

    def reset(self) -> None:
        """Show the whole frames, with their greys spread over the bones, and frame those in 3-D."""
        self.show()
        for view in self._shown.xrays:
            view.show_whole()
        window_on_bones(self._trial)
        self._shown.frame_bones()

    def setBoneVisible(self, bone: str, visible: bool) -> None:
        """Show or hide a bone and its contours, in every frame."""
        self._trial.bone(bone).set_visible(visible)

    def viewNode(self, view: str | None = None) -> Node:
        """The slice node of an X-ray view, or without a name the node of the 3-D view."""
        stage = self._shown
        if view is None:
            return stage.space
        return stage.xrays[stage.trial.views.index(stage.trial.view(view))].node

    def plotNode(self) -> Node:
        return self._layout and self._layout.plot

    def showChart(self, chart: Node) -> None:
        """Put a chart node, or None, in the plot view."""
        if self._layout:
            self._layout.show_chart(chart)

    def leave(self) -> None:
        """Go back to the earlier layout, until the next `show`."""
        if self._layout:
            self._layout.leave()

    def putAway(self) -> None:
        """Go back to the earlier layout, and keep the empty views for the next trial."""
        self._strike()
        self.leave()
        self.showChart(None)
        self._dragging = self._painted = None

    def close(self) -> None:
        """Go back to the earlier layout, and leave no node or observer behind."""
        self._strike()
        if self._layout:
            self._layout.remove()
        self._layout = self._dragging = self._painted = None

    @property
    def _shown(self) -> ViewStage:
        if not self._stage:
            raise InputError("no trial is shown: add a view, and call show()")
        return self._stage

    @property
    def _trial(self) -> SceneTrial:
        return SceneTrial(self._logic.getParameterNode())

    def _update(self, trial: SceneTrial, enter: bool) -> None:
        if not trial.views:
            self.putAway()
            return
        layout = self._layout = self._layout or ModuleLayout(self._logic.scene, "Tracking")
        stage = self._stage
        if not stage or (stage.trial, stage.revision) != (trial, trial.revision):
            self._strike()
            self._stage = stage = ViewStage(trial, layout)
            stage.give_handles(self._dragging)
            stage.paint(self._painted)
            stage.follow()
            self._observe(stage, layout)
        if enter:
            layout.enter()
        self._follow_layout()

    def _strike(self) -> None:
        self._observers.clear()
        if self._stage:
            self._stage.remove()
        self._stage = None

    def _observe(self, stage: ViewStage, layout: ModuleLayout) -> None:
        def follow_revision() -> None:
            if stage.revision != stage.trial.revision:
                self._update(stage.trial, enter=False)

        def follow_removal() -> None:
            if stage.browser.GetScene() and stage.trial.node.GetScene():
                stage.forget_deleted_bones()
            else:
                self.putAway()

        scene, observe = self._logic.scene, self._observers.add
        observe(stage.trial.node, "ModifiedEvent", follow_revision)
        observe(layout.node, "ModifiedEvent", self._follow_layout)
        observe(scene, scene.NodeRemovedEvent, follow_removal)
        observe(scene, scene.StartCloseEvent, self.putAway)

    def _follow_layout(self) -> None:
        if not self._stage or not self._layout:
            return
        bones = self._stage.bone_models
        self._layout.follow()
        self._layout.show_only(lambda node: belongs_in_views(node, bones))
