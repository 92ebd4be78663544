"""Undistortion and calibration on simulated biplane rigs, against their exact geometry."""

import numpy as np

from osteoshape.rig.calibration import fit_beads
from osteoshape.rig.distortion import fit_grid, rms
from osteoshape.rig.table import resample
from Testing.benchmarks import common
from Testing.support import rigs

RIGS = {
    "Hexagonal grid": (rigs.Intensifier(), {}),
    "Square grid": (rigs.Intensifier(), {"hexagonal": False}),
    "Twice the distortion": (rigs.Intensifier(pincushion=0.16, twist=0.08), {}),
    "Three times the noise": (rigs.Intensifier(noise=0.06), {}),
    "Coarse grid, 15% of holes missing": (rigs.Intensifier(), {"pitch": 48, "missing": 0.15}),
    "Collimated to 88%": (rigs.Intensifier(collimator=0.88), {}),
}


def calibrate_view(intensifier, grid, azimuth, seed):
    camera, beads = rigs.rig_camera(intensifier.side, azimuth, seed), rigs.cube()
    sheet = intensifier.grid(seed=seed, **grid)
    image = intensifier.beads(camera, np.array(list(beads.values())), seed=seed)
    clicks = rigs.identify(camera, beads, 4, seed)
    table = fit_grid(sheet).table
    pixels = rigs.corrected_pixels(intensifier, table, np.array(list(clicks.values())))
    fit = fit_beads(resample(image, table), beads, dict(zip(clicks, pixels, strict=True)))
    return camera, table, fit


def measure(intensifier, grid, seed):
    points = np.random.default_rng(seed).uniform(-50, 50, (500, 3))
    views = [calibrate_view(intensifier, grid, 20 + 70 * n, 2 * seed + n) for n in range(2)]
    cameras, tables, fits = zip(*views, strict=True)
    pixels = [
        rigs.corrected_pixels(intensifier, table, camera.project(points))
        for camera, table in zip(cameras, tables, strict=True)
    ]
    found = rigs.triangulate([fit.camera for fit in fits], pixels)
    errors = (
        np.concatenate([rigs.table_errors(intensifier, table) for table in tables]),
        np.concatenate([fit.errors for fit in fits]),
        np.linalg.norm(found - points, axis=1),
    )
    share = min(rigs.share_corrected(intensifier, table) for table in tables)
    return [f"{share:.1%}", *(f"{rms(each):.3f} ({each.max():.2f})" for each in errors)]


if __name__ == "__main__":
    header = ["Rig", "Field", "Undistortion, px", "Reprojection, px", "Triangulation, mm"]
    rows = [[name, *measure(*rig, seed)] for seed, (name, rig) in enumerate(RIGS.items())]
    common.table("raw-frames", header, rows)
