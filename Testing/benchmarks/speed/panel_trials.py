"""Long, wide and fine trials for the panel's benchmark, all made from the demo."""

import os
from dataclasses import replace

import numpy as np
from PIL import Image
from vtkmodules.vtkFiltersModeling import vtkLinearSubdivisionFilter

from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.geometry.simplify import simplify
from osteoshape.io.calibration import write_camera
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.io.trial_writer import REFERENCE_FILE


def to_and_fro(count, period):
    """The demo's frame for each of `count`, as its knee bends and straightens."""
    return (period - 1 - abs(np.arange(count) % (2 * period - 2) - period + 1)).tolist()


def write_trial(demo, folder, count, size):
    """The demo with `count` frames of `size` pixels across. Returns its file."""
    folder.mkdir()
    for name in "bones.nrrd", "ct.nrrd", demo.name:
        os.link(demo.with_name(name), folder / name)
    for view in read_trial(demo).views:
        scale = size / view.camera.width
        zoom = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
        camera = replace(view.camera, K=zoom @ view.camera.K, width=size, height=size)
        write_camera(folder / f"{view.name}.txt", camera)
        (folder / view.name).mkdir()
        for frame, source in enumerate(to_and_fro(count, len(view.frames))):
            path = folder / view.name / f"{frame:04}.tif"
            if frame == source:
                Image.fromarray(view.frames[frame]).resize((size, size), Image.BILINEAR).save(path)
            else:
                os.link(path.with_stem(f"{source:04}"), path)
    return folder / demo.name


def true_fits(demo, count):
    """What tracking would give, a list to a frame, without the minutes that it takes."""
    fits = read_poses(demo.with_name(REFERENCE_FILE))
    figures = {"support": 0.9, "residual_mm": 0.1, "covariance": np.eye(6) / 300}
    return [
        [replace(fit, frame=frame, **figures) for fit in fits if fit.frame == source]
        for frame, source in enumerate(to_and_fro(count, fits[-1].frame + 1))
    ]


def fine_mesh(mesh):
    """The same surface, in two million triangles."""
    split = vtkLinearSubdivisionFilter(number_of_subdivisions=3)
    return from_polydata(run_filter(split, to_polydata(simplify(mesh, 2_000_000 // 4**3))))


def fine_volume(volume):
    """The same field of view in 512 × 512 × 800 voxels, and its matrix to RAS."""
    shape = 800, 512, 512
    steps = np.divide(volume.voxels.shape, shape)
    voxels = volume.voxels
    for axis, (count, step) in enumerate(zip(shape, steps, strict=True)):
        voxels = voxels.take(((np.arange(count) + 0.5) * step).astype(int), axis)
    zoom = np.diag([*steps[::-1], 1])
    zoom[:3, 3] = (steps[::-1] - 1) / 2
    return voxels, np.diag([-1, -1, 1, 1]) @ volume.affine @ zoom
