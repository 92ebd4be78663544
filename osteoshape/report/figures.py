"""The look that all the pages' charts share."""

import io
from typing import Any

from matplotlib.figure import Figure

from osteoshape.report.page import data_uri

INK = "#44505e"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "osteoshape",  # Otherwise ids are random, and equal runs give unequal pages.
    "font.size": 9,
    "axes.edgecolor": "#c5ccd4",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.4,
    "lines.markersize": 2.5,
}


def svg_uri(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return data_uri("image/svg+xml", picture.getvalue())
