"""Random CTs of joints with their true surfaces, and the rough labels and strokes of a user."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from osteoshape.geometry.mesh import Mesh
from osteoshape.segmentation.picture import Picture
from osteoshape.simulation.bone_tissue import Makeup, trabecular_texture
from osteoshape.simulation.flesh import Flesh
from osteoshape.simulation.phantom import Phantom, Scanner
from Testing.benchmarks.tracking.corpus_draws import DRAWS, draw_skeletons

JOINTS = "knee", "ankle", "knee", "spine", "knee", "hip"
KERNELS = "soft", "sharp", "soft", "thick", "sharp"
FAULTS = "cut", "leak", "slab", "neighbour"
VERDICT_HEADER = "Least Dice", "Results", "Doubted"
_LUMP_MM = 4


@dataclass(frozen=True)
class Scan:
    """`surfaces` are those of the bones to segment, in mm along the array's axes."""

    joint: str
    kernel: str
    ct: Picture
    labels: np.ndarray
    surfaces: dict
    every_bone: np.ndarray


def draw_scan(name, number):
    """The cortex is 0.3 to 0.8 mm thick at the joints, and fades in patches."""
    rng = np.random.default_rng([DRAWS[name].seed, 7, number])
    joint, kernel = JOINTS[number % len(JOINTS)], KERNELS[number % len(KERNELS)]
    _, skeleton, _ = draw_skeletons(DRAWS[name], joint, None, rng)
    makeup = Makeup(*rng.uniform([1100, 100, 60, 0.5], [1800, 320, 140, 1.4]))
    phantom = Phantom(skeleton.surfaces, Flesh(skeleton.cones), trabecular_texture(rng), makeup)
    pixel, slices = rng.uniform([0.55, 0.6], [0.95, 1])
    spacing = np.array([pixel, pixel, rng.uniform(1.5, 2.5) if kernel == "thick" else slices])
    scanner = Scanner(rng.uniform(0.5, 1), 0)
    ct, labels = phantom.scan(spacing, rng, skeleton.ct_box, scanner)
    units = ct.voxels.astype(np.float32)
    patches = ndimage.gaussian_filter(rng.standard_normal(np.array(units.shape) // 8 + 1), 1)
    fading = (
        np.clip(1 + 0.2 * patches / patches.std(), 0.45, 1).repeat(8, 0).repeat(8, 1).repeat(8, 2)
    )
    units -= (units - 50).clip(0) * (1 - fading[tuple(map(slice, units.shape))])
    units += rng.uniform(8, 25) * rng.standard_normal(units.shape, np.float32)
    if kernel == "sharp":
        units += 1.5 * (units - ndimage.gaussian_filter(units, (0, 1, 1)))
    wanted = range(1, 1 + (4 if joint == "knee" else len(skeleton.tracked)))
    surfaces = {
        label: Mesh((mesh.vertices - ct.affine[:3, 3])[:, ::-1], mesh.faces)
        for label, mesh in zip(wanted, skeleton.surfaces.values(), strict=False)
    }
    picture = Picture(units.astype(np.int16), tuple(spacing[::-1]))
    return Scan(
        joint,
        kernel,
        picture,
        labels.voxels * (labels.voxels <= wanted[-1]),
        surfaces,
        labels.voxels,
    )


def coarse(labels, spacing, mm=3):
    """Labels in blocks, and half a block out of place."""
    blocks = np.maximum(np.rint(mm / np.array(spacing)), 1).astype(int)
    return labels[
        np.ix_(*(np.arange(n) // k * k for n, k in zip(labels.shape, blocks, strict=True)))
    ]


def dice(found, truth):
    """For each label of `truth`."""
    count, either = int(max(found.max(), truth.max())) + 1, (found > 0) | (truth > 0)
    pairs = np.bincount(found[either].astype(int) * count + truth[either], minlength=count**2)
    pairs = pairs.reshape(count, count)
    return (2 * pairs.diagonal() / (pairs.sum(0) + pairs.sum(1)).clip(1))[1 : truth.max() + 1]


def verdict(found, truth, spacing, doubts):
    """The least Dice, whether a whole lump is wrongly labelled, and whether it is doubted."""
    lump = np.rint(_LUMP_MM / np.array(spacing)).astype(int).clip(2)
    return (
        dice(found, truth).min(),
        ndimage.minimum_filter(found != truth, lump).any(),
        bool(doubts),
    )


def verdict_rows(verdicts):
    least, lumpy, doubted = np.transpose(verdicts)
    bands = {
        "Under 0.9": least < 0.9,
        "0.9 to 0.95": abs(least - 0.925) <= 0.025,
        "Over 0.95": least > 0.95,
        f"Over 0.95, with no wrong lump {_LUMP_MM} mm thick": (least > 0.95) & (lumpy == 0),
    }
    return [(name, band.sum(), int(doubted[band].sum())) for name, band in bands.items()]


def surface_errors(found, true, ct):
    """The mean distance between two surfaces within the scan, taken both ways."""
    return np.mean([_distances(a, b, ct).mean() for a, b in ((found, true), (true, found))])


def _distances(mesh, other, ct):
    ends = np.multiply(np.subtract(ct.shape, 1), ct.spacing)
    points = mesh.vertices[((mesh.vertices > 0) & (mesh.vertices < ends)).all(axis=1)][::5]
    corners = other.vertices[other.faces]
    far, nearest = KDTree(corners.mean(axis=1)).query(points)
    a, b, c = corners[nearest].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    heights = np.abs(((points - a) * normals).sum(axis=1)) / (
        np.linalg.norm(normals, axis=1) + 1e-12
    )
    return np.maximum(heights, far - np.linalg.norm(a - (a + b + c) / 3, axis=1))


def clicks(labels, rng):
    """One voxel somewhere in the inner part of each bone, and -1 elsewhere."""
    marks = np.full(labels.shape, -1, np.int8)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        depths = ndimage.distance_transform_cdt(np.pad(labels[box or ()] == label, 1))
        depths = depths[1:-1, 1:-1, 1:-1]
        bones, _ = ndimage.label(depths > 1)  # One label may hold all the tarsals.
        for bone in np.flatnonzero(np.bincount(bones.ravel()) > 200)[1:]:
            own = depths * (bones == bone)
            marks[box][tuple(rng.choice(np.argwhere(own > own.max() / 2)))] = label
    return marks


def strokes(labels, every=25):
    """On every 25th slice and two upright ones, each bone's inside and a ring around them all."""
    marks = np.full(labels.shape, -1, np.int8)
    planes = [np.s_[k] for k in range(10, len(labels), every)]
    for plane in planes + [np.s_[:, :, n * labels.shape[2] // 3] for n in (1, 2)]:
        cut = labels[plane]
        inner = ndimage.minimum_filter(cut, 7) == ndimage.maximum_filter(cut, 7)
        ring = inner & ndimage.maximum_filter(cut > 0, 13)
        marks[plane][ring] = cut[ring]
    return marks


def watershed(ct, marks):
    """The plain rival: SimpleITK's watershed of the gradient, from the same marks."""
    image = sitk.GetImageFromArray(ct.pixels.astype(np.float32))
    image.SetSpacing(ct.spacing[::-1])
    gradient = sitk.GradientMagnitudeRecursiveGaussian(image, 1.0)
    seeds = sitk.GetImageFromArray((marks + 1).astype(np.uint8))
    seeds.CopyInformation(image)
    return (
        sitk.GetArrayFromImage(sitk.MorphologicalWatershedFromMarkers(gradient, seeds, False)) - 1
    )


def spoilt(scan, rng):
    """Coarse labels, in which one bone is cut, leaks, or takes some or all of a neighbour."""
    labels, spacing = coarse(scan.labels, scan.ct.spacing), scan.ct.spacing
    label, fault = rng.choice(list(scan.surfaces)), rng.choice(FAULTS)
    own = np.argwhere(labels == label)[::7] * spacing
    grid = np.ogrid[
        tuple(slice(0, n * mm, mm) for n, mm in zip(labels.shape, spacing, strict=True))
    ]
    grid = [each[tuple(map(slice, labels.shape))] for each in grid]
    others = np.argwhere((scan.every_bone > 0) & (scan.every_bone != label))[::29]
    joint = others[KDTree(own).query(others * spacing)[0].argmin()]
    way = rng.normal(size=3)
    size = np.cbrt(7 * len(own) * np.prod(spacing)) * rng.uniform(0.2, 0.7)
    centre = own[np.argmax(own @ way)] if fault == "leak" else joint * spacing
    ball = sum((each - c) ** 2 for each, c in zip(grid, centre, strict=True)) < size**2
    if fault == "cut":
        beyond = sum(map(np.multiply, grid, way)) > np.quantile(own @ way, rng.uniform(0.6, 0.95))
        labels[beyond & (labels == label)] = 0
    elif fault == "leak":
        labels[ball & (labels == 0)] = label
    elif fault == "slab":
        labels[ball & (scan.every_bone > 0)] = label
    else:
        labels[scan.every_bone == scan.every_bone[tuple(joint)]] = label
    return labels
