"""A knee replacement's lateral shift and lowest points, from one view."""

from dataclasses import replace

import numpy as np

import osteoshape
from osteoshape.io.poses import read_poses
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.smoothing.centring import centre_on_trays
from Testing.benchmarks.common import data_folder, table


def one_view():
    folder = data_folder() / "xray/implant-clips/two-views"
    both, truth = osteoshape.read_trial(folder / "trial.toml"), read_poses(folder / "reference.csv")
    starts = {fit.bone: fit.pose for fit in truth if fit.frame == 0}
    exact, rows = analyse_motion(both, truth).joints[0].curves, []
    names = "lateral_mm", "medial_lowest_anterior_mm", "lateral_lowest_anterior_mm"
    for index, view in enumerate(both.views, 1):
        bones = [replace(bone, start=starts[bone.name]) for bone in both.bones]
        trial = replace(both, views=[view], bones=bones)
        fits = osteoshape.track(trial).fits
        for what, poses in ("as tracked", fits), ("centred", centre_on_trays(trial, fits)):
            joint = analyse_motion(trial, poses).joints[0]
            errors = [(joint.curves[k].values - exact[k].values)[joint.placed] for k in names]
            rows.append(
                (f"View {index}, {what}", *(f"{np.mean(k**2) ** 0.5:.1f} mm" for k in errors))
            )
    header = "Poses", "Lateral shift", "Medial lowest point", "Lateral lowest point"
    table("implant-one-view", header, rows)


if __name__ == "__main__":
    one_view()
