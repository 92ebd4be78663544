"""Tracking femurs with the shipped shape model, which is of other people. All is simulated.

Run `python -m Testing.benchmarks no_ct` with OSTEOSHAPE_DATA set.
"""

from dataclasses import replace
from itertools import product

from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.shipped import shipped_bone
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Trial, View
from osteoshape.simulation.knee import simulate_knee
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.tracking.contours import figures
from Testing.support.no_ct import motion_errors, rough_start, scanned_femur, surface_rms


def leg(person, side):
    folder = data_folder() / "bones" / "vsd-lower-limb"
    return {
        name.lower(): read_model(folder / f"{person}_{name}_{side[0].upper()}.ply")
        for name in ("Femur", "Tibia", "Patella", "Fibula")
    }


def knee_row(person, side, seed):
    knee = simulate_knee(leg(person, side), side=side, view_angle=60 + 10 * seed, seed=seed)
    femur, truth = scanned_femur(knee), knee.poses["femur"]
    bone = shipped_bone("femur", "femur", side, None)
    bone = replace(bone, start=rough_start(bone.mesh, femur, truth[0]))
    views = [View(*pair) for pair in zip(knee.cameras, knee.frames, strict=True)]
    fits = [fit for [fit] in Tracker(Trial(views, [bone])).track()]
    rms = surface_rms(fits[0].surface, fits[0].pose, femur, truth[0], knee.cameras)
    worst = motion_errors([fit.pose for fit in fits], truth, femur).max(axis=0)
    ok = f"{sum(fit.status == 'ok' for fit in fits)} of {len(fits)}"
    return f"{person}, {side}", f"{rms:.2f} mm", figures(worst), ok


def main():
    knees = product(("z013", "z027"), ("left", "right"))
    errors = "Surface RMS over the imaged part", "Largest error of motion since the first frame"
    rows = [knee_row(*knee, seed) for seed, knee in enumerate(knees)]
    table("no-ct", ("Knee", *errors, "`ok`"), rows)


if __name__ == "__main__":
    main()
