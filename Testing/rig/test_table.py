import numpy as np
import pytest
from scipy import ndimage

from osteoshape.rig.table import resample


@pytest.mark.parametrize("kind", ["u1", ">u2", "i2", "f4", "f8"])
def test_resampling_is_scipys_bilinear_interpolation(kind):
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (190, 210)).astype(kind)
    table = np.indices(image.shape)[::-1].astype(np.float32)
    table[:, 20:-20] += random.uniform(-30, 30, table[:, 20:-20].shape)
    corrected = resample(image, table)
    assert corrected.dtype == image.dtype
    expected = ndimage.map_coordinates(image.astype(float), table[::-1], order=1)
    assert np.abs(corrected - expected).max() < (1e-3 if "f" in kind else 0.501)
