"""A view from its calibration's file, with the corrections that its settings ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from osteoshape.arrays import Array
from osteoshape.registration.trial import View


@dataclass(frozen=True, eq=False)
class ReadViewJob:
    """`settings` are those of `io.views.ViewSettings`. `name` is for frames that are arrays."""

    calibration: Path
    frames: Path | Sequence[Array]
    name: str
    settings: Mapping[str, Any]

    def run(self) -> Iterator[View]:
        from osteoshape.io.views import calibrated_view, read_view

        if not isinstance(self.frames, Path):
            yield calibrated_view(self.calibration, self.frames, self.name, **self.settings)
            return
        view = read_view(self.calibration, self.frames, **self.settings)
        yield view if view.clinical else replace(view, name=self.frames.stem)
