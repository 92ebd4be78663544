"""`osteoshape demo`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.track import POSES, REPORT, run_tracking
from osteoshape.errors import InputError
from osteoshape.registration.options import TrackingOptions

if TYPE_CHECKING:
    from osteoshape.report.history import History


def demo(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Where the trial and the results go."),
    ] = Path("osteoshape-demo"),
    frames: Annotated[int, typer.Option(help="How many pairs of frames to simulate.")] = 24,
    size: Annotated[int, typer.Option(help="The frames' width in pixels.")] = 768,
) -> None:
    """Simulate a bending knee, track it, and compare the result with the truth."""
    messages.print("Simulating a CT and biplane fluoroscopy of a bending knee.")
    from osteoshape.io.poses import read_poses
    from osteoshape.io.trial_writer import REFERENCE_FILE, holds_simulation, write_demo_trial
    from osteoshape.report.history import histories

    folder = output / "trial"
    for result in output / POSES, output / REPORT:
        if result.exists() and not holds_simulation(folder):
            raise InputError(f"{result} is not from an earlier demo; choose another folder with -o")
    trial_path = write_demo_trial(folder, frames, size)
    reference = read_poses(folder / REFERENCE_FILE)
    truth = {(fit.frame, fit.bone): fit.pose for fit in reference if fit.pose is not None}
    trial, fits = run_tracking(trial_path, output, TrackingOptions(), truth)
    _print_errors(histories(trial, fits, truth))
    results.print(f"\nTo track your own recording, copy {trial_path} and edit it.")


def _print_errors(histories: "Sequence[History]") -> None:
    from osteoshape.report.history import median_and_largest

    results.print("\nError against the truth, over the frames that have a pose.")
    results.print("This is a simulation: expect larger errors on real X-rays.")
    results.print(f"{'':8}{'median':>19}{'largest':>19}")
    for history in histories:
        figures = zip(*map(median_and_largest, history.errors().T), strict=True)
        cells = "".join(f"{mm:8.2f} mm{degrees:7.2f}°" for mm, degrees in figures)
        results.print(f"{history.bone.name:8}{cells if history.origin else '  never found'}")
