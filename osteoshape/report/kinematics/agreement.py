"""The page that compares two tracks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.kinematics.agreement import QUANTITIES, Agreement, CurveAgreement
from osteoshape.report.colours import INK
from osteoshape.report.kinematics.charts import label
from osteoshape.report.page import render_page
from osteoshape.report.svg import WIDTH, Box, Picture, Plot, limits_of, round_ticks

_ROW_HEIGHT = 187
_LEAST_SPAN = 0.01

# Means, differences, and figures that begin with the bias, its SD and the limits of agreement.
Panel = tuple[Floats, Floats, Sequence[float]]


def write_agreement_report(
    path: Path, bones: Sequence[Agreement], curves: Sequence[CurveAgreement], title: str, note: str
) -> None:
    joints = {name: [c for c in curves if c.joint == name] for name in (c.joint for c in curves)}
    page = render_page(
        "agreement.html",
        title=title,
        note=note,
        label=label,
        joints=[(name, own, _draw_joint(own)) for name, own in joints.items()],
        bones=[(each, _draw_bone(each)) for each in bones],
    )
    path.write_text(page, encoding="utf-8")


def _draw_bone(agreement: Agreement) -> str:
    figures = agreement.summary()
    return _draw_bland_altman(
        {
            name.capitalize(): (agreement.means[:, n], agreement.differences[:, n], figures[name])
            for n, name in enumerate(QUANTITIES)
        }
    )


def _draw_joint(curves: Sequence[CurveAgreement]) -> str:
    return _draw_bland_altman(
        {label(c.curve): (c.means, c.differences, list(c.summary().values())) for c in curves}
    )


def _draw_bland_altman(panels: Mapping[str, Panel]) -> str:
    picture = Picture(_ROW_HEIGHT * -(-len(panels) // 3), 9)
    for place, (title, (means, differences, figures)) in enumerate(panels.items()):
        (row, column), (bias, _, lower, upper, *_) = divmod(place, 3), figures
        box = Box(52 + column * WIDTH / 3, 20 + row * _ROW_HEIGHT, WIDTH / 3 - 64, _ROW_HEIGHT - 54)
        x = limits_of(means, least_span=_LEAST_SPAN)
        y = limits_of(differences, np.array([0, lower, upper]), least_span=_LEAST_SPAN)
        plot = Plot(picture, box, x, y)
        plot.line(x, 0, "#c5ccd4", 0.8)
        plot.dots(means, differences, "#0072b2", 3.5 if len(means) < 500 else 1.5)
        for level, dashes in (bias, "none"), (lower, "4 3"), (upper, "4 3"):
            plot.line(x, level, INK, 1, dashes)
        plot.x_axis(round_ticks(x, 6), "Mean of the two")
        plot.y_axis(round_ticks(y, 6), "" if column else "Difference")
        picture.text(box.left, box.top - 9, title, "start", font_size=10)
    return picture.uri()
