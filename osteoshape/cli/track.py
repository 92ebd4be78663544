"""`osteoshape track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.kinematics import KINEMATICS, print_motion, trial_title
from osteoshape.io.atomic import atomic_folder
from osteoshape.io.reading import naming
from osteoshape.registration.options import TrackingOptions

if TYPE_CHECKING:
    from osteoshape.kinematics.analysis import Motion
    from osteoshape.registration.fit import Fit
    from osteoshape.registration.tracker import Tracker
    from osteoshape.registration.trial import Trial
    from osteoshape.report.history import Truth

POSES = "poses.csv"
SMOOTHED = "smoothed.csv"
REPORT = "report.html"


def track(
    trial: Annotated[
        Path,
        typer.Argument(metavar="TRIAL", help="A TOML file that names the views and the bones."),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Where the tables and the report go."),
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
    smooth: Annotated[
        bool, typer.Option(help=f"Take {KINEMATICS} from the smoothed poses, not the raw ones.")
    ] = True,
) -> None:
    """Find the pose of each bone in each frame of a trial, and the joints' angles."""
    options = TrackingOptions(search_mm, search_degrees, threads, grey_values)
    run_tracking(trial, output, options, smooth=smooth)


def run_tracking(
    trial_path: Path,
    output: Path,
    options: TrackingOptions,
    truth: "Truth | None" = None,
    smooth: bool = True,
) -> "tuple[Trial, list[Fit], Motion]":
    """Track a trial file, write the tables and the report into `output`, and print a summary."""
    from osteoshape.io.kinematics import write_axes_files, write_kinematics
    from osteoshape.io.poses import write_poses
    from osteoshape.io.surfaces import write_surfaces
    from osteoshape.io.trial_file import read_trial
    from osteoshape.kinematics.analysis import analyse_motion
    from osteoshape.kinematics.smoothing import smooth_fits

    trial = read_trial(trial_path)
    with atomic_folder(output) as staging:
        with naming(trial_path):
            tracker = _prepare(trial, options)
            fits = _track_with_progress(tracker)
        from osteoshape.report.tracking import write_tracking_report

        write_poses(staging / POSES, fits)
        write_surfaces(staging, {fit.bone: fit.surface for fit in fits if fit.surface})
        smoothed = smooth_fits(tracker.trial, fits)
        write_poses(staging / SMOOTHED, smoothed)
        source, chosen = ("smoothed", smoothed) if smooth else ("raw", fits)
        motion = analyse_motion(tracker.trial, chosen, source=source)
        write_kinematics(staging / KINEMATICS, motion)
        write_axes_files(staging, motion.axes, output)
        title = trial_title(trial_path)
        shown = smoothed if smooth else []
        write_tracking_report(staging / REPORT, tracker, fits, title, truth, motion, shown)
    _print_summary(trial, fits)
    print_motion(motion)
    results.print(f"Wrote {POSES}, {SMOOTHED} and {KINEMATICS} beside {output / REPORT}")
    return tracker.trial, fits, motion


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


def _print_summary(trial: "Trial", fits: "list[Fit]") -> None:
    from osteoshape.report.history import histories

    for history in histories(trial, fits):
        counts = ", ".join(f"{count} {status}" for status, count in history.counts.items())
        results.print(f"{history.bone.name}: {counts}")
    if len(trial.views) == 1:
        results.print("With a single view, depth is weakly determined.")
