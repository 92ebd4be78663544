"""A bone's motion, fit quality and errors against the frame number."""

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.report.by_frame import frame_ticks, lone, shaded_plot
from osteoshape.report.colours import INK
from osteoshape.report.svg import WIDTH, Box, Limits, Picture, Plot, limits_of, round_ticks
from osteoshape.report.tracking.history import History

_AXIS_COLOURS = {"x": "#0072b2", "y": "#009e73", "z": "#b4559b"}


def draw_curves(history: History, shown: History) -> str:
    """An SVG picture as a data URI: lengths on the top row, angles and shares below.

    The shift and the turn are those of `shown`: the same frames, perhaps smoothed.
    """
    quality = history.quality()
    columns = [{"Residual (mm)": quality[:, 1], "Support (%)": quality[:, 0]}]
    if history.truth:
        columns.append(dict(zip(("Error (mm)", "Error (°)"), history.errors().T, strict=True)))
    picture, step = Picture(280, 9), WIDTH / (1 + len(columns))

    def panel(row: int, column: int, title: str, limits: Limits) -> Plot:
        box = Box(42 + column * step, 20 + 141 * row, step - 52, 100)
        return _panel(picture, box, history, title, limits)

    frames = np.array([fit.frame for fit in history.fits])
    motion, widths = shown.motion(), 1.96 * shown.deviations()
    for row, title in enumerate(("Shift (mm)", "Turn (°)")):
        values, width = motion[:, row], widths[:, row]
        limits = limits_of(values, values - width, values + width, least_span=0.1)
        _draw_motion(panel(row, 0, title, limits), shown, values, width)
    for column, curves in enumerate(columns, 1):
        for row, (title, values) in enumerate(curves.items()):
            highest = float(np.max(values[np.isfinite(values)], initial=0.01))
            _draw_line(panel(row, column, title, (0, 1.1 * highest)), frames, values, INK)
    return picture.uri()


def _panel(picture: Picture, box: Box, history: History, title: str, limits: Limits) -> Plot:
    frames = np.array([fit.frame for fit in history.fits])
    plot = shaded_plot(picture, box, frames, [fit.status for fit in history.fits], limits)
    ticks = round_ticks(limits, 5)
    plot.grid(ticks)
    plot.x_axis(frame_ticks(frames))
    plot.y_axis(ticks)
    picture.text(box.left, box.top - 9, title, "start", font_size=10)
    return plot


def _draw_motion(plot: Plot, history: History, values: Floats, widths: Floats) -> None:
    """Along each axis, with its 95% band and a ring on each filled frame."""
    frames, box = np.array([fit.frame for fit in history.fits]), plot.box
    filled = np.array([fit.filled for fit in history.fits])
    for axis, (name, colour) in enumerate(_AXIS_COLOURS.items()):
        curve, width = values[:, axis], widths[:, axis]
        plot.band(frames, curve - width, curve + width, colour, 0.2)
        _draw_line(plot, frames, curve, colour)
        plot.rings(frames[filled], curve[filled], colour)
        place = box.left + box.width - 26 + 11 * axis, box.top - 9
        plot.picture.text(*place, name, fill=colour, font_weight="bold")


def _draw_line(plot: Plot, frames: Floats, values: Floats, colour: str) -> None:
    plot.line(frames, values, colour)
    plot.dots(frames[lone(values)], values[lone(values)], colour)
