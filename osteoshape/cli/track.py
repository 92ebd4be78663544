"""`osteoshape track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from osteoshape.cli.console import messages, results
from osteoshape.io.atomic import atomic_folder
from osteoshape.io.reading import naming
from osteoshape.registration.options import TrackingOptions

if TYPE_CHECKING:
    from osteoshape.registration.fit import Fit
    from osteoshape.registration.tracker import Tracker
    from osteoshape.registration.trial import Trial
    from osteoshape.report.history import Truth

POSES = "poses.csv"
REPORT = "report.html"


def track(
    trial: Annotated[
        Path,
        typer.Argument(metavar="TRIAL", help="A TOML file that names the views and the bones."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help=f"Where {POSES} and {REPORT} go.")
    ],
    search_mm: Annotated[
        float, typer.Option(help="How far from its expected place to look for a bone.")
    ] = TrackingOptions.search_mm,
    search_degrees: Annotated[
        float, typer.Option(help="How far from its expected orientation to look for a bone.")
    ] = TrackingOptions.search_degrees,
    threads: Annotated[
        int, typer.Option(help="0 uses every core. It never changes the result.")
    ] = TrackingOptions.threads,
    grey_values: Annotated[
        bool, typer.Option(help="Finish each bone that has a CT on its grey values.")
    ] = TrackingOptions.grey_values,
) -> None:
    """Find the pose of each bone in each frame of a trial."""
    options = TrackingOptions(search_mm, search_degrees, threads, grey_values)
    run_tracking(trial, output, options)


def run_tracking(
    trial_path: Path, output: Path, options: TrackingOptions, truth: "Truth | None" = None
) -> "tuple[Trial, list[Fit]]":
    """Track a trial file, write the poses and the report into `output`, and print a summary."""
    from osteoshape.io.poses import write_poses
    from osteoshape.io.surfaces import write_surfaces
    from osteoshape.io.trial_file import read_trial

    trial = read_trial(trial_path)
    with atomic_folder(output) as staging:
        with naming(trial_path):
            tracker = _prepare(trial, options)
            fits = _track_with_progress(tracker)
        from osteoshape.report.tracking import write_tracking_report

        write_poses(staging / POSES, fits)
        write_surfaces(staging, {fit.bone: fit.surface for fit in fits if fit.surface})
        title = f"{trial_path.resolve().parent.name} / {trial_path.name}"
        write_tracking_report(staging / REPORT, tracker, fits, title, truth)
    _print_summary(trial, fits, output)
    return tracker.trial, fits


def _prepare(trial: "Trial", options: TrackingOptions) -> "Tracker":
    from osteoshape.registration.tracker import Tracker
    from osteoshape.registration.warmup import warm_up

    warm_up(lambda: messages.print("Compiling for this computer. Later runs skip this step."))
    return Tracker(trial, options)


def _track_with_progress(tracker: "Tracker") -> "list[Fit]":
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    with Progress("Tracking", *columns, console=messages) as progress:
        frames = progress.track(tracker.track(), total=tracker.trial.frame_count)
        return [fit for frame in frames for fit in frame]


def _print_summary(trial: "Trial", fits: "list[Fit]", output: Path) -> None:
    from osteoshape.report.history import histories

    for history in histories(trial, fits):
        counts = ", ".join(f"{count} {status}" for status, count in history.counts.items())
        results.print(f"{history.bone.name}: {counts}")
    if len(trial.views) == 1:
        results.print("With a single view, depth is weakly determined.")
    results.print(f"Wrote {output / POSES} and {output / REPORT}")
