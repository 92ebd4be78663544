"""Shape models as `.npz` files, read without pickle."""

import zipfile
import zlib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.reading import guards_inputs, naming
from osteoshape.shapes.model import ShapeModel

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 2 * 2**30
_NUMBERS = ("mean", "components", "variance_ratio", "covariance")
_NAMING = ("point_names", "excluded_points", "excluded_names")
_KINDS = {
    **dict.fromkeys((*_NUMBERS, "format_version"), "fiu"),
    "faces": "iu",
    "method": "U",
    "side": "U",
    "size_removed": "b",
    "point_names": "U",
    "excluded_points": "iu",
    "excluded_names": "U",
}


def write_shape_model(path: Path, model: ShapeModel) -> None:
    arrays: dict[str, Any] = {
        "mean": model.mean,
        "components": model.components,
        "variance_ratio": model.variance_ratio,
        "covariance": model.covariance,
        "format_version": FORMAT_VERSION,
        "faces": model.faces,
        "method": model.method,
        "side": model.side,
        "size_removed": model.size_removed,
    }
    if model.point_names:
        arrays["point_names"] = list(model.point_names)
    if model.excluded_points:
        arrays["excluded_points"] = list(model.excluded_points)
        arrays["excluded_names"] = list(model.excluded_points.values())
    # Given a path, NumPy would add a suffix of its own.
    with atomic_file(path) as staged, staged.open("wb") as file:
        np.savez(file, **{name: value for name, value in arrays.items() if value is not None})


@guards_inputs
def read_shape_model(path: str | PathLike[str]) -> ShapeModel:
    """Read a model that `build_shape_model` or `find_components` made.

    Parameters
    ----------
    path : path
        The model's `.npz` file.

    Returns
    -------
    ShapeModel
        `mean` (m, d), unit `components` (k, m, d), their `variance_ratio` (k,), the scores'
        `covariance` (k, k), and `faces` (f, 3) for a surface. `shape(scores)` gives the points
        (m, d) for scores (k,). Lengths are in the units of the model's specimens. Landmarks may
        have `point_names`, and `excluded_points` names those that screening dropped, by index.

    Examples
    --------
    >>> box = np.indices((2, 2, 2)).reshape(3, -1).T
    >>> osteoshape.build_shape_model([box * (20, 30, 38), box * (20, 30, 42)]).save("box.npz")
    >>> model = osteoshape.read_shape_model("box.npz")
    >>> np.ptp(model.mean, axis=0).round(), model.variance_ratio.round(3)
    (array([20., 30., 40.]), array([1.]))
    """
    path = Path(path)
    with naming(path):
        with path.open("rb") as file:
            arrays = read_arrays(file, _KINDS)
        _require_fields(arrays)
        mean, components, ratio, covariance = (arrays[name].astype(float) for name in _NUMBERS)
        if mean.shape[1:] not in ((2,), (3,)) or components.ndim != 3 or not components.size:
            raise InputError("'mean' must be m×2 or m×3, and 'components' k times that")
        names, excluded, excluded_names = (np.ravel(arrays.get(n, [])).tolist() for n in _NAMING)
        if len(excluded) != len(excluded_names) or (excluded and not names):
            raise InputError(
                "'excluded_points' needs 'point_names', and one of 'excluded_names' each"
            )
        model = ShapeModel(
            mean,
            components,
            ratio,
            covariance,
            faces=Mesh(mean, arrays["faces"]).faces if "faces" in arrays else None,
            method=str(arrays.get("method", ShapeModel.method)),
            size_removed=bool(np.all(arrays.get("size_removed", ShapeModel.size_removed))),
            side=arrays["side"].tolist() if "side" in arrays else None,
            point_names=tuple(names),
            excluded_points=dict(zip(excluded, excluded_names, strict=True)),
        )
        _require_statistics(model)
        return model


def read_arrays(file: BinaryIO, names: Iterable[str]) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(file) as packed, NpzFile(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in packed.infolist()) > MAX_MODEL_BYTES:
                raise InputError(f"it unpacks to more than {MAX_MODEL_BYTES // 2**20} MB")
            return {name: np.asarray(archive[name]) for name in names if name in archive}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"this is not a readable .npz file ({error})") from error


def require_version(arrays: dict[str, Array], known: int) -> None:
    if (version := arrays.get("format_version", np.array(known))).tolist() != known:
        raise InputError(
            f"its format_version is {version}, and only {known} can be read; update OsteoShape"
        )


def _require_fields(arrays: dict[str, Array]) -> None:
    require_version(arrays, FORMAT_VERSION)
    if missing := [name for name in ("format_version", *_NUMBERS[:3]) if name not in arrays]:
        raise InputError(f"this is not a shape model: it lacks {', '.join(missing)}")
    if "covariance" not in arrays:
        raise InputError(
            "the model lacks 'covariance', and shares of variance do not say how far a shape "
            "varies; add the k×k covariance of the scores (for PCA, the diagonal of eigenvalues)"
        )
    for name, array in arrays.items():
        if array.dtype.kind not in _KINDS[name]:
            raise InputError(f"'{name}' has values of the wrong type, {array.dtype}")


def _require_statistics(model: ShapeModel) -> None:
    if not np.allclose(np.linalg.norm(model.components, axis=(1, 2)), 1, atol=1e-3):
        raise InputError("each of the 'components' must have unit length")
    covariance = model.covariance
    slack = 1e-5 * np.abs(covariance).max()
    if (
        np.abs(covariance - covariance.T).max() > slack
        or np.linalg.eigvalsh(covariance)[0] < -slack
    ):
        raise InputError("'covariance' must be symmetric, with no negative variance")
