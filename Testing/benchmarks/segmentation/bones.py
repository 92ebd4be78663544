"""Bones from strokes, the finish, and the checks: on the shared CTs and on fresh random ones."""

import time

import numpy as np

from osteoshape.io.images.rasters import read_raster
from osteoshape.segmentation.bones import from_rough_labels, from_strokes
from osteoshape.segmentation.checks.bones import find_faults
from osteoshape.segmentation.surfaces.finish import finish_bones
from osteoshape.workflows.priors.inputs import label_array
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.segmentation import bone_scans as scans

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
SCANS = 12


def listed(scores):
    return ", ".join(f"{score:.3f}" for score in scores)


def shared_rows(name, folder, *files):
    folder = data_folder() / folder
    ct, labels = (read_raster(folder / file).picture for file in files)
    truth = np.searchsorted(np.union1d(labels.pixels, 0), labels.pixels).astype(np.uint8)
    marks = scans.strokes(truth, 10 if "spine" in name else 25)
    if (given := folder / "scribbles.nrrd").exists():
        marks = label_array(read_raster(given).picture.pixels.astype(np.int8), 9)
    runs = {
        "Strokes": (from_strokes, marks),
        "One click in each bone": (from_strokes, scans.clicks(truth, np.random.default_rng(0))),
        "Labels in 3 mm blocks": (from_rough_labels, scans.coarse(truth, ct.spacing)),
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
    verdicts = [(scans.dice(each.labels, scan.labels).min(), bool(each.doubts)) for each in results]
    doubted = any(find_faults(scan.ct, finished.labels, single=True))
    verdicts.append((scans.dice(finished.labels, scan.labels).min(), doubted))
    return scan.joint, scan.kernel, errors, verdicts


def main():
    results = [drawn(number) for number in range(SCANS)]
    rows = [
        (joint, kernel, f"{np.mean(errors):.2f}", f"{max(errors):.2f}", f"{verdicts[0][0]:.2f}")
        for joint, kernel, errors, verdicts in sorted(results, key=lambda each: each[:2])
    ]
    header = "Joint", "Scan", "Surface error, mm", "Worst bone", "Least Dice from clicks"
    table("bones-random", header, rows)
    least, doubted = np.transpose([each for *_, verdicts in results for each in verdicts])
    bands = {"Under 0.9": least < 0.9, "0.9 to 0.95": abs(least - 0.925) <= 0.025}
    bands["Over 0.95"] = least > 0.95
    rows = [(name, band.sum(), int(doubted[band].sum())) for name, band in bands.items()]
    table("bones-checks", ("Least Dice", "Results", "Doubted"), rows)
    rows = [row for name, files in CASES.items() for row in shared_rows(name, *files)]
    table("bones-shared", ("CT", "From", "Dice of each label", "Doubted", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
