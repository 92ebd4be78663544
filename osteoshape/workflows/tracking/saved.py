"""A table of poses on disk, with the fitted shapes and the record that go with it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from osteoshape import __version__
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.ledger import checksum
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.io.meshes.writer import file_stems, write_surfaces
from osteoshape.io.poses import write_poses
from osteoshape.kinematics.study.events import Events
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.tracking.names import POSES


def write_fits(folder: Path, fits: Sequence[Fit], bones: Sequence[Bone]) -> None:
    """The table of poses, and the fitted shapes that go with it."""
    write_poses(folder / POSES, fits, bones)
    write_surfaces(folder, {fit.bone: fit.surface for fit in fits if fit.surface})


def write_record(
    folder: Path, record: Record[Decisions], tables: Sequence[str], **more: object
) -> None:
    """The record names the `tables` in `folder` that it belongs to, with their checksums."""
    checksums = {name: checksum(folder / name) for name in tables}
    write_text(folder / RECORD, record.to_json(tables=checksums, **more))


def stored_record(folder: Path) -> dict[str, Any]:
    """The keys of a folder's record, or none if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return {}


def of_this_version(folder: Path | None) -> Path | None:
    """The folder, unless its results are another version's, which a new run must not build on."""
    return folder if folder and stored_record(folder).get("version") == __version__ else None


def recorded_trial_file(folder: Path) -> Path | None:
    """The trial file that the results are of, if they name it and it is still there."""
    name = stored_record(folder).get("trial", {}).get("file")
    path = Path(os.path.normpath(folder.resolve() / name)) if name else None
    return path if path and path.is_file() else None


def stored_events(folder: Path) -> tuple[Events, Events]:
    """The events that the trial gave when the results were saved, and those that were marked."""
    stored = stored_record(folder).get("events", {})
    return stored.get("trial", {}), stored.get("marked", {})


def standing_marks(trial: Trial, folder: Path) -> Events:
    """The marked events, but for those that the trial's file has given anew since."""
    given, marked = stored_events(folder)
    return {
        name: each for name, each in marked.items() if trial.events.get(name) == given.get(name)
    }


def read_record(table: Path) -> Record[Decisions] | None:
    """The record beside a table, unless it is damaged or was written for other poses."""
    stored = stored_record(table.parent)
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        if checksum(table) in stored["tables"].values():
            decisions = Decisions.from_dict(stored["decisions"])
            return Record(stored["options"], decisions, stored["version"])
    return None


def with_fitted_shapes(trial: Trial, fits: list[Fit], folder: Path) -> list[Fit]:
    """A shape model's poses are those of its fitted surface, which `track` wrote beside them."""
    placed = {fit.bone for fit in fits if fit.pose is not None}
    fitted = [bone.name for bone in trial.bones if bone.modes is not None and bone.name in placed]
    surfaces = {}
    for name, stem in file_stems(fitted).items():
        path = folder / f"{stem}.ply"
        if not path.is_file():
            raise InputError(
                f"{path} is missing. It is the shape that was fitted to {name!r}: "
                "keep it beside the poses"
            )
        surfaces[name] = read_mesh(path)
    return [replace(fit, surface=surfaces.pop(fit.bone, None)) for fit in fits]


def as_fitted(bone: Bone, fits: Sequence[Fit]) -> Bone:
    """With the shape that an earlier run fitted, if `fits` have one, so that it stays as it is."""
    own = [fit.unreviewed for fit in fits if fit.bone == bone.name]
    if not (surface := next((fit.surface for fit in own if fit.surface), None)):
        return bone
    # A doubt about the shape is the reason of every pose, and must stay so.
    verdict, *others = {(fit.status, fit.reason) for fit in own if fit.pose is not None}
    doubt = verdict[1] if verdict[0] is Status.DOUBTFUL and not others else ""
    return replace(bone, mesh=surface, modes=None, doubt=doubt)
