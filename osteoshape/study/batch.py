"""A study's folder: a folder for each trial, and the cohort's table and report."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from osteoshape.io.atomic import write_text
from osteoshape.io.cohort import cohort_rows, read_ok_curves
from osteoshape.io.poses import read_poses
from osteoshape.io.surfaces import file_stems
from osteoshape.io.tables import write_rows
from osteoshape.kinematics.cohort import Curves, summarise_cohort
from osteoshape.registration.options import TrackingOptions
from osteoshape.report.cohort import TrialLine, cohort_page
from osteoshape.study.job import Job
from osteoshape.study.names import COHORT, KINEMATICS, POSES, REPORT

_TRIALS = "trials"


def plan_jobs(
    trials: Mapping[str, Path], output: Path, options: TrackingOptions, smooth: bool
) -> list[Job]:
    """Paths are absolute, since a cluster's workers start elsewhere."""
    return [
        Job(name, trials[name], output.resolve() / _TRIALS / stem, options, smooth)
        for name, stem in file_stems(sorted(trials)).items()
    ]


def write_cohort(
    folder: Path, jobs: Sequence[Job], failures: Mapping[str, str], groups: Mapping[str, str]
) -> list[TrialLine]:
    """A failed trial is left out, even if its folder holds an earlier run's results."""
    lines, curves = [], {}
    for job in jobs:
        frames = 0
        if job.name not in failures:
            frames = 1 + max(fit.frame for fit in read_poses(job.folder / POSES))
            curves[job.name] = read_ok_curves(job.folder / KINEMATICS, frames)
        link = f"{_TRIALS}/{job.folder.name}/{REPORT}"
        failure = _without_folders(failures.get(job.name, ""), job.trial)
        counted = _counted(curves.get(job.name, {}))
        lines.append(TrialLine(job.name, groups[job.name], link, failure, frames, counted))
    summaries = summarise_cohort(curves, groups)
    write_rows(folder / COHORT, cohort_rows(summaries))
    write_text(folder / REPORT, cohort_page(lines, summaries))
    return lines


def _counted(curves: Curves) -> dict[str, int]:
    counts: dict[str, int] = {}
    for (joint, _), values in curves.items():
        counts[joint] = max(counts.get(joint, 0), int(np.isfinite(values).sum()))
    return counts


def _without_folders(message: str, trial: Path) -> str:
    """The folders above a trial may be named after a patient."""
    for folder in trial.parents[:-1]:
        message = re.sub(re.escape(str(folder)) + r"[/\\]", "", message)
    return message
