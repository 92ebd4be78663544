"""Settings of a decomposition, shared by the command line, the Logic and the panel."""

from dataclasses import dataclass
from typing import Literal, get_args

from osteoshape.errors import InputError

OutlineKind = Literal["open", "closed"]
Method = Literal["loca", "oblique", "pca", "ica", "sparse-pca"]
METHODS: tuple[Method, ...] = get_args(Method)
METHOD_NAMES = {
    "loca": "LoCA",
    "oblique": "Oblique",
    "pca": "PCA",
    "ica": "ICA",
    "sparse-pca": "Sparse PCA",
}


@dataclass(frozen=True)
class ComponentOptions:
    """
    Attributes:
        method: How the components are found.
        count: How many components to return, or None to let the method choose.
        outline: Whether the points, in their order, trace an open or a closed outline.
        scale: Whether Procrustes alignment removes size. A model for tracking keeps it.
        weight: LoCA's λ, the weight of locality, or None to choose it. 0 gives PCA.
        kappa: LoCA's κ, the exponent of the locality cost.
        rho: ρ, a component's radius, as a share of the longest distance within the shape.
        symmetric: Whether a point and its mirror image count as one place.
        seed: For everything that draws random numbers.
    """

    method: Method = "loca"
    count: int | None = None
    outline: OutlineKind | None = None
    scale: bool = True
    weight: float | None = None
    kappa: float = 1.5
    rho: float = 0.25
    symmetric: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            f"method must be one of {', '.join(METHODS)}": self.method in METHODS,
            "count must be at least 1": self.count is None or self.count >= 1,
            "outline must be open or closed": self.outline in (None, *get_args(OutlineKind)),
            "weight must be between 0 and 1000": self.weight is None or 0 <= self.weight <= 1000,
            "kappa must be between 1 and 2": 1 <= self.kappa <= 2,
            "rho must be above 0 and at most 1": 0 < self.rho <= 1,
            "seed must be between 0 and 4294967295": 0 <= self.seed < 2**32,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)
