"""One trial of a study, as a job for a worker process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from osteoshape import __version__
from osteoshape.notices import collecting_warnings
from osteoshape.registration.joint_setup import JointSetup
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Trial


@dataclass(frozen=True)
class TrialOutcome:
    name: str
    state: Literal["tracked", "unchanged", "failed"]
    reason: str = ""
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class TrialJob:
    """The methods import what Slicer lacks, and what only a changed trial needs."""

    name: str
    trial: Path
    folder: Path
    options: TrackingOptions
    smooth: bool
    cutoff_hz: float | None = None

    def run(self) -> Iterator[TrialOutcome]:
        """Track the trial, unless its folder already holds the results of the same inputs."""
        from osteoshape.io.files.reading import guarding_inputs
        from osteoshape.io.trial_file import read_trial
        from osteoshape.io.trials.fingerprint import with_hashed_frames
        from osteoshape.io.trials.reuse import reusing_bones
        from osteoshape.workflows.study.receipt import has_receipt, write_receipt
        from osteoshape.workflows.tracking.saved import of_this_version

        with guarding_inputs():
            with reusing_bones():
                trial = with_hashed_frames(read_trial(self.trial, of_this_version(self.folder)))
            if has_receipt(self.folder, lambda: self.fingerprint(trial)):
                outcome = TrialOutcome(self.name, "unchanged", notices=self._remake(trial))
            else:
                outcome = TrialOutcome(self.name, "tracked", notices=self._track(trial))
                write_receipt(self.folder, self.fingerprint(trial))
        yield outcome

    def fingerprint(self, trial: Trial) -> str:
        """A hash of all that decides the poses. Threads, events, joints and the cut-off do not."""
        from osteoshape.io.trials.fingerprint import fingerprint

        options = replace(self.options, threads=0)
        trial = replace(trial, events={}, joint_setup=JointSetup())
        return fingerprint(__version__, trial, options, self.smooth)

    def _remake(self, trial: Trial) -> list[str]:
        """Save the same poses again, if the events, the joints or the cut-off have changed."""
        from osteoshape.io.trials.fingerprint import fingerprint
        from osteoshape.workflows.study.receipt import write_receipt
        from osteoshape.workflows.tracking.saved import stored_events, stored_record

        record = stored_record(self.folder)
        cutoff_hz = record.get("options", {}).get("cutoff_hz")
        stored = stored_events(self.folder)[0], cutoff_hz, record.get("joints")
        if stored == (trial.events, self.cutoff_hz, fingerprint(trial.joint_setup)):
            return []
        from osteoshape.workflows.tracking.reopening import read_results

        replace(read_results(self.folder, self.trial), cutoff_hz=self.cutoff_hz).save(self.folder)
        write_receipt(self.folder, self.fingerprint(trial))
        return ["Its events, joints or cut-off changed, so its curves were remade from its poses."]

    def _track(self, trial: Trial) -> list[str]:
        """Write the results, and return what the user should know about them."""
        from osteoshape.workflows.tracking.run import track_trial

        with collecting_warnings() as warnings:
            result = track_trial(
                trial, self.trial, self.options, self.smooth, self.folder, cutoff_hz=self.cutoff_hz
            )
        return [*warnings, *result.corrections(), *result.kinematics().notes]
