from dataclasses import replace

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.geometry.volume import Volume
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.picture import Picture
from Testing.support.pictures import twins, worst_dice


def test_only_the_prior_tells_lookalikes_apart(prior):
    image, truth = twins(1, centre=(21, 18, 13))
    assert worst_dice(segment(prior, image).labels, truth) > 0.95
    assert worst_dice(segment(prior, image, SegmentOptions(prior_weight=0)).labels, truth) < 0.7


def test_the_order_in_which_voxels_are_stored_changes_nothing(prior):
    image, _ = twins(1)
    affine = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1.0]])
    turned = Picture.of_volume(Volume(image.pixels[::-1].T, affine))
    assert np.array_equal(segment(prior, turned).labels, segment(prior, image).labels[::-1].T)


def test_another_spacing_and_contrast_give_the_same_shapes(prior):
    image, truth = twins(1, spacing=0.7)
    brighter = replace(image, pixels=40 * image.pixels + 3000)
    assert worst_dice(segment(prior, brighter).labels, truth) > 0.93


def test_tiles_and_slabs_change_nothing(prior, monkeypatch):
    image, _ = twins(1)
    whole = segment(prior, image)
    monkeypatch.setattr("osteoshape.geometry.boxes._TILE_SIDE", {3: 13})
    monkeypatch.setattr("osteoshape.geometry.boxes._SLAB_PIXELS", 5000)
    pieces = segment(prior, image)
    assert np.array_equal(pieces.labels, whole.labels) and not whole.remark
    assert np.abs(pieces.uncertainty.astype(int) - whole.uncertainty).max() <= 1


def test_scribbles_are_kept_and_certain(prior):
    image, truth = twins(1)
    scribbles = np.full(truth.shape, -1)
    scribbles[33, 14:18, 16] = 0
    result = segment(prior, image, scribbles=scribbles)
    assert not result.labels[scribbles == 0].any()
    assert not result.uncertainty[scribbles == 0].any()
    with pytest.raises(InputError, match="label 5"):
        segment(prior, image, scribbles=np.full(truth.shape, 5))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Picture(np.ones((9, 9, 9)), (1, 1, 1)), "constant"),
        (Picture(np.full((9, 9, 9), np.nan), (1, 1, 1)), "NaN"),
        (Picture(np.eye(9), (1, 1)), "2-D"),
        (replace(twins(1)[0], spacing=(0.001,) * 3), "units"),
    ],
)
def test_unusable_images_are_refused(prior, image, cause):
    with pytest.raises(InputError, match=cause):
        segment(prior, image)
