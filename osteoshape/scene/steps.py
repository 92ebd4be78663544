"""Long work on the scene's own thread, which a panel can spread over turns of the event loop."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

Value = TypeVar("Value")
# It may be dropped at any yield, so it changes the scene only after its last.
Steps: TypeAlias = Generator[None, None, Value]


def all_at_once(steps: Steps[Value]) -> Value:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        value: Value = end.value
        return value
