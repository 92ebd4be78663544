"""Tracking, and its settings."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from slicer.i18n import tr as _

from GMMRegistrationLib.bones.scene_bone import is_placed
from GMMRegistrationLib.widget.choices import stress
from GMMRegistrationLib.widget.state import Section, TrackingState, status_text
from osteoshape.panels.controls import enable
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.registration.options import TrackingOptions
from osteoshape.scene.jobs.tracking import TrackingJob
from osteoshape.workflows.tracking.review import open_to_doubt

Done = Callable[[], object] | None


class TrackSection(Section):
    def connect(self) -> None:
        self._needs_checkpoint = self._follows = False
        self._counted: object = None
        self._usual = self.ui.trackButton
        self.panel.bindSettings(
            TrackingOptions,
            search_mm=self.ui.searchDistanceSpin,
            search_degrees=self.ui.searchAngleSpin,
            threads=self.ui.threadsSpin,
            grey_values=self.ui.greyValuesCheck,
        )
        self.panel.refreshOn(self.ui.scopeCombo.currentIndexChanged)
        self.panel.onAction(self.ui.trackButton.clicked, self._track)
        self.panel.onAction(self.ui.neighboursButton.clicked, self._track_neighbours)
        self.panel.onAction(self.ui.clearButton.clicked, self._clear)
        self.panel.keys.press("T", self.ui.neighboursButton)

    def refresh(self, state: TrackingState) -> None:
        enable(self.ui.trackButton, state.missing_to_edit())
        enable(self.ui.neighboursButton, state.missing("idle", "view", "bone", "pose"))
        enable(self.ui.clearButton, state.missing("idle", "view", "results"))
        self.ui.trackButton.text = _("Track") + state.selection_text
        if state.revision != self._counted:
            self._counted = state.revision
            self._summarise([] if state.missing("view") else self.logic.getFits())
        ui = self.ui
        is_dragged = state.fit is not None and is_placed(state.fit)
        usual = ui.snapButton if is_dragged and self._usual is ui.nextButton else self._usual
        for button in ui.trackButton, ui.snapButton, ui.nextButton, ui.saveResultsButton:
            stress(button, button is usual)

    def _summarise(self, fits: list[Fit]) -> None:
        tally = Counter(fit.review or fit.status for fit in fits)
        counts = ", ".join(f"{tally[k]} {status_text(k)}" for k in (*Status, *Review) if tally[k])
        text = _("Poses: {counts}.").format(counts=counts) if fits else _("Nothing is tracked yet.")
        self.ui.trackSummary.text = " ".join([text, *self.logic.getCorrections()])
        if all(map(is_placed, fits)):
            self._usual = self.ui.trackButton
        elif any(open_to_doubt(fits)):
            self._usual = self.ui.nextButton
        else:
            self._usual = self.ui.saveResultsButton

    def start(
        self, jobs: Sequence[TrackingJob], is_correction: bool = False, then: Done = None
    ) -> None:
        """Run the jobs in turn. One Undo takes them all back.

        A correction has made its own checkpoint, and the views stay on its frame.
        """
        self._needs_checkpoint = self._follows = not is_correction
        self._run(jobs, then)

    def _run(self, jobs: Sequence[TrackingJob], then: Done) -> None:
        if jobs:
            self.panel.jobs.start(
                jobs[0],
                partial(self._apply, jobs[0]),
                on_done=partial(self._run, jobs[1:], then) if jobs[1:] else then,
                total=len(jobs[0].frames),
                label=_("Tracking"),
            )

    def _apply(self, job: TrackingJob, fits: list[Fit]) -> None:
        # A run that fails or is cancelled before its first frame leaves nothing to undo.
        if self._needs_checkpoint:
            self.logic.checkpoint()
            self._needs_checkpoint = False
        self.logic.applyFits(job, fits)
        # Drawing a frame takes longer than keeping its results.
        if self._follows and not self.panel.jobs.has_backlog:
            self.logic.setCurrentFrame(fits[0].frame)

    def _track(self) -> None:
        state = self.panel.state
        self.panel.placing.end_drag()
        bones = [state.bone] if self.ui.scopeCombo.currentIndex else None
        is_first = all(map(is_placed, self.logic.getFits()))
        then = self.panel.beginReview if is_first else None
        self.start([self.logic.createJob(state.selected, bones)], then=then)

    def _track_neighbours(self) -> None:
        state = self.panel.state
        self.logic.checkpoint()
        self.logic.setReview(state.bone, [state.frame], Review.ACCEPTED)
        self.panel.placing.end_drag()  # Any sooner, it would withdraw a pose that was not moved.
        self.start(self.logic.createNeighbourJobs(state.bone, state.frame), is_correction=True)

    def _clear(self) -> None:
        self.logic.checkpoint()
        self.logic.clearResults()
