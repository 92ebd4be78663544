"""Redraw the figure of the study in tasks/studies.md, from invented curves.

Run it from the project's folder: python docs/make_study_picture.py [FOLDER]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from osteoshape.io.files.tables import write_rows
from osteoshape.io.poses import write_poses
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status
from osteoshape.workflows.record import Record
from osteoshape.workflows.study.options import SummaryOptions
from osteoshape.workflows.study.summary import StudySummary
from osteoshape.workflows.tracking.saved import write_record

CURVES = "flexion_deg", "adduction_deg", "internal_rotation_deg", "anterior_mm", "lateral_mm"
FRAMES = np.arange(130)


def bump(phase, at, width):
    return np.exp((np.cos(2 * np.pi * (phase - at)) - 1) / width**2)


def walk(phase, injured, person):
    """The injured tibia lies 3 mm further forwards early in stance, and differs in nothing else."""
    flexion = 3 + 15 * bump(phase, 0.15, 0.5) + 58 * bump(phase, 0.72, 0.7)
    anterior = 0.06 * flexion + 3 * injured * bump(phase, 0.15, 0.6)
    curves = np.array([flexion, 0.04 * flexion, 0.12 * flexion - 3, anterior, 0.01 * flexion])
    waves = np.array([np.ones_like(phase), np.sin(2 * np.pi * phase), np.cos(4 * np.pi * phase)])
    return curves + (person * [1, 0.4, 0.3] @ waves) * np.array([[3], [1], [2], [0.8], [0.6]])


def write_trial(folder, strikes, curves):
    titles = "frame", "joint", "reference", "moving", "status", "poses", *CURVES
    same = "tibiofemoral", "femur", "tibia", "ok", "low-pass at 6 Hz"
    write_rows(folder / "kinematics.csv", [titles, *([n, *same, *curves[:, n]] for n in FRAMES)])
    fits = [Fit(n, bone, Status.OK, np.eye(4)) for n in FRAMES for bone in ("femur", "tibia")]
    write_poses(folder / "poses.csv", fits)
    write_record(folder, Record({}, Decisions()), [], events={"trial": {"heel_strike": strikes}})


def write_study(study):
    random, listing = np.random.default_rng(0), {}
    for number in range(1, 17):
        group, person = "ACL" if number <= 8 else "control", random.normal(size=(5, 3))
        for repeat in range(1, 3 + number % 2):
            first, last = strikes = random.integers([3, 108], [15, 126]).tolist()
            own = person + random.normal(0, 0.3, person.shape)
            curves = walk((FRAMES - first) / (last - first), group == "ACL", own)
            folder = f"s{number:02}_walk{repeat}"
            write_trial(study / "trials" / folder, strikes, curves)
            member = {"folder": folder, "group": group, "subject": f"s{number:02}", "failure": ""}
            listing[folder.replace("_", "/")] = member
    StudySummary(study, listing, SummaryOptions()).write_files(study)
    return listing


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(sys.argv[1] if sys.argv[1:] else scratch)
        write_study(study)
        shutil.copy(
            study / "figures/tibiofemoral.svg", Path(__file__).parent / "pictures/study.svg"
        )
