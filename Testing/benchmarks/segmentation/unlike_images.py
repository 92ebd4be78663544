"""What segmenting and re-learning make of images that are unlike the examples.

The checks' limits were chosen with the examples and the test images the other way round.
"""

import numpy as np
from scipy import ndimage

from osteoshape.errors import InputError
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.io.images.volumes import read_volume
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.relearn import relearn_appearance
from osteoshape.segmentation.learnt.training.train import learn_prior
from osteoshape.segmentation.picture import Picture
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.segmentation.own_priors import dice, nuclei, simulated

WRONG_BELOW = 0.7
VOXEL = (1.2, 1.2, 1.2)


def vertebra(name, label):
    folder = data_folder() / "images" / "vertebrae"
    kind = {"ct": "ct", "mri": "T2w"}[name]
    image = read_volume(folder / f"sub-{name}_label-{label}_{kind}.nii.gz")
    labels = read_volume(folder / f"sub-{name}_seg-vert_label-{label}_msk.nii.gz").voxels
    picture = Picture.of_volume(image)
    return picture.upright(), picture.to_upright((labels > 0) & (labels < 100)).astype(np.uint8)


def knee_cases():
    image, labels = simulated("z027", VOXEL)
    ct = image.pixels

    def changed(change):
        return Picture(change(ct), VOXEL), change(labels)

    def turned(degrees):
        return changed(lambda a: ndimage.rotate(a, degrees, (1, 2), False, order=0, mode="nearest"))

    yield "Like the example", image, labels
    yield "The other leg", *changed(lambda a: a[..., ::-1])
    yield "Both legs", *changed(lambda a: np.concatenate([a[..., ::-1], a], axis=2))
    yield "Slices of 3.6 mm", Picture(ct[::3], (3.6, 1.2, 1.2)), labels[::3]
    yield "Turned by 20°", *turned(20)
    yield "Turned by 60°", *turned(60)
    yield "Upside down", *changed(lambda a: a[::-1, :, ::-1])
    yield "Voxels said to be half their size", Picture(ct, (0.6,) * 3), labels
    yield "Grey values + 1024", Picture(ct + 1024, VOXEL), labels
    yield "Grey values halved", Picture(ct / 2, VOXEL), labels
    yield "Negative", Picture(-ct, VOXEL), labels
    for title, case in ("A real CT of the spine", ("ct", 22)), ("A real MR of it", ("mri", 6)):
        other, truth = vertebra(*case)
        yield title, other, 0 * truth


def least_dice(found, truth):
    return min(dice(found == value, truth == value) for value in np.union1d(found, truth)[1:])


def verdict(found):
    return "doubtful" if found.doubts else "mirrored" if found.mirrored else "segmented"


def volume_rows():
    example, labels = simulated("z013", VOXEL)
    prior = learn_prior([labels], [example])
    for title, image, truth in knee_cases():
        found = segment(prior, image, SegmentOptions(finish=False))
        yield "A left knee", title, f"{least_dice(found.labels, truth):.2f}", verdict(found)
    image, truth = vertebra("ct", 22)
    left, right = np.array_split(np.arange(image.shape[2]), 2)
    prior = learn_prior([truth[..., left]], [Picture(image.pixels[..., left], image.spacing)])
    half = Picture(image.pixels[..., right[::-1]], image.spacing), truth[..., right[::-1]]
    for title, (image, truth) in ("Its other half, mirrored", half), ("The MR", vertebra("mri", 6)):
        found = segment(prior, image, SegmentOptions(finish=False))
        yield "Half the real CT", title, f"{least_dice(found.labels, truth):.2f}", verdict(found)


def nuclei_cases():
    clean = list(nuclei("clean"))[:36:2]

    def changed(change):
        return [(Picture(change(image.pixels), (1, 1)), mask) for image, mask in clean[::2]]

    def lit(pixels):
        return pixels + np.linspace(0, np.percentile(pixels, 99), pixels.shape[1])

    yield "Like the examples", clean
    yield "Negative", changed(np.invert)
    yield "Unevenly lit", changed(lit)
    yield "Grey values squared", changed(lambda pixels: pixels**2.0)
    yield "Noisy", list(nuclei("noisy"))[:36:4]
    yield "With bright lines", list(nuclei("lines"))[:36:4]
    slices = [vertebra(*case)[0].pixels[20:60:8] for case in (("ct", 22), ("mri", 6))]
    zoomed = [ndimage.zoom(each, 3, order=1) for stack in slices for each in stack]
    yield "Slices of the spine", [(Picture(each, (1, 1)), 0 * each) for each in zoomed]


def outcome(prior, image, mask):
    """The Dice, whether it was doubted, and the Dice after re-learning unless that refused."""
    found = segment(prior, image)
    try:
        after = dice(segment(relearn_appearance(prior, image), image).labels > 0, mask > 0)
    except InputError:
        after = np.nan
    return dice(found.labels > 0, mask > 0), bool(found.doubts), after


def nuclei_rows():
    images, masks = zip(*list(nuclei("clean"))[1::2], strict=True)
    prior = learn_prior(masks, images)
    for title, cases in nuclei_cases():
        before, doubted, after = np.transpose([outcome(prior, *case) for case in cases])
        wrong, kept = before < WRONG_BELOW, ~np.isnan(after)
        counts = [f"{doubted[each].sum():.0f} of {each.sum()}" for each in (wrong, ~wrong)]
        change = f", {before[kept].mean():.2f} to {after[kept].mean():.2f}" if kept.any() else ""
        yield title, f"{before.mean():.2f}", *counts, f"{kept.sum()}{change}", sum(after < before)


if __name__ == "__main__":
    table("unlike-volumes", ["Example", "Image", "Least Dice", "Reported as"], list(volume_rows()))
    header = ["Images", "Dice", "Wrong ones doubted", "Others doubted", "Re-learnt", "Made worse"]
    table("unlike-nuclei", header, list(nuclei_rows()))
