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
from osteoshape.io.shipped import shipped_person
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.segmented import doubted_trials
from osteoshape.registration.decisions import Decisions
from osteoshape.report.methods.tracking import tracking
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
