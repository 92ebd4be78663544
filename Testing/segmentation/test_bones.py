import re

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.io.shipped import shipped_person
from osteoshape.segmentation.bones import from_rough_labels, from_strokes
from osteoshape.segmentation.checks.bones import bone_doubts
from osteoshape.segmentation.features.intensity import look_like_bones
from osteoshape.segmentation.picture import Picture
from Testing.support import knee_scans
from Testing.support.shells import CENTRES, clicks, least_dice, shells

TITLES = {1: "talus", 2: "tibia"}


@pytest.fixture(scope="module")
def joint():
    return shells()


def doubts(ct, labels):
    return " ".join(bone_doubts(ct, labels, TITLES, np.zeros_like(labels), single=True))


def test_one_click_in_each_bones_fatty_marrow_finds_both(joint):
    ct, truth = joint
    found = from_strokes(ct, clicks(ct, 300, 7), {})
    assert least_dice(found.labels, np.array([0, 300, 7])[truth]) > 0.97
    assert not found.doubts


def test_a_click_that_just_misses_a_bone_still_names_it(joint):
    ct, truth = joint
    marks = clicks(ct, 1, -1)
    marks[14, 3, 46] = 2
    assert least_dice(from_strokes(ct, marks, {}).labels, truth) > 0.97


def test_a_bone_without_a_mark_is_left_out(joint):
    ct, truth = joint
    labels = from_strokes(ct, clicks(ct, 1, -1), {}).labels
    assert least_dice(labels, truth == 1) > 0.97


def test_a_stroke_of_background_parts_bones_that_touch():
    ct, truth = shells(marrow=200, centres=CENTRES - [[0, 0, 0], [0, 0, 2.5]])
    assert least_dice(from_strokes(ct, clicks(ct, 1, 0), {}).labels, truth == 1) > 0.95


def test_a_joint_space_that_the_scan_cannot_show_is_noted_at_its_place():
    ct, truth = shells(centres=CENTRES - [[0, 0, 0], [0, 0, 2]])
    found = from_rough_labels(ct, truth, {1: "talus", 2: "calcaneus"})
    [note] = found.notes
    assert "cannot show the joint space between talus and calcaneus near voxel (30, 19, 14)" in note
    assert found.uncertainty[14, 19, 30] == 50 and not found.doubts


def test_a_click_that_lies_in_no_bone_is_doubted(joint):
    marks = clicks(joint[0], 1, 2)
    marks[2, 2, 32] = 3
    assert "marks label 3 lies outside" in from_strokes(joint[0], marks, {}).remark


def test_a_label_that_is_no_bone_is_doubted(joint):
    ct, truth = joint
    rough = truth.copy()
    rough[:5, :6, 27:37] = 3
    found = from_rough_labels(ct, rough, {3: "vessel"})
    assert found.doubts
    assert all("vessel" in doubt for doubt in found.doubts)


def test_a_stray_piece_is_dropped_and_a_second_bone_is_kept_and_both_are_named(joint):
    ct, truth = joint
    rough = np.minimum(truth, 1)
    rough[:7, :9, 27:37] = 1
    found = from_rough_labels(ct, rough, {1: "tarsals"})
    assert not found.labels[:7, :9, 27:37].any()
    assert least_dice(found.labels, np.minimum(truth, 1)) > 0.97
    assert "2 separate bones in tarsals" in found.remark
    assert "stray piece of tarsals" in found.remark


@pytest.fixture(scope="module")
def knee():
    box = (-60, -70, -75), (60, 55, 55)
    ct, labels = knee_scans.scan(shipped_person(3), spacing=(1.2, 1.2, 1.2), box=box, flexion=10)
    return Picture(ct.voxels, (1.2, 1.2, 1.2)), labels.voxels * (labels.voxels < 3)


def test_the_shape_models_give_a_slab_of_the_plateau_back_to_the_tibia(knee):
    ct, truth = knee
    rough, top = truth.copy(), np.flatnonzero((truth == 2).any(axis=(1, 2)))[-1]
    slab = rough[top - 16 :, :, :50]
    slab[slab == 2] = 1
    found = from_rough_labels(ct, rough, {1: "Femur_L", 2: "left tibia"})
    assert least_dice(rough, truth) < 0.9 < 0.97 < least_dice(found.labels, truth)


def test_a_spur_with_a_cortex_is_kept_although_the_model_has_none(knee):
    ct, truth = knee
    tip = np.argwhere(truth == 1)[np.argwhere(truth == 1)[:, 2].argmax()]
    spur = np.linalg.norm(np.moveaxis(np.indices(ct.shape), 0, -1) - tip - (0, 0, 2), axis=-1) < 6
    ct = Picture(np.where(spur & (truth == 0), 500, ct.pixels), ct.spacing)
    found = from_rough_labels(ct, np.where(spur, 1, truth), {1: "femur", 2: "tibia"})
    assert found.labels[spur].mean() > 0.85


def test_sound_bones_pass_even_where_the_scan_cuts_them(joint):
    ct, truth = joint
    assert not doubts(ct, truth)
    assert not doubts(Picture(ct.pixels[:15], ct.spacing), truth[:15])


def test_a_cut_through_a_bone_is_doubted_at_its_place():
    ct, truth = shells(marrow=200)
    truth[19:] *= truth[19:] == 1
    uncertainty = np.zeros_like(truth)
    [doubt] = bone_doubts(ct, truth, TITLES, uncertainty, single=True)
    assert doubt.startswith("tibia ends where bone goes on")
    assert np.allclose([int(n) for n in re.findall(r"\d+", doubt)], (46, 19, 18.5), atol=2)
    assert uncertainty[18, 19, 46]
    assert not uncertainty[:12].any()


def test_a_slab_given_to_the_next_bone_is_doubted():
    ct, truth = shells(marrow=200)
    truth[..., :41] = truth[..., :41] > 0
    assert "no joint space" in doubts(ct, truth)


def test_a_leak_into_flesh_is_doubted(joint):
    ct, truth = joint
    leaking = truth.copy()
    leaking[1:28, 2:18, 8:26] = 1
    assert "talus has a border where the scan shows no edge" in doubts(ct, leaking)


def test_two_bones_under_one_label_are_doubted():
    ct, truth = shells(marrow=200)
    truth[11:18, 15:24, 28:36] = 1
    assert "talus runs across a joint" in doubts(ct, np.minimum(truth, 1))


def test_labels_of_cortex_alone_or_of_flesh_are_not_taken_for_bones(joint):
    ct, truth = joint
    thick, _ = shells(cortex=4)
    assert look_like_bones(ct, truth)
    assert not look_like_bones(thick, truth * (thick.pixels > 1000))
    assert not look_like_bones(ct, (ct.pixels < 100) & (truth == 0))


@pytest.mark.parametrize(
    ("offset", "labels", "message"),
    [(2000, (1, 2), "Hounsfield"), (0, (0, -1), "no bone is marked")],
)
def test_unsuitable_input_is_refused(joint, offset, labels, message):
    ct = Picture(joint[0].pixels + offset, joint[0].spacing)
    with pytest.raises(InputError, match=message):
        from_strokes(ct, clicks(ct, *labels), {})
