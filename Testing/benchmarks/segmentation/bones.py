"""Bones from strokes, the finish, and the checks: on the shared CTs and on fresh random ones."""

import sys
import time

import numpy as np

from osteoshape.io.images.rasters import read_raster
from osteoshape.segmentation.bones import from_rough_labels, from_strokes
from osteoshape.segmentation.checks.bones import find_faults
from osteoshape.segmentation.surfaces.finish import finish_bones
from osteoshape.workflows.priors.inputs import label_array
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.segmentation import bone_scans as scans
from Testing.support.shells import CENTRES, RADIUS, shells

CASES = {
    "Simulated knee": ("xray/gait", "ct.nrrd", "bones.nrrd"),
    "Simulated foot": ("xray/ankle", "ct.nrrd", "bones.nrrd"),
    "Real spine": (
        "images/vertebrae",
        "sub-ct_label-22_ct.nii.gz",
        "sub-ct_seg-vert_label-22_msk.nii.gz",
    ),
    "Real knee": ("images/visible-human-legs", "left-knee.nrrd", "left-knee-labels.nrrd"),
}
SCANS, MORE_SCANS = range(12, 24), range(24, 42)


def listed(scores):
    return ", ".join(f"{score:.3f}" for score in scores)


def shared_scan(folder, *files):
    ct, labels = (read_raster(data_folder() / folder / file).picture for file in files)
    return ct, np.searchsorted(np.union1d(labels.pixels, 0), labels.pixels).astype(np.uint8)


def shared_rows(name, folder, *files):
    ct, truth = shared_scan(folder, *files)
    marks = scans.strokes(truth, 10 if "spine" in name else 25)
    if (given := data_folder() / folder / "scribbles.nrrd").exists():
        marks = label_array(read_raster(given).picture.pixels.astype(np.int8), 9)
    runs = {
        "Strokes": (from_strokes, marks),
        "One click in each bone": (from_strokes, scans.clicks(truth, np.random.default_rng(100))),
        "Labels in 3 mm blocks": (from_rough_labels, scans.coarse(truth, ct.spacing)),
        "Labels of what is over 250 HU": (from_rough_labels, truth * (ct.pixels > 250)),
    }
    yield (
        name,
        "Strokes, by watershed",
        listed(scans.dice(scans.watershed(ct, marks), truth)),
        "",
        "",
    )
    for title, (method, start) in runs.items():
        began = time.process_time()
        found = method(ct, start, {})
        seconds, doubted = time.process_time() - began, "yes" if found.doubts else "no"
        yield name, title, listed(scans.dice(found.labels, truth)), doubted, f"{seconds:.0f}"


def spine_clicks():
    """The Dice of each real vertebra, for ten sets of clicks."""
    ct, truth = shared_scan(*CASES["Real spine"])
    marks = (scans.clicks(truth, np.random.default_rng(101 + n)) for n in range(10))
    return np.array([scans.dice(from_strokes(ct, each, {}).labels, truth) for each in marks])


def narrow_joint(number):
    """The largest error of a ball's surface in its socket, from a label that is 1.5 mm out."""
    rng, centres = np.random.default_rng([100, number]), CENTRES - [[0, 0, 0], [0, 0, 7]]
    pixel, slices, marrow, gap, blur = rng.uniform(
        [0.55, 0.6, -80, 1.1, 1], [0.9, 1.1, 300, 2.5, 1.8]
    )
    cortex = rng.uniform(0.4, 1.5, 2)
    ct, truth = shells((slices, pixel, pixel), cortex, marrow, centres, number, gap, blur)
    rough = np.roll(truth * (truth <= 1 + number % 2), round(1.5 / pixel), axis=2)
    vertices = finish_bones(ct, rough).surfaces[1].vertices
    return np.abs(np.linalg.norm(vertices - centres[0], axis=1) - RADIUS).max()


def drawn(number):
    """A scan's kind, its surface errors, its Dice from clicks, and each result's verdict."""
    scan, rng = scans.draw_scan("fresh", number), np.random.default_rng(number)
    finished = finish_bones(scan.ct, scans.coarse(scan.labels, scan.ct.spacing))
    errors = [
        scans.surface_errors(finished.surfaces[label], true, scan.ct)
        for label, true in scan.surfaces.items()
    ]
    marks = scans.clicks(scan.every_bone, rng)
    marks[marks > scan.labels.max()] = 0
    results = [from_strokes(scan.ct, marks, {})]
    results += [from_rough_labels(scan.ct, scans.spoilt(scan, rng), {}) for _ in range(2)]
    judged = [(each.labels, each.doubts) for each in results]
    judged.append((finished.labels, list(find_faults(scan.ct, finished.labels, single=True))))
    verdicts = [scans.verdict(own, scan.labels, scan.ct.spacing, said) for own, said in judged]
    print(number, scan.joint, verdicts, file=sys.stderr)
    return scan.joint, scan.kernel, errors, verdicts


def main():
    scores = spine_clicks()
    print("Real spine from clicks:", listed(np.median(scores, 0)), f"least {scores.min():.2f}")
    print("Narrow joints with an error over 1 mm:", sum(narrow_joint(n) > 1 for n in range(40)))
    results = [drawn(number) for number in SCANS]
    rows = [
        (joint, kernel, f"{np.mean(errors):.2f}", f"{max(errors):.2f}", f"{verdicts[0][0]:.2f}")
        for joint, kernel, errors, verdicts in sorted(results, key=lambda each: each[:2])
    ]
    header = "Joint", "Scan", "Surface error, mm", "Worst bone", "Least Dice from clicks"
    table("bones-random", header, rows)
    results += [drawn(number) for number in MORE_SCANS]
    rows = scans.verdict_rows([each for *_, verdicts in results for each in verdicts])
    table("bones-checks", scans.VERDICT_HEADER, rows)
    rows = [row for name, files in CASES.items() for row in shared_rows(name, *files)]
    table("bones-shared", ("CT", "From", "Dice of each label", "Doubted", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
