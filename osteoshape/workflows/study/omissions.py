"""A tracked trial as a study reads it, and why it adds nothing to some curves."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from osteoshape.io.output.cohort import CurveTable, read_curve_table
from osteoshape.io.poses import read_statuses
from osteoshape.kinematics.study.cycles import Bounds
from osteoshape.kinematics.study.events import with_marks
from osteoshape.kinematics.study.sampling import CurveName, Samples, Series, TrialCurves
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.workflows.tracking.names import KINEMATICS, POSES
from osteoshape.workflows.tracking.saved import stored_events, stored_record


@dataclass(frozen=True, eq=False)
class StudiedTrial:
    """`troubles` says, by bone, why some poses are not ok. `notes` are those of its joints."""

    curves: TrialCurves
    table: CurveTable
    troubles: Mapping[str, str]
    notes: Sequence[str]

    @property
    def zero(self) -> str:
        """What its notes say of the posture in which its curves are zero, if anything."""
        return next((note for note in self.notes if "zero in the posture" in note), "")

    @classmethod
    def read(cls, folder: Path) -> Self:
        by_bone = defaultdict(list)
        for fit in (fits := read_statuses(folder / POSES)):
            by_bone[fit.bone].append(fit)
        frames = range(min(fit.frame for fit in fits), max(fit.frame for fit in fits) + 1)
        table = read_curve_table(folder / KINEMATICS, frames)
        events = with_marks(*stored_events(folder))
        troubles = {bone: _trouble(bone, own) for bone, own in by_bone.items()}
        notes = stored_record(folder).get("notes", [])
        return cls(TrialCurves(frames, table.curves, table.times, events), table, troubles, notes)


def _trouble(bone: str, fits: Sequence[Fit]) -> str:
    bad = [fit for fit in fits if fit.status != Status.OK]
    kinds = Counter("rejected in review" if f.review is Review.REJECTED else f.status for f in bad)
    counts = " and ".join(f"{kind} in {count}" for kind, count in kinds.items())
    reasons = Counter(fit.reason for fit in bad if fit.reason and fit.review is not Review.REJECTED)
    why = "".join(f" ({reason})" for reason, _ in reasons.most_common(1))
    return f"{bone} is {counts} of {len(fits)} frames{why}" if bad else ""


def find_omissions(
    trials: Mapping[str, StudiedTrial], samples: Samples
) -> list[tuple[str, Series, str]]:
    """A trial, a series that others have and it lacks, and the cause.

    A trial that adds nothing at all is named even if no other adds anything.
    """
    bones = {joint: pair for t in trials.values() for joint, pair in t.table.bones.items()}
    everything, found = samples.series, []
    for name, trial in trials.items():
        own = samples.trials[name]
        absent = [series for series in everything if series not in own]
        for series in absent if everything else [Series(j, "") for j in trial.table.bones or [""]]:
            pair = bones.get(series.joint, ("", ""))
            # Another trial's plain motion stands in for angles that this one has.
            if series.joint == f"{pair[1]} on {pair[0]}" not in trial.table.bones and (
                pair in trial.table.bones.values()
            ):
                continue
            found.append((name, series, _cause(trial, series, pair, samples)))
    return found


def _cause(trial: StudiedTrial, series: Series, pair: tuple[str, str], samples: Samples) -> str:
    if len(trial.troubles) < 2:
        return "it has one bone, and a joint needs two"
    if cause := _unmeasured(trial, (series.joint, series.curve), pair):
        return cause
    curves, bounds = trial.curves, samples.bounds
    cycles = curves.cycles(bounds)
    if bounds and not cycles:
        return _no_cycle(curves, bounds)
    values = [
        v for (j, c), v in curves.curves.items() if j == series.joint and series.curve in (c, "")
    ]
    if not any(np.isfinite(each[curves.rows(cycle)]).any() for each in values for cycle in cycles):
        listed = ", ".join(f"{first:g}–{last:g}" for first, last in cycles)
        span = f"it was tracked in frames {curves.frames[0]}–{curves.frames[-1]}"
        return _joined(f"no frame of its cycles ({listed}) counts", span, *_troubles(trial, pair))
    if samples.against:
        joint, curve = samples.against
        if samples.against not in curves.curves:
            return f"it has no {joint} {curve} to be set against"
        way = {"rising": "rise", "falling": "fall"}.get(series.phase, "change")
        return f"its {joint} {curve} does not {way} while this curve has values"
    return _joined("its frames that count are too far apart to be joined", *_troubles(trial, pair))


def _unmeasured(trial: StudiedTrial, name: CurveName, pair: tuple[str, str]) -> str:
    """Why the trial's table has no value of a curve, or of a joint if the curve is ""."""
    (joint, curve), table = name, trial.table
    if joint not in table.bones:
        if lacking := [bone for bone in pair if bone not in trial.troubles]:
            return f"it has no bone named {' or '.join(lacking)}, only {', '.join(trial.troubles)}"
        if others := [other for other, own in table.bones.items() if own == pair]:
            notes = [note for note in trial.notes if note.startswith(f"{others[0]} ")]
            return notes[0].removesuffix(".") if notes else f"it calls this joint {others[0]}"
        return f"it does not measure {pair[1]} against {pair[0]}"
    if joint not in table.counted:
        return _joined("no frame is ok for both bones", *_troubles(trial, table.bones[joint]))
    if curve and name not in table.curves:
        if joint in table.locked and curve.endswith("_deg"):
            return "all its ok frames are near gimbal lock"
        return "this curve was not measured in any of its ok frames"
    return ""


def _no_cycle(trial: TrialCurves, bounds: Bounds) -> str:
    start, end = bounds
    if absent := [name for name in dict.fromkeys(bounds) if name not in trial.events]:
        only = f", only {', '.join(trial.events)}" if trial.events else ""
        return f"it has no event {' or '.join(absent)}{only}"
    return (
        f"it has one {start}, and a cycle needs two"
        if start == end
        else f"no {end} follows a {start}"
    )


def _troubles(trial: StudiedTrial, pair: tuple[str, str]) -> list[str]:
    return [trouble for bone in pair if (trouble := trial.troubles.get(bone))]


def _joined(cause: str, *details: str) -> str:
    return f"{cause}: {'; '.join(details)}" if details else cause
