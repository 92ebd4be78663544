"""Plain charts, written directly as SVG. Lengths are points, and y runs down the page.

Every tracked trial gets about thirty of these, which Matplotlib needs over a second to draw.
"""

import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from osteoshape.arrays import Array, Floats
from osteoshape.report.colours import INK
from osteoshape.report.page import data_uri

WIDTH = 828
_TICK = 3
_STRETCHES = 500
_FAR = 1e5  # Points are held this near to the page, where a band has no bound.

Limits = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Picture:
    def __init__(self, height: float, font_size: float) -> None:
        self.height, self.font_size = height, font_size
        self.parts: list[str] = []

    def add(self, tag: str, content: str = "", **attributes: object) -> None:
        self.parts.append(f"<{tag} {_attributes(attributes)}>{escape(content)}</{tag}>")

    def text(self, x: float, y: float, words: str, anchor: str = "middle", **style: object) -> None:
        """`y` is the middle of the line."""
        self.add("text", words, x=x, y=y, dy="0.35em", text_anchor=anchor, **style)

    def upright_text(self, x: float, y: float, words: str) -> None:
        self.text(0, 0, words, transform=f"translate({x:g} {y:g}) rotate(-90)")

    def image(self, box: Box, rgba: Array) -> None:
        """Stretch 8-bit pixels (rows, columns, 4) over a box."""
        content = io.BytesIO()
        Image.fromarray(rgba).save(content, "PNG", compress_level=3)
        link = {"xlink:href": data_uri("image/png", content.getvalue())}
        self.add("image", "", **_placed(box), preserveAspectRatio="none", **link)

    def uri(self) -> str:
        head = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{WIDTH}pt" height="{self.height:g}pt" viewBox="0 0 {WIDTH} {self.height:g}" '
            f'font-family="DejaVu Sans, sans-serif" font-size="{self.font_size}" fill="{INK}" '
            'stroke-linejoin="round" stroke-linecap="round">'
            '<rect width="100%" height="100%" fill="white"/>'
        )
        return data_uri("image/svg+xml", "\n".join([head, *self.parts, "</svg>"]).encode())


class Plot:
    """A box of a picture with its scales. A value that is NaN leaves a gap."""

    def __init__(self, picture: Picture, box: Box, x: Limits, y: Limits) -> None:
        self.picture, self.box, self._limits = picture, box, np.array([x, y], float)
        self._name = f"plot{len(picture.parts)}"
        clip = f'<clipPath id="{self._name}"><rect {_attributes(_placed(box))}/></clipPath>'
        picture.parts.append(clip)

    def place(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Where values lie in the picture, (n, 2)."""
        (low, high), box = self._limits.T, self.box
        shares = (np.column_stack(np.broadcast_arrays(x, y)) - low) / (high - low)
        places = (box.left, box.top + box.height) + shares * (box.width, -box.height)
        return np.asarray(np.clip(places, -_FAR, _FAR))

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.4, dashes: str = "none"
    ) -> None:
        places = self.place(x, y)
        path = "".join(_path(places[run]) for run in _runs(places))
        self._draw(path, fill="none", stroke=colour, stroke_width=width, stroke_dasharray=dashes)

    def band(self, x: Array, low: Floats, high: Floats, colour: str, opacity: float) -> None:
        lower, upper = self.place(x, low), self.place(x, high)
        runs = _runs(lower + upper)
        path = "".join(_path(np.vstack([lower[run], upper[run][::-1]])) + "z" for run in runs)
        self._draw(path, fill=colour, opacity=opacity)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 3.5) -> None:
        self._marks(x, y, "h0", stroke=colour, stroke_width=size)

    def rings(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        self.dots(x, y, colour, 5.5)
        self.dots(x, y, "white", 3.5)

    def crosses(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        self._marks(x, y, "m-3.5 0h7m-3.5-3.5v7", stroke=colour)

    def shade(self, spans: Iterable[Limits], colour: str, opacity: float) -> None:
        """Stretches of x, over the whole height."""
        corners = (self.place([a, b, b, a], self._limits[1, [0, 0, 1, 1]]) for a, b in spans)
        self._draw("".join(_path(each) + "z" for each in corners), fill=colour, opacity=opacity)

    def grid(self, ticks: Sequence[float]) -> None:
        for tick in ticks:
            self.line(self._limits[0], tick, "#e9edf1", 0.8)

    def x_axis(self, ticks: Sequence[float], title: str = "", numbered: bool = True) -> None:
        picture, box = self.picture, self.box
        bottom, places = box.top + box.height, self.place(ticks, 0)[:, 0]
        marks = "".join(f"M{x:.1f} {bottom:g}v{_TICK}" for x in places)
        picture.add("path", d=f"M{box.left:g} {bottom:g}h{box.width:g}{marks}", **_AXIS)
        for x, number in zip(places, _numbers(ticks), strict=True) if numbered else ():
            picture.text(x, bottom + 1.1 * picture.font_size, number)
        picture.text(box.left + box.width / 2, bottom + 2.5 * picture.font_size, title)

    def y_axis(self, ticks: Sequence[float], title: str = "", numbered: bool = True) -> None:
        picture, box, places = self.picture, self.box, self.place(0, ticks)[:, 1]
        marks = "".join(f"M{box.left:g} {y:.1f}h-{_TICK}" for y in places)
        picture.add("path", d=f"M{box.left:g} {box.top:g}v{box.height:g}{marks}", **_AXIS)
        for y, number in zip(places, _numbers(ticks), strict=True) if numbered else ():
            picture.text(box.left - 2 * _TICK, y, number, "end")
        picture.upright_text(box.left - 4.7 * picture.font_size, box.top + box.height / 2, title)

    def _marks(self, x: ArrayLike, y: ArrayLike, shape: str, **style: object) -> None:
        places = self.place(x, y)
        places = places[np.isfinite(places).all(axis=1)]
        self._draw(f"M%.1f %.1f{shape}" * len(places) % tuple(places.flat), **style)

    def _draw(self, path: str, **style: object) -> None:
        if path:
            self.picture.add("path", "", d=path, clip_path=f"url(#{self._name})", **style)


_AXIS = {"stroke": INK, "stroke_width": "0.8", "fill": "none"}


def limits_of(*curves: Floats, least_span: float) -> Limits:
    """Limits that hold every finite value, with a margin."""
    values = np.concatenate(curves, axis=None)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    reach = max(1.1 * (high - low), least_span) / 2
    return (low + high) / 2 - reach, (low + high) / 2 + reach


def round_ticks(limits: Limits, most: int, least_step: float = 0) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, that part the limits into at most `most`."""
    low, high = limits
    wanted = max((high - low) / most, least_step)
    steps = 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5, 10])
    step = steps[np.searchsorted(steps, wanted * (1 - 1e-9))]
    return list(step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1))


def _numbers(ticks: Sequence[float]) -> list[str]:
    """With as many decimals as the most exact needs."""
    decimals = next((n for n in range(9) if np.allclose(np.round(ticks, n), ticks, 0, 1e-10)), 9)
    return [f"{tick:z.{decimals}f}".replace("-", "\N{MINUS SIGN}") for tick in ticks]


def _runs(places: Floats) -> list[slice]:
    """The stretches between gaps."""
    known = np.isfinite(places).all(axis=1)
    edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
    return [slice(*ends) for ends in edges.reshape(-1, 2)]


def _path(places: Floats) -> str:
    """A long line keeps only the highest and the lowest point of each short stretch."""
    if (size := len(places) // _STRETCHES) > 2:
        stretches = np.pad(places[:, 1], (0, -len(places) % size), "edge").reshape(-1, size)
        extremes = size * np.arange(len(stretches)) + [stretches.argmin(1), stretches.argmax(1)]
        places = places[np.unique(np.r_[0, extremes.ravel(), len(places) - 1])]
    return "M" + " ".join(["%.1f %.1f"] * len(places)) % tuple(places.flat)


def _placed(box: Box) -> dict[str, float]:
    return {"x": box.left, "y": box.top, "width": box.width, "height": box.height}


def _attributes(values: dict[str, object] | dict[str, float]) -> str:
    texts = {key: f"{v:.6g}" if isinstance(v, float) else v for key, v in values.items()}
    return " ".join(f'{key.replace("_", "-")}="{text}"' for key, text in texts.items())
