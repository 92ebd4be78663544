"""What is said of a result when a run ends."""

from collections import Counter
from typing import TYPE_CHECKING

from osteoshape.report.tracking.history import histories

if TYPE_CHECKING:
    from osteoshape.workflows.tracking.result import TrackingResult


def summary_of(result: "TrackingResult") -> list[str]:
    lines = []
    for history in histories(result.trial, result.fits):
        counts = ", ".join(f"{count} {status}" for status, count in history.counts.items())
        reviews = Counter(fit.review for fit in history.fits if fit.review)
        decided = ", ".join(f"{count} {review}" for review, count in reviews.items())
        lines.append(f"{history.bone.name}: {counts}" + (f" ({decided})" if decided else ""))
        lines += [f"  {trouble}"] if (trouble := history.commonest_trouble()) else []
    lines += [
        f"The CT of {name} did not match the frames, so it was fitted to contours alone. "
        "Check that its model lies on the bone when both are loaded in Slicer."
        for name in _without_their_ct(result)
    ]
    if len(result.trial.views) == 1:
        lines.append("With a single view, depth is weakly determined.")
    return [*lines, *result.corrections()]


def _without_their_ct(result: "TrackingResult") -> list[str]:
    """The bones that were found without their CT, though the user meant it to be used."""
    if not result.record or not result.record.options.get("grey_values", True):
        return []
    found = {fit.bone for fit in result.fits if fit.pose is not None}
    found -= {name for view in result.trial.views for name in view.outlines}
    return [
        name for name, used in result.record.decisions.ct_used.items() if name in found and not used
    ]
