import csv

import numpy as np
import pytest

from osteoshape.cli.compare import compare
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import make_pose
from osteoshape.io.poses import write_poses
from osteoshape.registration.fit import Fit, Status


def write_track(path, shifts, bones):
    poses = [make_pose(np.eye(3), (x, 0, 0)) for x in shifts]
    write_poses(path, [Fit(n, b, Status.OK, pose) for b in bones for n, pose in enumerate(poses)])
    return path


def test_compare_writes_the_bias_and_names_the_bones_it_could_not_compare(tmp_path, capsys):
    first = write_track(tmp_path / "a.csv", [1, 2, 3], ["<b>", "tibia"])
    compare(first, write_track(tmp_path / "b.csv", [0, 0, 0], ["<b>"]), tmp_path / "out")
    row = next(csv.DictReader((tmp_path / "out/agreement.csv").read_text().splitlines()))
    assert (row["bone"], float(row["bias"]), float(row["sd"])) == ("<b>", 2, 1)
    assert "to compare: tibia" in capsys.readouterr().out
    page = (tmp_path / "out/agreement.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_tracks_with_no_bone_in_common_are_refused_by_name(tmp_path):
    paths = [write_track(tmp_path / f"{bone}.csv", [0, 1, 2], [bone]) for bone in "ab"]
    with pytest.raises(InputError, match=r"a\.csv and .*b\.csv: no bone"):
        compare(*paths)
