"""Opening and closing trials."""

from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from GMMRegistrationLib.trial.scene_trial import SceneTrial, trial_nodes
from GMMRegistrationLib.widget.choices import offer
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.panels.controls import enable
from osteoshape.panels.messages import confirm
from osteoshape.scene.jobs.tracking import load_trial
from osteoshape.worker import FunctionJob
from osteoshape.workflows.simulation import simulate_trial


class TrialSection(Section):
    def connect(self) -> None:
        self.panel.onAction(self.ui.openTrialButton.clicked, self._browse)
        self.panel.onAction(self.ui.demoButton.clicked, self._simulate)
        self.panel.onAction(self.ui.saveTrialButton.clicked, self._save)
        self.panel.onAction(self.ui.closeTrialButton.clicked, self._close)
        self.panel.onAction(self.ui.trialCombo.currentIndexChanged, self._choose)

    def refresh(self, state: TrackingState) -> None:
        enable(self.ui.openTrialButton, state.missing("idle"))
        enable(self.ui.demoButton, state.missing("idle"))
        empty = None if state.views or state.bones else _("No trial is open.")
        enable(self.ui.closeTrialButton, state.missing("idle") or empty)
        enable(self.ui.saveTrialButton, state.missing_to_edit())
        self.ui.trialSummary.text = state.damage or _summary(state)
        self._offer_trials()
        enable(self.ui.trialCombo, state.missing("idle"))

    def _offer_trials(self) -> None:
        current = self.logic.getParameterNode()
        trials = [SceneTrial(node) for node in trial_nodes(self.logic.scene)]
        listed = [each for each in trials if each.views or each.bones or each.node is current]
        titles = {
            trial.node.GetID(): f"{number}. {_title(trial)}"
            for number, trial in enumerate(listed, 1)
        }
        offer(self.ui.trialCombo, titles, current.GetID())
        self.ui.trialCombo.setVisible(len(titles) > 1)

    def _browse(self) -> None:
        path = qt.QFileDialog.getOpenFileName(
            self.panel.parent, _("Open trial"), "", _("Trial files (*.toml *.cfg)")
        )
        if path:
            self._open(Path(path))

    def _simulate(self) -> None:
        folder = Path(slicer.app.temporaryPath) / "OsteoShape-demo"
        paths: list[Path] = []
        self.panel.jobs.start(
            FunctionJob(simulate_trial, folder),
            paths.append,
            on_done=lambda: self._open(paths[0]),
            label=_("Simulating a bending knee"),
        )

    def _open(self, path: Path) -> None:
        self.panel.jobs.start(
            FunctionJob(load_trial, path),
            partial(self.logic.addTrialInSteps, path=path),
            label=_("Reading the trial"),
        )

    def _save(self) -> None:
        title = _("A new folder for the trial")
        if folder := qt.QFileDialog.getExistingDirectory(self.panel.parent, title):
            job = self.logic.createTrialJob(folder)
            self.panel.jobs.start(job, self.logic.setTrialFile, label=_("Saving the trial"))

    def _close(self) -> None:
        if confirm(_("Remove this trial and its poses from the scene?")):
            self.logic.removeTrial()

    def _choose(self) -> None:
        self.logic.setParameterNode(self.logic.scene.GetNodeByID(self.ui.trialCombo.currentData))


def _title(trial: SceneTrial) -> str:
    browser = trial.node.GetNodeReference("browser")
    views = ", ".join(view.name for view in trial.views) or str(_("no views yet"))
    return f"{browser.GetName()}: {views}" if browser else views


def _summary(state: TrackingState) -> str:
    if not state.views and not state.bones:
        return str(_("Open a trial file or its results, or add views and bones below."))
    return str(_("Views: {views}. Frames: {count}.\nBones: {bones}.")).format(
        count=state.frame_count,
        views=", ".join(state.views) or _("none yet"),
        bones=", ".join(state.bones) or _("none yet"),
    )
