from dataclasses import replace

import numpy as np
import pytest
import tifffile

from osteoshape import read_tracking
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.io.exchange.importing import read_unchecked
from osteoshape.io.meshes.writer import write_ply
from osteoshape.io.poses import write_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.intensity.density import prepare_density
from osteoshape.registration.tracker import Tracker

CAMERA = (
    "image size\n64,48\n\ncamera matrix\n100,0,32\n0,100,24\n0,0,1\n\n"
    "rotation\n1,0,0\n0,1,0\n0,0,1\n\ntranslation\n0\n0\n{distance}\n"
)
TRIAL = r"""Version 1.1
mayaCam_csv C:\Users\lab\My Study\Calibration\cam1.txt
CameraRootDir C:\Users\lab\My Study\VIDÉO 1\
VolumeFile C:\Users\lab\My Study\radius.tif
VolumeFlip 0 0 0
VoxelSize 0.5 1 2
RenderResolution 512 512
"""


@pytest.fixture
def read(tmp_path):
    for folder in "calibration", "Vidéo 1", "Tracking":
        (tmp_path / folder).mkdir()
    for frame in range(2):
        tifffile.imwrite(tmp_path / "Vidéo 1" / f"{frame}.tif", np.ones((48, 64), np.uint8))
    voxels = np.zeros((20, 30, 40), np.uint16)
    voxels[2:10, 4:12, 6:14] = 900
    tifffile.imwrite(tmp_path / "radius.tif", voxels)

    def read(text=TRIAL, distance=900):
        (tmp_path / "calibration" / "cam1.txt").write_text(CAMERA.format(distance=distance))
        (tmp_path / "walk.CFG").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return read_trial(tmp_path / "walk.CFG")

    return read


@pytest.mark.parametrize(
    ("flips", "centre"),
    [("0 0 0", (5, 22, -12)), ("1 0 0", (15, 22, -12)), ("0 1 1", (5, 8, -28))],
)
def test_a_volume_lies_in_autoscopers_frame(read, flips, centre):
    [bone] = read(TRIAL.replace("0 0 0", flips)).bones
    inside = np.argwhere(bone.ct.voxels).mean(axis=0)[::-1]
    assert np.allclose([bone.mesh.centre, transform_points(bone.ct.affine, inside)], centre)


@pytest.mark.parametrize("saved", ["walk_rad.tra", "WALK_rad_dcm_cropped.tra"])
def test_the_first_saved_pose_is_the_start_under_autoscopers_name_for_it(read, tmp_path, saved):
    (tmp_path / "radius.tif").rename(tmp_path / "rad_dcm_cropped.tif")
    (tmp_path / "Tracking" / saved).write_text("NaN," * 6 + "\n1,2,3,90,0,0\n")
    [bone] = read(TRIAL.replace("radius", "rad_dcm_cropped")).bones
    assert np.allclose(bone.start[:3], [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]])
    assert bone.start_frame == 1


def test_an_export_is_the_file_that_autoscoper_loads_in_the_trials_unit(read, tmp_path):
    (tmp_path / "radius.tif").rename(tmp_path / "rad_dcm_cropped.tif")
    text = TRIAL.replace("radius", "rad_dcm_cropped").replace("0.5 1 2", ".05 .1 .2") + "Units cm"
    trial, saved = read(text, distance=90), tmp_path / "Tracking/walk_rad.tra"
    for x in 30, 40:  # The second export replaces the file that gives the start.
        fit = Fit(0, "rad_dcm_cropped", Status.OK, make_pose(np.eye(3), (x, 0, 0)))
        write_poses(tmp_path / "poses.csv", [fit], trial.bones)
        read_tracking(tmp_path / "walk.CFG", tmp_path / "poses.csv").export(saved.parent, "tra")
        assert float(saved.read_text().split(",")[3]) == x / 10
    other = (tmp_path / "walk.CFG").rename(tmp_path / "run.cfg")
    read_tracking(other, tmp_path / "poses.csv").export(saved.parent, "tra")
    assert saved.exists() and saved.with_name("run_rad.tra").exists()
    two = replace(trial, bones=[*trial.bones, replace(trial.bones[0], name="uln_dcm_cropped")])
    for bone in None, "rad":
        back = read_unchecked(saved, two, bone, None, None)[0]
        assert back.bone == fit.bone and np.allclose(back.pose, fit.pose)


def toml_bone(folder, keys):
    view = '[[view]]\ncalibration = "calibration/cam1.txt"\nframes = "Vidéo 1"\n'
    (folder / "walk.toml").write_text(f'{view}[[bone]]\nname = "r"\n{keys}', encoding="utf-8")
    return read_trial(folder / "walk.toml").bones[0]


def test_a_toml_trial_takes_the_volume_as_the_cfg_does(read, tmp_path):
    [expected] = read(TRIAL.replace("0 0 0", "0 1 1")).bones
    write_ply(tmp_path / "radius.ply", expected.mesh)
    for files in 'model = "radius.tif"', 'model = "radius.ply"\nct = "radius.tif"':
        bone = toml_bone(tmp_path, f"{files}\nvoxel_size = [0.5, 1, 2]\nflip = [0, 1, true]")
        assert bone.mesh.centre == pytest.approx((5, 8, -28), abs=1e-4)
        assert np.allclose(bone.ct.affine, expected.ct.affine)
    for keys, cause in [
        ('model = "radius.tif"', "does not record its voxels' size"),
        ('model = "radius.tif"\nvoxel_size = [1, "1", 1]', "three numbers"),
        ('model = "radius.ply"\nflip = [0, 0, 1]', "applies to a TIFF volume"),
    ]:
        with pytest.raises(InputError, match=cause):
            toml_bone(tmp_path, keys)


def test_a_rough_mask_gives_one_density_whether_or_not_1024_is_added(read, tmp_path):
    bone = np.pad(np.pad(np.full((6, 6, 6), 100), 2, constant_values=900), 6)
    bone[10, 10, 3:6] = 300  # A spur, which the smooth surface leaves out.
    densities = []
    for offset in 0, 1024:
        tifffile.imwrite(tmp_path / "radius.tif", np.where(bone, bone + offset, 0).astype("u2"))
        [own] = read().bones
        densities.append(prepare_density("r", own.mesh, own.ct, np.empty((0, 4))).levels[0].voxels)
    assert np.allclose(*densities, atol=1e-4)


def test_marrow_at_or_below_the_background_is_no_cavity(read, tmp_path):
    for marrow in -80, 0:
        bone = np.pad(np.pad(np.full((6, 6, 6), marrow), 2, constant_values=900), 6)
        tifffile.imwrite(tmp_path / "radius.tif", bone.astype("i2"))
        mesh = read().bones[0].mesh
        assert np.abs((mesh.vertices - mesh.centre) / (0.5, 1, 2)).max(axis=1).min() > 4


def test_centimetres_must_be_declared(read):
    with pytest.raises(InputError, match="Units cm"):
        read(distance=90)
    trial = read(TRIAL.replace("0.5 1 2", "0,05 0,1 0,2") + "Units cm\nSide left", distance=90)
    assert np.allclose([*trial.bones[0].mesh.centre, trial.views[0].camera.t[2]], (5, 22, -12, 900))
    assert trial.side == "left"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("VolumeFlip", "Volumeflips", "did you mean 'VolumeFlip'"),
        ("VoxelSize 0.5 1 2", "", "0 VoxelSize"),
        ("0.5 1 2", "0.5 1", "three numbers"),
        ("0.5 1 2", "0.5 0 2", "voxel's size"),
        ("0 0 0", "0 2 0", "0 or 1"),
        ("radius", "ulna", "put ulna.tif there"),
    ],
)
def test_a_mistake_is_named(read, old, new, cause):
    with pytest.raises(InputError, match=f"walk.CFG: .*{cause}"):
        read(TRIAL.replace(old, new))


def test_frames_that_autoscoper_would_shuffle_are_refused(read, tmp_path):
    for old, new in (0, 2), (1, 10):
        (tmp_path / "Vidéo 1" / f"{old}.tif").rename(tmp_path / "Vidéo 1" / f"{new}.tif")
    with pytest.raises(InputError, match="pad the numbers"):
        read()


def test_a_damaged_trial_is_refused_or_unchanged(read):
    for place in np.random.default_rng(0).integers(len(TRIAL), size=40):
        try:
            [bone] = read(f"{TRIAL[:place]}?{TRIAL[place:]}").bones
        except InputError:
            continue
        assert np.allclose(bone.mesh.centre, (5, 22, -12))


def test_a_mirrored_real_volume_is_named_with_the_remedy(data, tmp_path):
    wrist = data / "xray" / "wrist"
    lines = [f"mayaCam_csv {wrist}/xr_calib_wrist_cam0{n}.txt" for n in (1, 2)]
    lines += [f"CameraRootDir {wrist}/cam0{n}" for n in (1, 2)]
    lines += [f"VolumeFile {wrist}/volumes/rad_dcm_cropped.tif", "VoxelSize 0.39625 0.39625 0.625"]
    (tmp_path / "wrist.cfg").write_text("\n".join([*lines, "VolumeFlip 0 0 1"]))
    trial = read_trial(tmp_path / "wrist.cfg")
    first_pair = [replace(view, frames=[view.frames[0]]) for view in trial.views]
    with pytest.raises(InputError, match=r"is mirrored.*VolumeFlip to 0 0 0"):
        next(Tracker(replace(trial, views=first_pair)).track())
