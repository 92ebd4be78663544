"""Tracking settings, shared by the command line, the Logic and the panel."""

from dataclasses import dataclass

from osteoshape.errors import InputError


@dataclass(frozen=True)
class TrackingOptions:
    """
    Attributes:
        search_mm: How far from its expected place a bone is looked for.
        search_degrees: How far from its expected orientation a bone is looked for.
        threads: How many threads to use, or 0 for one per core. It never changes the result.
        grey_values: Whether a bone that has a CT is finished on its grey values.
    """

    search_mm: float = 30.0
    search_degrees: float = 25.0
    threads: int = 0
    grey_values: bool = True

    def __post_init__(self) -> None:
        for name, most in (("search_mm", 100), ("search_degrees", 60), ("threads", 256)):
            if not 0 <= getattr(self, name) <= most:
                raise InputError(f"{name} must be between 0 and {most}")
