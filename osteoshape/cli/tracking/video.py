"""`osteoshape video`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, option, output_option
from osteoshape.cli.tracking.track import show_progress


def video(
    folder: Annotated[Path, argument("DIR", "The results of track, or of one trial of a study.")],
    output: Annotated[Path, output_option("FILE.mp4", "Where the video goes.")],
    curve: Annotated[
        str | None, option("The curve to show; by default the main angle.", "[JOINT:]CURVE")
    ] = None,
    fps: Annotated[
        float | None, option("Frames a second; by default the trial's, up to 25.")
    ] = None,
    trial: Annotated[
        Path | None, option("The trial file, if it has moved or its frames are DICOM.", "TRIAL")
    ] = None,
) -> None:
    """Write an MP4 of the views with their contours, the bones and a moving curve."""
    from osteoshape.workflows.tracking.reopening import read_results

    progress = partial(show_progress, title="Drawing")
    read_results(folder, trial).save_video(output, curve, fps, progress=progress)
    results.print(f"Wrote {output}")
