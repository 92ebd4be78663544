"""A bone's CT and its covariances, as the scene keeps them."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer
from GMMRegistrationLib import GMMRegistrationLogic

from osteoshape.errors import InputError
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.scene.nodes import nodes_of_class
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import FLIP, MESH, fit, pose, record

GRID = make_pose(2 * np.eye(3), [-30, -30, -30])
SLOPE = np.array([1.0, 10, 100])


def ramp(session, shown_at):
    """A volume under a transform, whose values say where in RAS the scene shows them."""
    indices = np.indices((60, 60, 60)).reshape(3, -1).T[:, ::-1]
    values = transform_points(shown_at @ GRID, indices) @ SLOPE
    volume = session.add_volume(values.reshape(60, 60, 60), GRID)
    session.put_under(volume, shown_at)
    return volume


@pytest.mark.parametrize("space", ["LPS", "RAS"])
def test_a_cropped_ct_stays_in_register_with_its_model_in_a_saved_scene(
    session, small, tmp_path, space
):
    model = session.add_model(MESH)
    model.AddDefaultStorageNode()
    storage = model.GetStorageNode()
    storage.SetCoordinateSystem(storage.GetCoordinateSystemFromString(space))
    small.addBone(model, name="tibia", ct=ramp(session, make_pose(pose(0)[:3, :3], [3, -2, 1])))
    for logic in small, GMMRegistrationLogic(session.reopen(tmp_path).scene):
        ct = logic.getTrial().bones[1].ct
        indices = np.indices(ct.voxels.shape).reshape(3, -1).T[:, ::-1]
        ras = transform_points(ct.affine, indices) * (FLIP if space == "LPS" else 1)
        assert np.allclose(ct.voxels.ravel(), ras @ SLOPE, atol=0.01)
        assert (ras.min(0) < MESH.vertices.min(0)).all() and ct.voxels.size < 60**3 / 4


def test_a_ct_goes_with_its_bone(session, small):
    volume = ramp(session, np.eye(4))
    before = nodes_of_class(session.scene, "vtkMRMLScalarVolumeNode")
    small.addBone(session.add_model(MESH), name="tibia", ct=volume)
    small.removeBone("tibia")
    assert nodes_of_class(session.scene, "vtkMRMLScalarVolumeNode") == before


def test_a_volume_that_cannot_be_the_bones_ct_is_refused(session, small):
    labels = session.add_volume(np.ones((4, 4, 4), np.uint8), kind="vtkMRMLLabelMapVolumeNode")
    elsewhere = ramp(session, make_pose(np.eye(3), [500, 0, 0]))
    for volume, cause in (labels, "grey values"), (elsewhere, "does not lie inside"):
        with pytest.raises(InputError, match=cause):
            small.addBone(session.add_model(MESH), name="tibia", ct=volume)
    assert list(small.getBones()) == ["femur"]


def test_the_worker_notices_a_ct_that_was_edited(logic, demo_trial):
    logic.loadTrial(demo_trial)
    for name in "femur", "tibia":
        logic.removeBone(name)
    logic.track([0])
    ct = logic.getBones()["patella"].node.GetNodeReference("CT")
    voxels = slicer.util.arrayFromVolume(ct)
    voxels[:] = voxels.max() - voxels
    slicer.util.arrayFromVolumeModified(ct)
    with pytest.raises(InputError, match="no denser"):
        logic.track([0])


def test_results_of_a_ct_that_was_edited_meanwhile_are_refused(session, small):
    bone = small.addBone(session.add_model(MESH), name="tibia", ct=ramp(session, np.eye(4)))
    job, ct = small.createJob(), bone.node.GetNodeReference("CT")
    slicer.util.arrayFromVolume(ct)[:] = 0
    slicer.util.arrayFromVolumeModified(ct)
    with pytest.raises(InputError, match="edited during tracking"):
        small.applyFits(job, [fit(0)])


def test_the_panel_offers_the_source_volume_and_keeps_another_choice(session, desktop):
    user, volume = PanelUser(desktop), ramp(session, np.eye(4))
    segmentation = session.add_segmentation(np.pad(np.ones((4, 4, 4), np.uint8), 2))
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    user.ui.surfaceSelector.setCurrentNode(segmentation)
    desktop.settle()
    assert user.ui.ctSelector.currentNode() is volume
    user.ui.ctSelector.setCurrentNode(None)
    user.press("addBone")
    assert user.ui.ctSelector.currentNode() is None
    user.click(user.ui.greyValuesCheck)
    assert not user.logic.getOptions().grey_values


def test_a_covariance_is_saved_exactly(session, small, tmp_path):
    covariance = np.cov(np.random.default_rng(0).normal(size=(6, 20)))
    record(small, replace(fit(0), covariance=covariance), fit(1))
    reopened = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    assert np.array_equal(reopened.getFit("femur", 0).covariance, covariance)
    assert reopened.getFit("femur", 1).covariance is None
