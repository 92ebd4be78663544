"""The folder and the report of a result."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.output.kinematics import write_joint_files
from osteoshape.io.trials.fingerprint import fingerprint
from osteoshape.kinematics.segmented import scans_of
from osteoshape.registration.decisions import Decisions
from osteoshape.report.tracking.history import Truth
from osteoshape.workflows.record import Record
from osteoshape.workflows.tracking.names import POSES, REPORT, SMOOTHED
from osteoshape.workflows.tracking.result.showing import contour_drawer, methods_of
from osteoshape.workflows.tracking.review import describe_trial, spare_decisions
from osteoshape.workflows.tracking.saved import write_fits, write_record

if TYPE_CHECKING:
    from osteoshape.workflows.tracking.result import TrackingResult


def write_results(
    result: "TrackingResult", staging: Path, folder: Path, truth: Truth | None
) -> None:
    write_fits(staging, result.fits, result.trial.bones)
    if scans := scans_of(result.trial.bones):
        from osteoshape.io.trials.saved_scans import write_scans

        write_scans(staging, scans)
    result.smoothed().save_poses(staging / SMOOTHED)
    write_joint_files(staging, result.kinematics(), folder)
    record = _with_smoothing(result, result.record or Record({}, Decisions()))
    events = {"trial": result.trial.events, "marked": result.marked_events}
    trial = describe_trial(result.trial, result.trial_file, folder) | {"side": result.trial.side}
    axes = {name: result.axes[name] for name in result.own_axes}
    tables = [POSES, SMOOTHED] if result.record else []
    curves = {"notes": result.kinematics().notes, "joints": fingerprint(result.trial.joint_setup)}
    write_record(staging, record, tables, trial=trial, own_axes=axes, events=events, **curves)
    result.save_report(staging / REPORT, truth=truth)
    spare_decisions(folder, result.fits, result.opened)


def write_report(
    result: "TrackingResult",
    path: Path,
    reference: str | None,
    moving: str | Sequence[str] | None,
    truth: Truth | None,
) -> None:
    from osteoshape.report.tracking.page import write_tracking_report

    raw = result.unsmoothed or result
    drawer = contour_drawer(result)
    motion = raw.kinematics(reference, moving)
    smoothed = result.smoothed().fits if raw.smooth else []
    method = _sentences(_with_smoothing(raw, result.record)) if result.record else []
    with atomic_file(path) as staged:
        write_tracking_report(
            staged,
            drawer,
            raw.fits,
            result.title,
            truth,
            motion,
            smoothed,
            method,
            methods_of(raw, motion),
        )


def _with_smoothing(result: "TrackingResult", record: Record[Decisions]) -> Record[Decisions]:
    """Smoothing can change after the run, so the record takes this result's."""
    options = {**record.options, "smooth": result.smooth, "cutoff_hz": result.cutoff_hz}
    return replace(record, options={k: v for k, v in options.items() if v is not None})


def _sentences(record: Record[Decisions]) -> list[str]:
    options = ", ".join(f"{name} = {json.dumps(value)}" for name, value in record.options.items())
    heading = f"OsteoShape {record.version} tracked it with {options}."
    return [heading, *record.decisions.sentences()]
