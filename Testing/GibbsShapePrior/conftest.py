import pytest

from Testing.GibbsShapePrior.discs import PriorUser, discs


@pytest.fixture
def user(desktop):
    """A message box that the test does not take from `desktop.messages` fails it."""
    yield PriorUser(desktop)
    assert not desktop.messages


@pytest.fixture(scope="session")
def prior_file(tmp_path_factory):
    from osteoshape.gibbs.options import PriorOptions
    from osteoshape.io.models.priors import write_prior
    from osteoshape.segmentation.labels import with_names
    from osteoshape.segmentation.learnt.training.train import learn_prior
    from osteoshape.segmentation.picture import Picture

    image, mask = discs()
    path = tmp_path_factory.mktemp("prior") / "discs.npz"
    prior = learn_prior([mask], [Picture(image, (1, 1))], PriorOptions())
    write_prior(path, with_names(prior, {"disc": 1}))
    return path


@pytest.fixture
def ready(user, session, prior_file):
    """With the discs' prior loaded, and `discs(1)` chosen to be segmented."""
    user.press("loadPrior", prior_file)
    user.pick(image=session.add_volume(discs(1)[0][None]))
    return user
