"""The Widget that Slicer shows: it reads the scene, and hands the state to each section."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import qt

from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.views import TrialViews
from GMMRegistrationLib.widget.header.header_section import HeaderSection
from GMMRegistrationLib.widget.keys import Keys
from GMMRegistrationLib.widget.results.axes_section import AxesSection
from GMMRegistrationLib.widget.results.compare_section import CompareSection
from GMMRegistrationLib.widget.results.events_section import EventsSection
from GMMRegistrationLib.widget.results.exchange_section import ExchangeSection
from GMMRegistrationLib.widget.results.export_section import PoseExportSection
from GMMRegistrationLib.widget.results.kinematics_section import KinematicsSection
from GMMRegistrationLib.widget.results.measures_section import MeasuresSection
from GMMRegistrationLib.widget.review.display_section import DisplaySection
from GMMRegistrationLib.widget.review.outline_section import OutlineSection
from GMMRegistrationLib.widget.review.place_section import PlaceSection
from GMMRegistrationLib.widget.review.review_section import ReviewSection
from GMMRegistrationLib.widget.review.track_section import TrackSection
from GMMRegistrationLib.widget.saving_section import SavingSection
from GMMRegistrationLib.widget.setup.bones_preview import BonesPreview
from GMMRegistrationLib.widget.setup.bones_section import BonesSection
from GMMRegistrationLib.widget.setup.raw_section import RawSection
from GMMRegistrationLib.widget.setup.trial_section import TrialSection
from GMMRegistrationLib.widget.setup.views_section import ViewsSection
from GMMRegistrationLib.widget.state import TrackingState
from GMMRegistrationLib.widget.study_section import StudySection
from GMMRegistrationLib.widget.window import PanelWindow
from osteoshape.errors import InputError
from osteoshape.panels.base import Panel
from osteoshape.panels.controls import Control
from osteoshape.panels.messages import showing_errors
from osteoshape.scene.nodes import Node

_LEAST_PAGE_PX, _SCROLL_BAR_PX = 120, 24


class GMMRegistrationWidget(Panel):
    """
    Attributes:
        state: The scene as it was when the current action or refresh began.
    """

    keepsViewsIn = ("SegmentEditor", "Markups")  # For drawing outlines.
    foldsDataProbe = True

    def createLogic(self) -> GMMRegistrationLogic:
        return GMMRegistrationLogic()

    def connectControls(self) -> None:
        self.views = TrialViews(self.logic)
        self.preview = BonesPreview(self)
        self.state = TrackingState(busy=False)
        self._bone = ""
        self._shown: Node = None
        self._returning = False
        self._selection: range | None = None
        self.keys = Keys(self.onAction)
        # Below the pages, the progress bar moves no button when it comes and goes.
        self.layout.addWidget(self.jobs.progress.widget)
        # The pages take what room is left and scroll by themselves, so the rest stays in sight.
        self.ui.pages.setSizePolicy(qt.QSizePolicy.Preferred, qt.QSizePolicy.Ignored)
        width = self.ui.trackContents.minimumSizeHint.width() + _SCROLL_BAR_PX
        self.ui.pages.setMinimumSize(width, _LEAST_PAGE_PX)
        self.refreshOn(self.ui.pages.currentChanged)
        self.header = HeaderSection(self)
        self.window = PanelWindow(self.goTo)
        self.saving = SavingSection(self)
        self.joints = KinematicsSection(self)
        self.placing = PlaceSection(self)
        self.tracking = TrackSection(self)
        self._sections = [
            TrialSection(self),
            ViewsSection(self),
            BonesSection(self),
            self.header,
            self.placing,
            OutlineSection(self),
            self.tracking,
            self.joints,
            ReviewSection(self),
            MeasuresSection(self),
            AxesSection(self),
            EventsSection(self),
            DisplaySection(self),
            CompareSection(self),
            PoseExportSection(self),
            ExchangeSection(self),
            RawSection(self),
            StudySection(self),
            self.saving,
        ]

    def onAction(self, signal: Any, action: Callable[[], object]) -> None:
        """Like `on`, for an action that reads `state` or must not miss the end of a drag."""

        def act() -> None:
            self._readState()
            action()

        self.on(signal, act)

    def refreshOn(self, signal: Any) -> None:
        self.on(signal, self.requestRefresh)

    def chooseBone(self, bone: str) -> None:
        self._bone = bone

    def goTo(self, frame: int, extend: bool = False) -> None:
        """With `extend`, the frames on the way are selected."""
        frame = min(max(frame, 0), self.logic.getFrameCount() - 1)
        first = self.state.chosen_frames[0] if extend else frame
        step = 1 if first <= frame else -1
        self._selection = range(first, frame + step, step) if first != frame else None
        self.logic.setCurrentFrame(frame)
        self.requestRefresh()

    def showPage(self, page: Control) -> None:
        self.ui.pages.setCurrentWidget(page)

    def beginReview(self) -> None:
        """A trial has its first poses: suit the views to them, and go to the first doubt."""
        self.views.reset()
        self.showPage(self.ui.trackPage)
        for fit in self.logic.getFitsToCheck()[:1]:
            self.chooseBone(fit.bone)
            self.goTo(fit.frame)

    @property
    def showsJoints(self) -> bool:
        """Whether the plot view is the Results page's."""
        return self.ui.pages.currentWidget() is self.ui.resultsPage and self.joints.has_curves

    def refresh(self) -> None:
        try:
            self._readState()
            self._showNewTrial()
            self.preview.show_bones([] if self.state.views else [*self.logic.getBones().values()])
            self.keys.set_enabled(bool(self.state.frame_count))
            for bone in self.logic.getBones().values():
                if bone.has_table:
                    self.watch(bone.table)
            for section in self._sections:
                section.refresh(self.state)
            if not self.state.missing("view"):
                xrays = [self.views.viewNode(view) for view in self.state.views]
                self.window.follow(xrays, self.views.plotNode(), self.state.frame)
        except InputError as error:
            # A message box would come back with every refresh.
            self.ui.trialSummary.text = str(error)

    def enterViews(self) -> None:
        self._returning = True

    def leaveViews(self) -> None:
        self.views.leave()

    def enter(self) -> None:
        with showing_errors():
            if not self.jobs.busy and self.logic.addSentBones():
                self.showPage(self.ui.trackPage if self.logic.getViews() else self.ui.setupPage)
        super().enter()

    def exit(self) -> None:
        self.placing.end_drag()
        self.placing.warmer.warm(None)
        self.keys.set_enabled(False)
        self.window.give_back()
        self.preview.leave()  # It has no slices to draw on.
        super().exit()

    def cleanup(self) -> None:
        super().cleanup()
        self.keys.remove()
        self.views.close()
        self.preview.close()

    def _showViews(self) -> None:
        self.views.show()
        self.window.show_trial(self.logic.getBrowserNode())

    def _readState(self) -> None:
        self.state = TrackingState.read(self.logic, self._bone, self.jobs.busy)
        if self.placing.keep_drag(self.state):
            self.state = TrackingState.read(self.logic, self._bone, self.jobs.busy)
        if self._selection and self._selection[-1] != self.state.frame:
            self._selection = None
        self.state = replace(self.state, selected=self._selection)

    def _showNewTrial(self) -> None:
        """Show a new trial, whether it came from the panel, the console or a saved scene."""
        trial = self.logic.getParameterNode() if self.state.frame_count else None
        if trial is not self._shown:
            self._shown, self._selection = trial, None
            if trial is None:
                self.views.putAway()
                self.showPage(self.ui.setupPage)
            else:
                self._showViews()
                if self.state.bones and self.ui.pages.currentWidget() is self.ui.setupPage:
                    self.showPage(self.ui.trackPage)
        elif trial is not None and self._returning:
            self._showViews()
        self._returning = False
