"""What a video says of each frame: its time, its bones' statuses, and its place on a curve."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from osteoshape.kinematics.joints import Joint
from osteoshape.kinematics.study.events import Events
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.registration.trial import Trial
from osteoshape.report.by_frame import frame_limits, frame_ticks, lone, troubled_spans
from osteoshape.report.kinematics.charts import LEAST_SPAN, label
from osteoshape.report.svg import limits_of

_COLOUR = "#56b4e9"
_CLOCK_PIXELS, _BONE_PIXELS = 260, 230


class Caption:
    def __init__(
        self,
        axes: Any,
        trial: Trial,
        by_frame: Mapping[int, Sequence[Fit]],
        colours: Mapping[str, str],
    ) -> None:
        self._times, self._by_frame = trial.times, by_frame
        axes.set(xlim=(0, axes.bbox.width), ylim=(-1, 1))
        axes.set_axis_off()
        self._clock = axes.text(0, 0, "", va="center", animated=True)
        room = min((axes.bbox.width - _CLOCK_PIXELS) / len(colours), _BONE_PIXELS)
        size = min(12, 1.25 * room / (max(map(len, colours)) + len(": doubtful")))
        style = {"va": "center", "size": size, "animated": True}
        self._bones = {
            bone: axes.text(_CLOCK_PIXELS + n * room, 0, "", color=colour, **style)
            for n, (bone, colour) in enumerate(colours.items())
        }

    def draw(self, frame: int, renderer: Any) -> None:
        time = "" if self._times is None else f",  {self._times[frame]:.3f} s"
        self._clock.set_text(f"Frame {frame}{time}")
        self._clock.draw(renderer)
        for fit in self._by_frame.get(frame, ()):
            word = (
                "filled"
                if fit.filled
                else fit.review
                if fit.review is Review.REJECTED
                else fit.status
            )
            self._bones[fit.bone].set_text(fit.bone if word == Status.OK else f"{fit.bone}: {word}")
            self._bones[fit.bone].draw(renderer)


class CurveStrip:
    def __init__(self, axes: Any, joint: Joint, name: str, events: Events) -> None:
        self._values = dict(zip(joint.frames.tolist(), joint.curves[name].values, strict=True))
        self._title = f"{label(name)}, {joint.name}"
        _draw_curve(axes, joint, name)
        for event, frames in events.items():
            for frame in frames:
                axes.axvline(frame, color="#8a96a3", lw=1, ls=":")
                style = {"transform": axes.get_xaxis_transform(), "size": 9, "clip_on": True}
                axes.text(frame, 0.98, f" {event.replace('_', ' ')}", va="top", **style)
        self._cursor = axes.axvline(joint.frames[0], color="white", lw=1, animated=True)
        [self._dot] = axes.plot([], [], "o", color="white", ms=8, clip_on=False, animated=True)
        self._text = axes.text(0, 1.05, "", transform=axes.transAxes, animated=True)

    def draw(self, frame: int, renderer: Any) -> None:
        value = self._values.get(frame, np.nan)
        self._cursor.set_xdata([frame, frame])
        self._dot.set_data([frame], [value])
        self._text.set_text(self._title + (f":  {value:z.1f}" if np.isfinite(value) else ""))
        for artist in self._cursor, self._dot, self._text:
            artist.draw(renderer)


def _draw_curve(axes: Any, joint: Joint, name: str) -> None:
    frames, curve = joint.frames, joint.curves[name]
    band = curve.values - 1.96 * curve.sd, curve.values + 1.96 * curve.sd
    for colour, spans in troubled_spans(frames, joint.status).items():
        bars = [(first, last - first) for first, last in spans]
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), fc=colour, alpha=0.2)
    axes.fill_between(frames, *band, color=_COLOUR, alpha=0.25, lw=0)
    axes.plot(frames, curve.values, "o-", markevery=lone(curve.values), color=_COLOUR)
    axes.plot(frames[joint.filled], curve.values[joint.filled], "o", ms=4, mfc="w", c=_COLOUR)
    limits = limits_of(curve.values, *band, least_span=LEAST_SPAN)
    axes.set(xlabel="Frame", xticks=frame_ticks(frames), xlim=frame_limits(frames), ylim=limits)
