from dataclasses import replace

import numpy as np
import pytest

from osteoshape.geometry.rigid import pose_error
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.tracker import Tracker


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("implant-biplane", {"femur": (0.55, 0.55, 1.2, 1.2), "tibia": (0.55, 0.8, 1.5, 2)}),
        ("knee-simulated", {"femur": (0.2, 0.3, 0.5, 1), "tibia": (0.3, 0.7, 0.5, 1)}),
    ],
)
def test_default_settings_track_within_the_references_median_and_worst_limits(data, name, limits):
    folder = data / "xray" / name
    trial = read_trial(folder / "trial.toml")
    truth = {(fit.frame, fit.bone): fit.pose for fit in read_poses(folder / "reference.csv")}
    for bone, fits in zip(trial.bones, zip(*Tracker(trial).track(), strict=True), strict=True):
        trusted = [fit for fit in fits if fit.status == "ok"]
        errors = [pose_error(f.pose, truth[f.frame, f.bone], bone.mesh.centre) for f in trusted]
        assert all(mm < 1.5 and degrees < 2 for mm, degrees in errors)
        if bone.name in limits:
            assert len(trusted) > 0.9 * len(fits)
            measured = [*np.median(errors, axis=0), *np.max(errors, axis=0)]
            assert np.less(measured, limits[bone.name]).all()


def test_a_faint_patella_is_found_beside_its_neighbours(data):
    folder = data / "xray" / "knee-simulated"
    trial = read_trial(folder / "trial.toml")
    unplaced = replace(trial, bones=[replace(bone, start=None) for bone in trial.bones])
    truth = {fit.bone: fit.pose for fit in read_poses(folder / "reference.csv") if fit.frame == 0}
    for bone, fit in zip(trial.bones, next(Tracker(unplaced).track()), strict=True):
        assert fit.status == "ok"
        assert max(pose_error(fit.pose, truth[bone.name], bone.mesh.centre)) < 1


def test_a_patella_whose_outline_alone_matches_keeps_its_grey_values(data):
    folder = data / "xray" / "knee-simulated"
    truth = {fit.bone: fit.pose for fit in read_poses(folder / "reference.csv") if fit.frame == 3}
    del truth["fibula"]
    *_, patella = next(Tracker(read_trial(folder / "trial.toml")).track([3], truth))
    assert patella.status == "ok"
