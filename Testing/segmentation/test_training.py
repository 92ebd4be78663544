import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.segmentation.learnt.classifier import learn_classifier
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.parts import class_maps
from osteoshape.segmentation.learnt.training.train import learn_prior
from Testing.support.pictures import discs, worst_dice


def test_numbered_objects_become_one_class_unless_they_could_be_classes():
    numbered = [np.arange(count)[None] for count in (20, 5, 31)]
    assert class_maps(numbered, "auto")[1].tolist() == [0, 1]
    assert class_maps([np.arange(4)[None]] * 2, "auto")[1].tolist() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="classes or instances"):
        class_maps([np.arange(4)[None], np.arange(6)[None]], "auto")


def test_the_seed_alone_decides_the_classifier(rough_classifier):
    inputs = np.random.default_rng(0).normal(size=(500, 4))
    one, again, other = (learn_classifier(inputs, inputs.argmax(1), 4, s).output for s in (1, 1, 2))
    assert np.array_equal(one, again) and not np.array_equal(one, other)


def test_scribbles_on_a_colour_image_teach_enough_for_another():
    image, labels = discs(0)
    marks = np.full(labels.shape, -1)
    marks[14:18] = labels[14:18]
    learnt = learn_prior([marks], [image], scribbles=True)
    other, truth = discs(1)
    assert worst_dice(segment(learnt, other).labels, truth) > 0.93


def test_what_is_shown_while_learning_is_not_the_example(rough_classifier):
    image, labels = discs(0)
    shown = []
    learn_prior([labels], [image], progress=lambda _, sample: shown.append(sample))
    assert not np.array_equal(shown[0], shown[-1]) and shown[-1].shape != labels.shape
    assert np.mean(shown[-1] > 0) == pytest.approx(np.mean(labels > 0), rel=0.5)
