"""Tracking through the panel alone, in the real worker, against the simulation's exact poses."""

import csv
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw

pytest.importorskip("slicer")

from osteoshape import simulate_trial
from osteoshape.geometry.rigid import move_pose, transform_points
from osteoshape.io.poses import read_poses
from osteoshape.registration.fit import Fit, Status
from osteoshape.scene.transforms import ijk_to_world
from osteoshape.worker import shared_worker
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.support.demo_trial import true_poses

# In mm and degrees. The test's frames are coarse: a pixel is about 0.7 mm at the bone.
CLOSE = 1.5


@pytest.fixture(scope="module")
def truth(demo_trial):
    return true_poses(demo_trial)


@pytest.fixture
def user(desktop, demo_trial):
    """With the demo open, and its femur alone to be tracked."""
    user = PanelUser(desktop)
    user.press("openTrial", demo_trial)
    user.choose("scope", "The chosen bone only")
    yield user
    assert desktop.messages == []


def tracked(user):
    return [(fit.frame, fit.bone) for fit in user.logic.getFits() if fit.status is Status.OK]


def femur_in(*frames):
    return [(frame, "femur") for frame in frames]


def rough(user, truth, bone, frame):
    return move_pose(truth[frame, bone], user.centre(bone), [5, -4, 3], [3, -3, 4])


def silhouette(mesh, camera, pose):
    image = Image.new("L", (camera.width, camera.height))
    draw = ImageDraw.Draw(image)
    for corners in np.rint(camera.project(transform_points(pose, mesh.vertices)))[mesh.faces]:
        draw.polygon(corners.ravel().tolist(), fill=1)
    return np.array(image)


def test_a_segmented_ct_and_frames_become_exported_poses(desktop, demo_trial, truth, tmp_path):
    session, folder, user = desktop.session, demo_trial.parent, PanelUser(desktop)
    pictures = [np.array(Image.open(file)) for file in sorted((folder / "cam1").iterdir())]
    user.ui.calibrationPath.currentPath = str(folder / "cam1.txt")
    user.ui.framesSelector.setCurrentNode(session.add_sequence(pictures, "front"))
    user.press("addView")
    user.ui.calibrationPath.currentPath = str(folder / "cam2.txt")
    user.press("addViewFolder", folder / "cam2")
    user.choose("removeView", "cam2")
    user.click(user.ui.delayCheck)  # The contours of four frames cannot rule out a delay.
    user.ui.surfaceSelector.setCurrentNode(session.load_segmentation(folder / "bones.nrrd"))
    for bone in "femur", "tibia":
        user.choose("boneSegment", bone)
        user.press("addBone")
        user.press("drag")
        user.drag_to(bone, rough(user, truth, bone, 0))
        assert user.error(bone, 0, truth[0, bone]) > 5
        user.press("snap")
        assert user.error(bone, 0, truth[0, bone]) < CLOSE
    user.press("track")
    assert user.ui.trackSummary.text == "Poses: 8 ok."
    assert user.ui.frameSpin.value == 3
    user.press("exportPoses", tmp_path / "poses.csv")

    assert desktop.messages == []
    exported = read_poses(tmp_path / "poses.csv")
    assert len(exported) == 8
    for fit in exported:
        assert user.error(fit.bone, fit.frame, fit.pose) < 1e-3
        assert user.error(fit.bone, fit.frame, truth[fit.frame, fit.bone]) < CLOSE


def test_a_segmented_ct_and_frames_become_joint_angles_with_no_placing(
    desktop, demo_trial, truth, tmp_path
):
    session, folder, user = desktop.session, demo_trial.parent, PanelUser(desktop)
    for name in "cam1", "cam2":
        user.ui.calibrationPath.currentPath = str(folder / f"{name}.txt")
        user.press("addViewFolder", folder / name)
    segmentation = session.load_segmentation(folder / "bones.nrrd")
    ct = session.load_volume(folder / "ct.nrrd")
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(ct)
    user.ui.surfaceSelector.setCurrentNode(segmentation)
    for segment, bone in ("Segment_1", "femur"), ("Segment_2", "tibia"):
        segmentation.GetSegmentation().GetSegment(segment).SetName(segment)
        user.choose("boneSegment", segment)
        user.ui.boneNameEdit.text = bone
        user.press("addBone")
    user.choose("side", "Left")
    user.press("track")
    user.press("compute")
    assert "Flexion (degrees)" in user.ui.jointSummary.text
    user.press("exportKinematics", tmp_path / "kinematics.csv")
    user.press("saveResults", tmp_path / "results")

    assert desktop.messages == []
    assert all(user.error(bone, frame, truth[frame, bone]) < 0.4 for frame, bone in tracked(user))
    with (tmp_path / "kinematics.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert [row["status"] for row in rows] == ["ok"] * 4
    flexion = np.array([float(row["flexion_deg"]) for row in rows])
    # The simulated knee bends by 9 degrees, along half a cosine.
    assert flexion - flexion[0] == pytest.approx([0, 2.25, 6.75, 9], abs=0.5)
    assert "tibiofemoral" in (tmp_path / "results/report.html").read_text(encoding="utf-8").lower()


def test_find_ignores_a_wrong_pose(user, truth):
    wrong = move_pose(truth[1, "femur"], user.centre("femur"), [90, 0, 0], [0, 150, 0])
    user.logic.setPose("femur", 1, wrong)
    user.go_to(1)
    user.press("find")
    assert tracked(user) == femur_in(1) and user.error("femur", 1, truth[1, "femur"]) < CLOSE


def test_tracking_runs_backwards_and_over_a_range_and_is_undone(user, truth):
    user.go_to(2)
    user.press("drag")
    user.drag_to("femur", rough(user, truth, "femur", 2))
    user.key("Shift+Left", "Shift+Left")
    user.press("track")
    assert (tracked(user), user.ui.frameSpin.value) == (femur_in(0, 1, 2), 0)
    before = user.results()
    user.select(2, 3)
    assert user.ui.trackButton.text == "Track 2–3"
    user.press("track")
    assert tracked(user) == femur_in(0, 1, 2, 3)
    assert all(user.error("femur", frame, truth[frame, "femur"]) < CLOSE for frame in range(4))
    user.press("undo")
    assert user.results() == before


def test_snap_fits_a_drawn_outline_and_not_the_frame(session, user, truth):
    elsewhere = move_pose(truth[0, "femur"], user.centre("femur"), [6, 0, 5], [0, 0, 0])
    mesh = user.logic.getBones()["femur"].to_bone().mesh
    for name, view in user.logic.getViews().items():
        mask = silhouette(mesh, view.camera, elsewhere)[np.newaxis]
        user.choose("outlineView", name)
        painted = session.add_segmentation(mask, ijk_to_world(view.volume))
        user.ui.drawingSelector.setCurrentNode(painted)
        user.press("useOutline")
    user.press("snap")
    assert user.error("femur", 0, elsewhere) < 2


def test_a_correction_is_accepted_and_spreads_to_its_neighbours(user, truth):
    lost = [Fit(frame, "femur", Status.LOST, None) for frame in range(4)]
    user.logic.applyFits(user.logic.createJob(), lost)
    user.desktop.settle()
    user.point("femur", 2)
    user.press("drag")
    user.drag_to("femur", rough(user, truth, "femur", 2))
    user.press("snap")
    before, corrected = user.results(), user.logic.getPose("femur", 2)
    user.press("neighbours")
    assert (tracked(user), user.logic.getPinnedFrames("femur")) == (femur_in(0, 1, 2, 3), [2])
    assert np.array_equal(user.logic.getPose("femur", 2), corrected)
    assert user.ui.frameSpin.value == 2
    user.press("undo")
    assert (user.results(), user.logic.getPinnedFrames("femur")) == (before, [])


def test_cancel_keeps_earlier_frames_and_tracking_goes_on(user):
    user.press("snap")
    user.go_to(1)
    user.choose("scope", "All bones")
    user.ui.trackButton.click()
    user.panel.jobs.progress.cancel_button.click()
    user.finish()
    assert (0, "femur") in tracked(user) and user.logic.getFit("femur", 3) is None
    user.press("track")
    assert set(femur_in(0, 1, 2, 3)) <= set(tracked(user))


def test_a_scene_closed_during_a_run_stops_it_with_a_message(session, user, demo_trial):
    user.start("track")
    assert "Wait for the running job" in user.why_not("removeBone")
    session.scene.Clear()
    user.desktop.wait(lambda: user.desktop.messages)
    assert "scene was closed" in user.desktop.messages.pop()
    assert "Open a trial" in user.why_not("track")
    user.press("openTrial", demo_trial)
    user.press("snap")
    assert tracked(user) == femur_in(0)


def test_a_saved_scene_reopens_with_its_settings_and_tracks_on(session, user, truth, tmp_path):
    user.ui.searchDistanceSpin.value = 21
    user.select(0, 1)
    user.press("track")
    user.press("accept")
    before = user.results()
    assert session.scene.WriteToMRB(str(tmp_path / "walk.mrb"))
    session.scene.Clear()
    user.desktop.settle()
    assert (user.ui.searchDistanceSpin.value, user.ui.trackSummary.text) == (
        30,
        "Nothing is tracked yet.",
    )
    assert session.scene.ReadFromMRB(str(tmp_path / "walk.mrb"))
    user.desktop.settle()
    assert user.results() == before
    assert user.ui.searchDistanceSpin.value == 21
    assert (user.ui.frameSpin.value, user.ui.acceptButton.checked) == (1, True)
    assert user.panel.views.viewNode("cam2").GetScene() is session.scene
    user.press("track")
    assert user.error("femur", 3, truth[3, "femur"]) < CLOSE


def test_the_demo_button_simulates_a_trial_and_opens_it(desktop, monkeypatch):
    user = PanelUser(desktop)
    small = partial(simulate_trial, size=64)
    monkeypatch.setattr("GMMRegistrationLib.widget.setup.trial_section.simulate_trial", small)
    user.press("demo")
    assert user.ui.trialSummary.text.endswith("Frames: 24.\nBones: femur, tibia, patella.")
    assert user.ui.trackButton.enabled


def test_a_bad_trial_file_is_named_and_the_open_trial_stays(user, tmp_path):
    (tmp_path / "broken.toml").write_text("[[view")
    user.press("openTrial", tmp_path / "broken.toml")
    assert "broken.toml" in user.desktop.messages.pop()
    assert user.ui.trialSummary.text.startswith("Views: cam1, cam2. Frames: 4.")


def test_the_worker_is_warmed_up_unasked_and_changes_nothing(user, desktop, truth, monkeypatch):
    monkeypatch.setattr("osteoshape.panels.warming._QUIET_MS", 0)
    before = user.results()
    user.go_to(1)
    desktop.wait(lambda: not shared_worker().is_idle)
    assert not user.panel.jobs.busy and user.results() == before
    user.logic.setPose("femur", 1, rough(user, truth, "femur", 1))
    user.press("snap")  # It takes its turn behind the warming up.
    assert tracked(user) == femur_in(1)
    desktop.wait(lambda: not user.panel.placing.warmer.busy)
    assert tracked(user) == femur_in(1)
