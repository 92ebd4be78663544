"""Settings for learning and segmenting, shared by the command line, the Logic and the panel."""

from dataclasses import dataclass
from typing import Literal, get_args

from osteoshape.errors import InputError

LabelKind = Literal["auto", "classes", "instances"]
Intensity = Literal["auto", "absolute", "relative"]
Structure = Literal["auto", "growth", "kullback-leibler", "shrinking"]


@dataclass(frozen=True)
class PriorOptions:
    """A number left at 0 is chosen from the examples.

    Attributes:
        radius: The longest offset, in cells of the working scale.
        offsets: How many offsets to keep.
        structure: How they are chosen. Without images "auto" is shrinking, or growth if the
            candidates are many. With images it is an even spread of directions and lengths
            whose potentials have a closed form.
        parts: Into how many layers, from rim to core, each class is cut. Needs images.
        scale: The width of a working cell, in pixels. Needs images.
        label_kind: Whether the labels' values are classes (femur, tibia), or number the
            instances of one class (nucleus 1, nucleus 2). "auto" refuses when it is unclear.
        intensity: Whether grey values mean the same in every image, or are relative to each
            image's contrast. "auto" is absolute for volumes in Hounsfield units alone.
        seed: Decides every random choice.
    """

    radius: int = 0
    offsets: int = 0
    structure: Structure = "auto"
    parts: int = 0
    scale: int = 0
    label_kind: LabelKind = "auto"
    intensity: Intensity = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        _require_within(self, radius=64, offsets=512, parts=4, scale=32, seed=2**32 - 1)
        for name, kind in (
            ("structure", Structure),
            ("label_kind", LabelKind),
            ("intensity", Intensity),
        ):
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"{name} must be one of {', '.join(get_args(kind))}")


@dataclass(frozen=True)
class SegmentOptions:
    """
    Attributes:
        sweeps: Over how many sweeps of the sampler the probabilities are averaged. A prior
            learnt from images and full labels passes messages instead.
        prior_weight: Multiplies the potentials; 0 leaves the appearance to decide alone.
        seed: Decides every random choice.
    """

    sweeps: int = 200
    prior_weight: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        _require_within(self, prior_weight=10, seed=2**32 - 1)
        _require_within(self, least=1, sweeps=10_000)


def _require_within(options: object, least: int = 0, **limits: int) -> None:
    for name, most in limits.items():
        if not least <= getattr(options, name) <= most:
            raise InputError(f"{name} must be between {least} and {most}")
