"""Results folders: opening one, saving back, and stepping through a study's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import qt
from slicer.i18n import tr as _

from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.errors import InputError
from osteoshape.panels.controls import enable, set_rows
from osteoshape.panels.files import ask_for_folder
from osteoshape.panels.messages import confirm
from osteoshape.scene.jobs.results import Saved
from osteoshape.scene.steps import Steps
from osteoshape.workflows.study.review import TrialToReview, is_study
from osteoshape.workflows.tracking.names import POSES
from osteoshape.workflows.tracking.result import TrackingResult
from osteoshape.workflows.tracking.review import open_to_doubt
from osteoshape.workflows.tracking.saved import recorded_trial_file


class SavingSection(Section):
    def connect(self) -> None:
        self._study: list[TrialToReview] = []
        self._checked: object = None
        self._unsaved = False
        self.panel.onAction(self.ui.openResultsButton.clicked, self._browse)
        self.panel.onAction(self.ui.saveResultsButton.clicked, self._save)
        self.panel.onAction(self.ui.nextTrialButton.clicked, self._next)
        self.panel.onAction(self.ui.studyList.itemClicked, self._choose)

    def refresh(self, state: TrackingState) -> None:
        ui, folder, row = self.ui, self.logic.getResultsFolder(), self._row
        enable(ui.openResultsButton, state.missing("idle"))
        # While a job runs, its progress bar takes this row's place. The row's buttons keep clear
        # of Cancel, or a click that came just too late would overwrite the saved results.
        ui.footer.setVisible(state.has_results and not self.panel.jobs.shows_progress)
        missing = state.missing("idle", "view", "results")
        enable(ui.saveResultsButton, missing)
        ui.saveResultsButton.text = _("Save results") if folder else _("Save results…")
        now = state.revision, self.panel.joints.changes
        if folder and not missing and now != self._checked:
            self._checked, self._unsaved = now, self.logic.hasUnsavedResults()
        saved = _("{name}: not saved") if self._unsaved else _("{name}: saved")
        ui.savedSummary.text = saved.format(name=folder.name) if folder else ""
        ui.savedSummary.toolTip = str(folder or "")
        at_end = row is None or row + 1 == len(self._study)
        last = _("No further trial of a study is left.") if at_end else None
        enable(ui.nextTrialButton, missing or last)
        ui.nextTrialButton.setVisible(row is not None)
        ui.studyList.setVisible(bool(self._study))
        enable(ui.studyList, state.missing("idle"))
        line = _("{name}: {doubted} of {poses} poses need a look")
        set_rows(ui.studyList, [line.format(name=t.folder.name, **vars(t)) for t in self._study])
        ui.studyList.currentRow = -1 if row is None else row

    def list_study(self, folder: Path, then: Callable[[], object] | None = None) -> None:
        def take(trials: list[TrialToReview]) -> None:
            self._study = trials

        job = self.logic.createStudyListJob(folder)
        self.panel.jobs.start(job, take, then, label=_("Reading the study"))

    @property
    def _row(self) -> int | None:
        """The current trial's place in the study."""
        folder = self.logic.getResultsFolder()
        return next((n for n, each in enumerate(self._study) if each.folder == folder), None)

    def _browse(self) -> None:
        answer = qt.QFileDialog.getExistingDirectory(self.panel.parent, _("Results or study"))
        if answer and is_study(Path(answer)):
            self.list_study(Path(answer), lambda: self._open(self._study[0].folder))
        elif answer:
            self._open(Path(answer))

    def _choose(self) -> None:
        if (row := self.ui.studyList.currentRow) not in (-1, self._row):
            self._step_to(row, ask=True)

    def _next(self) -> None:
        if (row := self._row) is not None:
            self._step_to(row + 1, ask=False)

    def _step_to(self, row: int, ask: bool) -> None:
        """One of a study's trials is open at a time, since each holds all its frames."""
        go = partial(self._open, self._study[row].folder, replacing=self._row is not None)
        if self._row is None or not self.logic.hasUnsavedResults():
            go()
        elif not ask or confirm(_("Save this trial's review, and open the other?")):
            self._save(then=go)

    def _open(self, folder: Path, replacing: bool = False) -> None:
        if not (folder / POSES).is_file():
            text = _("{folder} has no {poses}: choose a folder that tracking has written")
            raise InputError(text.format(folder=folder, poses=POSES))
        title = _("The trial file of {name}").format(name=folder.name)
        trial = recorded_trial_file(folder) or qt.QFileDialog.getOpenFileName(
            self.panel.parent, title, "", _("Trial files (*.toml *.cfg)")
        )
        if trial:
            self.panel.jobs.start(
                self.logic.createResultsJob(folder, trial),
                partial(self._add, folder, replacing),
                self.panel.beginReview,
                label=_("Reading the results"),
            )

    def _add(self, folder: Path, replacing: bool, result: TrackingResult) -> Steps[None]:
        earlier = self.logic.getParameterNode()
        yield from self.logic.addResultsInSteps(folder, result)
        if replacing:
            self.panel.views.show()  # Otherwise the layout would go, and come back.
            self.logic.removeTrial(earlier)

    def _save(self, then: Callable[[], object] | None = None) -> None:
        self.panel.placing.end_drag()
        folder = self.logic.getResultsFolder()
        if folder is None or not folder.is_dir():
            folder = ask_for_folder(self.panel.parent, _("Folder for the results"))
        if folder:
            job = self.logic.createSaveJob(folder)
            self.panel.jobs.start(job, self._note_saved, then, label=_("Saving the results"))

    def _note_saved(self, saved: Saved) -> None:
        self.logic.applySaved(saved)
        if (row := self._row) is not None:
            fits = self.logic.getFits()
            counts = {"doubted": len(open_to_doubt(fits)), "poses": len(fits)}
            self._study[row] = replace(self._study[row], **counts)  # type: ignore[arg-type]
