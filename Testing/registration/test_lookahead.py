"""Frames that are fitted ahead, of a mottled egg that tumbles through more than one window."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersSources import vtkSphereSource

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.drr import drr
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata
from osteoshape.geometry.rigid import make_pose, pose_error
from osteoshape.geometry.volume import Volume
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View

RADII = np.array([36.0, 28, 22])
COUNT, JERK, BLANK = 36, 13, 29
POSES = [
    make_pose(
        Rotation.from_rotvec([0.4 + 0.01 * n, -0.3, 0.8 * np.cos(n / 20)]).as_matrix(),
        [0.3 * n - 5, 4 * (n >= JERK), 3 * np.sin(n / 6)],
    )
    for n in range(COUNT)
]


@pytest.fixture(scope="module")
def trial():
    rng, sphere = np.random.default_rng(0), vtkSphereSource()
    places = 1.25 * (np.moveaxis(np.indices((64,) * 3)[::-1], 0, -1) - 31.5)
    mottle = ndimage.gaussian_filter(rng.normal(size=places.shape[:3]), 1.5)
    inside = np.clip(0.5 + 20 * (1 - np.linalg.norm(places / RADII, axis=-1)), 0, 1)
    affine = make_pose(1.25 * np.eye(3), places[0, 0, 0])
    ct = Volume(inside * np.exp(0.7 * mottle / mottle.std()), affine)
    sphere.SetThetaResolution(40)
    sphere.SetPhiResolution(40)
    sphere.Update()
    ball = from_polydata(sphere.GetOutput())
    views = []
    for turn in [0.1, 0.2, 0.3], [0.0, 1.4, -0.2]:
        lens = [[700, 0, 95.5], [0, 700, 95.5], [0, 0, 1]]
        camera = Camera(lens, Rotation.from_rotvec(turn).as_matrix(), [0, 0, 680], 192, 192)
        frames = [rng.normal(np.exp(-0.01 * drr(camera, [(ct, p)])), 0.002) for p in POSES]
        for frame in frames:
            frame[:8, :8], frame[:8, -8:] = 0, 1.2
        views.append(View(camera, frames))
    views[1].frames[BLANK][:] = 0
    return Trial(views, [Bone("egg", Mesh(2 * RADII * ball.vertices, ball.faces), POSES[0], ct=ct)])


def track(trial, threads):
    return [fit for [fit] in Tracker(trial, TrackingOptions(threads=threads)).track()]


def test_past_a_jerk_and_a_blank_frame_any_number_of_threads_gives_the_same_right_poses(trial):
    alone, shared = track(trial, 1), track(trial, 5)
    assert [fit.frame for fit in alone if fit.status != "ok"] == [BLANK]
    for one, other, pose in zip(alone, shared, POSES, strict=True):
        np.testing.assert_equal(vars(one), vars(other))
        assert one.frame == BLANK or max(pose_error(one.pose, pose, np.zeros(3))) < 0.3


def test_a_frame_that_cannot_be_read_is_named_although_it_was_read_ahead(trial):
    frames = list(trial.views[0].frames)
    frames[9] = frames[9][1:]
    damaged = replace(trial, views=[replace(trial.views[0], frames=frames), trial.views[1]])
    with pytest.raises(InputError, match="frame 9 of"):
        track(damaged, 4)
