"""Whether a calibration's stated uncertainty covers its error, on random objects and rigs."""

from dataclasses import replace

import numpy as np

from osteoshape.errors import InputError
from osteoshape.rig.calibration import fit_camera
from osteoshape.rig.resection import Resection
from Testing.benchmarks import common
from Testing.support.phantoms import SHALLOW, Phantoms, field_error, standard_errors

RIGS = {
    "Deep object": Phantoms(),
    "Deep, pixels up to 0.3% from square": Phantoms(aspect=(0.997, 1.003)),
    "Deep, pixels up to 10% from square": Phantoms(aspect=(0.9, 1.1)),
    "Deep, principal point 0.3 to 0.8 sides off": Phantoms(off_centre=(0.3, 0.8)),
    "Deep, up to 1.5 px of distortion left": Phantoms(distortion_px=(0, 1.5)),
    "Shallow object": SHALLOW,
    "Shallow, pixels up to 10% from square": replace(SHALLOW, aspect=(0.9, 1.1)),
    "Shallow, principal point 0.3 to 0.8 sides off": replace(SHALLOW, off_centre=(0.3, 0.8)),
    "Shallow, up to 1.5 px of distortion left": replace(SHALLOW, distortion_px=(0, 1.5)),
    "Shallow, four images": replace(SHALLOW, images=4),
    "Shallow, four images, distortion left": replace(SHALLOW, images=4, distortion_px=(0, 1.5)),
}
DRAWS = 60


def measure(phantoms, seeds):
    errors, free_errors, stated, scores = [], [], [], []
    for seed in seeds:
        try:
            truth, found = phantoms.draw(seed)
            fit = fit_camera(found)
        except InputError:
            continue
        scene, seen = found[0].scene, found[0].sighting
        free = Resection(scene.points[seen.beads], seen.pixels, scene.size, noise=0)
        is_camera = free.unknowns[9] > 0
        free_errors.append(field_error(free.camera(free.unknowns), truth) if is_camera else np.inf)
        errors.append(field_error(fit.camera, truth))
        stated.append(fit.uncertainty.field_mm)
        scores.append(standard_errors(fit, truth))
    return [
        str(len(seeds) - len(errors)),
        *(f"{np.median(each):.3f}" for each in (free_errors, errors, stated)),
        f"{np.mean(np.array(errors) < 2 * np.array(stated)):.0%}",
        f"{np.mean(np.array(scores) < 2):.0%}",
    ]


if __name__ == "__main__":
    header = ["Rig", "Refused", "Free fit, mm", "Error, mm", "Stated, mm"]
    header += ["Rays covered", "Parameters covered"]
    seeds = np.arange(len(RIGS) * DRAWS).reshape(-1, DRAWS)
    rows = [[name, *measure(RIGS[name], own)] for name, own in zip(RIGS, seeds, strict=True)]
    common.table("calibration", header, rows)
