from dataclasses import replace

import numpy as np

from osteoshape.gibbs.appearance import Appearance
from osteoshape.gibbs.joining import share_looks
from osteoshape.segmentation.learnt.combine import combine_priors


def test_joined_priors_keep_their_classes_apart(prior):
    joined = combine_priors([prior, replace(prior, values=np.array([0, 4, 9]))])
    assert joined.values.tolist() == [0, 3, 7, 4, 9]
    second = joined.part_classes > 2
    first = (joined.part_classes > 0) & ~second
    assert (joined.field.potentials[0][np.ix_(first, second)] < 0).all()


def test_only_parts_that_look_alike_share_an_appearance():
    means = np.reshape([0, 0.1, 5, 0.3, 5.2], (5, 1, 1))
    shared = share_looks(Appearance(np.ones((5, 1)), means, np.ones((5, 1, 1, 1))))
    assert shared.means.ravel().tolist() == [0, 0.1, 5, 0.1, 5]
