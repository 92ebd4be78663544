"""What every chart against the frame number has."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.registration.fit import Status
from osteoshape.report.colours import STATUS_COLOURS
from osteoshape.report.svg import Box, Limits, Picture, Plot, round_ticks


def frame_limits(frames: Array) -> Limits:
    return frames[0] - 0.5, frames[-1] + 0.5


def frame_ticks(frames: Array) -> list[float]:
    return round_ticks(frame_limits(frames), 6, least_step=1)


def troubled_spans(frames: Array, statuses: Iterable[Status]) -> dict[str, list[Limits]]:
    """By their colour, the stretches of frames that are doubtful or lost."""
    spans: dict[str, list[Limits]] = {}
    for status, run in groupby(zip(statuses, frames, strict=True), lambda row: row[0]):
        if status != Status.OK:
            span = frame_limits(np.array([frame for _, frame in run]))
            spans.setdefault(STATUS_COLOURS[status], []).append(span)
    return spans


def shaded_plot(
    picture: Picture, box: Box, frames: Array, statuses: Iterable[Status], limits: Limits
) -> Plot:
    plot = Plot(picture, box, frame_limits(frames), limits)
    for colour, spans in troubled_spans(frames, statuses).items():
        plot.shade(spans, colour, 0.2)
    return plot


def lone(values: Floats) -> Bools:
    """The values between two gaps, which have no line to show them."""
    known = np.pad(np.isfinite(values), 1)
    return np.asarray(~known[:-2] & ~known[2:])
