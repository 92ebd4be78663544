"""`osteoshape track` on three bones with a CT, beside release 0.1.0 from this repository's history.

A short and a long trial give the cost of each further pair, and that of the rest of a run.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.io.trial_writer import write_simulated_trial
from osteoshape.simulation.knee import simulate_knee
from Testing.benchmarks.common import python_cost, table
from Testing.benchmarks.speed.large_trials import PERSON, SEED, SIDE, to_and_fro
from Testing.benchmarks.tracking.contours import errors_of, medians
from Testing.benchmarks.tracking.no_ct import leg

CHECKOUT, RELEASE = Path(__file__).parents[3], "7ad9b35"
SIMULATED, SHORT, LONG = 60, 3, 600


def released(folder):
    subprocess.run(
        ["git", "archive", "-o", folder / "release.tar", RELEASE], cwd=CHECKOUT, check=True
    )
    shutil.unpack_archive(folder / "release.tar", folder / "release")
    return folder / "release"


def track(source, trial, output):
    shutil.rmtree(output, ignore_errors=True)
    path = os.pathsep.join([str(source), os.environ.get("PYTHONPATH", "")])
    return python_cost("-P", "-m", "osteoshape", "track", trial, "-o", output, PYTHONPATH=path)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        knee = simulate_knee(leg(PERSON, SIDE), side=SIDE, frames=SIMULATED, seed=SEED)
        trial = write_simulated_trial(folder / "knee", knee)
        short, long = (to_and_fro(trial.parent, folder / str(n), n, bones=3) for n in (SHORT, LONG))
        truth = {(f.frame, f.bone): f.pose for f in read_poses(trial.with_name("reference.csv"))}
        bones, output, costs, rows = read_trial(trial).bones, folder / "results", [], []
        for source in released(folder), CHECKOUT:
            runs = sorted((track(source, short, output) for _ in range(5)), key=lambda c: c.seconds)
            few, many = runs[2], track(source, long, output)
            pair = (many.cpu_seconds - few.cpu_seconds) / (LONG - SHORT)
            costs.append((1e3 * pair, few.cpu_seconds - SHORT * pair, few.seconds, many.seconds))
            fits = [fit for fit in read_poses(output / "poses.csv") if fit.frame < SIMULATED]
            errors = (errors_of([f for f in fits if f.bone == b.name], truth, b) for b in bones)
            busy = f"{many.cpu_seconds / many.seconds:.2f}"
            rows.append((busy, f"{many.megabytes:.0f}", *map(medians, errors)))
    titles = (
        "Each further pair, CPU milliseconds",
        "The rest of a run, CPU seconds",
        f"A run of {SHORT} pairs, seconds",
        f"A run of {LONG} pairs, seconds",
    )
    timed = [
        (title, f"{old:.1f}", f"{new:.1f}", f"{old / new:.1f}")
        for title, (old, new) in zip(titles, np.transpose(costs), strict=True)
    ]
    titles = "Cores busy in that run", "Its peak MB", *(f"Median error, {b.name}" for b in bones)
    others = [(*row, "") for row in zip(titles, *rows, strict=True)]
    table("against-release", ("", "Version 0.1.0", "This version", "Ratio"), timed + others)


if __name__ == "__main__":
    main()
