"""Hashes of a run's inputs, which tell whether earlier results still hold."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.registration.trial import Trial


class HashedFrames(Sequence[Array]):
    """Frames that are hashed as they are read, so that none is decoded for its hash alone."""

    def __init__(self, frames: Sequence[Array]) -> None:
        self._frames = frames
        self.hashes: dict[int, str] = {}

    @classmethod
    def of(cls, frames: Sequence[Array]) -> "HashedFrames":
        return frames if isinstance(frames, cls) else cls(frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: Any) -> Any:
        image = self._frames[index]
        if index not in self.hashes:
            self.hashes[int(index)] = fingerprint(image)
        return image

    def hash(self, index: int) -> str:
        return self.hashes.get(index) or self.hashes.setdefault(
            index, fingerprint(self._frames[index])
        )


def with_hashed_frames(trial: Trial) -> Trial:
    views = [replace(view, frames=HashedFrames.of(view.frames)) for view in trial.views]
    return replace(trial, views=views)


def fingerprint(*inputs: object) -> str:
    """A hash of the values as they were read, every pixel included.

    Files' dates would change with a copy, and would need each format's list of files.
    """
    digest = hashlib.sha256()
    for piece in _pieces(inputs):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, HashedFrames):
        yield from _pieces([value.hash(index) for index in range(len(value))])
    elif isinstance(value, Mapping):
        for key in value:
            yield from _pieces(key)
            yield from _item_pieces(value, key)
    elif isinstance(value, Sequence) and not isinstance(value, str):
        yield from _pieces(len(value))
        for index in range(len(value)):
            yield from _item_pieces(value, index)
    elif is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in fields(value)})
    else:
        yield f"{value!r},".encode()


def _item_pieces(items: Mapping[int, object] | Sequence[object], key: int) -> Iterator[bytes]:
    try:
        yield from _pieces(items[key])
    except InputError:  # The tracker goes on past a damaged frame.
        yield b"damaged"
