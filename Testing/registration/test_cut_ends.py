import numpy as np

from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.volume import Volume
from osteoshape.registration.model.prepared import prepare_model
from osteoshape.registration.trial import Bone


def test_a_terrace_of_voxels_is_no_cut_but_the_end_of_the_scan_is():
    z, y, x = np.indices((30, 70, 70)) - np.array([14.5, 34.5, 34.5])[:, None, None, None]
    lens = np.hypot(np.hypot(x, y) / 32, z / 13.4) < 1

    def cuts(mask):
        return prepare_model(Bone("patella", label_surface(Volume(mask, np.eye(4))))).cuts

    assert not len(cuts(lens))
    assert np.allclose(cuts(lens[:18]), [[0, 0, 1, -17.5]], atol=0.3)
