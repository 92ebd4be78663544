"""Going through the poses that need a look, and deciding on them."""

from functools import partial

from slicer.i18n import tr as _

from GMMRegistrationLib.tracking.plots import PLOTTED
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.panels.controls import enable
from osteoshape.registration.fit import Review, Status


class ReviewSection(Section):
    def connect(self) -> None:
        ui, panel = self.ui, self.panel
        self._counted: object = None
        self._to_check = 0
        self._plotted: object = None
        self._buttons = {Review.ACCEPTED: ui.acceptButton, Review.REJECTED: ui.rejectButton}
        panel.refreshOn(ui.plotCombo.currentIndexChanged)
        panel.onAction(ui.nextButton.clicked, partial(self._go_on, 1))
        panel.onAction(ui.undoButton.clicked, self.logic.undo)
        for review, button in self._buttons.items():
            panel.onAction(button.clicked, partial(self._decide, review))
        panel.keys.add("Shift+N", partial(self._go_on, -1))
        panel.keys.press("N", ui.nextButton)
        panel.keys.press("A", ui.acceptButton)
        panel.keys.press("X", ui.rejectButton)
        panel.keys.press("Ctrl+Z", ui.undoButton)

    def refresh(self, state: TrackingState) -> None:
        absent = state.missing("view", "bone")
        if state.revision != self._counted:
            self._counted = state.revision
            self._to_check = 0 if absent else len(self.logic.getFitsToCheck())
        nothing = None if self._to_check else _("No pose is doubtful or lost.")
        enable(self.ui.nextButton, state.missing("view", "results") or nothing)
        count = f" ({self._to_check})" if self._to_check else ""
        self.ui.nextButton.text = _("Next to check") + count
        decisions = set() if absent else self._decisions(state)
        no_pose = None if decisions else _("The bone has no pose here.")
        names = _("Accept"), _("Reject")
        for name, (review, button) in zip(names, self._buttons.items(), strict=True):
            button.text = name + state.selection_text
            button.checked = decisions == {review}
            enable(button, state.missing_to_edit() or no_pose)
        no_undo = None if self.logic.canUndo() else _("There is nothing to undo.")
        enable(self.ui.undoButton, state.missing("idle", "view") or no_undo)
        enable(self.ui.plotCombo, state.missing("view", "results"))
        if absent or self.panel.showsJoints:
            self._plotted = None
        elif not state.busy and not self.ui.dragButton.checked:
            self._plot(state)

    def _plot(self, state: TrackingState) -> None:
        """Redraw only when a result has changed, since this reads every frame's."""
        quantity = PLOTTED[self.ui.plotCombo.currentIndex]
        if (state.revision, state.bone, quantity) != self._plotted:
            self._plotted = state.revision, state.bone, quantity
            self.panel.views.showChart(self.logic.getChart(state.bone, quantity))

    def _decisions(self, state: TrackingState) -> set[Review | None]:
        """Those of the frames that the buttons would act on."""
        fits = map(self.logic.getBones()[state.bone].results.fit, state.chosen_frames)
        return {fit.review for fit in fits if fit and fit.unreviewed.status != Status.LOST}

    def _decide(self, review: Review) -> None:
        state = self.panel.state
        again = self._decisions(state) == {review}
        self.logic.checkpoint()
        self.logic.setReview(state.bone, state.chosen_frames, None if again else review)
        self.panel.placing.end_drag()  # Any sooner, it would withdraw a pose that was not moved.

    def _go_on(self, step: int) -> None:
        state = self.panel.state
        if state.bone and (fit := self.logic.getNextToCheck(state.bone, state.frame, step)):
            self.panel.chooseBone(fit.bone)
            self.panel.goTo(fit.frame)
