"""Which specimens come from the other side of the body than the first."""

import re
from collections.abc import Mapping

# The natural logarithm of the ratio of misfits, as given to mirrored, that settles the side.
CLEAR = 0.15
_WORDS = {"l": "left", "left": "left", "lt": "left", "r": "right", "right": "right", "rt": "right"}


def named_side(name: str) -> str | None:
    """The side that a name such as `femur_L` or `RightTibia` states."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    sides = {_WORDS[word.lower()] for word in words if word.lower() in _WORDS}
    return sides.pop() if len(sides) == 1 else None


def choose_sides(evidence: Mapping[str, float]) -> tuple[dict[str, bool], list[str]]:
    """Whether each specimen is the template's mirror image, and notes on the doubtful ones.

    `evidence` is positive where the mirror image fits better. Where it is weak, the name decides,
    and a specimen whose name says nothing is taken to be of the first one's side.
    """
    signs = {name: {"left": 1, "right": -1, None: 0}[named_side(name)] for name in evidence}
    left_is_mirrored = sum(signs[name] * value for name, value in evidence.items()) > 0
    named = {name: (sign > 0) == left_is_mirrored for name, sign in signs.items() if sign}
    clear = {name: value > 0 for name, value in evidence.items() if abs(value) > CLEAR}
    known = named | clear
    first = next(iter(evidence))
    usual = known.get(first, evidence[first] > 0)
    remarks = {
        "Too symmetric to tell the side, so taken to be of the first specimen's; put L or R in "
        "the names to settle it": [name for name in evidence if name not in known],
        "Too symmetric to tell the side, so it was read from the name": [
            name for name in named if name not in clear
        ],
        "Check the side, since the shape contradicts the name and was trusted": [
            name for name in named if named[name] != known[name]
        ],
    }
    notes = [f"{remark}: {', '.join(names)}." for remark, names in remarks.items() if names]
    if first not in known:
        notes.append(f"The side of the whole set is in doubt with {first}'s; put another first.")
    if doubtful := [name for name in evidence if name not in clear]:
        notes.append(f"Check or remove these, which may be upside down too: {', '.join(doubtful)}.")
    return {name: bool(known.get(name, usual)) for name in evidence}, notes
