"""Proof that a folder holds the results of exactly these inputs."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from osteoshape.io.files.atomic import write_text
from osteoshape.workflows.tracking.names import KINEMATICS, POSES, REPORT, SMOOTHED

_RECEIPT = "receipt.txt"
_RESULTS = POSES, SMOOTHED, KINEMATICS, REPORT


def write_receipt(folder: Path, inputs: str) -> None:
    write_text(folder / _RECEIPT, _receipt(folder, inputs))


def has_receipt(folder: Path, inputs: Callable[[], str]) -> bool:
    """Whether the folder holds results of these inputs, none since removed or changed.

    `inputs` is called only if there are results, since it reads every frame.
    """
    if not all((folder / name).is_file() for name in (_RECEIPT, *_RESULTS)):
        return False
    return (folder / _RECEIPT).read_bytes() == _receipt(folder, inputs()).encode()


def receipted_inputs(folder: Path) -> str | None:
    """The hash of the inputs that the folder's results are of, if they are as they were left."""
    path = folder / _RECEIPT
    inputs = path.read_bytes().partition(b" ")[0].decode("latin-1") if path.is_file() else ""
    return inputs if has_receipt(folder, lambda: inputs) else None


def _receipt(folder: Path, inputs: str) -> str:
    hashes = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in _RESULTS}
    return "".join(f"{value}  {name}\n" for name, value in {"inputs": inputs, **hashes}.items())
