"""The arrays that come with the package. `NOTICE.md` gives their source."""

from importlib.resources import files

import numpy as np

from osteoshape.arrays import Array


def stored(archive: str, key: str) -> Array:
    with (files(__name__) / archive).open("rb") as file, np.load(file) as arrays:
        return np.asarray(arrays[key])
