"""The page that compares two tracks."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from osteoshape.arrays import Floats
from osteoshape.kinematics.agreement import QUANTITIES, Agreement, CurveAgreement
from osteoshape.report.colours import INK
from osteoshape.report.figures import STYLE, svg_uri
from osteoshape.report.kinematics.charts import label
from osteoshape.report.page import render_page

_MOST_VECTOR_POINTS = 1000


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
    with rc_context(STYLE):
        figure = Figure(figsize=(11.5, 5.2), layout="constrained")
        for column, axes in enumerate(figure.subplots(2, 3, sharey="row").flat):
            points = agreement.means[:, column], agreement.differences[:, column]
            _draw_bland_altman(axes, *points, figures[QUANTITIES[column]])
            axes.set(
                title=QUANTITIES[column].capitalize(), ylabel="" if column % 3 else "Difference"
            )
        return svg_uri(figure)


def _draw_joint(curves: Sequence[CurveAgreement]) -> str:
    rows = math.ceil(len(curves) / 3)
    with rc_context(STYLE):
        figure = Figure(figsize=(11.5, 2.6 * rows), layout="constrained")
        for place, each in enumerate(curves):
            axes = figure.add_subplot(rows, 3, place + 1)
            _draw_bland_altman(axes, each.means, each.differences, list(each.summary().values()))
            axes.set(title=label(each.curve), ylabel="" if place % 3 else "Difference")
        return svg_uri(figure)


def _draw_bland_altman(axes: Any, means: Floats, differences: Floats, figures: list[float]) -> None:
    bias, _, lower, upper, *_ = figures
    style = {
        "markersize": 3.5,
        "alpha": 0.7,
        "mew": 0,
        "rasterized": len(means) > _MOST_VECTOR_POINTS,
    }
    axes.axhline(0, color="#c5ccd4", linewidth=0.8)
    axes.plot(means, differences, "o", color="#0072b2", **style)
    for level, line in (bias, "-"), (lower, "--"), (upper, "--"):
        axes.axhline(level, color=INK, linewidth=1, linestyle=line)
    axes.set_xlabel("Mean of the two")
