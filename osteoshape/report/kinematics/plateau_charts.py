"""A knee's closest points and joint space, on the tibial plateau seen from above."""

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats
from osteoshape.kinematics.contact import CELL_MM, Contact
from osteoshape.kinematics.contact.proximity import REACH_MM
from osteoshape.kinematics.joints import lateral_sign
from osteoshape.report.colours import FAR, INK, MAGMA, OVERLAP, VIRIDIS, along, rgba
from osteoshape.report.kinematics.charts import FONT_SIZE, LEAST_SPAN, draw_values, joint_plot
from osteoshape.report.svg import Box, Picture, Plot, limits_of, round_ticks

_COLOURS = {"medial": "#0072b2", "lateral": "#d55e00"}
_PATH_POINTS = 200
_PIXELS_IN_A_CELL = 6
_MOST_MM = 12
# A colour for an overlap, for each millimetre of space, and for more.
_GAP_COLOURS = np.vstack(
    [rgba(OVERLAP), along(MAGMA, np.linspace(0.08, 0.92, _MOST_MM)), rgba(FAR)]
)


def draw_contact(contact: Contact) -> str:
    """The paths on the plateau, then their anterior position and the gaps by frame."""
    joint, parts, picture = contact.joint, contact.compartments, Picture(280, FONT_SIZE)
    _draw_paths(picture, contact)
    curves = {
        "Closest point, anterior (mm)": [each.points[:, 1] for each in parts.values()],
        "Smallest gap (mm)": [each.gaps for each in parts.values()],
    }
    for left, (title, pair) in zip((382, 636), curves.items(), strict=True):
        limits = limits_of(*pair, least_span=LEAST_SPAN)
        plot = joint_plot(picture, Box(left, 54, 182, 188), joint, title, limits)
        for name, values in zip(parts, pair, strict=True):
            draw_values(plot, joint, values, _COLOURS[name])
    for x, name in zip((690, 770), parts, strict=True):
        picture.text(x, 40, f"— {name.capitalize()}", fill=_COLOURS[name])
    return picture.uri()


def draw_maps(contact: Contact) -> str:
    """The distance from the plateau to the femur, at a few angles of flexion."""
    picture, flexion = Picture(187, FONT_SIZE), contact.joint.curves["flexion_deg"].values
    for place, (row, gaps) in enumerate(contact.maps.items()):
        plot = _plateau(picture, Box(62 + 175 * place, 24, 166, 124), contact, gaps, place == 0)
        for compartment in contact.compartments.values():
            plot.crosses(*_from_above(contact, compartment.points[[row]]), "white")
        title = f"{round(flexion[row])}° flexion, frame {contact.joint.frames[row]}"
        picture.text(plot.box.left, plot.box.top - 10, title, "start")
    bar = Plot(picture, Box(812, 16, 9, 140), (0, 1), (-1, _MOST_MM + 1))
    picture.image(bar.box, _GAP_COLOURS[::-1, None].repeat(20, axis=0))
    bar.y_axis(round_ticks((0, _MOST_MM), 6))
    picture.upright_text(778, 86, "Joint space (mm)")
    return picture.uri()


def _draw_paths(picture: Picture, contact: Contact) -> None:
    """Each dot has the colour of its flexion."""
    flexion = contact.joint.curves["flexion_deg"].values
    low, high = limits_of(flexion, least_span=LEAST_SPAN)
    rows = np.flatnonzero(np.isfinite(flexion))
    rows = rows[:: 1 + len(rows) // _PATH_POINTS]
    colours = along(VIRIDIS, (flexion[rows] - low) / (high - low))
    far = np.full(len(contact.plateau), REACH_MM)
    plot = _plateau(picture, Box(62, 54, 248, 188), contact, far, numbered=True)
    for compartment in contact.compartments.values():
        plot.line(*_from_above(contact, compartment.points), INK, 0.6)
        for row, colour in zip(rows, colours, strict=True):
            place = _from_above(contact, compartment.points[[row]])
            plot.dots(*place, f"#{colour[:3].tobytes().hex()}", 4.5)
    bar = Plot(picture, Box(140, 14, 170, 8), (low, high), (0, 1))
    picture.image(bar.box, along(VIRIDIS, np.linspace(0, 1, 64))[None])
    bar.x_axis(round_ticks((low, high), 5))
    picture.text(132, 18, "Flexion (°)", "end")


def _from_above(contact: Contact, points: Floats) -> tuple[Floats, Floats]:
    """Lateral and anterior, so that left and right knees look alike."""
    return lateral_sign(contact.side) * points[:, 0], points[:, 1]


def _plateau(picture: Picture, room: Box, contact: Contact, gaps: Floats, numbered: bool) -> Plot:
    """As large as fits into the foot of `room`, with equal scales."""
    cells = np.round(np.array(_from_above(contact, contact.plateau)) / CELL_MM).astype(int)
    first, last = cells.min(axis=1) - 1, cells.max(axis=1) + 1
    width, height = (last - first + 1) * min(room[2:] / (last - first + 1))
    box = Box(room.left, room.top + room.height - height, width, height)
    x, y = zip(CELL_MM * (first - 0.5), CELL_MM * (last + 0.5), strict=True)
    plot = Plot(picture, box, x, y)
    picture.image(box, _painted(cells - first[:, None], last - first + 1, gaps))
    plot.x_axis(round_ticks(x, 6), "Lateral (mm)")
    plot.y_axis(round_ticks(y, 5), "Anterior (mm)" if numbered else "", numbered)
    return plot


def _painted(cells: Array, shape: Array, gaps: Floats) -> Array:
    """Pixels of the gaps, interpolated between the cells and clear beyond them."""
    sums, weights = grids = np.zeros((2, *shape))
    sums[tuple(cells)], weights[tuple(cells)] = np.minimum(gaps, REACH_MM), 1
    sums, weights = (
        ndimage.zoom(grid.T[::-1], _PIXELS_IN_A_CELL, order=1, mode="nearest", grid_mode=True)
        for grid in grids
    )
    pixels = _GAP_COLOURS[np.digitize(sums / np.maximum(weights, 0.1), np.arange(_MOST_MM + 1))]
    return np.asarray(pixels * (weights > 0.5)[..., None])
