"""A short demo trial whose bones have rough starts, which spares a test the search."""

from osteoshape import simulate_trial
from osteoshape.geometry.rigid import move_pose
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.io.trial_writer import REFERENCE_FILE


def true_poses(trial):
    return {(fit.frame, fit.bone): fit.pose for fit in read_poses(trial.parent / REFERENCE_FILE)}


def write_demo_trial(folder, frames, unplaced=()):
    path = simulate_trial(folder, frames=frames, size=384)
    text, truth = path.read_text(encoding="utf-8"), true_poses(path)
    for bone in read_trial(path).bones:
        if bone.name not in unplaced:
            start = move_pose(truth[0, bone.name], bone.mesh.centre, [2, -2, 2], [2, 2, -2])
            name = f'name = "{bone.name}"'
            text = text.replace(name, f"start = {start[:3].tolist()}\n{name}")
    path.write_text(text, encoding="utf-8")
    return path
