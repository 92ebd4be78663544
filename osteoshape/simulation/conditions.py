"""The conditions of a trial, drawn at random from those that laboratories have."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from osteoshape.simulation.bone_tissue import Makeup
from osteoshape.simulation.phantom import Scanner

Passage = Literal["stays", "enters", "leaves", "walks by"]
OtherLimb = Literal["crosses", "passes first"]


@dataclass(frozen=True)
class Conditions:
    """How a joint is scanned and filmed. The defaults are an easy trial on an exact rig.

    Speeds are for each frame, and `delay` is the second view's, in frames. `girth` multiplies the
    flesh. `scatter` and `white` are multiples of the beam behind the joint, and `blooming` is the
    share of the light above white that spills. `distortion_px` is a root mean square.
    """

    frames: int = 12
    speed_mm: float = 3.0
    speed_degrees: float = 1.5
    heading: float = 0.0
    passage: Passage = "stays"
    other_limb: OtherLimb | None = None
    girth: float = 1.0
    makeup: Makeup = Makeup()  # noqa: RUF009
    ct_makeup: Makeup = Makeup()  # noqa: RUF009
    texture_correlation: float = 1.0
    ct_voxel_mm: tuple[float, float, float] = (1.0, 1.0, 1.0)
    scanner: Scanner = Scanner()  # noqa: RUF009
    whole_bones: bool = False
    size: int = 512
    field_mm: float = 260.0
    round_field: bool = True
    view_angle: float = 70.0
    photons_per_mm2: float = 8000.0
    scatter: float = 0.1
    blur_mm: float = 0.2
    white: float = 4.0
    blooming: float = 0.0
    delay: float = 0.0
    miscalibrated_view: int | None = None
    calibration_mm: float = 0.0
    calibration_degrees: float = 0.0
    distortion_px: float = 0.0


def draw_conditions(rng: np.random.Generator, trunk: bool) -> Conditions:
    """`trunk` is for hips and spines, which scatter more and have no limb to cross them."""
    between = rng.uniform

    def log_between(low: float, high: float) -> float:
        return float(low * (high / low) ** rng.random())

    pace = between(0.25, 1) ** 2
    passage: Passage = (
        "stays" if rng.random() < 0.75 else "enters" if rng.random() < 0.5 else "leaves"
    )
    other_limb: OtherLimb | None = None
    if not trunk and rng.random() < 0.25:
        other_limb = "crosses"
        if passage != "stays":
            passage, other_limb = "enters", "passes first"
    cortex, scale = between(1200, 1700), between(0.6, 1.4)
    # The marrow of the trunk is redder than that of the limbs.
    cancellous, texture = between(10, 130) + 50 * trunk, between(50, 120)
    in_plane = between(0.5, 1)
    late, miscalibrated, distorted = (rng.random(3) < 1 / 3).tolist()
    return Conditions(
        frames=int(rng.integers(10 if passage == "stays" else 14, 17)),
        speed_mm=10 * pace if passage == "stays" else between(9, 11),
        speed_degrees=4 * pace * between(0.8, 1),
        heading=between(0, 360),
        passage=passage,
        other_limb=other_limb,
        girth=between(1, 1.25),
        makeup=Makeup(cortex, cancellous, texture, scale),
        ct_makeup=Makeup(cortex * between(0.8, 1.1), cancellous + between(-60, 60), texture, scale),
        texture_correlation=between(0.3, 0.9),
        ct_voxel_mm=(in_plane, in_plane, between(max(in_plane, 0.625), 1.25)),
        scanner=Scanner(between(0.5, 1), between(8, 35), between(0.25, 0.7)),
        size=int(rng.choice([512, 576, 640, 704, 768])),
        field_mm=between(200, 330),
        round_field=rng.random() < 0.6,
        view_angle=between(50, 110),
        photons_per_mm2=log_between(400, 8000),
        scatter=between(0.3, 1) if trunk else between(0.08, 0.4),
        blur_mm=between(0.15, 0.55),
        white=between(2, 4) if trunk else between(2.2, 6),
        blooming=between(0.05, 0.3) if rng.random() < 0.5 else 0.0,
        delay=late * between(0.25, 1),
        miscalibrated_view=int(rng.integers(2)) if miscalibrated else None,
        calibration_mm=miscalibrated * between(0.2, 1),
        calibration_degrees=miscalibrated * between(0.02, 0.1),
        distortion_px=distorted * between(0.1, 0.5),
    )
