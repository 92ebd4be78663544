import numpy as np
import pytest
from scipy import ndimage

from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.finish import finish_bones
from Testing.support.shells import CENTRES, RADIUS, least_dice, shells


def radial_errors(finished, label, centres=CENTRES):
    return np.linalg.norm(finished.surfaces[label].vertices - centres[label - 1], axis=1) - RADIUS


@pytest.mark.parametrize("cortex", [0.5, 3])
def test_a_surface_settles_on_the_outer_edge_of_a_thin_or_thick_cortex(cortex):
    ct, truth = shells(cortex=cortex)
    finished = finish_bones(ct, np.roll(truth, (2, 2), (0, 1)))
    assert max(np.abs(radial_errors(finished, label)).mean() for label in (1, 2)) < 0.2


def test_a_thresholds_broken_shells_and_specks_become_one_solid_each():
    ct, truth = shells()
    rough = (ct.pixels > 250) * ndimage.maximum_filter(truth, 3)
    rough[:8, 18:21, 17:20] = 0
    rough[1:4, 1:4, 1:4] = 2
    labels = finish_bones(ct, rough).labels
    assert least_dice(labels, truth) > 0.97
    assert [ndimage.label(labels == value)[1] for value in range(3)] == [1, 1, 1]


def test_two_bones_of_one_label_both_stay():
    ct, truth = shells()
    both = np.minimum(truth, 1)
    assert least_dice(finish_bones(ct, both).labels, both) > 0.97


def test_a_bone_that_the_scan_cuts_is_solid_up_to_the_last_slice():
    ct, truth = shells()
    ct, truth = Picture(ct.pixels[:15], ct.spacing), truth[:15]
    rough = (ct.pixels > 250) * ndimage.maximum_filter(truth, 3)
    assert least_dice(finish_bones(ct, rough).labels[-1], truth[-1]) > 0.95


def test_surfaces_do_not_overlap_where_the_scan_shows_no_joint_space():
    centres = CENTRES - [[0, 0, 0], [0, 0, 2.5]]
    ct, truth = shells(centres=centres)
    finished = finish_bones(ct, truth)
    assert (
        finished.surfaces[1].vertices[:, 2].max() < finished.surfaces[2].vertices[:, 2].min() + 0.3
    )
    assert least_dice(finished.labels, truth) > 0.97


def test_without_an_edge_the_rough_shape_is_kept():
    ct, truth = shells()
    pixels = ct.pixels.copy()
    pixels[19:] = 40
    assert least_dice(finish_bones(Picture(pixels, ct.spacing), truth).labels, truth) > 0.93


@pytest.mark.parametrize("labelled", [(1, 2), (1,)])
def test_a_surface_does_not_cross_a_narrow_joint_space(labelled):
    centres = CENTRES - [[0, 0, 0], [0, 0, 7]]
    ct, truth = shells(cortex=(0.8, 1.2), centres=centres, socket=1.6)
    finished = finish_bones(ct, np.roll(truth * np.isin(truth, labelled), 2, axis=2))
    assert np.abs(radial_errors(finished, 1)).max() < 0.6


@pytest.mark.parametrize(("gap", "is_hidden"), [(1.5, True), (2.5, False)])
def test_two_cortices_that_blur_into_one_band_keep_their_joint_space(gap, is_hidden):
    centres = CENTRES - [[0, 0, 0], [0, 0, 7]]
    ct, truth = shells(cortex=0.6, marrow=150, centres=centres, socket=gap, blur=1.8)
    finished = finish_bones(ct, truth)
    ball, socket = (radial_errors(finished, n, centres[[0, 0]]) for n in (1, 2))
    assert socket.min() - ball.max() == pytest.approx(gap, abs=0.5)
    assert ((1, 2) in finished.hidden_joints) == is_hidden


def test_a_shell_with_a_wide_hole_is_filled():
    ct, truth = shells()
    rough = (ct.pixels > 250) * ndimage.maximum_filter(truth, 3)
    rough[:8, 13:25, 12:24] = 0
    assert least_dice(finish_bones(ct, rough).labels, truth) > 0.95


def test_a_label_with_a_few_slices_missing_becomes_one_piece():
    ct, truth = shells()
    rough = truth.copy()
    rough[13:17] = 0
    assert least_dice(finish_bones(ct, rough).labels, truth) > 0.95


def test_coarse_trabeculae_under_a_faint_cortex_are_not_taken_for_a_joint():
    ct, truth = shells(cortex=0.4, marrow=100, blur=1)
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=ct.shape), 1)
    inner = ndimage.binary_erosion(truth, iterations=2)
    ct = Picture(ct.pixels + inner * 150 * texture / texture.std(), ct.spacing)
    assert least_dice(finish_bones(ct, truth).labels, truth) > 0.96
