"""What an analysis does besides finding the components."""

from collections.abc import Sequence
from dataclasses import dataclass

from osteoshape.errors import InputError
from osteoshape.shapes.options import METHODS, Method

_PERMUTATIONS = range(99, 100_001)


@dataclass(frozen=True)
class AnalysisOptions:
    """
    Attributes:
        permutations: How many relabellings each group test draws.
        compare: The methods whose reconstruction errors are drawn beside the chosen one's.
    """

    permutations: int = 1999
    compare: Sequence[Method] = ("pca", "ica", "sparse-pca")

    def __post_init__(self) -> None:
        if self.permutations not in _PERMUTATIONS:
            least, most = _PERMUTATIONS[0], _PERMUTATIONS[-1]
            raise InputError(f"permutations must be between {least} and {most}")
        if not set(self.compare) <= set(METHODS):
            raise InputError(f"the methods to compare must be among {', '.join(METHODS)}")
