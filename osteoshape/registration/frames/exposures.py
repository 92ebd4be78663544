"""Frames read ahead on other threads, a few at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.registration.frames.evidence import Evidence, FrameEvidence, outline_evidence
from osteoshape.registration.trial import View
from osteoshape.tasks import Task, Workers

FRAMES_AHEAD = 4
_KEPT_PIXELS = 32 * 2**20
_MOST_KEPT = 32


@dataclass(frozen=True, eq=False)
class Exposure:
    """One instant in all views: each view's frame, and the outlines given there, by bone.

    If `blank_view` names a view whose frame is blank, no view has automatic edges: a pose from the
    others alone would not be comparable with the rest of the trial.
    """

    frame: int
    views: list[tuple[FrameEvidence, dict[str, Evidence]]]
    blank_view: str = ""

    @property
    def frames(self) -> list[FrameEvidence]:
        return [automatic for automatic, _ in self.views]

    def has_outline(self, bone: str) -> bool:
        return any(bone in outlines for _, outlines in self.views)

    def evidence(self, bone: str) -> list[Evidence]:
        return [outlines.get(bone, automatic) for automatic, outlines in self.views]


class ExposureCache:
    """The frames last asked for, within a budget of memory, and the next few read ahead."""

    def __init__(self, views: Sequence[View], fields: Sequence[Floats], workers: Workers) -> None:
        self._expose, self._workers = partial(expose, views, fields), workers
        pixels = sum(view.camera.width * view.camera.height for view in views)
        self.room = int(np.clip(_KEPT_PIXELS // pixels, FRAMES_AHEAD + 2, _MOST_KEPT))
        self._kept: dict[int, Task[Exposure]] = {}
        self._lock = Lock()

    def get(self, frame: int, upcoming: Sequence[int] = ()) -> Exposure:
        with self._lock:
            for each in frame, *upcoming[:FRAMES_AHEAD]:
                self._kept[each] = self._kept.pop(each, Task(partial(self._expose, each)))
                if each != frame:
                    self._workers.offer(self._kept[each])
            while len(self._kept) > self.room:
                del self._kept[next(iter(self._kept))]
            reading = self._kept[frame]
        return reading.result()


def expose(views: Sequence[View], fields: Sequence[Floats], frame: int) -> Exposure:
    read = [_read(*pair, frame) for pair in zip(views, fields, strict=True)]
    for view, (automatic, _) in zip(views, read, strict=True):
        if automatic.is_blank:
            return Exposure(
                frame, [(each.blanked(), outlines) for each, outlines in read], view.name
            )
    return Exposure(frame, read)


def _read(view: View, field: Floats, frame: int) -> tuple[FrameEvidence, dict[str, Evidence]]:
    image = view.image(frame)
    try:
        outlines = {
            bone: outline_evidence(given[frame], field, image.shape)
            for bone, given in view.outlines.items()
            if frame in given
        }
    except InputError as error:
        raise InputError(f"{view.name}, frame {frame}: {error}") from error
    return FrameEvidence(image, field), outlines
