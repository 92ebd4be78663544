import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

pytest.importorskip("slicer")

import slicer

from osteoshape.errors import InputError
from osteoshape.io.calibration import write_camera
from osteoshape.registration.trial import Bone, Trial, View
from Testing.GMMRegistration.small_trial import (
    FLIP,
    MESH,
    camera,
    fit,
    frames,
    pixel_to_ras,
    record,
    shown,
)
from Testing.support.video import write_video


def tracked_frames(session, logic):
    logic.addBone(session.add_model(MESH))
    return logic.getTrial().views[0].frames


def test_each_voxel_lies_on_the_ray_of_its_pixel(session, logic):
    view = logic.addView(session.add_sequence(frames()), camera(), detectorMm=1100)
    pixels = np.array([[0, 0], [47, 0], [5, 31]])
    world = pixel_to_ras(view.volume, pixels) * FLIP
    assert np.allclose(camera().project(world), pixels)
    assert np.allclose((world @ camera().R.T + camera().t)[:, 2], 1100)


def test_the_users_sequence_is_left_as_it_was(session, logic):
    sequence = session.add_sequence(frames())
    nodes = [sequence, *map(sequence.GetNthDataNode, range(6))]
    before = [node.GetMTime() for node in nodes]
    view = logic.addView(sequence, camera())
    given = tracked_frames(session, logic)
    assert np.array_equal(given, frames())
    assert np.shares_memory(given[2], slicer.util.arrayFromVolume(view.sequence.GetNthDataNode(2)))
    logic.removeTrial()
    assert [node.GetMTime() for node in nodes] == before


def test_a_view_keeps_its_frame_when_the_users_volume_is_overwritten(session, logic):
    volume = session.add_volume(frames(1))
    logic.addView(volume, camera())
    slicer.util.arrayFromVolume(volume)[:] = 0
    assert np.array_equal(tracked_frames(session, logic), frames(1))


def test_frames_too_large_for_a_scene_are_refused_before_they_are_copied(logic):
    endless = np.broadcast_to(frames(1), (3_000_000, 32, 48))
    with pytest.raises(InputError, match=r"take 8\.6 GB, and a scene holds at most 8 GB"):
        logic.addTrial(Trial([View(camera(), endless)], [Bone("femur", MESH)]))


def test_one_slider_moves_views_with_different_clocks(session, logic):
    logic.addView(session.add_sequence(frames(), "fast", step=0.0002), camera())
    logic.addView(session.add_sequence(frames(), "slow", step=3), camera(70))
    logic.getBrowserNode().SetSelectedItemNumber(4)
    for view in logic.getViews().values():
        assert np.array_equal(slicer.util.arrayFromVolume(view.volume)[0], frames()[4])


def test_a_proxy_volume_stands_for_its_sequence(session, logic):
    sequence = session.add_sequence(frames())
    browser = session.scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    logic.addView(browser.GetProxyNode(sequence), camera())
    assert logic.getFrameCount() == 6


@pytest.mark.parametrize(
    ("mode", "kind"), [("L", "vtkMRMLScalarVolumeNode"), ("RGB", "vtkMRMLVectorVolumeNode")]
)
def test_a_picture_that_slicer_loaded_is_one_frame_the_right_way_up(
    session, logic, tmp_path, mode, kind
):
    pixels = frames()[0].astype(np.uint8)
    Image.fromarray(pixels).convert(mode).save(tmp_path / "frame.png")
    # Slicer reads pictures with ITK too, but slicer-core is built without that reader.
    sitk.WriteImage(sitk.JoinSeries(sitk.ReadImage(tmp_path / "frame.png")), tmp_path / "a.nrrd")
    logic.addView(session.load_volume(tmp_path / "a.nrrd", kind), camera())
    assert np.array_equal(tracked_frames(session, logic), [pixels])


def test_frames_and_calibration_may_be_paths(session, logic, tmp_path):
    (tmp_path / "cam1").mkdir()
    for index, frame in enumerate(frames()):
        Image.fromarray(frame).save(tmp_path / "cam1" / f"{index}.png")
    write_camera(tmp_path / "cam1.txt", camera())
    view = logic.addView(str(tmp_path / "cam1"), str(tmp_path / "cam1.txt"))
    assert view.name == "cam1"
    assert np.allclose(view.camera.projection, camera().projection)
    assert np.array_equal(tracked_frames(session, logic), frames())


def test_frames_outlive_a_closed_scene(session, small):
    trial = small.getTrial()
    session.scene.Clear()
    assert np.array_equal(trial.views[1].frames, frames())


def test_a_new_pose_leaves_the_shown_frames_alone_and_they_still_play(small):
    import slicer

    volume = small.getViews()["side"].volume
    small.setCurrentFrame(2)
    before = volume.GetImageData().GetMTime()
    record(small, fit(2))
    assert (
        small.getBones()["femur"].model.GetDisplayVisibility()
        and volume.GetImageData().GetMTime() == before
    )
    small.setCurrentFrame(3)
    assert np.array_equal(slicer.util.arrayFromVolume(volume)[0], frames()[3])


def test_results_play_on_after_the_first_view_is_removed(small):
    record(small, fit(4))
    small.removeView("front")
    assert small.getBrowserNode().GetNumberOfItems() == 6
    assert shown(small, 4)[0] == 1


def test_results_do_not_pass_to_other_frames(session, small):
    record(small, fit(1))
    small.removeView("front")
    small.removeView("side")
    small.addView(session.add_sequence(frames(3)), camera())
    assert small.getFits() == []
    assert small.getBrowserNode().GetNumberOfItems() == 3
    assert [shown(small, frame)[0] > 0 for frame in range(3)] == [True, False, False]


@pytest.mark.parametrize(
    ("images", "name", "message"),
    [
        (frames(4), "top", "'top' has 4 frames, but 'front' has 6"),
        (frames()[:, :30], "top", "has 48 × 30 pixels, but the calibration is for 48 × 32"),
        (frames(0), "top", "'top' has no frames"),
        (frames(), "side", "a view named 'side' already"),
    ],
)
def test_a_view_that_does_not_fit_is_refused_and_leaves_no_node(
    session, small, images, name, message
):
    sequence = session.add_sequence(images, name)
    count = session.scene.GetNumberOfNodes()
    with pytest.raises(InputError, match=message):
        small.addView(sequence, camera())
    assert session.scene.GetNumberOfNodes() == count


def test_a_ct_or_a_model_is_not_taken_for_frames(session, logic):
    with pytest.raises(InputError, match="has 6 slices"):
        logic.addView(session.add_volume(frames()), camera())
    with pytest.raises(InputError, match="neither a volume nor a sequence"):
        logic.addView(session.add_model(MESH), camera())


def test_views_added_one_by_one_are_paired_by_their_numbers(session, logic, tmp_path):
    for name, numbers in ("front", [2, 4, 5]), ("side", [3, 4, 5]):
        (tmp_path / name).mkdir()
        for number in numbers:
            Image.fromarray(frames()[number]).save(tmp_path / name / f"{number}.png")
        logic.addView(tmp_path / name, camera())
    logic.addBone(session.add_model(MESH))
    trial = logic.getTrial()
    assert trial.gaps == {0: "side", 1: "front"}
    for view in trial.views:
        np.testing.assert_array_equal(view.frames[2:], frames()[4:])


def test_a_video_brings_its_frames_and_times(session, logic, tmp_path):
    logic.addView(write_video(tmp_path / "a.avi", frames(), "ffv1", "gray16le"), camera())
    np.testing.assert_array_equal(tracked_frames(session, logic), frames())
    assert logic.getTrial().times == pytest.approx(np.arange(6) / 250)
