"""A trial too small to track, for tests of what the scene keeps and shows."""

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose
from osteoshape.registration.fit import Fit, Status

FLIP = np.array([-1, -1, 1])
MESH = Mesh(
    np.array([[1.0, 2, 3], [21, 2, 3], [1, 32, 3], [1, 2, 43]]) * np.pi / 3,
    np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]),
)


def camera(degrees=0):
    """Off centre and skewed, with an image and pixels that are not square."""
    rotation = Rotation.from_euler("xy", [80, 10 + degrees], degrees=True).as_matrix()
    return Camera([[300, 0.4, 17.3], [0, 310, 21.9], [0, 0, 1]], rotation, [3, -5, 800], 48, 32)


def frames(count=6):
    return np.random.default_rng(0).integers(0, 4096, (count, 32, 48), np.uint16)


def pose(frame):
    turn = Rotation.from_rotvec([0.3, 0.01 * frame, -0.2]).as_matrix()
    return make_pose(turn, [np.e * frame, -20, 31])


def fit(frame, status=Status.OK, bone="femur", reason=""):
    return Fit(
        frame, bone, status, None if status is Status.LOST else pose(frame), reason, 0.75, 0.25
    )


def record(logic, *fits):
    logic.applyFits(logic.createJob(), fits)


def shown(logic, frame, bone="femur"):
    """The opacity of a bone as the browser plays a frame, and its points in RAS."""
    logic.getBrowserNode().SetSelectedItemNumber(frame)
    model = logic.getBones()[bone].model
    points = np.zeros((model.GetPolyData().GetNumberOfPoints(), 3))
    for index, point in enumerate(points):
        model.TransformPointToWorld(model.GetPolyData().GetPoint(index), point)
    return model.GetDisplayNode().GetOpacity() * model.GetDisplayNode().GetVisibility(), points


def expected_points(frame):
    """Where `pose(frame)` puts a model whose RAS points are `MESH`, in RAS."""
    return ((MESH.vertices * FLIP) @ pose(frame)[:3, :3].T + pose(frame)[:3, 3]) * FLIP


def pixel_to_ras(volume, pixels):
    from slicer.util import arrayFromVTKMatrix, vtkMatrixFromArray

    matrix = vtkMatrixFromArray(np.eye(4))
    volume.GetIJKToRASMatrix(matrix)
    matrix = arrayFromVTKMatrix(matrix)
    return np.asarray(pixels) @ matrix[:3, :2].T + matrix[:3, 3]
