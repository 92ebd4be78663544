"""Undo for poses, pins, outlines and fitted shapes."""

from collections import deque
from dataclasses import dataclass

from GMMRegistrationLib.bones.fitted_shape import ShapeState
from GMMRegistrationLib.bones.pose_table import Row
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.registration.decisions import Decisions
from osteoshape.workflows.record import Record

_DEPTH = 30


@dataclass(frozen=True)
class _Checkpoint:
    """Each list has an item for each of the trial's bones or views, in their order."""

    revision: str
    rows: list[list[Row]]
    shapes: list[ShapeState | None]
    outlines: list[dict[str, str]]
    record: Record[Decisions] | None


class UndoStack:
    """Checkpoints last until the trial's views or bones change, and are not saved."""

    def __init__(self) -> None:
        self._checkpoints: deque[_Checkpoint] = deque(maxlen=_DEPTH)

    def push(self, trial: SceneTrial) -> None:
        self._checkpoints.append(
            _Checkpoint(
                trial.revision,
                [bone.results.rows() for bone in trial.bones],
                [bone.shape.state for bone in trial.bones],
                [view.outline_texts for view in trial.views],
                trial.record,
            )
        )

    def drop(self) -> None:
        """Discard the last checkpoint, because its action changed nothing."""
        self._checkpoints.pop()

    def can_undo(self, trial: SceneTrial) -> bool:
        return bool(self._checkpoints) and self._checkpoints[-1].revision == trial.revision

    def undo(self, trial: SceneTrial) -> None:
        if not self.can_undo(trial):
            raise InputError("there is nothing to undo")
        trial.check()
        earlier = self._checkpoints.pop()
        trial.set_record(earlier.record)
        for view, texts in zip(trial.views, earlier.outlines, strict=True):
            view.set_outline_texts(texts)
        with trial.recording():
            for bone, rows, shape in zip(trial.bones, earlier.rows, earlier.shapes, strict=True):
                bone.restore(rows, shape)
