import pytest

from osteoshape.io.shipped import shipped_knee
from osteoshape.simulation.knee import simulate_knee


@pytest.fixture(scope="session")
def surfaces():
    return shipped_knee()


@pytest.fixture(scope="session")
def knee(surfaces):
    return simulate_knee(surfaces, frames=4, size=384)
