"""A study's folder: a folder for each trial, and the cohort's table and report."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.reading import guards_inputs
from osteoshape.io.meshes.writer import file_stems
from osteoshape.io.output.cohort import read_members
from osteoshape.kinematics.study.groups import Cell, Member
from osteoshape.registration.options import TrackingOptions
from osteoshape.workflows.study.job import TrialJob, TrialOutcome
from osteoshape.workflows.study.names import MEMBERS, TRIALS, aliases_of, name_trials
from osteoshape.workflows.study.options import SummaryOptions
from osteoshape.workflows.study.runners import run_here, run_on_cluster
from osteoshape.workflows.study.summary import StudySummary
from osteoshape.workflows.tracking.saved import stored_record

_USUAL = SummaryOptions()


@guards_inputs
def track_study(
    trials: Iterable[str | Path],
    folder: str | Path,
    *,
    groups: str | Path | None = None,
    group_by: str | None = None,
    subject_by: str | None = None,
    cycle: str | None = None,
    against: str | None = None,
    smooth: bool = True,
    cutoff_hz: float | None = None,
    jobs: int = 0,
    scheduler: str | None = None,
    **options: Any,
) -> "StudyRun":
    """Track many trials, each in a worker process, and summarise their curves by group.

    Calling it again resumes: a trial whose inputs have not changed is not tracked again,
    and one that was stopped goes on from where it was.

    Parameters
    ----------
    trials : list of str or Path
        Trial files. Their names go into the results.
    folder : str or Path
        Gets the tables, the figures, `report.html`, and each trial's results in `trials/NAME`.
    groups : str or Path, optional
        A table of the trials' names, with columns titled `group`, `condition` or `subject`.
        `group_by` and `subject_by` name columns that have other titles.
    cycle : str, optional
        The event that starts and ends each cycle, "START:END", or "none" for whole trials. By
        default it is the cycle that most trials' events give.
    against : str, optional
        A curve, such as "flexion_deg" or "hip:flexion_deg", to set the others against.
    jobs : int
        How many trials to track at once. 0 is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then track the trials.
    smooth, cutoff_hz, **options
        As for `track`.

    Returns
    -------
    StudyRun
        Each of its `outcomes` has a trial's `name`, its `state`, which is "tracked", "unchanged"
        or "failed", and the `reason` for a failure. A failed trial raises nothing.
        Its `tables` hold the tidy tables' columns, as `pandas.DataFrame` takes them.

    Examples
    --------
    >>> study = osteoshape.track_study(["knee/trial.toml"], "study", grey_values=False)
    >>> [(outcome.name, outcome.state) for outcome in study.outcomes]
    [('knee', 'tracked')]
    """
    settings, summary = TrackingOptions(**options), SummaryOptions(cycle, against)
    study = StudyRun(
        trials, folder, settings, smooth, groups, group_by, subject_by, summary, cutoff_hz
    )
    list(study.run(jobs, scheduler))
    return study


class StudyRun:
    """The steps of `track_study`, for a caller that shows each trial's outcome as it comes."""

    def __init__(
        self,
        trials: Iterable[str | Path],
        folder: str | Path,
        options: TrackingOptions,
        smooth: bool,
        groups: str | Path | None,
        group_by: str | None = None,
        subject_by: str | None = None,
        summary: SummaryOptions = _USUAL,
        cutoff_hz: float | None = None,
    ) -> None:
        paths = [trials] if isinstance(trials, str | Path) else trials
        if not (named := name_trials(list(map(Path, paths)))):
            raise InputError("give at least one trial file")
        if (group_by or subject_by) and not groups:
            option = "--group-by" if group_by else "--subject-by"
            raise InputError(f"{option} names a column of the table of groups: give --groups too")
        self._folder, self._options = Path(folder), summary
        choices = group_by, subject_by, aliases_of(named)
        self._members = read_members(Path(groups), list(named), *choices) if groups else {}
        self.jobs = plan_jobs(named, self._folder, options, smooth, cutoff_hz)
        self.outcomes: list[TrialOutcome] = []
        self._summary: StudySummary | None = None

    def run(self, at_once: int = 0, scheduler: str | None = None) -> Iterator[TrialOutcome]:
        """Yield each trial's outcome as it comes, then write the cohort's table and report."""
        if scheduler and at_once:
            raise InputError("--jobs does not apply to a cluster: set its workers' threads instead")
        with atomic_folder(self._folder, "batch") as staging:
            for outcome in (
                run_on_cluster(self.jobs, scheduler) if scheduler else run_here(self.jobs, at_once)
            ):
                self.outcomes.append(outcome)
                yield outcome
            self.outcomes.sort(key=lambda outcome: outcome.name)
            self._summary = write_cohort(
                staging, self.jobs, self.failures, self._members, self._options
            )

    @property
    def tables(self) -> dict[str, dict[str, Array]]:
        """By a tidy table's name, such as "curves-by-subject", its columns."""
        return self._summary.tables if self._summary else {}

    @property
    def failures(self) -> dict[str, str]:
        """The reason for each failure, by the trial's name."""
        return {each.name: each.reason for each in self.outcomes if each.state == "failed"}

    def notes(self) -> list[str]:
        """Sentences about what the summary leaves out or assumes."""
        notes = list(self._summary.notes) if self._summary else []
        found = {path.name for path in self._folder.glob(f"{TRIALS}/*/")}
        if others := sorted(found - {job.folder.name for job in self.jobs}):
            notes.append(f"Kept from earlier runs, and not in the summary: {', '.join(others)}.")
        return notes


def plan_jobs(
    trials: Mapping[str, Path],
    output: Path,
    options: TrackingOptions,
    smooth: bool,
    cutoff_hz: float | None = None,
) -> list[TrialJob]:
    """A job for each trial, with absolute paths, since a cluster's workers start elsewhere."""
    return [
        TrialJob(name, trials[name], output.resolve() / TRIALS / stem, options, smooth, cutoff_hz)
        for name, stem in file_stems(sorted(trials)).items()
    ]


def write_cohort(
    folder: Path,
    jobs: Sequence[TrialJob],
    failures: Mapping[str, str],
    members: Mapping[str, Member],
    options: SummaryOptions = _USUAL,
) -> StudySummary:
    """A trial that is not among `members` is in the group "all"."""
    listing = {}
    for job in jobs:
        cell, subject = members.get(job.name, Member(Cell("all"), ""))
        failure = _without_folders(failures.get(job.name, ""), job.trial)
        listing[job.name] = {
            "folder": job.folder.name,
            **cell._asdict(),
            "subject": subject,
            "failure": failure,
        }
    summary = StudySummary(jobs[0].folder.parent.parent, listing, options)
    summary.check_options()
    write_text(folder / MEMBERS, json.dumps(listing, indent=2) + "\n")
    summary.write_files(folder)
    return summary


def update_cohort(study: Path) -> None:
    """Summarise a study's trials again as they are now, if it lists them."""
    if (study / MEMBERS).is_file():
        listing, stored = (study / MEMBERS).read_bytes(), stored_record(study).get("options", {})
        options = SummaryOptions(stored.get("cycle"), stored.get("against"))
        with atomic_folder(study, "batch") as staging:
            (staging / MEMBERS).write_bytes(listing)
            StudySummary(study, json.loads(listing), options).write_files(staging)


def _without_folders(message: str, trial: Path) -> str:
    """Drop the folders above a trial from a message. They may be named after a patient."""
    for folder in trial.parents[:-1]:
        message = re.sub(re.escape(str(folder)) + r"[/\\]", "", message)
    return message
