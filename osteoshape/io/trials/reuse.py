"""What one trial of a study leaves to the next: a subject's trials share their bones.

A mesh that is used again brings its axes and its prepared model, which live as long as it does.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from osteoshape.io.trials.fingerprint import fingerprint

T = TypeVar("T")
Made = dict[tuple[Callable[..., Any], str], Any]

_earlier: Made = {}
_latest: ContextVar[Made | None] = ContextVar("latest", default=None)


@contextmanager
def reusing_bones() -> Iterator[None]:
    """Around the reading of one trial. What that trial does not use is forgotten."""
    latest: Made = {}
    token = _latest.set(latest)
    try:
        yield
    finally:
        _latest.reset(token)
    _earlier.clear()
    _earlier.update(latest)


def reused(make: Callable[..., T], *inputs: object) -> T:
    """`make(*inputs)`, or what that gave the previous trial for inputs of the same content."""
    if (latest := _latest.get()) is None:
        return make(*inputs)
    key = make, fingerprint(*inputs)
    made: T = _earlier[key] if key in _earlier else make(*inputs)
    latest[key] = made
    return made
