import numpy as np
import pytest
from scipy import ndimage

from osteoshape.gibbs.options import PriorOptions
from osteoshape.segmentation.checks.islands import without_islands
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.train import learn_prior
from osteoshape.segmentation.picture import Picture
from Testing.support.pictures import twins, worst_dice


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda pixels: pixels[:22], "not found"),
        (lambda pixels: -pixels, "far larger"),
        (lambda pixels: np.random.default_rng(0).normal(pixels, 90), "noise unlike"),
    ],
)
def test_an_image_unlike_the_examples_is_doubted(prior, change, cause):
    assert cause in segment(prior, Picture(change(twins(1)[0].pixels), (1, 1, 1))).remark


def scan(labels, seed):
    return Picture(np.random.default_rng(seed).normal(300.0 * (labels > 0), 45), (1, 1, 1))


@pytest.fixture(scope="module")
def learnt_leg():
    z, y, x = np.indices((56, 24, 40))
    balls = {1: (38, 15, 8), 2: (20, 15, 8), 3: (17, 30, 5)}
    leg = sum(v * (np.hypot(np.hypot(z - a, x - b), y - 12) < r) for v, (a, b, r) in balls.items())
    return learn_prior([leg], [scan(leg, 0)], PriorOptions(intensity="absolute")), leg


def test_a_turned_leg_is_segmented(learnt_leg):
    learnt, leg = learnt_leg
    turned = ndimage.rotate(leg, 40, (1, 2), order=0)
    found = segment(learnt, scan(turned, 1))
    assert worst_dice(found.labels, turned) > 0.9 and not found.remark


def test_a_ct_that_is_far_darker_is_doubted(learnt_leg):
    learnt, leg = learnt_leg
    darker = Picture(0.65 * scan(leg, 1).pixels, (1, 1, 1))
    assert "grey values are 6" in segment(learnt, darker).remark


def test_both_legs_are_segmented_from_one_and_a_leg_upside_down_is_doubted(learnt_leg):
    learnt, leg = learnt_leg
    legs = np.concatenate([leg, 0 * leg[..., :12], leg[..., ::-1]], axis=2)
    found = segment(learnt, scan(legs, 1))
    assert worst_dice(found.labels, legs) > 0.9 and found.mirrored and not found.doubts
    assert segment(learnt, scan(leg[::-1], 1)).doubts


def test_a_patch_takes_the_class_of_the_body_it_lies_on():
    truth = np.zeros((30, 60), np.uint8)
    truth[5:25, 5:25], truth[5:25, 30:50] = 1, 2
    patched = truth.copy()
    patched[10:16, 21:25] = 2
    assert np.array_equal(without_islands(patched), truth)
