"""The sides of the body, apart from the numerics so that the commands' help loads quickly."""

from typing import Literal, get_args

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = get_args(Side)
OTHER_SIDE: dict[Side, Side] = {"left": "right", "right": "left"}
