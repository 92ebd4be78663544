from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from osteoshape.errors import InputError
from osteoshape.gibbs.field import GibbsField, offsets_within
from osteoshape.gibbs.options import PriorOptions
from osteoshape.gibbs.statistics import frequencies, score
from osteoshape.segmentation.features.image import ImageFeatures
from osteoshape.segmentation.learnt.sample import sample_prior
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.relearn import (
    _follows_edges,
    _has_usual_thickness,
    relearn_appearance,
)
from osteoshape.segmentation.learnt.training.train import learn_prior
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior
from Testing.support.pictures import discs, twins, worst_dice


def test_relearning_is_refused_if_the_prior_fits_and_loses_nothing_on_a_negative(prior):
    image, _ = twins(1)
    with pytest.raises(InputError, match="already passes the checks"):
        relearn_appearance(prior, image)
    negative = replace(image, pixels=-image.pixels)
    found = segment(relearn_appearance(prior, negative), negative)
    assert worst_dice(found.labels, segment(prior, image).labels) > 0.99


def test_a_plain_prior_gains_an_appearance_from_an_unlabelled_image(plain):
    image, truth = discs(5)
    with pytest.raises(InputError, match="without images"):
        segment(plain, image)
    assert worst_dice(segment(relearn_appearance(plain, image), image).labels, truth) > 0.9
    assert set(np.unique(sample_prior(plain, (20, 20)))) <= {0, 1}


@pytest.fixture(scope="module")
def plain():
    return learn_prior([discs(s)[1] for s in range(2)], None, PriorOptions(radius=2, offsets=4))


def grey(values, noise=0.25, seed=0):
    return Picture(np.random.default_rng(seed).normal(values, noise), (1, 1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("contrast", [1, -1])
def test_objects_and_background_are_not_exchanged_though_the_field_scores_that_higher(
    contrast, seed
):
    truth = discs(5)[1]
    offsets = offsets_within(2, 2)
    found = frequencies([discs(0)[1]], offsets, 2)
    field = GibbsField(offsets, np.tile(0.2 * np.eye(2), (len(offsets), 1, 1)), np.array([0, 0.1]))
    prior = Prior(field, np.arange(2), np.arange(2), found.pairs, found.labels)
    assert score(field, 1 - truth) > score(field, truth)
    image = grey(contrast * truth, seed=seed)
    assert worst_dice(segment(relearn_appearance(prior, image, seed), image).labels, truth) > 0.95


def test_a_border_between_two_classes_does_not_count_against_the_outline():
    def cored(seed):
        return discs(seed)[1] + ndimage.binary_erosion(discs(seed)[1], iterations=4)

    prior = learn_prior([cored(0)], None, PriorOptions(radius=2, offsets=4))
    image = grey(np.array([0, 1, 3])[cored(1)], noise=0.1)
    assert worst_dice(segment(relearn_appearance(prior, image), image).labels, cored(1)) > 0.9


def test_objects_that_fill_far_more_of_the_image_than_in_the_examples_are_refused(plain):
    stripes = np.indices((64, 64))[1] // 8 % 2
    with pytest.raises(InputError, match="over twice as much"):
        relearn_appearance(plain, grey(stripes))


def test_objects_of_another_size_are_refused(plain):
    large = np.hypot(*np.indices((128, 128)) - 64) < 32
    with pytest.raises(InputError, match="far larger"):
        relearn_appearance(plain, grey(large))


def test_borders_that_lie_out_in_a_halo_are_refused(plain):
    truth = discs(5)[1]
    halo = ndimage.binary_dilation(truth, iterations=3)
    texture = np.random.default_rng(0).normal(0, 0.3, truth.shape)
    # The halo is as rough as the objects, so it joins their class, but it has no edge.
    with pytest.raises(InputError, match="do not lie on the image's edges"):
        relearn_appearance(plain, grey(truth + halo * texture, noise=0.01))


@pytest.mark.parametrize("seed", range(3))
def test_outlines_follow_edges_in_a_noisy_image_but_not_in_pure_noise(seed):
    truth = discs(seed)[1]
    noisy, noise = grey(truth, 0.6, seed), grey(0 * truth, seed=seed)
    blobs = ndimage.gaussian_filter(noise.pixels, 2) > 0.02
    for image, labels, expected in (noisy, truth, True), (noise, blobs.astype(int), False):
        assert _follows_edges(ImageFeatures.of(image, None, None, False), labels) == expected


def test_the_gaps_between_crowded_objects_are_too_thin_to_be_taken_for_them(plain):
    crowded = np.hypot(*np.indices((64, 64)) % 16 - 7.5) < 8
    assert not _has_usual_thickness(plain, 1 - crowded)
    assert _has_usual_thickness(plain, discs(5)[1])
