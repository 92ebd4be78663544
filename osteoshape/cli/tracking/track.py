"""`osteoshape track`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from osteoshape.cli.console import messages, results
from osteoshape.cli.options import argument, option, output_option
from osteoshape.registration.options import TrackingOptions
from osteoshape.workflows.tracking.names import KINEMATICS, POSES, REPORT, SMOOTHED

if TYPE_CHECKING:
    from osteoshape.workflows.tracking.result import TrackingResult

Frame = TypeVar("Frame")
SearchMm = Annotated[float, option("How far from its predicted position to seek a bone, in mm.")]
SearchDegrees = Annotated[
    float, option("How far from its predicted orientation to seek a bone, in degrees.")
]
GreyValues = Annotated[bool, option("Match each bone's CT to the frames, not just its contours.")]
Smooth = Annotated[bool, option(f"Take {KINEMATICS} from the smoothed poses, not the raw ones.")]
Cutoff = Annotated[
    float | None,
    option("Use a Butterworth filter with this cut-off in place of automatic smoothing.", "HZ"),
]


def track(
    trial: Annotated[Path, argument("TRIAL", "The views and bones: TOML, or Autoscoper's .cfg.")],
    output: Annotated[Path, output_option("DIR", "Where the tables and the report go.")],
    frames: Annotated[
        tuple[int, int] | None, option("Track only these frames. They count from 0.", "FIRST LAST")
    ] = None,
    search_mm: SearchMm = TrackingOptions.search_mm,
    search_degrees: SearchDegrees = TrackingOptions.search_degrees,
    threads: Annotated[
        int, option("How many threads to use; 0 is one for each core. The result is the same.")
    ] = TrackingOptions.threads,
    grey_values: GreyValues = TrackingOptions.grey_values,
    smooth: Smooth = True,
    cutoff: Cutoff = None,
) -> None:
    """Find the pose of each bone in each frame of a trial, and the joints' angles."""
    from osteoshape.workflows.tracking.run import track

    result = track(
        trial,
        output,
        frames=frames,
        smooth=smooth,
        cutoff_hz=cutoff,
        progress=show_progress,
        search_mm=search_mm,
        search_degrees=search_degrees,
        threads=threads,
        grey_values=grey_values,
    )
    print_tracking(result, output)


def show_progress(frames: Iterable[Frame], total: int, title: str = "Tracking") -> Iterator[Frame]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    with Progress(title, *columns, console=messages) as progress:
        yield from progress.track(frames, total=total)


def print_tracking(result: "TrackingResult", output: Path) -> None:
    results.print(*result.summary(), *result.kinematics().summary(), sep="\n")
    results.print(f"Wrote {POSES}, {SMOOTHED} and {KINEMATICS} beside {output / REPORT}")
