"""`osteoshape batch`."""

from pathlib import Path
from typing import Annotated

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.options import argument, option, output_option
from osteoshape.cli.tracking.track import Cutoff, GreyValues, SearchDegrees, SearchMm, Smooth
from osteoshape.errors import InputError
from osteoshape.registration.options import TrackingOptions
from osteoshape.workflows.tracking.names import REPORT


def batch(
    trials: Annotated[
        list[Path], argument("TRIAL...", "Trial files. Their names go into the results.")
    ],
    output: Annotated[Path, output_option("DIR", "The study's folder.")],
    groups: Annotated[
        Path | None, option("A table of the trials' names, groups, conditions and subjects.", "CSV")
    ] = None,
    group_by: Annotated[
        str | None, option("That table's column of groups, if it has another title.", "COLUMN")
    ] = None,
    subject_by: Annotated[
        str | None, option("That table's column of subjects, if it has another title.", "COLUMN")
    ] = None,
    cycle: Annotated[
        str | None, option("The events that start and end each cycle, or none.", "EVENT[:EVENT]")
    ] = None,
    against: Annotated[
        str | None,
        option("Plot the curves against this one, such as flexion_deg.", "[JOINT:]CURVE"),
    ] = None,
    scheduler: Annotated[
        str | None, option("Track on this Dask scheduler's workers.", "ADDRESS")
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=0, help="How many trials to track at once; 0 is one for each core.")
    ] = 0,
    search_mm: SearchMm = TrackingOptions.search_mm,
    search_degrees: SearchDegrees = TrackingOptions.search_degrees,
    grey_values: GreyValues = TrackingOptions.grey_values,
    smooth: Smooth = True,
    cutoff: Cutoff = None,
) -> None:
    """Track many trials and summarise their curves by group. Run it again to resume."""
    from osteoshape.workflows.study.batch import StudyRun
    from osteoshape.workflows.study.options import SummaryOptions

    options = TrackingOptions(search_mm, search_degrees, grey_values=grey_values)
    summary = SummaryOptions(cycle, against)
    study = StudyRun(trials, output, options, smooth, groups, group_by, subject_by, summary, cutoff)
    total = len(study.jobs)
    messages.print(f"Trials: {total}")
    for done, outcome in enumerate(study.run(jobs, scheduler), 1):
        reason = f": {outcome.reason}" if outcome.reason else ""
        results.print(f"[{done}/{total}] {outcome.name}: {outcome.state}{reason}")
        for notice in outcome.notices:
            results.print(f"  {notice}")
    results.print(
        *study.notes(), f"Wrote the tables and figures beside {output / REPORT}", sep="\n"
    )
    if failed := study.failures:
        raise InputError(f"{len(failed)} of {total} trials failed: {', '.join(failed)}")
