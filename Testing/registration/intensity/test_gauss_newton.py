import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.drr import drr
from osteoshape.geometry.rigid import make_pose, pose_error
from osteoshape.geometry.volume import Volume
from osteoshape.registration.frames.evidence import FrameEvidence
from osteoshape.registration.hypothesis import in_each_view
from osteoshape.registration.intensity.density import Density
from osteoshape.registration.intensity.gauss_newton import IntensityFitter
from osteoshape.registration.intensity.shear_warp import sliced
from osteoshape.tasks import Workers

LENS = np.array([[1200.0, 5, 70], [0, 1150, 85], [0, 0, 1]])
CAMERAS = [
    Camera(LENS, Rotation.from_rotvec(turn).as_matrix(), [0, 0, 600], 160, 160)
    for turn in ([0.1, 0.2, 0.3], [0.0, 1.4, -0.2])
]
TRUE = make_pose(Rotation.from_rotvec([0.4, -0.3, 0.8]).as_matrix(), [2, -1, 3])


@pytest.fixture(scope="module")
def fitter():
    """Of a mottled ball, in frames drawn by casting rays."""
    rng = np.random.default_rng(0)
    radii = np.linalg.norm(np.indices((64, 64, 64)) - 31.5, axis=0)
    mottle = ndimage.gaussian_filter(rng.normal(size=radii.shape), 2)
    voxels = np.clip((30 - radii) / 3, 0, 1) * np.exp(0.7 * mottle / mottle.std())
    volume = Volume(voxels, make_pose(0.6 * np.eye(3), np.full(3, -0.6 * 31.5)))
    outline = Rotation.random(300, rng=rng).apply([18, 0, 0])
    density = Density([sliced(volume)] * 2, outline, np.empty((0, 3)), np.empty((0, 4)))
    frames = []
    for camera in CAMERAS:
        image = rng.normal(np.exp(-0.01 * drr(camera, [(volume, TRUE)])), 0.002)
        image[:8, :8], image[:8, -8:] = 0, 1.2
        frames.append(FrameEvidence(image, np.full((40, 40), 100, np.float32)))
    with Workers(2) as workers:
        yield IntensityFitter(CAMERAS, frames, {"ball": density, "other": density}, workers, [1, 1])


def shifted(shift, turn=(0, 0, 0)):
    return in_each_view(make_pose(Rotation.from_rotvec(turn).as_matrix(), shift) @ TRUE, 2)


def test_a_rough_pose_is_brought_home(fitter):
    poses = shifted([0.8, -0.6, 0.5], [0.04, -0.03, 0.03])
    for level in 1, 0:
        fit = fitter.fit({"ball": poses}, ["ball"], level)["ball"]
        poses = fit.poses
    millimetres, degrees = pose_error(fit.pose, TRUE, np.zeros(3))
    assert millimetres < 0.05 and degrees < 0.2
    assert fit.match.min() > 0.95


AWAY = [CAMERAS[0].source, 2 * CAMERAS[0].source, 0.97 * CAMERAS[0].source, [0, 900, 0]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("place", AWAY)
def test_a_bone_at_the_source_behind_it_or_out_of_view_has_no_match(fitter, place, level):
    fit = fitter.fit({"ball": shifted(place)}, ["ball"], level)["ball"]
    assert np.isnan(fit.match).all() and fit.score == 0
    assert fit.poses == pytest.approx(shifted(place))


@pytest.mark.parametrize("place", AWAY)
def test_such_a_bone_leaves_the_others_alone(fitter, place):
    poses = {"ball": shifted([0, 0, 0]), "other": shifted(place)}
    assert fitter.fit(poses, ["ball", "other"], 0)["ball"].match.min() > 0.95
