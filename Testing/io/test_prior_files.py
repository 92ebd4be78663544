from dataclasses import replace

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.io.models.priors import read_prior, write_prior
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.train import learn_prior
from Testing.support.pictures import twins


@pytest.fixture(scope="module")
def prior():
    image, labels = twins(0)
    return learn_prior([labels], [image])


def test_a_saved_prior_segments_as_before(prior, tmp_path):
    image, _ = twins(1)
    write_prior(tmp_path / "p.npz", replace(prior, names=("none", "low", "high")))
    read = read_prior(tmp_path / "p.npz")
    assert read.names == ("none", "low", "high")
    assert np.array_equal(segment(read, image).uncertainty, segment(prior, image).uncertainty)


def test_another_archive_is_not_taken_for_a_prior(tmp_path):
    np.savez(tmp_path / "other.npz", mean=np.zeros(3))
    with pytest.raises(InputError, match=r"other\.npz: this is not a shape prior"):
        read_prior(tmp_path / "other.npz")
