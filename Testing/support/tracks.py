"""Synthetic tracks, with jitter and bias of known sizes."""

import numpy as np
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersSources import vtkSphereSource

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.polydata import from_polydata
from osteoshape.geometry.rigid import make_pose, move_pose
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial, View

SIGMA = 0.3
CENTRE = np.zeros(3)


def trial_of(*names, views=2):
    sphere = vtkSphereSource(radius=20, theta_resolution=41, phi_resolution=41)
    sphere.Update()
    view = View(Camera(np.eye(3), np.eye(3), [0, 0, 1000], 8, 8), [None])
    return Trial([view] * views, [Bone(name, from_polydata(sphere.GetOutput())) for name in names])


def swing(phases):
    """A motion that tumbles through every Euler angle's pole and wrap."""
    angles = np.transpose([60 * phases, 100 * np.sin(phases), 10 * np.cos(phases)])
    rotations = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    shifts = np.transpose([40 * np.sin(phases), 20 * np.cos(phases), 5 * phases])
    return [make_pose(*each) for each in zip(rotations, shifts, strict=True)]


def measure(truth, jitter=SIGMA, bias=0.0, seed=0):
    random = np.random.default_rng(seed)
    noise = random.normal(0, jitter, (len(truth), 2, 3)) + random.normal(0, bias, (2, 3))
    covariance = (jitter**2 + bias**2) * np.eye(6)
    return [
        Fit(frame, "a", Status.OK, move_pose(pose, CENTRE, *off), covariance=covariance)
        for frame, (pose, off) in enumerate(zip(truth, noise, strict=True))
    ]


def lose(fits, frames):
    return [Fit(f.frame, f.bone, Status.LOST, None) if f.frame in frames else f for f in fits]
