"""What learning and segmenting cost on small and large inputs, each in a process of its own."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk
from PIL import Image

from osteoshape.io.shipped import shipped_knee, shipped_person
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.common import command_cost, python_cost, table
from Testing.GibbsShapePrior.discs import dice, discs

LARGE, SPACING = (800, 512, 512), (0.7, 0.7, 0.6)
HEADER = ["What", "Interface", "Input", "Seconds", "Peak MB", "Reading alone (s)", "Least Dice"]
KNEE, LEGS = "a CT of 14 million voxels", "a 512 × 512 × 800 CT of both legs"
READ = "import sys, SimpleITK as s; all(s.ReadImage(name) for name in sys.argv[1:])"


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    if pixels.ndim == 2:
        Image.fromarray(pixels).save(path, compress_level=1)
    else:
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
    sets = {"small": (2, (4, 3), 256), "wide": (2, (32, 22), 2048), "many": (100, (4, 3), 256)}
    for size, (count, repeats, side) in sets.items():
        for seed in range(count):
            for kind, pixels in zip(("images", "labels"), discs(seed), strict=True):
                save(folder / size / kind / f"{seed}.png", np.tile(pixels, repeats)[:side, :side])


def least_dice(*paths):
    found, truth = (sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in paths)
    return f"{min(dice(found == v, truth == v) for v in range(1, truth.max() + 1)):.3f}"


def line(what, interface, given, cost, read=(), score=""):
    floor = f"{python_cost('-c', READ, *read).seconds:.1f}" if read else ""
    return [what, interface, given, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", floor, score]


def learn(folder, name, given):
    labels = folder / "labels" / name
    cost = command_cost(
        "prior", "learn", labels, "--images", folder / "images", "-o", folder / "p.npz"
    )
    return line("Learn", "Command", given, cost, sorted(folder.glob(f"*/{name or '*.png'}")))


def segment(taught, folder, name, given):
    image, found = folder / "images" / name, folder / name
    cost = command_cost("prior", "segment", taught / "p.npz", image, "-o", found)
    score = least_dice(found, folder / "labels" / name)
    return line("Segment", "Command", given, cost, [image], score)


def measure(home):
    knee, legs, small, wide, many = (home / n for n in ("knee", "legs", "small", "wide", "many"))
    yield learn(small, "0.png", "a 256² picture")
    yield learn(wide, "0.png", "a 2048² picture")
    yield learn(many, "", "100 pictures of 256²")
    yield learn(knee, "example.nrrd", KNEE)
    yield learn(legs, "example.nrrd", LEGS)
    yield segment(small, small, "1.png", "a 256² picture")
    yield segment(wide, wide, "1.png", "a 2048² picture")
    cost = command_cost("prior", "segment", many / "p.npz", many / "images", "-o", many / "found")
    yield line("Segment", "Command", "100 pictures of 256²", cost, sorted(many.glob("images/*")))
    yield segment(knee, knee, "new.nrrd", KNEE)
    yield segment(legs, legs, "new.nrrd", LEGS)
    inside = (
        "-m",
        "Testing.benchmarks.speed.segmentation_scale",
        legs / "images/new.nrrd",
        knee / "p.npz",
    )
    yield line("Load and segment", "Logic", LEGS, python_cost(*inside))


def segment_in_a_scene(image, prior):
    from GibbsShapePriorLib import GibbsShapePriorLogic

    from Testing.support.mrml import Session

    session = Session(image.parent / "cache")
    logic = GibbsShapePriorLogic(session.scene)
    logic.setImage(session.load_volume(image))
    logic.loadPrior(prior)
    logic.segment()


if __name__ == "__main__":
    if sys.argv[1:]:
        segment_in_a_scene(*map(Path, sys.argv[1:]))
    else:
        with TemporaryDirectory() as name:
            write_inputs(Path(name))
            table("segmentation-speed", HEADER, list(measure(Path(name))))
