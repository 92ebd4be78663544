"""A joint's curves with their bands."""

import re

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.kinematics.joints import Joint
from osteoshape.report.by_frame import frame_ticks, lone, shaded_plot
from osteoshape.report.colours import INK
from osteoshape.report.svg import WIDTH, Box, Limits, Picture, Plot, limits_of, round_ticks

FONT_SIZE = 11  # Text stays legible when a figure is scaled to a journal's 180 mm.
LEAST_SPAN = 1.0  # In mm or degrees, so that a still joint's noise does not fill its panel.
_COLOUR = "#0072b2"
_UNITS = {"deg": "°", "mm": "mm"}
_MARKED_FRAMES = 60
_ROW_HEIGHT = 172


def label(name: str) -> str:
    """`internal_rotation_deg` as "Internal rotation (°)"."""
    words, _, unit = name.rpartition("_")
    words = re.sub(r"^((?:medial|lateral)_(?:lowest|point))_", r"\1,_", words)
    return f"{words[:1].upper()}{words[1:].replace('_', ' ')} ({_UNITS[unit]})"


def draw_joint(joint: Joint) -> str:
    """An SVG picture as a data URI: angles above and positions below, with 95% bands."""
    count = len(joint.curves)
    picture = Picture(_ROW_HEIGHT * -(-count // 3) + 22, FONT_SIZE)
    locked = np.zeros(len(joint.frames), bool) if joint.gimbal_lock is None else joint.gimbal_lock
    for place, (name, curve) in enumerate(joint.curves.items()):
        row, column = divmod(place, 3)
        box = Box(62 + column * WIDTH / 3, 8 + row * _ROW_HEIGHT, WIDTH / 3 - 74, _ROW_HEIGHT - 22)
        band = curve.values - 1.96 * curve.sd, curve.values + 1.96 * curve.sd
        limits = limits_of(curve.values, *band, least_span=LEAST_SPAN)
        if is_locked := place in (0, 2) and locked.any():
            # The band has no bound at gimbal lock, so the curve alone sets the scale.
            limits = limits_of(curve.values - 5, curve.values + 5, least_span=LEAST_SPAN)
        plot = joint_plot(picture, box, joint, label(name), limits, numbered=place + 3 >= count)
        plot.band(joint.frames, *band, _COLOUR, 0.25)
        draw_values(plot, joint, curve.values, _COLOUR)
        if is_locked:
            plot.crosses(joint.frames[locked], curve.values[locked], INK)
            picture.text(box.left + 6, box.top + 6, "+ Near gimbal lock", "start", font_size=9)
    return picture.uri()


def joint_plot(
    picture: Picture, box: Box, joint: Joint, title: str, limits: Limits, numbered: bool = True
) -> Plot:
    plot = shaded_plot(picture, box, joint.frames, joint.status, limits)
    plot.x_axis(frame_ticks(joint.frames), "Frame" if numbered else "", numbered)
    plot.y_axis(round_ticks(limits, 7), title)
    return plot


def draw_values(plot: Plot, joint: Joint, values: Floats, colour: str) -> None:
    dotted = lone(values) | (len(values) <= _MARKED_FRAMES)
    plot.line(joint.frames, values, colour)
    plot.dots(joint.frames[dotted], values[dotted], colour)
    plot.rings(joint.frames[joint.filled], values[joint.filled], colour)
