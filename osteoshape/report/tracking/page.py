"""The page that shows a tracked trial, with a bounded number of frames however long it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.segmented import segmentation_notes
from osteoshape.registration.fit import Fit, Status
from osteoshape.report.colours import STATUS_COLOURS
from osteoshape.report.kinematics.page import kinematics_section
from osteoshape.report.methods.paragraph import Paragraph
from osteoshape.report.page import render_page
from osteoshape.report.tracking.charts import draw_curves
from osteoshape.report.tracking.history import (
    History,
    Truth,
    histories,
    median_and_largest,
    worst_first,
)
from osteoshape.report.tracking.overlay import (
    FrameOverlay,
    bone_colours,
    contour_in_view,
    draw_overlay,
)

if TYPE_CHECKING:
    from osteoshape.registration.model.contours import ContourDrawer

_SAMPLED_FRAMES = 6
_WORST_FRAMES = 4
_LISTED_REASONS = 12


def write_tracking_report(
    path: Path,
    drawer: "ContourDrawer",
    fits: Sequence[Fit],
    title: str,
    truth: Truth | None = None,
    motion: Motion | None = None,
    smoothed: Sequence[Fit] = (),
    method: Sequence[str] = (),
    methods: Paragraph | None = None,
) -> None:
    """`truth` holds known poses by (frame, bone name), and adds the errors against them.

    `smoothed` takes the place of `fits` in the curves of shift and turn only. `method` holds
    sentences that say how the trial was tracked, and `methods` says it as a paper would.
    """
    trial = drawer.trial
    by_frame: dict[int, list[Fit]] = defaultdict(list)
    for fit in fits:
        by_frame[fit.frame].append(fit)
    sampled, worst = _sample(sorted(by_frame)), _worst_frames(fits)
    with ThreadPoolExecutor(2) as pool:
        pending = {
            frame: pool.submit(_overlays, drawer, by_frame, frame) for frame in {*sampled, *worst}
        }
        pairs = zip(histories(trial, fits, truth), histories(trial, smoothed or fits), strict=True)
        bones = [_bone_section(raw, shown) for raw, shown in pairs if raw.fits]
    page = render_page(
        "tracking.html",
        title=title,
        method=method,
        methods=methods or Paragraph(),
        views=trial.views,
        model_notes=segmentation_notes(trial.bones),
        bones=bones,
        kinematics=kinematics_section(motion) if motion and motion.joints else None,
        colours=bone_colours(trial),
        status_colours=STATUS_COLOURS,
        is_smoothed=bool(smoothed),
        has_truth=bool(truth),
        fits=by_frame,
        overlays={frame: future.result() for frame, future in pending.items()},
        sampled=sampled,
        worst=worst,
        listed_reasons=_LISTED_REASONS,
    )
    path.write_text(page, encoding="utf-8")


def _sample(frames: list[int]) -> list[int]:
    places = np.linspace(0, len(frames) - 1, min(_SAMPLED_FRAMES, len(frames)))
    return [frames[round(place)] for place in places]


def _worst_frames(fits: Sequence[Fit]) -> list[int]:
    return list(dict.fromkeys(fit.frame for fit in worst_first(fits)))[:_WORST_FRAMES]


def _overlays(
    drawer: "ContourDrawer", by_frame: Mapping[int, list[Fit]], frame: int
) -> list[FrameOverlay]:
    return [
        draw_overlay(
            view.frames[frame],
            [contour_in_view(drawer, by_frame, fit, index) for fit in by_frame[frame]],
        )
        for index, view in enumerate(drawer.trial.views)
    ]


def _bone_section(history: History, shown: History) -> Mapping[str, Any]:
    support, residual = (median_and_largest(curve)[0] for curve in history.quality().T)
    errors = history.errors()
    return {
        "name": history.bone.name,
        "history": history,
        "support": support,
        "residual": residual,
        "compared": np.count_nonzero(~np.isnan(errors[:, 0])),
        "errors": [figure for curve in errors.T for figure in median_and_largest(curve)],
        "troubles": _troubles(history),
        "curves": draw_curves(history, shown),
    }


def _troubles(history: History) -> list[tuple[Fit, int]]:
    """The first fit and the last frame of each stretch that is not ok."""
    fits = {fit.frame: fit for fit in history.fits}
    return [(fits[first], last) for status, first, last in history.runs() if status != Status.OK]
