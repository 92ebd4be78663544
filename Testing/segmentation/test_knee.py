"""The knee prior, on scans from another simulator than the one that it learnt from."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import osteoshape
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.resampling import along_axes, resampling_matrix
from osteoshape.geometry.volume import Volume
from osteoshape.io.calibration.mayacam import Calibration, mayacam2_text
from osteoshape.io.images.volumes import write_volume
from osteoshape.io.shipped import shipped_person
from osteoshape.segmentation.knee import network
from osteoshape.segmentation.knee.naming import _parted
from osteoshape.segmentation.knee.prior import choose_side
from osteoshape.simulation.anatomy import knee_bones
from osteoshape.simulation.ct_patches import CtPatches
from osteoshape.simulation.motion import room
from Testing.support.knee_scans import dice, mirror, pair, scan

KNEE, VOXEL = "shipped:knee", 1.5


@pytest.fixture(scope="module")
def left():
    """A bent and rolled left knee in a cast."""
    box = (-66, -66, -75), (66, 72, 54)
    settings = {"flexion": 40, "turn": (0, 0, 25), "blur": 0.4, "cast": True}
    return scan(shipped_person(3), spacing=(VOXEL,) * 3, box=box, **settings)


def test_both_legs_are_found_and_sided_and_each_bone_is_one_solid(left):
    ct, truth = map(pair, left)
    found = osteoshape.segment(KNEE, ct.voxels, spacing=VOXEL)
    assert found.remark == "Found a left knee and a right knee."
    assert min(dice(found.labels, truth.voxels).values()) > 0.88
    on_the_left = [knee.box[2].start >= left[0].voxels.shape[2] for knee in found.knees]
    assert on_the_left == [True, False]
    for knee in found.knees:
        assert ndimage.label(knee.labels == 1)[1] == ndimage.label(knee.labels == 2)[1] == 1
    wrong = found.labels != truth.voxels
    assert found.uncertainty[wrong].mean() > 5 * found.uncertainty[~wrong].mean()


def test_a_scan_cut_at_the_joint_with_a_blank_slice_and_air_at_0_obeys_scribbles(left):
    top = np.flatnonzero((left[1].voxels == 1).any(axis=(1, 2)))[0] + 9
    units, truth = (each.voxels[:top] for each in left)
    stored = (units + 1024).clip(0).astype(np.uint16)
    stored[top // 2, : stored.shape[1] // 2] = stored[top // 4] = 0
    scribbles = np.full(truth.shape, -1)
    scribbles[tuple(np.argwhere(ndimage.binary_erosion(truth == 4))[::4].T)] = 0
    found = osteoshape.segment(KNEE, stored, spacing=VOXEL, scribbles=scribbles)
    scores = dice(found.labels, truth)
    assert [knee.side for knee in found.knees] == ["left"]
    assert scores[1] > 0.85 and scores[2] > 0.95 and scores[4] < 0.3
    assert dice(found.labels[top // 2], truth[top // 2])[2] > 0.9
    assert "the left fibula was not found near voxel" in found.remark


def test_a_screw_is_doubted_at_its_place(left):
    units, truth = left[0].voxels.copy(), left[1].voxels
    k, j, i = np.rint(ndimage.center_of_mass(truth == 2)).astype(int)
    units[k - 1 : k + 2, j - 1 : j + 2, i - 4 : i + 5] = 3071
    doubts = osteoshape.segment(KNEE, units, spacing=VOXEL).doubts
    assert f"the left tibia holds metal near voxel ({i}, {j}, {k})" in doubts


def test_a_trial_takes_its_bones_from_a_ct_in_any_order_of_axes(left, tmp_path):
    ct, truth = map(mirror, left)
    turned = Volume(np.ascontiguousarray(ct.voxels.T), ct.affine[:, [2, 1, 0, 3]])
    write_volume(tmp_path / "ct.nrrd", turned)
    camera = Camera([[100, 0, 16], [0, 100, 16], [0, 0, 1]], np.eye(3), [0, 0, 800], 32, 32)
    (tmp_path / "cam.txt").write_text(mayacam2_text(Calibration(camera)))
    tifffile.imwrite(tmp_path / "cam.tif", np.eye(32, dtype=np.uint8))

    def read(bone):
        view = 'calibration = "cam.txt"\nframes = "cam.tif"'
        text = f'side = "right"\n[[view]]\n{view}\n[[bone]]\nct = "ct.nrrd"\n{bone}'
        (tmp_path / "trial.toml").write_text(text)
        return osteoshape.read_trial(tmp_path / "trial.toml").bones

    [patella] = read('name = "Patella_R"')
    places = np.argwhere(truth.voxels == 3)[:, ::-1] * VOXEL + truth.affine[:3, 3]
    assert np.abs(patella.mesh.centre - (places.min(axis=0) + places.max(axis=0)) / 2).max() < 1.5
    assert patella.ct.voxels.size < ct.voxels.size
    with pytest.raises(InputError, match="'talus' needs a 'model'"):
        read('name = "talus"')
    with pytest.raises(InputError, match="has a 'label', so it needs a 'model'"):
        read('name = "femur"\nlabel = 1')


def shin(shorter, joint_space):
    """A CT down to the ankle, with a lump for a talus, and its labels."""
    bones = knee_bones(shipped_person(3))
    tibia, fibula = bones["tibia"].vertices, bones["fibula"].vertices
    for points in tibia, fibula:
        points[:, 2] += np.interp(-points[:, 2], (110, 270), (0, shorter))
    lump = 1.2 * (bones["patella"].vertices - bones["patella"].centre)[:, [1, 2, 0]]
    lump += tibia[tibia[:, 2] < tibia[:, 2].min() + 30].mean(axis=0) - (0, 0, 70)
    lump[:, 2] += room(lump, tibia, 2) + 3.5 - joint_space
    talus, box = Mesh(lump, bones["patella"].faces), ((-75, -60, lump[:, 2].min()), (75, 60, 20))
    return scan(bones, spacing=(2, 2, 2), box=box, blur=0.4, neighbours=[("tibia", talus)])


def test_a_short_tibia_ends_at_the_ankle_though_the_talus_touches_it():
    ct, truth = shin(shorter=50, joint_space=-1)
    labels = osteoshape.segment(KNEE, ct.voxels, spacing=2).labels
    ankle = slice(np.flatnonzero((truth.voxels == 2).any(axis=(1, 2)))[0] + 20)
    assert dice(labels[ankle], truth.voxels[ankle])[2] > 0.93


def test_a_tibia_whose_far_end_is_not_recognised_is_doubted(monkeypatch):
    monkeypatch.setattr("osteoshape.segmentation.knee.segment.find_far_ends", lambda *_: {})
    ct, _ = shin(shorter=0, joint_space=3)
    remark = osteoshape.segment(KNEE, ct.voxels, spacing=2).remark
    assert "the left tibia may run on into the next bone" in remark


def test_beside_a_joint_a_small_bone_keeps_its_thin_tip_and_gives_up_the_other_s_cortex():
    labels, cores = np.zeros((9, 9, 40), np.uint8), np.zeros((9, 9, 40), bool)
    labels[..., :22], labels[3:6, 3:6, 22:] = 1, 2
    cores[..., :21] = cores[4, 4, 36:] = True
    assert _parted(labels, cores)[4, 4, 20:].tolist() == [1, 1, 0, 0, 0] + [2] * 15
    labels[3:6, 3:6, :30] = 1  # The large bone has flooded the tip.
    assert not _parted(labels, cores)[4, 4, 27:30].any()


def test_a_thick_bone_that_is_no_knee_is_refused():
    radius = VOXEL * np.linalg.norm(np.indices((60, 60, 60)) - 30, axis=0)
    ball = np.select([radius < 30, radius < 31.5], [200, 900], 40)
    ball = ball + np.random.default_rng(0).normal(0, 20, ball.shape)
    with pytest.raises(InputError, match="no knee was found"):
        osteoshape.segment(KNEE, ball, spacing=VOXEL)


@pytest.mark.parametrize(
    ("image", "spacing", "cause"),
    [
        (np.eye(40), 1, "needs a 3-D CT"),
        (np.full((40, 40, 40), -1000), 1, "no knee was found"),
        (np.full((40, 40, 40), np.nan), 1, "NaN"),
        (np.zeros((40, 40, 40)), 0.001, "no knee was found"),
        (np.full((40, 40, 40), 600), 1, "grey values of about 600"),
        (np.pad(np.full((30, 30, 30), 1040), 5, constant_values=-5), 1, "about -5 to"),
        (np.zeros((40, 40, 40)), 700, "check the units"),
    ],
)
def test_what_is_no_ct_of_a_body_is_refused(image, spacing, cause):
    with pytest.raises(InputError, match=cause):
        osteoshape.segment(KNEE, image, spacing=spacing)


def test_the_knee_prior_names_its_labels_and_has_no_field():
    prior = osteoshape.read_prior(KNEE)
    assert prior.classes == {1: "femur", 2: "tibia", 3: "patella", 4: "fibula"}
    with pytest.raises(InputError, match="can only segment"):
        osteoshape.sample_prior(prior)


def test_the_side_chooses_a_knee_and_must_agree_with_the_scan():
    assert choose_side(["left", "right"], "right") == 1 and choose_side(["right"], None) == 0
    for found, wanted, cause in [
        (["left"], "right", "shows a left knee"),
        (["left", "right"], None, "give the side"),
        (["left", "left"], "left", "crop it"),
    ]:
        with pytest.raises(InputError, match=cause):
            choose_side(found, wanted)


def test_a_layer_is_a_correlation_with_zeros_beyond_the_edges():
    rng = np.random.default_rng(0)
    values, weights = (rng.normal(size=s).astype("f") for s in ((4, 5, 6, 16), (27 * 16 + 1, 16)))
    found = network.Operations({"fine": weights}).convolve("fine", values)
    kernel = weights[:-1, 7].reshape(3, 3, 3, 16)
    layers = [ndimage.correlate(values[..., n], kernel[..., n], mode="constant") for n in range(16)]
    assert np.allclose(found[..., 7], sum(layers) + weights[-1, 7], atol=1e-3)


def test_resampling_keeps_a_ramp_in_its_place():
    ramp = np.indices((12, 8, 6)).sum(axis=0) + 1.5
    found = along_axes(ramp, [*map(resampling_matrix, ramp.shape, (4, 16, 6))])
    expected = np.tensordot((3, 0.5, 1), np.indices(found.shape) + 0.5, 1)
    assert np.allclose(found[:, 1:-1], expected[:, 1:-1], atol=1e-4)


def test_a_training_patch_has_its_cortex_just_below_the_stated_surface():
    patches = CtPatches([shipped_person(0)], 24, network.VOXEL_MM, seed=0)
    units, depth = np.concatenate([patches.draw() for _ in range(30)], axis=1)
    outside, cortex = (np.median(units[np.abs(depth - mm) < 0.3]) for mm in (-2.5, 0.6))
    assert -150 < outside < 120 and cortex > outside + 250
