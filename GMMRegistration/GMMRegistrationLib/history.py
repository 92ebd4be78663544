"""Undo for poses and pins."""

from collections import deque
from dataclasses import dataclass

from GMMRegistrationLib.pose_table import PoseTable
from GMMRegistrationLib.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.scene.nodes import modifying

_DEPTH = 30


@dataclass(frozen=True)
class _Checkpoint:
    revision: str
    tables: dict[str, PoseTable]


class UndoStack:
    """Checkpoints last until the trial's views or bones change, and are not saved."""

    def __init__(self) -> None:
        self._checkpoints: deque[_Checkpoint] = deque(maxlen=_DEPTH)

    def push(self, trial: SceneTrial) -> None:
        tables = {bone.name: bone.results.copy() for bone in trial.bones}
        self._checkpoints.append(_Checkpoint(trial.revision, tables))

    def can_undo(self, trial: SceneTrial) -> bool:
        return bool(self._checkpoints) and self._checkpoints[-1].revision == trial.revision

    def undo(self, trial: SceneTrial) -> None:
        if not self.can_undo(trial):
            raise InputError("there is nothing to undo")
        tables = self._checkpoints.pop().tables
        with modifying(trial.browser):
            for bone in trial.bones:
                earlier = tables[bone.name]
                for frame in earlier.frames_unlike(bone.results):
                    if fit := earlier.fit(frame):
                        bone.record(fit, pinned=earlier.pin(frame) is not None)
                    else:
                        bone.forget(frame)
