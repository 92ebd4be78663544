import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.gibbs.field import GibbsField
from osteoshape.gibbs.options import PriorOptions
from osteoshape.gibbs.sampler import sample
from osteoshape.gibbs.structure import learn_structure, strengths
from osteoshape.segmentation.learnt.training.train import learn_prior
from Testing.support.gibbs_scenes import blob_model, undirected


@pytest.mark.parametrize("structure", ["auto", "shrinking"])
def test_a_plain_prior_has_the_blob_models_offsets(structure):
    model = blob_model()
    options = PriorOptions(radius=6, offsets=8, structure=structure)
    prior = learn_prior([sample(model, (128, 128))], None, options)
    assert undirected(prior.field.offsets) == undirected(model.offsets)


@pytest.mark.parametrize("method", ["growth", "kullback-leibler", "shrinking"])
def test_asymmetric_offsets_are_found_in_a_volume_of_three_labels(method):
    potentials = np.array([np.eye(3), np.roll(np.eye(3), 1, axis=1)])
    model = GibbsField(np.array([(0, 1, -2), (2, 0, 1)]), potentials, np.zeros(3))
    done = []
    labels = sample(model, (14, 14, 14), sweeps=50)
    found = learn_structure([labels], 3, 2, 2, method, progress=lambda share, _: done.append(share))
    assert undirected(found.offsets) == undirected(model.offsets)
    assert done == sorted(done) and 0 < done[-1] <= 1


def test_strength_ignores_what_the_unary_term_could_express():
    modular = np.add.outer([3.0, -1], [0.5, 7])
    coupling = np.array([[1, -1], [-1, 1]])
    assert strengths(np.array([modular, modular + coupling])) == pytest.approx([0, 2])


def test_offsets_that_fit_in_no_image_cannot_be_asked_for():
    with pytest.raises(InputError, match="5 offsets, but 4"):
        learn_structure([np.eye(2, dtype=int)], 2, 6, 5)


def test_a_huge_radius_is_refused():
    with pytest.raises(InputError, match="smaller"):
        learn_structure([np.zeros((70, 70, 70), int)], 2, 64, 8)
