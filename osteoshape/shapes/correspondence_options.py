"""Correspondence settings, apart from the numerics so that the command's help loads quickly."""

from dataclasses import dataclass

from osteoshape.errors import InputError
from osteoshape.shapes.side import SIDES, Side


@dataclass(frozen=True)
class CorrespondenceOptions:
    """
    Attributes:
        vertices: About how many points each specimen gets, before any trimming.
        mirror: Whether bones of the other side are mirrored to the first specimen's side.
        opposite_side: Whether the whole result is then mirrored.
        first_side: The first specimen's side, for when no name says L or R.
        same_pose: Whether the specimens already face about the same way, which then settles close
            rivals. The other side of the body lies mirrored in x, as it does in a scan.
        skip_misfits: Whether a specimen that does not fit is left out, or stops the run.
        threads: How many threads to use, or 0 for one per core. It never changes the result.
    """

    vertices: int = 5000
    mirror: bool = True
    opposite_side: bool = False
    first_side: Side | None = None
    same_pose: bool = False
    skip_misfits: bool = False
    threads: int = 0

    def __post_init__(self) -> None:
        for name, least, most in (("vertices", 500, 20_000), ("threads", 0, 256)):
            if not least <= getattr(self, name) <= most:
                raise InputError(f"{name} must be between {least} and {most}")
        if self.first_side not in (None, *SIDES):
            raise InputError("the first specimen's side must be left or right")
