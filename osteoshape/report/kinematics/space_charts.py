"""Pictures in a joint's own space: an implant from above, joint-space maps and helical axes."""

from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from osteoshape.arrays import Floats
from osteoshape.kinematics.contact.pair import JointSpace
from osteoshape.kinematics.contact.proximity import REACH_MM
from osteoshape.kinematics.contact.replacement import Replacement
from osteoshape.kinematics.joints.helical import HelicalAxes
from osteoshape.report.colours import FAR, INK, OVERLAP
from osteoshape.report.figures import STYLE, svg_uri
from osteoshape.report.kinematics.charts import FONT_SIZE, label

_STYLE: Any = STYLE | {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.edgecolor": INK,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "legend.frameon": False,
}
_WIDTH = 11.5
_LINES = 40
_BONES = "#b9c0c9", "#e0cfa8"


def draw_top_view(found: Replacement) -> str:
    """The tray, with a line through both condyles' lowest points in each frame."""
    rows = found.joint.best_rows
    rows = rows[:: -(-len(rows) // _LINES)]
    flexion = found.joint.curves["flexion_deg"].values[rows]
    scale = Normalize(flexion.min() - 0.5, flexion.max() + 0.5)
    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH, 4.4), layout="compressed")
        axes = figure.subplots()
        axes.fill(*found.outline.T, facecolor="#e3e7ec", edgecolor=INK, lw=0.8)
        ends = np.array([points[rows, :2] for points in found.lowest.values()])
        for line, angle in zip(ends.transpose(1, 2, 0), flexion, strict=True):
            axes.plot(*line, color=colormaps["viridis"](scale(angle)), lw=1)
        style: Any = {"s": 18, "c": np.tile(flexion, 2), "norm": scale, "zorder": 3}
        dots = axes.scatter(*ends.reshape(-1, 2).T, cmap="viridis", **style)
        if found.centre_of_rotation is not None:
            mark: Any = {"ms": 14, "mew": 2.5, "zorder": 4, "label": "Centre of rotation"}
            axes.plot(*found.centre_of_rotation, "+", color="#d55e00", **mark)
            axes.legend(loc="upper right", bbox_to_anchor=(1, 1.1))
            reach = 1.5 * np.abs(found.outline[:, 0]).max()
            axes.set_xlim(*np.clip(axes.get_xlim(), -reach, reach))
        axes.set(aspect="equal", xlabel="Medial ← (mm) → lateral", ylabel="Anterior (mm)")
        figure.colorbar(dots, ax=axes, label="Flexion (°)", shrink=0.8, pad=0.02)
        return svg_uri(figure)


def draw_joint_space(space: JointSpace) -> str:
    """The reference's surface, seen from the other bone, with the closest point's path."""
    joint, angle = space.joint, space.joint.main_angle
    view, names = _view_along(space.facing)
    places, path = space.points @ view, space.path.points @ view
    upwards = np.argsort(places[:, 2])
    least = np.nanmin(space.path.gaps[joint.best_rows], initial=REACH_MM)
    scale = Normalize(0, max(np.ceil(least) + 6, 6))
    colours = colormaps["magma"].with_extremes(under=OVERLAP, over=FAR)
    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH, 3.4), layout="constrained")
        panels = figure.subplots(1, len(space.maps), sharey=True, squeeze=False)[0]
        size = (1.9 * min(2.3 * 72 / np.ptp(places[:, :2], axis=0).max(), 10)) ** 2
        style: Any = {"s": size, "lw": 0, "norm": scale, "cmap": colours, "rasterized": True}
        for axes, (row, gaps) in zip(panels, space.maps.items(), strict=True):
            shown = np.minimum(gaps[upwards], 2 * REACH_MM)
            drawn = axes.scatter(*places[upwards, :2].T, c=shown, **style)
            axes.plot(*np.where(joint.ok[:, None], path[:, :2], np.nan).T, color="#35d07f", lw=1)
            axes.plot(*path[row, :2], "w+", markersize=8)
            title = f"{label(angle).split(' (')[0]} {joint.curves[angle].values[row]:z.0f}°"
            axes.set(aspect="equal", xlabel=names[0], title=f"{title}\nframe {joint.frames[row]}")
        panels[0].set_ylabel(names[1])
        figure.colorbar(drawn, ax=panels, label="Joint space (mm)", extend="both", shrink=0.8)
        return svg_uri(figure)


def _view_along(facing: Floats) -> tuple[Floats, list[str]]:
    """Axes across, up and towards the eye, as near to the reference's own as they can be."""
    across, up = (axis for axis in range(3) if axis != np.abs(facing).argmax())
    first = np.eye(3)[across] - facing * facing[across]
    first /= np.linalg.norm(first)
    second = np.cross(facing, first)
    view = np.column_stack([first, second * np.sign(second[up]), facing])
    return view, [f"Nearly along {'xyz'[axis]} (mm)" for axis in (across, up)]


def draw_helical_axes(found: HelicalAxes) -> str:
    """The axes among both bones, from three sides. Each is fainter within its 95% limits."""
    joint = found.joint
    rows = np.searchsorted(joint.frames, found.frames)
    angles = joint.curves[joint.main_angle].values[rows].mean(axis=1)
    scale = Normalize(angles.min() - 0.5, angles.max() + 0.5)
    centre, reach = found.centre, found.reach
    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH, 4), layout="constrained")
        for place, (elevation, azimuth) in enumerate([(20, 55), (0, 90), (90, -90)], 1):
            axes: Any = figure.add_subplot(1, 3, place, projection="3d", computed_zorder=False)
            for points, colour in zip(found.bones, _BONES, strict=True):
                axes.scatter(*points.T, s=3, lw=0, color=colour, depthshade=False, rasterized=True)
            for index in range(0, len(angles), -(-len(angles) // _LINES)):
                colour = colormaps["viridis"](scale(angles[index]))
                surface = found.envelope(index)
                axes.plot(*surface[:, 1:].mean(axis=1).T, color=colour, lw=1.4)
                if np.ptp(surface, axis=1).any():
                    axes.plot_surface(*surface.T, color=colour, alpha=0.12, shade=False, lw=0)
            limits = {f"{k}lim": (c - reach, c + reach) for k, c in zip("xyz", centre, strict=True)}
            axes.set(**limits, **{f"{k}label": f"{k} (mm)" for k in "xyz"})
            axes.set_box_aspect((1, 1, 1), zoom=0.85 if place == 1 else 1.1)
            axes.set_proj_type("ortho")
            axes.view_init(elevation, azimuth)
            axes.locator_params(nbins=4)
            if place > 1:
                hidden = "yz"[place - 2]
                axes.set(**{f"{hidden}ticks": [], f"{hidden}label": ""})
        figure.colorbar(
            ScalarMappable(scale, "viridis"),
            ax=figure.axes,
            label=label(joint.main_angle),
            shrink=0.7,
        )
        return svg_uri(figure)
