"""The grey-value fit beside nanodrr, on one core, from the same frames and starts.

Optional: `pip install nanodrr`, then `python -m Testing.benchmarks nanodrr_peer` with
OSTEOSHAPE_DATA set. nanodrr gets the bone's masked CT and a window around it, and maximises the
gradient correlation by Adam.
"""

import time
from dataclasses import replace

import numpy as np
import torch
import torchio
from nanodrr.data import Subject
from nanodrr.drr import render
from nanodrr.metrics import GradientNormalizedCrossCorrelation2d

from osteoshape.geometry.rigid import pose_error, transform_points
from osteoshape.registration.frames.edges import Window
from osteoshape.registration.intensity.density import prepare_density
from osteoshape.registration.model.prepared import prepare_model
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.warmup import warm_up
from Testing.benchmarks.common import table
from Testing.benchmarks.tracking.contours import load, medians, start_off

FRAMES = 2, 8, 14
FACTOR, SAMPLES, STEPS = 4, 100, 80
LEVER_MM = 50.0
DETECTOR_MM = 2000.0


def tensor(array):
    return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32)


def moved(start, centre, step):
    x, y, z = step[3:] / LEVER_MM
    zero = torch.zeros(())
    turn = torch.matrix_exp(torch.stack([zero, -z, y, z, zero, -x, -y, x, zero]).reshape(3, 3))
    top = torch.cat([turn, (centre + step[:3] - turn @ centre)[:, None]], dim=1)
    return torch.cat([top, tensor([[0, 0, 0, 1]])]) @ start


def peer_view(view, frame, world):
    window = Window.around(view.camera, view.camera.project(world), FACTOR, 16)
    camera = view.camera.window(*window)
    pixels = view.frames[frame][window.top : window.bottom, window.left : window.right]
    binned = pixels.reshape(camera.height, FACTOR, camera.width, FACTOR).mean(axis=(1, 3))
    lens = camera.K + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])  # Its pixel 0 is at 0.5.
    to_world = tensor(np.linalg.inv(camera.extrinsic))
    return tensor(np.linalg.inv(lens))[None], to_world, tensor(-np.log(binned + 8))[None, None]


def peer_fit(subject, views, frame, bone, start):
    world = transform_points(start, bone.mesh.vertices)
    prepared = [peer_view(view, frame, world) for view in views]
    pose = tensor(start), tensor(transform_points(start, bone.mesh.centre))
    step = torch.zeros(6, requires_grad=True)
    optimiser = torch.optim.Adam([step], lr=0.5)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    likeness = GradientNormalizedCrossCorrelation2d(patch_size=9, sigma=0)
    for _ in range(STEPS):
        optimiser.zero_grad()
        for lens, to_world, image in prepared:
            to_ct = (moved(*pose, step).inverse() @ to_world)[None]
            drawn = render(subject, lens, to_ct, tensor([DETECTOR_MM]), *image.shape[2:], SAMPLES)
            (-likeness(image, drawn.sum(1, keepdim=True)).sum()).backward()
        optimiser.step()
        schedule.step()
    return moved(*pose, step).detach().numpy().astype(float)


def main():
    torch.set_num_threads(1)
    warm_up()
    trial, truth = load("knee-simulated")
    views = [replace(view, frames=list(view.frames)) for view in trial.views]
    bone, rng = trial.bones[0], np.random.default_rng(0)
    density = prepare_density(bone.name, bone.mesh, bone.ct, prepare_model(bone).cuts).levels[0]
    image = torchio.ScalarImage(tensor=tensor(0.01 * density.voxels.T)[None], affine=density.affine)
    subject = Subject.from_images(image, convert_to_mu=False)
    tracker = Tracker(replace(trial, views=views, bones=[bone]), TrackingOptions(threads=1))
    list(tracker.track([0]))
    starts = {frame: start_off(truth[frame, bone.name], bone, 3, rng) for frame in FRAMES}
    fitters = {
        "OsteoShape": lambda frame, start: next(tracker.track([frame], {bone.name: start}))[0].pose,
        "nanodrr": lambda frame, start: peer_fit(subject, views, frame, bone, start),
    }
    results = {}
    for name, fitter in fitters.items():
        began = time.process_time()
        poses = {frame: fitter(frame, start) for frame, start in starts.items()}
        seconds = (time.process_time() - began) / len(starts)
        errors = [pose_error(p, truth[f, bone.name], bone.mesh.centre) for f, p in poses.items()]
        results[name] = seconds, medians(errors)
    ours = results["OsteoShape"][0]
    rows = [(k, f"{s * 1e3:.0f} ms", f"{s / ours:.0f}", error) for k, (s, error) in results.items()]
    table("nanodrr", ("Method", "Time", "Ratio", "Median error"), rows)


if __name__ == "__main__":
    main()
