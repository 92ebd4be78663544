"""A batch of trial files, which never enter the scene."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.atomic import atomic_folder
from osteoshape.registration.options import TrackingOptions
from osteoshape.study.job import Outcome
from osteoshape.study.names import name_trials


@dataclass(frozen=True)
class StudyJob:
    """`groups` is a table of the trials' names and groups."""

    trials: Sequence[Path]
    folder: Path
    options: TrackingOptions
    smooth: bool
    groups: Path | None

    def run(self) -> Iterator[Outcome]:
        """Yield each trial's outcome as it comes, then write the cohort's table and report."""
        from osteoshape.io.cohort import read_groups
        from osteoshape.study.batch import plan_jobs, write_cohort
        from osteoshape.study.runners import run_here

        if not (named := name_trials(self.trials)):
            raise InputError("give at least one trial file")
        groups = (
            read_groups(self.groups, list(named), None)
            if self.groups
            else dict.fromkeys(named, "all")
        )
        planned, failures = plan_jobs(named, self.folder, self.options, self.smooth), {}
        with atomic_folder(self.folder, "batch") as staging:
            for outcome in run_here(planned, at_once=0):
                if outcome.state == "failed":
                    failures[outcome.name] = outcome.reason
                yield outcome
            write_cohort(staging, planned, failures, groups)
