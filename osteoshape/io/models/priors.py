"""Shape priors as `.npz` files, read without pickle. docs/reference/formats.md lists the keys."""

from dataclasses import astuple
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.gibbs.appearance import Appearance
from osteoshape.gibbs.field import GibbsField
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.reading import naming
from osteoshape.io.models.shape_models import read_arrays, require_version
from osteoshape.segmentation.learnt.classifier import PixelClassifier
from osteoshape.segmentation.prior import Prior

FORMAT_VERSION = 1
# These keys are the file format, so they stay as they are when an attribute is renamed.
# A group's keys are in the order of its class's fields.
_GROUPS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "field": (GibbsField, ("offsets", "potentials", "unary")),
    "appearance": (Appearance, ("weights", "means", "covariances")),
    "classifier": (PixelClassifier, ("first", "second", "output")),
}
_ARRAYS = ("part_classes", "values", "pair_frequencies", "part_frequencies")
_OPTIONAL_ARRAYS = ("pixel", "cell", "sizes")
_FLAGS = ("absolute", "apart", "negative", "together")
_REQUIRED = (
    *("format_version", "offsets", "potentials", "unary", *_ARRAYS),
    *("names", "edge_weight", "absolute", "apart"),
)
_GROUP_KEYS = [key for _, keys in _GROUPS.values() for key in keys]
_KEYS = {*_REQUIRED, *_OPTIONAL_ARRAYS, *_FLAGS, *_GROUP_KEYS, "history"}
_KINDS = {"names": "U", "history": "U", "part_classes": "iu", "values": "iu"}
_KINDS |= dict.fromkeys(_FLAGS, "b")


def write_prior(path: Path, prior: Prior) -> None:
    with atomic_file(path) as staged, staged.open("wb") as file:
        dump_prior(file, prior)


def read_prior(path: Path) -> Prior:
    with naming(path), path.open("rb") as file:
        return load_prior(file)


def dump_prior(file: BinaryIO, prior: Prior) -> None:
    arrays = {key: getattr(prior, key) for key in (*_ARRAYS, *_OPTIONAL_ARRAYS, *_FLAGS)}
    arrays |= {"format_version": FORMAT_VERSION, "edge_weight": prior.edge_weight}
    arrays |= {"names": np.array(prior.names, str), "history": np.array(prior.history, str)}
    for name, (_, keys) in _GROUPS.items():
        if group := getattr(prior, name):
            arrays |= zip(keys, astuple(group), strict=True)
    np.savez(file, **{key: value for key, value in arrays.items() if value is not None})


def load_prior(file: BinaryIO) -> Prior:
    arrays = read_arrays(file, sorted(_KEYS))
    _require_fields(arrays)
    parts: dict[str, Any] = {key: arrays.get(key) for key in (*_ARRAYS, *_OPTIONAL_ARRAYS)}
    parts |= {key: tuple(np.ravel(arrays.get(key, ())).tolist()) for key in ("names", "history")}
    parts |= {key: key in arrays and bool(arrays[key].all()) for key in _FLAGS}
    for name, (kind, keys) in _GROUPS.items():
        if keys[0] in arrays:
            parts[name] = kind(*(arrays[key] for key in keys))
    return Prior(**parts, edge_weight=float(arrays["edge_weight"].sum()))


def _require_fields(arrays: dict[str, Array]) -> None:
    require_version(arrays, FORMAT_VERSION)
    begun = [key for _, keys in _GROUPS.values() if arrays.keys() & keys for key in keys]
    if missing := [key for key in dict.fromkeys([*_REQUIRED, *begun]) if key not in arrays]:
        raise InputError(f"this is not a shape prior: it lacks {', '.join(missing)}")
    for key, array in arrays.items():
        if array.dtype.kind not in _KINDS.get(key, "fiu"):
            raise InputError(f"'{key}' has values of the wrong type, {array.dtype}")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise InputError(f"'{key}' has values that are not finite")
