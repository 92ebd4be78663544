"""`osteoshape batch`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.track import GreyValues, SearchDegrees, SearchMm, Smooth
from osteoshape.errors import InputError
from osteoshape.io.atomic import atomic_folder
from osteoshape.registration.options import TrackingOptions
from osteoshape.study.job import Outcome
from osteoshape.study.names import COHORT, REPORT, name_trials


def batch(
    trials: Annotated[
        list[Path], typer.Argument(metavar="TRIAL...", help="Trial files, as for `track`.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The study's folder.")
    ],
    groups: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A table of the trials' names and groups.")
    ] = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its column of groups, if it has several.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Track on this Dask scheduler's workers.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=0, help="How many trials to track at once; 0 is one for each core.")
    ] = 0,
    search_mm: SearchMm = TrackingOptions.search_mm,
    search_degrees: SearchDegrees = TrackingOptions.search_degrees,
    grey_values: GreyValues = TrackingOptions.grey_values,
    smooth: Smooth = True,
) -> None:
    """Track many trials and summarise their curves by group. Run it again to resume."""
    from osteoshape.io.cohort import read_groups
    from osteoshape.study.batch import plan_jobs, write_cohort
    from osteoshape.study.runners import run_here, run_on_cluster

    if group_by and not groups:
        raise InputError("--group-by needs --groups")
    if scheduler and jobs:
        raise InputError("--jobs does not apply to a cluster, whose workers set their own threads")
    options = TrackingOptions(search_mm, search_degrees, grey_values=grey_values)
    named = name_trials(trials)
    grouped = read_groups(groups, list(named), group_by) if groups else dict.fromkeys(named, "all")
    planned = plan_jobs(named, output, options, smooth)
    with atomic_folder(output, "batch") as staging:
        outcomes = run_on_cluster(planned, scheduler) if scheduler else run_here(planned, jobs)
        failures = _follow(outcomes, len(planned))
        lines = write_cohort(staging, planned, failures, grouped)
    if idle := [line.name for line in lines if not line.failure and not line.counted]:
        results.print(f"No joint has an ok frame in {', '.join(idle)}.")
    results.print(f"Wrote {COHORT} beside {output / REPORT}")
    if failures:
        names = ", ".join(sorted(failures))
        raise InputError(f"{len(failures)} of {len(planned)} trials failed: {names}")


def _follow(outcomes: Iterable[Outcome], total: int) -> dict[str, str]:
    """Print each outcome as it comes, and return why each failed trial failed."""
    messages.print(f"Trials: {total}")
    failures = {}
    for done, outcome in enumerate(outcomes, 1):
        line = f"[{done}/{total}] {outcome.name}: {outcome.state}"
        if outcome.state == "failed":
            failures[outcome.name] = outcome.reason
            line += f": {outcome.reason}"
        results.print(line)
    return failures
