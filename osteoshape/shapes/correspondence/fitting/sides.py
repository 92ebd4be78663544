"""Which side of the body each specimen comes from."""

from collections import Counter
from collections.abc import Mapping

from osteoshape.shapes.names import OTHER_SIDE, Side, listed

# The natural logarithm of the ratio of two misfits that settles a side or a pose.
DECISIVE = 0.15
_LEAST_AGREEMENT = 0.75
Sides = Mapping[str, Side | None]


def choose_sides(evidence: Mapping[str, float], stated: Sides) -> tuple[dict[str, bool], list[str]]:
    """Whether each specimen is the template's mirror image, and notes on how that was settled.

    `evidence` is positive where the mirror image fits better. Where it is weak, the name decides,
    and a specimen whose name says nothing has no entry.
    """
    signs = {name: {"left": 1, "right": -1, None: 0}[stated[name]] for name in evidence}
    left_is_mirrored = sum(signs[name] * value for name, value in evidence.items()) > 0
    named = {name: (sign > 0) == left_is_mirrored for name, sign in signs.items() if sign}
    clear = {name: value > 0 for name, value in evidence.items() if abs(value) > DECISIVE}
    known = named | clear
    remarks = {
        "Too symmetric to tell the side, so it was read from the name": [
            name for name in named if name not in clear
        ],
        "Check the side, since the shape contradicts the name and was trusted": [
            name for name in named if named[name] != known[name]
        ],
    }
    notes = [f"{remark}: {listed(names)}." for remark, names in remarks.items() if names]
    return {name: bool(flip) for name, flip in known.items()}, notes


def common_side(mirrored: Mapping[str, bool], stated: Sides) -> Side | None:
    """The side that the specimens have once those marked are mirrored, if their names agree."""
    votes = Counter(
        OTHER_SIDE[side] if flip else side
        for name, flip in mirrored.items()
        if (side := stated[name])
    )
    return next((side for side in votes if votes[side] >= _LEAST_AGREEMENT * votes.total()), None)
