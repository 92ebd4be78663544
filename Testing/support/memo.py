"""Costly pure functions that many tests reach with the very same input, run once for each input.

Only equal bytes count as the same input, so two ways to a result still differ if they feed these
functions differently. That each function repeats its own result has a test of its own.
"""

import hashlib
import pickle
from functools import wraps

import pytest


def memoised(function, key=lambda *arguments: arguments):
    known = {}

    @wraps(function)
    def call(*arguments):
        digest = hashlib.sha1(pickle.dumps(key(*arguments))).digest()
        if digest not in known:
            known[digest] = function(*arguments)
        return known[digest]

    return call


@pytest.fixture(scope="session", autouse=True)
def costly_steps_run_once():
    from osteoshape.kinematics import axes
    from osteoshape.segmentation.learnt.training import supervised

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(supervised, "learn_classifier", memoised(supervised.learn_classifier))
        fits = memoised(axes._fits, lambda mesh, *rest: (mesh.vertices, mesh.faces, rest))
        patch.setattr(axes, "_fits", fits)
        yield
