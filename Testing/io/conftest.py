import numpy as np
import pytest

from osteoshape.geometry.camera import Camera


@pytest.fixture
def camera():
    """For frames of 8 × 6 pixels."""
    return Camera([[900, 0, 3.5], [0, 900, 2.5], [0, 0, 1]], np.eye(3), [0, 0, 500], 8, 6)
