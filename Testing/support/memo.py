"""Costly pure functions that many tests reach with the very same input, run once for each input.

Only equal bytes count as the same input, so two ways to a result still differ if they feed these
functions differently. That each function repeats its own result is tested apart from this.
"""

import copy
import hashlib
import pickle
from functools import wraps

import pytest

from osteoshape.errors import InputError


def memoised(function, key):
    known = {}

    @wraps(function)
    def call(*arguments):
        digest = hashlib.sha1(pickle.dumps(key(*arguments))).digest()
        if digest not in known:
            try:
                known[digest] = function(*arguments)
            except InputError as refusal:
                known[digest] = refusal
        if isinstance(known[digest], InputError):
            raise copy.copy(known[digest])
        return known[digest]

    return call


def _of_a_mesh(mesh, *rest):
    return mesh.vertices, mesh.faces, rest


@pytest.fixture(scope="session", autouse=True)
def costly_steps_run_once():
    from osteoshape.kinematics import axes
    from osteoshape.kinematics.axes import finding
    from osteoshape.registration.model import prepared
    from osteoshape.segmentation.learnt import classifier
    from osteoshape.segmentation.learnt.training import supervised

    steps = [
        (axes, "_fits", _of_a_mesh),
        (finding, "_found", _of_a_mesh),
        (prepared, "simplify", _of_a_mesh),
        (supervised, "learn_classifier", lambda *given: (given, classifier._PASSES)),
    ]
    with pytest.MonkeyPatch.context() as patch:
        for module, name, key in steps:
            patch.setattr(module, name, memoised(getattr(module, name), key))
        yield
