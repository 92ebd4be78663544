"""Poses for other programs, from plain data, so that another process can write them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from osteoshape.io.exchange import Exported, export_poses
from osteoshape.registration.fit import Fit
from osteoshape.registration.trial import Trial


@dataclass(frozen=True, eq=False)
class ExportJob:
    """The arguments of `export_poses`."""

    folder: Path
    trial: Trial
    fits: Sequence[Fit]
    format: str
    rate: float | None
    doubtful: bool
    unit_mm: float

    def run(self) -> Iterator[Exported]:
        yield export_poses(
            self.folder,
            self.trial,
            self.fits,
            self.format,
            rate=self.rate,
            doubtful=self.doubtful,
            unit_mm=self.unit_mm,
        )
