"""The look that the charts that Matplotlib draws share."""

import io
import re
from typing import Any

from matplotlib.figure import Figure

from osteoshape.report.colours import INK
from osteoshape.report.page import data_uri

_CLIP_ID = re.compile(rb'(?<=url\(#)p[0-9a-f]{10}|(?<=<clipPath id=")p[0-9a-f]{10}')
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
    return data_uri("image/svg+xml", svg_bytes(figure))


def svg_bytes(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return _with_numbered_clips(picture.getvalue())


def _with_numbered_clips(svg: bytes) -> bytes:
    """A clip's id is a hash of its box, whose last bits the layout's solver leaves to chance."""
    numbers: dict[bytes, int] = {}
    return _CLIP_ID.sub(lambda name: b"clip%d" % numbers.setdefault(name[0], len(numbers)), svg)
