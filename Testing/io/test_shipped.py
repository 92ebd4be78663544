import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.io.shipped import shipped_model


@pytest.mark.parametrize(("side", "medial"), [("left", -1), ("right", 1)])
def test_the_femoral_head_points_to_the_midline_and_the_triangles_outwards(side, medial):
    model = shipped_model("femur", side)
    x, _, z = model.mean.T
    trochanters = (z < z.max() - 50) & (z > z.max() - 100)
    assert medial * (x[z.argmax()] - x[trochanters].mean()) > 15  # In LPS, x runs to the left.
    assert np.linalg.det(model.mean[model.faces]).sum() > 0


def test_a_model_needs_a_side():
    with pytest.raises(InputError, match="needs a side"):
        shipped_model("tibia", "")
