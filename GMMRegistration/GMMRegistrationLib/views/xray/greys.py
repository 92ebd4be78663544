"""The grey values of the X-ray views: their window, and the bones' projection over them."""

import numpy as np
import slicer

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.trial.scene_view import SceneView
from GMMRegistrationLib.views.props import add_prop
from GMMRegistrationLib.views.sketch import sketch_of
from GMMRegistrationLib.views.xray.motions import view_motions
from GMMRegistrationLib.views.xray.projection import Mode, ProjectedCt, compared
from GMMRegistrationLib.views.xray.view import XrayView
from osteoshape.arrays import Array, Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.storage.memo import remembered
from osteoshape.scene.transforms import ijk_to_world

_MOST_PIXELS_ACROSS = 512
_MARGIN = 0.08
_WINDOW_FRAMES = 5

Posed = list[tuple[SceneBone, Floats]]


class ProjectionLayer:
    """A colour volume in the foreground of each view, around the bones that are shown."""

    def __init__(self, trial: SceneTrial, xrays: list[XrayView]) -> None:
        self.mode: Mode | None = None
        self._trial, self._xrays = trial, xrays
        self._volumes: dict[XrayView, Node] = {}
        self._drawn: dict[XrayView, object] = {}

    def follow(self, frame: int) -> None:
        if not self.mode:
            self.remove()
            return
        bones = [bone for bone in self._trial.bones if bone.visible]
        seen = _as_seen(self._trial, bones, frame)
        for xray, view, posed in zip(self._xrays, self._trial.views, seen, strict=True):
            state = self.mode, frame, [pose.tobytes() for _, pose in posed]
            if state != self._drawn.get(xray):
                self._drawn[xray] = state
                xray.set_foreground(self._draw(xray, view, frame, posed))

    def remove(self) -> None:
        self._drawn.clear()
        while self._volumes:
            xray, volume = self._volumes.popitem()
            xray.set_foreground(None)
            remove_node(volume)

    def _draw(self, xray: XrayView, view: SceneView, frame: int, posed: Posed) -> Node:
        if not self.mode or not len(pixels := _pixels(view, posed, 1 + 2 * _MARGIN)):
            return None
        low, high = pixels.min(axis=0), pixels.max(axis=0) + 1
        step = int(np.ceil((high - low).max() / _MOST_PIXELS_ACROSS))
        part = _frame(view, frame)[low[1] : high[1] : step, low[0] : high[0] : step]
        to_frame = np.array(
            [[step, 0, 0, low[0]], [0, step, 0, low[1]], [0, 0, 1, 0], [0, 0, 0, 1]]
        )
        to_part = np.linalg.solve(to_frame[np.ix_([0, 1, 3], [0, 1, 3])], view.camera.projection)
        integrals = np.sum([_density(b).project(to_part @ p, part.shape) for b, p in posed], axis=0)
        bone, pose = posed[0]
        depth = transform_points(view.camera.extrinsic @ pose, bone.mesh.centre)[2]
        pixel_mm = step * abs(depth / view.camera.K[0, 0])
        if (picture := compared(part, integrals, self.mode, pixel_mm)) is None:
            return None
        volume = self._volumes[xray] = self._volumes.get(xray) or _add_volume(xray)
        with slicer.util.NodeModify(volume):
            ijk_to_ras = ijk_to_world(view.volume) @ to_frame
            volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras))
            slicer.util.updateVolumeFromArray(volume, picture[np.newaxis])
        return volume


def window_on_bones(trial: SceneTrial) -> None:
    """Spread each view's greys over what lies in and around the bones, across the trial."""
    frames = sorted({f.frame for b in trial.bones for f in b.results.fits() if f.pose is not None})
    frames = frames[:: max(1, len(frames) // _WINDOW_FRAMES)]
    seen = {frame: _as_seen(trial, trial.bones, frame) for frame in frames}
    for index, view in enumerate(trial.views):
        greys = [np.empty(0)]
        for frame in frames:
            image = _frame(view, frame)
            for growth in 0.6, 1, 1 + _MARGIN:
                columns, rows = _pixels(view, seen[frame][index], growth).T
                greys.append((own := image[rows, columns])[own > image.min()])
        view.suit_window(np.concatenate(greys))


def _as_seen(trial: SceneTrial, bones: list[SceneBone], frame: int) -> list[Posed]:
    """For each view, the bones that have a pose, and where it sees them."""
    seen: list[Posed] = [[] for _ in trial.views]
    for bone in bones:
        if (pose := bone.results.pose(frame)) is not None:
            moves = view_motions(trial, bone.results.fit_if_any, frame, bone.mesh.centre)
            for posed, move in zip(seen, moves, strict=True):
                posed.append((bone, move @ pose))
    return seen


def _pixels(view: SceneView, posed: Posed, growth: float) -> Array:
    """Pixels (n, 2) of the frame under the bones' vertices, with each bone scaled by `growth`."""
    camera = view.camera
    points: list[Floats] = [np.empty((0, 3))]
    for bone, pose in posed:
        mesh = bone.mesh
        some = mesh.vertices[:: max(1, len(mesh.vertices) // 2000)]
        points.append(transform_points(pose, mesh.centre + growth * (some - mesh.centre)))
    world = np.vstack(points)
    pixels = np.rint(camera.project(world[transform_points(camera.extrinsic, world)[:, 2] > 0]))
    return pixels[((pixels >= 0) & (pixels < [camera.width, camera.height])).all(axis=1)].astype(
        int
    )


def _frame(view: SceneView, frame: int) -> Array:
    return np.asarray(slicer.util.arrayFromVolume(view.sequence.GetNthDataNode(frame))[0])


def _density(bone: SceneBone) -> ProjectedCt:
    ct = bone.ct
    return remembered(
        bone.model, "density", (bone.mesh, ct), lambda: ProjectedCt(sketch_of(bone), ct)
    )


def _add_volume(xray: XrayView) -> Node:
    display = slicer.vtkMRMLVectorVolumeDisplayNode()
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(0, 255)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
    return add_prop(slicer.vtkMRMLVectorVolumeNode(), display, "projection", [xray.node])
