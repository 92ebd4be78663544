import pytest

from osteoshape.segmentation.learnt.training.train import learn_prior
from Testing.support.pictures import twins


@pytest.fixture(scope="session")
def prior():
    image, labels = twins(0)
    return learn_prior([labels], [image])
