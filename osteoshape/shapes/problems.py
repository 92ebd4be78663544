"""What can be wrong with a specimen, and how to say it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["missing", "absurd", "swapped", "scale", "mirrored", "order", "unusable"]
Policy = Literal["refuse", "estimate", "exclude-specimens", "exclude-points", "keep"]
POLICIES: tuple[Policy, ...] = get_args(Policy)
DEFAULT_POLICY: Policy = "refuse"


@dataclass(frozen=True)
class Problem:
    """`specimen` and `point` count from 0. `point` is None when the whole specimen is at fault."""

    specimen: int
    point: int | None
    kind: Kind
    message: str


def listed(items: Sequence[str], most: int = 15, separator: str = ", ") -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest
