"""What learning and segmenting cost on small and large inputs, each in a process of its own."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from osteoshape.io.shipped import shipped_knee, shipped_person
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.common import command_cost, table
from Testing.GibbsShapePrior.discs import dice

LARGE, SPACING = (800, 512, 512), (0.7, 0.7, 0.6)
KNEE, LEGS = "a CT of 14 million voxels", "a 512 × 512 × 800 CT of both legs"


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = sitk.GetImageFromArray(pixels)
    image.SetSpacing(SPACING)
    sitk.WriteImage(image, path)


def both_legs(knee, outside):
    """A knee beside its mirror image, with the shafts drawn out straight."""
    pair = np.concatenate([knee[..., ::-1], knee], axis=2)
    along, *across = [
        ((n - m) // 2, (n - m + 1) // 2) for n, m in zip(LARGE, pair.shape, strict=True)
    ]
    return np.pad(
        np.pad(pair, [(0, 0), *across], constant_values=outside), [along, (0, 0), (0, 0)], "edge"
    )


def write_inputs(folder):
    for seed, (name, bones) in enumerate([("example", shipped_person(0)), ("new", shipped_knee())]):
        rng = np.random.default_rng(seed)
        ct, labels = KneePhantom(bones, "left", rng).scan(np.array(SPACING), rng)
        large = both_legs(ct.voxels, -1000)
        large += rng.normal(0, 10, LARGE[1:]).astype(np.int16)
        for size, pair in (
            ("knee", (ct.voxels, labels.voxels)),
            ("legs", (large, both_legs(labels.voxels, 0))),
        ):
            for kind, pixels in zip(("images", "labels"), pair, strict=True):
                save(folder / size / kind / f"{name}.nrrd", pixels)


def least_dice(*paths):
    found, truth = (sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in paths)
    return f"{min(dice(found == v, truth == v) for v in range(1, truth.max() + 1)):.3f}"


def line(what, given, cost, score=""):
    return f"`prior {what}`", given, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", score


def learn(folder, name, given):
    labels = folder / "labels" / name
    cost = command_cost(
        "prior", "learn", labels, "--images", folder / "images", "-o", folder / "p.npz"
    )
    return line("learn", given, cost)


def segment(folder, name, given):
    image, found = folder / "images" / name, folder / name
    cost = command_cost("prior", "segment", folder / "p.npz", image, "-o", found)
    score = least_dice(found, folder / "labels" / name)
    return line("segment", given, cost, score)


def measure(home):
    for name, given in ("knee", KNEE), ("legs", LEGS):
        yield learn(home / name, "example.nrrd", given)
        yield segment(home / name, "new.nrrd", given)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        write_inputs(Path(name))
        header = "Command", "Input", "Seconds", "Peak MB", "Least Dice"
        table("segmentation-speed", header, measure(Path(name)))
