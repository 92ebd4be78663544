"""Camera calibration files: MayaCam 2.0, as XMALab writes it."""

from pathlib import Path

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.atomic import write_text
from osteoshape.io.reading import naming
from osteoshape.io.tables import Row, read_rows

_COUNTS = {"image size": 2, "camera matrix": 9, "rotation": 9, "translation": 3}
_DISTORTION = "undistortion"


def read_camera(path: Path) -> Camera:
    with naming(path):
        return _mayacam2(read_rows(path))


def write_camera(path: Path, camera: Camera) -> None:
    matrices = np.array([[camera.width, camera.height]]), camera.K, camera.R, camera.t[:, None]
    blocks = [
        "\n".join([label, *(",".join(f"{value:.17g}" for value in row) for row in matrix)])
        for label, matrix in zip(_COUNTS, matrices, strict=True)
    ]
    write_text(path, "\n\n".join(blocks) + "\n")


def _mayacam2(rows: list[Row]) -> Camera:
    blocks = _labelled_blocks(rows)
    for label, count in _COUNTS.items():
        if label not in blocks:
            raise InputError(f"this is not a MayaCam 2.0 calibration: it has no {label!r} block")
        if len(blocks[label]) != count:
            raise InputError(f"{label!r} needs {count} numbers and has {len(blocks[label])}")
    if any(blocks.get(_DISTORTION, ())):
        raise InputError(
            "the 'undistortion' block is not zero, and lens distortion is not supported; "
            "if the frames are already undistorted, delete that block"
        )
    size, intrinsic, rotation, translation = (np.array(blocks[label]) for label in _COUNTS)
    if (size % 1).any():
        raise InputError("'image size' must be whole numbers of pixels")
    return Camera(intrinsic.reshape(3, 3), rotation.reshape(3, 3), translation, *map(int, size))


def _labelled_blocks(rows: list[Row]) -> dict[str, list[float]]:
    """The numbers under each label. Titles before the first label are skipped."""
    blocks: dict[str, list[float]] = {}
    numbers: list[float] | None = None
    for row in rows:
        label = " ".join(row.text(0).lower().split())
        if label in blocks:
            raise InputError(f"line {row.line}: a second {label!r} block; a file holds one camera")
        if label in (*_COUNTS, _DISTORTION):
            if len(row.cells) > 1:
                raise InputError(f"line {row.line}: the numbers of {label!r} belong below it")
            numbers = blocks[label] = []
        elif numbers is not None:
            numbers += row.numbers()
    return blocks
