"""From meshes to poses through both modules, which share nothing but the scene."""

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.shipped import shipped_knee, shipped_model
from osteoshape.io.trial_writer import write_simulated_trial
from osteoshape.simulation.femur_groups import demo_ensemble
from osteoshape.simulation.knee import simulate_knee
from Testing.LocalizedComponents.panel_user import FLIP
from Testing.support.no_ct import motion_errors, rough_start, scanned_femur


def test_a_model_built_from_meshes_tracks_a_femur_once_it_keeps_size(user, session, tmp_path):
    from GMMRegistrationLib import GMMRegistrationLogic

    femurs = demo_ensemble(shipped_model("femur", "left"))
    for name, points in zip(femurs.names[:12], femurs.points, strict=False):
        session.add_model(Mesh(points * FLIP, femurs.faces)).SetName(name)
    user.use_scene()
    user.press("analyse")
    knee = simulate_knee(shipped_knee(), frames=3, flexion=15, size=384)
    write_simulated_trial(tmp_path, knee)
    tracker = GMMRegistrationLogic(session.scene)
    for view in "cam1", "cam2":
        tracker.addView(tmp_path / view, tmp_path / f"{view}.txt")
    with pytest.raises(InputError, match="size"):
        tracker.addBone(user.logic.getModelNode())

    user.desktop.click(user.ui.scaleCheck)
    user.press("analyse")
    user.ui.deviationSlider.value = 3
    model, femur, truth = user.logic.getShapeModel(), scanned_femur(knee), knee.poses["femur"]
    start = rough_start(Mesh(model.mean, model.faces), femur, truth[0])
    tracker.addBone(user.logic.getModelNode(), name="femur", start=start)
    tracker.track(range(3))
    poses = [tracker.getPose("femur", frame) for frame in range(3)]
    assert np.all(motion_errors(poses, truth, femur) < (0.5, 0.7))
