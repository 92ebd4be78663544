"""What a whole `osteoshape track` costs, beside the floor of decoding its frames and fitting them.

Run `python -m Testing.benchmarks tracking_scale` with OSTEOSHAPE_DATA set, on an idle machine.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.warmup import warm_up
from Testing.benchmarks.common import command_cost, data_folder, python_cost, table
from Testing.benchmarks.speed import large_trials
from Testing.benchmarks.tracking.contours import errors_of, figures

FLOOR_PAIRS = 300
SCRIPT = """
import pathlib, sys
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.tracker import Tracker
list(Tracker(read_trial(pathlib.Path(sys.argv[1]))).track())
"""


def floor(trial):
    """The seconds of `Tracker.track` alone. A long trial's are scaled up from its first pairs."""
    tracker, frames = Tracker(trial), range(min(trial.frame_count, FLOOR_PAIRS))
    began = time.perf_counter()
    list(tracker.track(frames))
    return (time.perf_counter() - began) * trial.frame_count / len(frames)


def cells(cost, least=None):
    busy = f"{cost.cpu_seconds / cost.seconds:.1f}"
    against = (f"{least:.1f}", f"{cost.seconds / least:.1f}") if least else ("", "")
    return f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", busy, *against


def real_trials(folder):
    source, output = data_folder() / "xray" / "implant-biplane", folder / "results"
    trial, words = source / "trial.toml", "53 real pairs of 1024², two implants"
    least, cache = floor(read_trial(trial)), {"NUMBA_CACHE_DIR": str(folder / "cache")}
    for what in "`track`, first run", "`track`":
        cost = command_cost("track", trial, "-o", output, **cache)
        yield what, "command", words, *cells(cost, least)
    yield "`Tracker`", "Python", words, *cells(python_cost("-c", SCRIPT, trial, **cache), least)
    trial = large_trials.to_and_fro(source, folder / "long", 3000)
    cost = command_cost("track", trial, "-o", output, **cache)
    yield (
        "`track`",
        "command",
        "3,000 of those pairs, one implant",
        *cells(cost, floor(read_trial(trial))),
    )


def simulated_trials(folder):
    """Each trial's row of costs, and its row of errors."""
    png, tiff, dicom = large_trials.large_frames(folder / "knee")
    trials = {
        "6 pairs of 2048², 8-bit PNG": png,
        "the same, 16-bit DICOM": dicom,
        "16-bit TIFF, and a CT of 512×512×800": large_trials.whole_leg(tiff),
        "16-bit TIFF, and a femur of 2 million triangles": large_trials.fine_mesh(tiff),
    }
    truth = {(f.frame, f.bone): f.pose for f in read_poses(png.with_name("reference.csv"))}
    knee = read_trial(png)
    for words, path in trials.items():
        least = floor(read_trial(path))
        cost = command_cost("track", path, "-o", folder / path.stem)
        fits = read_poses(folder / path.stem / "poses.csv")
        errors = [errors_of([f for f in fits if f.bone == b.name], truth, b) for b in knee.bones]
        ok = f"{sum(fit.status == 'ok' for fit in fits)} of {len(fits)}"
        yield (
            ("`track`", "command", words, *cells(cost, least)),
            (words, ok, *(figures(np.max(each, axis=0)) for each in errors)),
        )


def main():
    warm_up()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        costs, errors = zip(*simulated_trials(folder), strict=True)
        rows = [*real_trials(folder), *costs]
        demo = command_cost("demo", "-o", folder / "demo")
    rows.append(("`demo`", "command", "its defaults", *cells(demo)))
    header = (
        "What",
        "Interface",
        "Input",
        "Seconds",
        "Peak MB",
        "Cores busy",
        "Floor, seconds",
        "Times the floor",
    )
    table("tracking-scale", header, rows)
    table("tracking-scale-errors", ("Input", "`ok`", "Femur", "Tibia", "Patella"), errors)


if __name__ == "__main__":
    main()
