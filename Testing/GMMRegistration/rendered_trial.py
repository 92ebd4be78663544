"""A trial whose frames carry marks, by which its views are measured in their pixels."""

import numpy as np
from GMMRegistrationLib.views import TrialViews
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.trial import Bone, Trial, View
from Testing.GMMRegistration.small_trial import MESH, fit, pose, record

SIZE = (640, 480)
CAMERAS = {
    "centred": ([[500, 0, 31.5], [0, 500, 31.5]], 64, 64),
    "off centre": ([[500, 0, 22.3], [0, 500, 40.6]], 64, 64),
    "wide image": ([[500, 0, 50.2], [0, 500, 27.1]], 88, 56),
    "tall image": ([[500, 0, 25.2], [0, 500, 41.1]], 52, 72),
    "oblong pixels": ([[650, 0, 47.3], [0, 450, 30.9]], 84, 60),
    "skewed pixels": ([[500, 25, 35.3], [0, 520, 30.9]], 72, 64),
}
CENTRE = (MESH.vertices.min(axis=0) + MESH.vertices.max(axis=0)) / 2


def make_camera(kind="oblong pixels", degrees=0):
    rows, width, height = CAMERAS[kind]
    rotation = Rotation.from_euler("xy", [80, 10 + degrees], degrees=True).as_matrix()
    middle = transform_points(pose(0), CENTRE)
    return Camera([*rows, [0, 0, 1]], rotation, [4, -3, 800] - rotation @ middle, width, height)


def marks(camera):
    """Top left, top right and bottom left."""
    return np.array([[4, 4], [camera.width - 5, 4], [4, camera.height - 5]])


def marked_frames(camera):
    """Black, with a white square on each mark, and a grey patch whose place tells the frame."""
    frames = np.zeros((3, camera.height, camera.width), np.uint16)
    for u, v in marks(camera):
        frames[:, v - 2 : v + 3, u - 2 : u + 3] = 3000
    for index, frame in enumerate(frames):
        frame[-6:-2, -6 - 6 * index : -2 - 6 * index] = 1000
    return frames


def show_trial(logic, *cameras):
    named = zip(cameras, ["front", "side"], strict=False)
    views = [View(camera, marked_frames(camera), name=name) for camera, name in named]
    logic.addTrial(Trial(views, [Bone("femur", MESH, pose(0))]))
    record(logic, fit(0), fit(1), fit(2))
    shown = TrialViews(logic)
    shown.show()
    return shown


def coloured(picture):
    return np.ptp(picture, axis=2) > 60


def frame_to_screen(picture, camera):
    """The affine map (3, 2) from a frame's pixels to the picture's, found from the marks."""
    labels, count = ndimage.label(picture.min(axis=2) > 127)
    assert count == 3
    found = np.array(ndimage.center_of_mass(labels > 0, labels, [1, 2, 3]))[:, ::-1]
    upright = found[[found.sum(axis=1).argmin(), found[:, 0].argmax(), found[:, 1].argmax()]]
    return np.linalg.solve(np.c_[marks(camera), np.ones(3)], upright)


def on_screen(picture, camera, points):
    return np.c_[camera.project(points), np.ones(len(points))] @ frame_to_screen(picture, camera)


def contour_error(picture, camera, bone_pose):
    """The Hausdorff distance, in the frame's pixels, from the drawn lines to the true shadow."""
    affine = frame_to_screen(picture, camera)
    drawn = (np.argwhere(coloured(picture))[:, ::-1] - affine[2]) @ np.linalg.inv(affine[:2])
    corners = camera.project(transform_points(bone_pose, MESH.vertices))
    sides = corners[ConvexHull(corners).simplices]
    true = np.linspace(sides[:, 0], sides[:, 1], 1000).reshape(-1, 2)
    return max(KDTree(true).query(drawn)[0].max(), KDTree(drawn).query(true)[0].max())
