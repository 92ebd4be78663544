"""Other programs' files, raw frames and studies, through the panel."""

import numpy as np
import pytest
import tifffile

pytest.importorskip("slicer")

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration import write_camera
from osteoshape.io.calibration.undistortion import write_undistortion
from osteoshape.io.poses import read_poses
from osteoshape.registration.fit import Status
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import MESH, camera, fit, frames, pose, record
from Testing.support import rigs
from Testing.support.demo_trial import true_poses
from Testing.support.dicom import write_dicom

POINTS = np.random.default_rng(0).uniform(-30, 30, (20, 3))


@pytest.fixture
def user(desktop):
    return PanelUser(desktop)


def only_view(logic):
    [view] = logic.getViews().values()
    return view.to_view()


def test_a_scenes_frames_take_a_dlt_column_in_centimetres(session, user, tmp_path):
    in_cm = [camera(angle).projection * [10, 10, 10, 1] for angle in (0, 70)]
    columns = np.transpose([each.ravel()[:11] / each[2, 3] for each in in_cm])
    np.savetxt(tmp_path / "dlt.csv", columns, delimiter=",")
    user.ui.calibrationPath.currentPath = str(tmp_path / "dlt.csv")
    user.ui.framesSelector.setCurrentNode(session.add_sequence(frames()))
    user.ui.dltColumnSpin.value = 2
    user.choose("units", "cm")
    user.choose("dltOrigin", "top-left-0")
    user.press("addView")
    view = only_view(user.logic)
    assert np.allclose(view.camera.project(POINTS), camera(70).project(POINTS))
    assert np.array_equal(view.frames, frames())
    assert user.ui.dltColumnSpin.value == user.ui.unitsCombo.currentIndex == 0


def test_frames_are_undistorted_then_mirrored_once_the_tables_side_is_stated(user, tmp_path):
    v, u = np.indices((32, 48), float)
    write_undistortion(tmp_path / "a_LUT.csv", np.array([np.minimum(u + 1, 47), v]))
    write_camera(tmp_path / "cam.txt", camera())
    tifffile.imwrite(tmp_path / "run.tif", frames(), photometric="minisblack")
    user.ui.calibrationPath.currentPath = str(tmp_path / "cam.txt")
    user.ui.undistortionPath.currentPath = str(tmp_path / "a_LUT.csv")
    user.choose("mirrored", "True")
    user.press("addViewFile", tmp_path / "run.tif")
    assert "table_mirrored" in user.desktop.messages.pop()
    user.choose("tableMirrored", "False")
    user.press("addViewFile", tmp_path / "run.tif")
    assert np.array_equal(np.array(only_view(user.logic).frames)[..., :0:-1], frames()[..., 1:])
    assert user.ui.undistortionPath.currentPath == ""


def test_a_dicom_view_keeps_its_times_and_not_its_name_in_a_saved_scene(session, user, tmp_path):
    from GMMRegistrationLib import GMMRegistrationLogic

    tags = {"DistanceSourceToDetector": 1200, "DistanceSourceToPatient": 800, "FrameTime": 40}
    angles = {"PositionerPrimaryAngle": 0, "PositionerSecondaryAngle": 0}
    write_dicom(run := tmp_path / "Doe.dcm", frames(3), ImagerPixelSpacing=[2, 2], **tags, **angles)
    user.ui.calibrationPath.currentPath = str(run)
    user.choose("mirrored", "False")
    user.press("addViewFile", run)
    view = only_view(GMMRegistrationLogic(session.reopen(tmp_path).scene))
    assert view.name == "view" and view.clinical
    assert np.allclose(view.times, [0, 0.04, 0.08])
    assert view.camera.K[0, 0] == pytest.approx(600)


def test_settings_are_refused_with_a_camera_that_would_ignore_them(logic):
    with pytest.raises(InputError, match="mirrored cannot apply"):
        logic.addView(list(frames()), camera(), mirrored=True)


def test_an_autoscoper_trial_opens_with_its_views_and_bone(user, tmp_path):
    (tmp_path / "cam").mkdir()
    for number, frame in enumerate(frames(2)):
        tifffile.imwrite(tmp_path / "cam" / f"{number}.tif", frame)
    write_camera(tmp_path / "cam.txt", camera())
    bone = np.pad(np.full((12, 10, 8), 900, np.uint16), 3)
    tifffile.imwrite(tmp_path / "radius.tif", bone, photometric="minisblack")
    lines = "mayaCam_csv cam.txt", "CameraRootDir cam", "VolumeFile radius.tif", "VoxelSize 1 1 1"
    (tmp_path / "wrist.cfg").write_text("\n".join(["Version 1.1", *lines]))
    user.press("openTrial", tmp_path / "wrist.cfg")
    assert np.array_equal(only_view(user.logic).frames, frames(2))
    [bone] = user.logic.createJob().trial.bones
    assert bone.name == "radius" and "VolumeFlip" in bone.mirror_remedy


@pytest.mark.parametrize("title", ["Autoscoper", "JointTrack", "JointTrack Auto"])
def test_exported_poses_come_back_around_pins_and_gaps_and_can_be_undone(
    session, user, tmp_path, title
):
    logic = user.logic
    centred = Camera([[300, 0, 23.5], [0, 300, 15.5], [0, 0, 1]], camera().R, [0, 0, 800], 48, 32)
    logic.addView(list(frames()), centred)
    logic.addBone(session.add_model(MESH), name="femur")
    record(logic, fit(0), fit(1), fit(2, Status.DOUBTFUL))
    user.choose("format", title)
    user.press("exportAs", tmp_path / "out")
    assert "1 doubtful left out" in user.ui.exchangeSummary.text
    for frame in range(3):
        logic.setPose("femur", frame, pose(5), pinned=frame == 1)
    before = user.results()
    user.press("importPoses", *(tmp_path / "out").glob("[!.]*"))
    assert user.error("femur", 0, pose(0)) < 0.001
    assert user.results()[1:] == before[1:]
    user.press("undo")
    assert user.results() == before


def test_a_mot_file_has_the_chosen_rate_and_the_users_axes(session, small, user, tmp_path):
    small.addBone(session.add_model(MESH), name="other")
    record(small, *(fit(n, bone=bone) for n in range(6) for bone in ("femur", "other")))
    shifted = np.eye(4)
    shifted[0, 3] = 12
    small.setAxes("femur", np.eye(4))
    small.setAxes("other", shifted)
    user.choose("format", "OpenSim joint angles")
    user.ui.rateSpin.value = 50
    user.press("exportAs", tmp_path / "out")
    table = np.loadtxt(tmp_path / "out" / "kinematics.mot", skiprows=7)
    assert np.allclose(table[:, 0], np.arange(6) / 50)
    assert np.allclose(np.linalg.norm(table[:, 1:], axis=1), 0.012, atol=1e-5)


def test_an_export_leaves_a_folders_files_alone_unless_the_user_agrees(small, user, tmp_path):
    record(small, fit(0))
    (earlier := tmp_path / "femur.tra").write_text("earlier")
    user.press("exportAs", tmp_path, False)
    assert earlier.read_text() == "earlier"


def test_a_grid_and_marked_beads_calibrate_the_next_view(session, user, tmp_path):
    intensifier, truth, beads = rigs.Intensifier(512), rigs.rig_camera(512, 20), rigs.cube()
    tifffile.imwrite(tmp_path / "grid.tif", intensifier.grid(pitch=18))
    user.press("grid", tmp_path / "grid.tif", tmp_path / "cam")

    rows = (f"{name},{x},{y},{z}" for name, (x, y, z) in beads.items())
    (tmp_path / "beads.csv").write_text("\n".join(rows))
    image = intensifier.beads(truth, np.array(list(beads.values())), radius=2)
    volume = session.add_volume(image[None], np.diag([-0.5, -0.5, 1, 1]))
    points = session.scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode")
    true_pixels = intensifier.straighten(intensifier.raw_pixels())
    for name, at in rigs.identify(truth, beads, 6).items():
        v, u = np.unravel_index(np.abs(true_pixels - complex(*at)).argmin(), image.shape)
        points.AddControlPoint([-0.5 * u, -0.5 * v, 0], name)
    user.ui.beadImageSelector.setCurrentNode(volume)
    user.ui.beadPointsSelector.setCurrentNode(points)
    assert "positions" in user.why_not("calibrate").partition("Not available")[2]
    user.ui.beadsPath.currentPath = str(tmp_path / "beads.csv")
    user.press("keepImage")
    assert "Choose the image" in user.why_not("calibrate")
    user.ui.beadImageSelector.setCurrentNode(volume)
    user.ui.beadPointsSelector.setCurrentNode(points)
    user.press("calibrate", tmp_path / "cam", True)
    assert "Image 2" in user.ui.rawSummary.text and "±" in user.ui.rawSummary.text
    assert "No further image" in user.why_not("forgetImages")

    user.ui.framesSelector.setCurrentNode(volume)
    user.press("addView")
    view = only_view(user.logic)
    assert np.linalg.norm(view.camera.source - truth.source) < 5
    u, v = view.camera.project(np.array(list(beads.values()))).round().astype(int).T
    assert np.percentile(view.frames[0][v, u], 80) < 0.5 * np.median(image)


def test_a_study_goes_on_past_a_bad_trial_and_leaves_the_scene_alone(user, demo_trial, tmp_path):
    (bad := tmp_path / "bad.toml").write_text("[[view]]")
    user.press("addTrials", [bad])
    user.press("addTrials", [demo_trial, bad])
    user.press("study", tmp_path / "study")
    assert "bad: failed" in user.ui.studySummary.text
    assert (tmp_path / "study" / "cohort.csv").exists() and not user.logic.getViews()
    [table] = (tmp_path / "study").glob("trials/*/poses.csv")
    found = read_poses(table)[0]
    assert np.allclose(found.pose[:3, :3], true_poses(demo_trial)[0, found.bone][:3, :3], atol=0.03)
