"""The table of poses: a row for each bone in each frame."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.fingerprint import REACH_COUNT, Fingerprint
from osteoshape.geometry.rigid import as_pose
from osteoshape.io.files.reading import naming
from osteoshape.io.files.tables import TableRow, read_rows, write_rows
from osteoshape.missing import is_missing
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.registration.trial import Bone

_MATRIX = [f"m{row}{column}" for row in range(3) for column in range(4)]
_UPPER = np.triu_indices(6)
_COVARIANCE = [f"c{row}{column}" for row, column in zip(*_UPPER, strict=True)]
_REQUIRED = ["frame", "bone", *_MATRIX]
_QUALITY = ["support", "residual_mm", "reason"]
_CENTRE = ["model_centre_x", "model_centre_y", "model_centre_z"]
_FINGERPRINT = "model_fingerprint"
_COLUMNS = ["frame", "bone", "status", *_MATRIX, *_QUALITY, *_COVARIANCE, "filled", "rig_sd_mm"]
_REVIEW = "review"


def write_poses(path: Path, fits: Iterable[Fit], bones: Sequence[Bone] = ()) -> None:
    write_rows(path, pose_rows(fits, bones))


def pose_rows(fits: Iterable[Fit], bones: Sequence[Bone] = ()) -> list[list[str | float]]:
    """The header and the rows. With `bones`, a row also says which model its pose is of."""
    fits = list(fits)
    models = {name: _model_cells(each) for name, each in fingerprints(fits, bones).items()}
    header, blank = ([*_CENTRE, _FINGERPRINT], [*[math.nan] * 3, ""]) if models else ([], [])
    rows = ([*_cells(f.unreviewed), *models.get(f.bone, blank), f.review or ""] for f in fits)
    return [[*_COLUMNS, *header, _REVIEW], *rows]


def fingerprints(fits: Iterable[Fit], bones: Sequence[Bone]) -> dict[str, Fingerprint]:
    """By bone. That of a shape model is its fitted surface's, so it has none before a fit."""
    fitted = {fit.bone: fit.surface for fit in fits if fit.surface}
    return {
        bone.name: Fingerprint.of(fitted.get(bone.name, bone.mesh), bone.name in fitted)
        for bone in bones
        if bone.modes is None or bone.name in fitted
    }


def _model_cells(model: Fingerprint) -> list[Any]:
    assert model.reaches is not None
    words = [*(f"{reach:.4g}" for reach in model.reaches), model.shape_model]
    return [*model.centre.round(3).tolist(), " ".join(words).strip()]


def _cells(fit: Fit) -> list[str | float]:
    matrix = [math.nan] * len(_MATRIX) if fit.pose is None else fit.pose[:3].ravel().tolist()
    quality = round(fit.support, 4), round(fit.residual_mm, 4)
    known = np.full((6, 6), math.nan) if fit.covariance is None else fit.covariance
    spread = known[_UPPER].tolist()
    leading = fit.frame, fit.bone, fit.status
    return [*leading, *matrix, *quality, fit.reason, *spread, int(fit.filled), fit.rig_sd_mm]


def read_poses(path: Path) -> list[Fit]:
    """The rows in the file's order. Without a status, a pose is ok and an empty one is lost."""
    with naming(path):
        columns, rows = _read_table(path)
        fits: dict[tuple[int, str], Fit] = {}
        for row in rows:
            fit = _fit(row, columns)
            if fits.setdefault((fit.frame, fit.bone), fit) is not fit:
                raise InputError(f"line {row.line} repeats frame {fit.frame} of {fit.bone!r}")
        return list(fits.values())


def read_statuses(path: Path) -> list[Fit]:
    """The rows of a table that `track` wrote, without their numbers: each pose is NaN."""
    with naming(path):
        columns, rows = _read_table(path)
        unread = np.full((4, 4), np.nan)
        poses = (None if is_missing(row.text(columns["m00"])) else unread for row in rows)
        fits = map(_judged, rows, repeat(columns), poses)
        return [_reviewed(fit, row, columns) for fit, row in zip(fits, rows, strict=True)]


def read_fingerprints(path: Path) -> dict[str, Fingerprint]:
    """By bone, that of the model that the poses are of, where the table says it."""
    with naming(path):
        columns, rows = _read_table(path)
        if not set(_CENTRE) <= columns.keys():
            return {}
        own = [columns[name] for name in ("bone", *_CENTRE, _FINGERPRINT) if name in columns]
        distinct = {tuple(map(row.text, own)): row for row in rows if row.text(own[1])}
        models: dict[str, Fingerprint] = {}
        for (bone, *_), row in distinct.items():
            model = _fingerprint(row, columns)
            if difference := models.setdefault(bone, model).difference(model):
                raise InputError(
                    f"its poses of {bone!r} are for two models ({difference}); "
                    "keep each subject's poses in a table of their own"
                )
        return models


def _fingerprint(row: TableRow, columns: dict[str, int]) -> Fingerprint:
    centre = np.array([row.number(columns[name]) for name in _CENTRE])
    words = row.text(columns[_FINGERPRINT]).split() if _FINGERPRINT in columns else []
    if not words:
        return Fingerprint(centre)
    reaches = replace(row, cells=words[:REACH_COUNT])
    if not all(map(reaches.is_number, range(REACH_COUNT))):
        raise InputError(f"the {_FINGERPRINT} on line {row.line} has been edited; restore it")
    return Fingerprint(centre, np.array(reaches.numbers()), "".join(words[REACH_COUNT:]))


def _read_table(path: Path) -> tuple[dict[str, int], list[TableRow]]:
    rows = [row for row in read_rows(path) if row.cells]
    for index, row in enumerate(rows):
        names = [cell.lower() for cell in row.cells]
        if "frame" in names:
            if "joint" in names and "bone" not in names:
                raise InputError("these are joint curves; give poses.csv or smoothed.csv")
            if missing := [name for name in _REQUIRED if name not in names]:
                raise InputError(f"line {row.line} lacks the columns {', '.join(missing)}")
            if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                raise InputError(f"line {row.line} has two columns named {twice[0]}")
            return {name: column for column, name in enumerate(names)}, rows[index + 1 :]
    raise InputError("this is not a table of poses: no line names the columns frame, bone, m00…m23")


def _fit(row: TableRow, columns: dict[str, int]) -> Fit:
    def numbers(names: Sequence[str]) -> list[float]:
        found = iter(row.numbers_or_nan([columns[name] for name in names if name in columns]))
        return [next(found) if name in columns else math.nan for name in names]

    if len(row.cells) > max(columns.values()) + 1:
        raise InputError(f"line {row.line} has more cells than there are columns")
    matrix = np.array(numbers(_MATRIX)).reshape(3, 4)
    pose = None if np.isnan(matrix).all() else as_pose(matrix, f"the pose on line {row.line}")
    fit = _judged(row, columns, pose)
    support, residual, filled, rig_sd = numbers(["support", "residual_mm", "filled", "rig_sd_mm"])
    spread = np.zeros((6, 6))
    spread[_UPPER] = spread.T[_UPPER] = np.array(numbers(_COVARIANCE))
    covariance = spread if np.isfinite(spread).all() else None
    rig_sd = 0.0 if covariance is None or math.isnan(rig_sd) else rig_sd
    if rig_sd and not 0 < rig_sd <= math.sqrt(abs(spread.diagonal()[:3].min())):
        raise InputError(f"the rig_sd_mm on line {row.line} is not a part of its covariance")
    fit = replace(
        fit,
        support=support,
        residual_mm=residual,
        covariance=covariance,
        filled=filled > 0,
        rig_sd_mm=rig_sd,
    )
    return _reviewed(fit, row, columns)


def _judged(row: TableRow, columns: dict[str, int], pose: Floats | None) -> Fit:
    """The row's pose with its frame, bone, status and reason."""
    frame, bone = row.number(columns["frame"]), row.text(columns["bone"])
    if frame < 0 or frame % 1 or not bone:
        raise InputError(f"line {row.line} needs a whole frame number from 0, and a bone")
    allowed = [Status.LOST] if pose is None else [Status.OK, Status.DOUBTFUL]
    status = row.text(columns["status"]).lower() if "status" in columns else allowed[0]
    if status not in allowed:
        raise InputError(
            f"line {row.line} has {'no' if pose is None else 'a'} pose, "
            f"so its status must be {' or '.join(allowed)}, not {status!r}"
        )
    reason = row.text(columns["reason"]) if "reason" in columns else ""
    return Fit(int(frame), bone, Status(status), pose, reason)


def _reviewed(fit: Fit, row: TableRow, columns: dict[str, int]) -> Fit:
    word = row.text(columns[_REVIEW]).lower() if _REVIEW in columns else ""
    if is_missing(word):
        return fit
    if word not in list(Review):
        raise InputError(f"the review on line {row.line} must be accepted, rejected or empty")
    return fit.reviewed(Review(word))
