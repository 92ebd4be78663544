import csv

import numpy as np
import pytest
import tifffile

from osteoshape.cli.rig import calibrate, undistort
from osteoshape.errors import InputError
from osteoshape.io.calibration.undistortion import read_undistortion, write_undistortion
from osteoshape.io.files.tables import write_rows
from osteoshape.io.images.frames import open_frames
from Testing.support import rigs
from Testing.support.rigs import read_camera


def test_raw_images_of_a_grid_and_a_cube_in_centimetres_give_the_camera(tmp_path):
    intensifier, camera = rigs.Intensifier(side=512), rigs.rig_camera(512, 20)
    beads = {rf"=$\{name}$": at for name, at in rigs.cube().items()}
    points = np.array(list(beads.values()))
    grid, cube, positions, clicks = (tmp_path / n for n in ("g.tif", "c.tif", "b.csv", "i.csv"))
    tifffile.imwrite(grid, intensifier.grid(pitch=16))
    tifffile.imwrite(cube, intensifier.beads(camera, points, 2))
    write_rows(positions, [[name, *at / 10] for name, at in beads.items()])
    raw = intensifier.raw_pixels().ravel()
    true = intensifier.straighten(raw)
    chosen = rigs.identify(camera, beads, 4)
    seen = {name: raw[np.abs(true - complex(*at)).argmin()] for name, at in chosen.items()}
    write_rows(clicks, [[name, at.real, at.imag] for name, at in seen.items()])
    out, table = tmp_path / "out", tmp_path / "out/undistortion_LUT.csv"

    undistort(grid, out)
    with pytest.raises(InputError, match="image is undistorted"):
        calibrate(cube, positions, clicks, out, units="cm")
    with pytest.raises(InputError, match=r"b\.csv: .* look like centimetres"):
        calibrate(cube, positions, clicks, out, table)
    assert not (out / "camera.txt").exists()
    calibrate(cube, positions, clicks, out, table, "cm")

    inner = points / 2
    expected = rigs.corrected_pixels(intensifier, read_undistortion(table), camera.project(inner))
    assert read_camera(out / "camera.txt").project(inner) == pytest.approx(expected, abs=0.1)
    rows = list(csv.DictReader((out / "reprojection.csv").read_text().splitlines()))
    assert {row["bead"] for row in rows} == {f"'{name}" for name in beads}


def exposure(folder, intensifier, camera, name):
    """The files of an image of a cube of beads, and of five that are identified in it."""
    beads, image, clicks = rigs.cube(), folder / f"{name}.tif", folder / f"{name}.csv"
    write_rows(
        folder / "beads.csv",
        [["bead", "x (cm)", "y (cm)", "z (cm)"], *([n, *at / 10] for n, at in beads.items())],
    )
    tifffile.imwrite(image, intensifier.beads(camera, np.array(list(beads.values())), 2))
    write_rows(clicks, [[n, *at] for n, at in rigs.identify(camera, beads, 5).items()])
    return image, clicks


def test_two_images_give_the_first_ones_camera_in_the_headers_unit(tmp_path):
    flat, camera = rigs.Intensifier(512, 0, 0), rigs.rig_camera(512, 20)
    image, clicks = exposure(tmp_path, flat, camera, "first")
    more = exposure(tmp_path, flat, rigs.rig_camera(512, 100), "second")
    arguments = image, tmp_path / "beads.csv", clicks, tmp_path / "out"
    with pytest.raises(InputError, match="header says cm, not mm"):
        calibrate(*arguments, units="mm")
    with pytest.raises(InputError, match="its own table"):
        calibrate(*arguments, more=more[:1])
    calibrate(*arguments, more=more)
    rows = csv.DictReader((tmp_path / "out/uncertainty.csv").read_text().splitlines())
    sd = {row["quantity"]: float(row["sd"]) for row in rows}
    found = read_camera(tmp_path / "out/camera.txt")
    assert found.source == pytest.approx(camera.source, abs=1)
    assert abs(found.K[0, 0] - 2048) < 4 * sd["focal_px"] < 8
    assert (tmp_path / "out/reprojection_2.png").exists()


def test_a_forgotten_table_is_named_only_if_the_image_is_raw(tmp_path):
    camera, out = rigs.rig_camera(512, 20), tmp_path / "out"
    slight, flat = rigs.Intensifier(512, 0.008, 0.004), rigs.Intensifier(512, 0, 0)
    raw = 2 * slight.raw_pixels() - slight.straighten(slight.raw_pixels())
    write_undistortion(out / "undistortion_LUT.csv", np.array([raw.real, raw.imag]))
    image, clicks = exposure(tmp_path, slight, camera, "raw")
    with pytest.raises(InputError, match=r"raw\.tif: .* this image is raw"):
        calibrate(image, tmp_path / "beads.csv", clicks, out)
    image, clicks = exposure(tmp_path, flat, camera, "corrected")
    calibrate(image, tmp_path / "beads.csv", clicks, out)
    assert read_camera(out / "camera.txt").source == pytest.approx(camera.source, abs=2)


def test_a_table_corrects_frames_into_a_file_that_opens_as_frames(tmp_path):
    raw = np.random.default_rng(0).integers(1, 4000, (5, 10, 12), np.uint16)
    tifffile.imwrite(tmp_path / "raw.tif", raw)
    write_undistortion(tmp_path / "t.CSV", np.indices((10, 12))[::-1] + 1.0)
    undistort(tmp_path / "t.CSV", tmp_path, tmp_path / "raw.tif")
    corrected = np.array(open_frames(tmp_path / "frames_UND.tif")[:])
    assert np.array_equal(corrected[:, :-1, :-1], raw[:, 1:, 1:])
    (tmp_path / "raw.tif").replace(tmp_path / "frames_UND.tif")
    with pytest.raises(InputError, match="is an input"):
        undistort(tmp_path / "t.CSV", tmp_path, tmp_path / "frames_UND.tif")
