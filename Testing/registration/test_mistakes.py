from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import pose_error
from osteoshape.io.images.frames import open_frames
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.sequence.setup import field_width, scaled_camera
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View
from Testing.support.balls import MESH, swaying, view_of
from Testing.support.shapes import ball, camera_at, joined


@pytest.fixture(scope="module")
def real(data):
    """The femur in the first three pairs of the knee replacement."""
    folder = data / "xray" / "implant-biplane"
    trial = read_trial(folder / "trial.toml")
    views = [replace(view, frames=view.frames[:3]) for view in trial.views]
    truth = [fit.pose for fit in read_poses(folder / "reference.csv") if fit.bone == "femur"]
    return replace(trial, views=views, bones=trial.bones[:1]), truth


def assert_tracked(trial, truth, frames):
    fits = [fit for [fit] in Tracker(trial).track()]
    for frame in frames:
        assert fits[frame].status == "ok"
        assert max(pose_error(fits[frame].pose, truth[frame], trial.bones[0].mesh.centre)) < 1.2
    return fits


@pytest.mark.parametrize("chosen", [(0, 1), (1,)])
def test_an_inverted_grey_scale_is_recognised(real, chosen):
    trial, truth = real
    views = [
        replace(view, frames=[255 - frame for frame in view.frames]) if n in chosen else view
        for n, view in enumerate(trial.views)
    ]
    assert_tracked(replace(trial, views=views), truth, range(3))


def test_a_truncated_frame_is_marked_and_the_rest_are_tracked(real, tmp_path):
    trial, truth = real
    for number, frame in enumerate(trial.views[0].frames):
        Image.fromarray(frame).save(tmp_path / f"{number}.png", compress_level=1)
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:9000])
    views = [replace(trial.views[0], frames=open_frames(tmp_path)), trial.views[1]]
    fits = assert_tracked(replace(trial, views=views), truth, (0, 2))
    assert fits[1].status == "lost"
    assert "cam1 is blank, or its file is damaged" in fits[1].reason


def swapped(trial):
    a, b = trial.views
    return replace(trial, views=[replace(a, camera=b.camera), replace(b, camera=a.camera)])


def mirrored(trial):
    a, b = trial.views
    return replace(trial, views=[a, replace(b, frames=list(map(np.fliplr, b.frames)))])


def small_cameras(trial):
    views = [replace(view, camera=scaled_camera(view.camera, 0.1)) for view in trial.views]
    return replace(trial, views=views)


def small_models(trial):
    [bone] = trial.bones
    return replace(
        trial, bones=[replace(bone, mesh=Mesh(bone.mesh.vertices / 10, bone.mesh.faces))]
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (swapped, "cam1 and cam2 are swapped"),
        (mirrored, "frames of cam2 are mirrored"),
        (small_cameras, "calibrations are in centimetres"),
        (small_models, "models are in centimetres"),
    ],
)
def test_a_mistake_in_the_set_up_is_named_and_not_fitted(real, spoil, message):
    with pytest.raises(InputError, match=message):
        next(Tracker(spoil(real[0])).track())


def test_a_ct_is_not_fitted_to_the_patch_that_a_calibration_in_another_unit_shows(data):
    trial = small_cameras(read_trial(data / "xray" / "ankle" / "trial.toml"))
    tracker = Tracker(trial)
    assert tracker.scale < 4  # Ten would take a thousand times the memory.
    with pytest.raises(InputError, match="units"):
        next(tracker.track([0, 1]))


def test_a_long_model_that_lies_aslant_and_runs_out_of_the_views_is_not_refused():
    poses = [swaying(n) for n in range(2)]
    far = joined(MESH, *(ball(3, np.full(3, way)) for way in (-150, 150)))
    trial = Trial([view_of(poses, angle) for angle in (0, 75)], [Bone("part", far, poses[0])])
    assert far.sides.min() > 1.5 * field_width(trial)
    for [fit] in Tracker(trial).track():
        assert pose_error(fit.pose, poses[fit.frame], MESH.centre)[0] < 0.3


def test_frames_of_a_few_pixels_are_refused():
    views = [View(camera_at(angle, 320, 4), [np.eye(4, 320)]) for angle in (0, 90)]
    with pytest.raises(InputError, match="320 × 4 pixels"):
        Tracker(Trial(views, [Bone("ball", ball(20))]))


def test_an_inverted_grey_scale_is_recognised_in_a_single_frame_too(real):
    trial, truth = real
    views = [replace(view, frames=[255 - frame for frame in view.frames]) for view in trial.views]
    [[fit]] = Tracker(replace(trial, views=views)).track([1], {"femur": truth[1]})
    assert fit.status == "ok"
    assert max(pose_error(fit.pose, truth[1], trial.bones[0].mesh.centre)) < 1.2


def test_a_view_in_metres_is_refused_and_a_merely_narrow_one_is_not():
    def tracker(second):
        views = [View(each, [np.eye(256, 320)]) for each in (camera_at(0), second)]
        return Tracker(Trial(views, [Bone("ball", ball(20))]))

    side = camera_at(90)
    tracker(replace(side, t=side.t / 10))
    with pytest.raises(InputError, match=r"shows only 0\.\d+ mm.*'units'"):
        tracker(replace(side, t=side.t / 1000))
