"""The bones in a video: shaded triangles, painted from the back to the front."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.simplify import simplify, tidy, vertex_normals
from osteoshape.kinematics.axes.shapes.fitting import open_edges
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Trial
from osteoshape.report.video.views import DOUBTED_ALPHA, some_vertices, tile_label

_TRIANGLES = 5000
_LONGEST_EDGE = 0.04  # As a share of the bone's size. Longer triangles cannot be sorted by depth.
_SHARP_DEGREES = 50
_LIGHT = np.array([-0.35, -0.45, -0.82])  # From the viewer's upper left.
_IVORY = np.array([0.95, 0.93, 0.87])


class BonesTile:
    """From the direction of the first view, with the bone `still` held in its first pose."""

    def __init__(
        self,
        axes: Any,
        trial: Trial,
        by_frame: Mapping[int, Sequence[Fit]],
        colours: Mapping[str, str],
        still: str | None,
    ) -> None:
        self._axes, self._by_frame = axes, by_frame
        tidied = {bone.name: tidy(bone.mesh) for bone in trial.bones}
        self._meshes = {name: _for_painting(mesh) for name, mesh in tidied.items()}
        self._open = {name for name, mesh in tidied.items() if len(open_edges(mesh))}
        self._normals = {name: vertex_normals(mesh) for name, mesh in self._meshes.items()}
        self._colours = {name: (_IVORY + to_rgb(colour)) / 2 for name, colour in colours.items()}
        held = {
            n: f.pose
            for n in by_frame
            for f in by_frame[n]
            if f.bone == still and f.pose is not None
        }
        eye, self._eyes = make_pose(trial.views[0].camera.R, np.zeros(3)), {}
        first = pose = held[min(held)] if held else np.eye(4)
        for frame in sorted(by_frame):
            pose = held.get(frame, pose)
            self._eyes[frame] = eye @ first @ np.linalg.inv(pose)
        self._frame_the_motion()
        axes.set_axis_off()
        self._label = tile_label(axes, f"With {still} held still" if held else "From view 1")

    def draw(self, frame: int, renderer: Any) -> None:
        if placed := self._placed(frame):
            shaded = (self._shaded(*each) for each in placed)
            corners, colours = map(np.concatenate, zip(*shaded, strict=True))
            # Back faces go first, since they show only inside an open model.
            order = np.lexsort((-corners[..., 2].sum(axis=1), _face_the_eye(corners)))
            context = renderer.new_gc()
            context.set_clip_rectangle(self._axes.bbox)
            triangles = np.ascontiguousarray(corners[order, :, :2])
            renderer.draw_gouraud_triangles(
                context, triangles, colours[order], self._axes.transData
            )
        self._label.draw(renderer)

    def _placed(self, frame: int) -> list[tuple[Fit, Floats]]:
        fits = self._by_frame.get(frame, ())
        return [(fit, self._eyes[frame] @ fit.pose) for fit in fits if fit.pose is not None]

    def _frame_the_motion(self) -> None:
        """A doubtful pose may lie far away, so it counts only if none is ok."""
        placed = [each for frame in self._by_frame for each in self._placed(frame)]
        ends = []
        for fit, pose in [each for each in placed if each[0].status == Status.OK] or placed:
            points = transform_points(pose, some_vertices(self._meshes[fit.bone].vertices))
            ends += [points.min(axis=0), points.max(axis=0)]
        if ends:
            low, high = np.min(ends, axis=0)[:2], np.max(ends, axis=0)[:2]
            (x, y), half = (low + high) / 2, 0.58 * (high - low).max()
            self._axes.set(xlim=(x - half, x + half), ylim=(y + half, y - half))

    def _shaded(self, fit: Fit, pose: Floats) -> tuple[Floats, Floats]:
        """Corners (n, 3, 3) and their colours (n, 3, 4)."""
        mesh = self._meshes[fit.bone]
        normals = self._normals[fit.bone] @ pose[:3, :3].T
        light = 0.25 + 0.75 * np.clip(normals @ _LIGHT, 0, 1)
        light *= 1 if fit.status == Status.OK else DOUBTED_ALPHA
        colours = np.column_stack([light[:, None] * self._colours[fit.bone], np.ones(len(light))])
        corners = transform_points(pose, mesh.vertices)[mesh.faces]
        seen = _face_the_eye(corners) | (fit.bone in self._open)
        return corners[seen], colours[mesh.faces[seen]]


def _face_the_eye(corners: Floats) -> Bools:
    (du, dv), (eu, ev) = np.moveaxis(corners[:, 1:, :2] - corners[:, :1, :2], 0, -1)
    return np.asarray(du * ev < dv * eu)


def _for_painting(mesh: Mesh) -> Mesh:
    """With small triangles, and split at sharp edges so that flat faces are shaded flat."""
    divide = vtkAdaptiveSubdivisionFilter()
    divide.SetMaximumEdgeLength(_LONGEST_EDGE * float(np.linalg.norm(mesh.sides)))
    divide.SetMaximumTriangleArea(float(np.sum(mesh.sides**2)))
    split = vtkPolyDataNormals(feature_angle=_SHARP_DEGREES, consistency=False)
    surface = to_polydata(simplify(mesh, _TRIANGLES))
    return from_polydata(run_filter(split, run_filter(divide, surface)))
