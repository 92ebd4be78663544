import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer
from GMMRegistrationLib import GMMRegistrationLogic
from GMMRegistrationLib.bones.pose_table import Row

from osteoshape.errors import InputError
from osteoshape.registration.fit import Status
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Bone, Outline, Trial, View
from Testing.GMMRegistration.small_trial import (
    FLIP,
    MESH,
    camera,
    expected_points,
    fit,
    frames,
    pixel_to_ras,
    pose,
    record,
    shown,
)

AWKWARD = 'fémur = "left" <1/2> & 100%'


def plain_trial(bone="femur", second_view="cam2"):
    outlines = {bone: {2: Outline(mask=frames()[0] > 2000)}}
    views = [
        View(camera(), frames(), outlines, "a/cam1"),
        View(camera(70), frames(), {}, second_view),
    ]
    return Trial(views, [Bone(bone, MESH, pose(0), "metal")], "right")


@pytest.mark.parametrize("name", ["femur", AWKWARD])
def test_a_saved_scene_reopens_with_everything(session, logic, tmp_path, name):
    logic.setOptions(TrackingOptions(search_degrees=7.5))
    logic.addTrial(plain_trial(name))
    record(logic, fit(1, bone=name), fit(2, Status.LOST, name, 'turned 40°,\n"too far"'))
    logic.setPinned(name, 1, True)

    other = session.reopen(tmp_path)
    reopened = GMMRegistrationLogic(other.scene)
    trial = reopened.getTrial()
    (bone,), (view, _) = trial.bones, trial.views
    assert (bone.name, bone.material, trial.side, view.name) == (name, "metal", "right", "a/cam1")
    assert np.array_equal(bone.mesh.vertices, MESH.vertices)
    assert np.array_equal(bone.mesh.faces, MESH.faces)
    assert np.allclose(bone.start, pose(0), rtol=0, atol=1e-12)
    assert np.allclose(view.camera.projection, camera().projection, rtol=1e-12)
    assert np.array_equal(view.frames, frames())
    assert np.array_equal(view.outlines[name][2].mask, frames()[0] > 2000)
    assert reopened.getOptions() == TrackingOptions(search_degrees=7.5)
    assert reopened.getPinnedFrames(name) == [1]
    found, lost = reopened.getFits()
    assert np.array_equal(found.pose, pose(1))
    assert (found.status, found.support, found.residual_mm) == (Status.OK, 0.75, 0.25)
    assert (lost.status, lost.reason) == (Status.LOST, "turned 40°, 'too far'")
    assert [shown(reopened, frame, name)[0] for frame in range(4)] == [0.4, 1, 0, 0]
    corner = pixel_to_ras(reopened.getViews()["a/cam1"].volume, [47, 31]) * FLIP
    assert np.allclose(camera().project(corner), [47, 31], atol=1e-3)


def test_long_trials_are_saved_without_compression(session, logic, tmp_path, monkeypatch):
    monkeypatch.setattr("GMMRegistrationLib.trial.scene_view._MOST_COMPRESSED_BYTES", 0)
    logic.addView(list(frames()), camera(0))
    [view] = GMMRegistrationLogic(session.reopen(tmp_path).scene).getViews().values()
    assert not view.sequence.GetStorageNode().GetUseCompression()
    assert np.array_equal(view.to_view().frames, frames())


def test_a_saved_scene_plays_with_stock_slicer_alone(session, small, tmp_path):
    record(small, fit(2), fit(3, Status.LOST), fit(4))
    other = session.reopen(tmp_path)
    browser = other.scene.GetFirstNodeByClass("vtkMRMLSequenceBrowserNode")
    model = other.scene.GetFirstNodeByName("femur tracked")
    browser.SetSelectedItemNumber(3)
    assert not model.GetDisplayVisibility()
    browser.SetSelectedItemNumber(4)
    assert model.GetDisplayVisibility()
    model.HardenTransform()
    assert np.allclose(slicer.util.arrayFromModelPoints(model), expected_points(4), atol=1e-3)


def test_the_bone_shows_as_its_status_says_however_the_frames_are_batched(small):
    random, opacities = np.random.default_rng(0), [0.0] * 6
    looks = {Status.OK: 1, Status.DOUBTFUL: 0.4, Status.LOST: 0}
    for _ in range(25):
        chosen = random.permutation(6)[: random.integers(1, 7)].tolist()
        chosen = sorted(chosen) if random.random() < 0.7 else chosen
        statuses = {frame: list(looks)[random.choice([0, 0, 0, 1, 2])] for frame in chosen}
        small.getBones()["femur"].set_rows({k: Row(fit(k, v)) for k, v in statuses.items()})
        for frame, status in statuses.items():
            opacities[frame] = looks[status]
        first = 0 if small.getFit("femur", 0) else 1  # Until then, frame 0 shows the start.
        assert [shown(small, frame)[0] for frame in range(first, 6)] == opacities[first:]


def test_work_goes_on_through_several_saves(session, small, tmp_path):
    for fits in [fit(1)], [fit(0, Status.LOST), fit(1, Status.LOST)], [fit(5), fit(4)]:
        record(small, *fits)
        session = session.reopen(tmp_path)
        small = GMMRegistrationLogic(session.scene)
    assert [shown(small, frame)[0] for frame in range(6)] == [0, 0, 0, 0, 1, 1]
    assert np.allclose(shown(small, 4)[1], expected_points(4), atol=1e-3)
    assert np.allclose(shown(small, 1)[1], MESH.vertices)


def test_a_scene_saved_with_bones_but_no_views_goes_on(session, logic, tmp_path):
    logic.addBone(session.add_model(MESH), name="femur")
    other = session.reopen(tmp_path)
    reopened = GMMRegistrationLogic(other.scene)
    reopened.addView(other.add_sequence(frames()), camera())
    record(reopened, fit(5))
    assert np.allclose(shown(reopened, 5)[1], expected_points(5))


def test_a_scene_added_to_one_with_a_trial_keeps_both_apart(session, small, tmp_path):
    record(small, fit(1))
    session.reopen(tmp_path)
    record(small, fit(2))
    first = small.getParameterNode()
    assert session.scene.ReadFromMRB(str(tmp_path / "scene.mrb"), False)
    assert [shown(small, frame)[0] for frame in (1, 2)] == [1, 0]
    small.setParameterNode(first)
    assert [shown(small, frame)[0] for frame in (1, 2)] == [1, 1]


def test_a_newer_format_is_refused(small):
    small.getParameterNode().SetParameter("format_version", "2")
    with pytest.raises(InputError, match="saved in format 2"):
        small.getFits()


def test_a_second_trial_leaves_the_first_whole(small):
    record(small, fit(1))
    first = small.getParameterNode()
    small.addTrial(plain_trial())
    assert small.getFits() == []
    small.setParameterNode(first)
    assert [each.frame for each in small.getFits()] == [1]


def test_a_trial_that_fails_to_load_leaves_the_scene_as_it_was(session, small):
    count = session.scene.GetNumberOfNodes()
    with pytest.raises(InputError, match="named 'a/cam1' already"):
        small.addTrial(plain_trial(second_view="a/cam1"))
    assert session.scene.GetNumberOfNodes() == count
    assert list(small.getViews()) == ["front", "side"]


def test_removing_a_trial_removes_all_its_nodes(session, logic):
    count = session.scene.GetNumberOfNodes()
    logic.addTrial(plain_trial())
    logic.removeTrial()
    assert session.scene.GetNumberOfNodes() == count


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("GMMRegistrationLib", "numba qt PySide6 imagecodecs tifffile"),
        ("osteoshape.scene.jobs.tracking, osteoshape.scene.storage.outline_text", "slicer"),
    ],
)
def test_each_process_imports_only_what_it_has(module, absent):
    code = f"import sys; sys.path = {sys.path!r}; import {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(absent.split()) & set(loaded)
