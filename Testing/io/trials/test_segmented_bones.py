"""What a trial keeps of the segmentation of its CT."""

import numpy as np
import pytest
import tifffile

import osteoshape
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.volume import Volume
from osteoshape.io.calibration import write_camera
from osteoshape.io.images.volumes import write_volume
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.shipped import shipped_person
from osteoshape.io.trials.fingerprint import fingerprint
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.segmented import doubted_trials
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status
from osteoshape.report.methods.tracking import tracking
from osteoshape.segmentation.knee import segment
from osteoshape.workflows.tracking.result import TrackingResult
from Testing.support.knee_scans import scan


@pytest.fixture(scope="module")
def left():
    return scan(shipped_person(3), spacing=(1.5,) * 3, box=((-60, -60, -66), (60, 66, 60)))


def read(folder, ct, name):
    write_volume(folder / "ct.nrrd", ct)
    camera = Camera([[100, 0, 16], [0, 100, 16], [0, 0, 1]], np.eye(3), [0, 0, 800], 32, 32)
    write_camera(folder / "cam.txt", camera)
    tifffile.imwrite(folder / "cam.tif", np.eye(32, dtype=np.uint8))
    view = '[[view]]\ncalibration = "cam.txt"\nframes = "cam.tif"'
    (folder / "trial.toml").write_text(f'{view}\n[[bone]]\nct = "ct.nrrd"\nname = "{name}"')
    return osteoshape.read_trial(folder / "trial.toml")


def test_a_good_scan_gives_the_side_and_a_line_of_methods(left, tmp_path):
    trial = read(tmp_path, left[0], "tibia")
    assert trial.side == "left" and not analyse_motion(trial, []).notes
    assert "segmented automatically for the tibia" in "".join(tracking(trial, "", {}, Decisions()))


def test_the_segmentation_is_saved_with_the_results_and_not_made_again(left, tmp_path, monkeypatch):
    trial, results = read(tmp_path, left[0], "tibia"), tmp_path / "results"
    fits = [Fit(0, "tibia", Status.OK, np.eye(4))]
    TrackingResult(trial, fits, "", trial_file=tmp_path / "trial.toml").save(results)
    saved = results / "segmentation.seg.nrrd"
    assert np.allclose(read_model(saved, "tibia").vertices, trial.bones[0].mesh.vertices)

    def refuse(_):
        raise InputError("segmented again")

    monkeypatch.setattr(segment, "segment_knees", refuse)
    osteoshape.read_results(results).save(results)
    again = osteoshape.read_tracking(tmp_path / "trial.toml", results / "poses.csv").trial
    assert fingerprint(again) == fingerprint(trial)
    write_volume(tmp_path / "ct.nrrd", Volume(left[0].voxels + 1, left[0].affine))
    with pytest.raises(InputError, match="segmented again"):
        osteoshape.read_results(results)


def test_a_sliver_of_a_tracked_bone_is_noted_and_so_is_a_bone_left_out(left, tmp_path, caplog):
    top = np.flatnonzero((left[1].voxels == 1).any(axis=(1, 2)))[0] + 11
    trial = read(tmp_path, Volume(left[0].voxels[:top], left[0].affine), "femur")
    notes = " ".join(analyse_motion(trial, []).notes)
    assert "only a small part of the left femur" in notes and "patella" not in notes
    assert (
        "little or none of the left patella" in caplog.text
        and "of the left tibia" not in caplog.text
    )


def test_a_name_of_the_other_side_is_refused(left, tmp_path):
    with pytest.raises(InputError, match="given as right, but the scan shows a left knee"):
        read(tmp_path, left[0], "Tibia_R")


def test_a_doubted_scan_gives_a_note_and_no_side(left, tmp_path):
    ct, truth = left
    units = ct.voxels.copy()
    k, j, i = np.argwhere(truth.voxels == 2).mean(axis=0).astype(int)
    units[k - 1 : k + 2, j - 1 : j + 2, i - 4 : i + 5] = 3071
    trial = read(tmp_path, Volume(units, ct.affine), "tibia")
    [note] = analyse_motion(trial, []).notes
    assert "the left tibia holds metal" in note and trial.side is None
    [warning] = doubted_trials({"screw": [note], "plain": ["Another note."]})
    assert "doubtful in screw." in warning and not doubted_trials({"plain": []})
