"""The knee prior on a real CT and on simulated ones of other people, in tracking, and its cost."""

import shutil
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import osteoshape
from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.rigid import pose_error, transform_points
from osteoshape.geometry.simplify import vertex_normals
from osteoshape.geometry.volume import Volume
from osteoshape.io.images.volumes import read_volume
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.segmentation.knee.prior import BONES
from osteoshape.segmentation.picture import Picture
from osteoshape.simulation.bone_tissue import Makeup
from Testing.benchmarks.common import command_cost, data_folder, table
from Testing.benchmarks.segmentation.bone_scans import VERDICT_HEADER, verdict, verdict_rows
from Testing.benchmarks.segmentation.random_knees import draw_knee
from Testing.benchmarks.segmentation.whole_legs import draw_leg
from Testing.support.knee_scans import dice, mirror, pair, scan

HEADER = [
    "CT",
    "Found",
    "Dice: femur, tibia, patella, fibula",
    "Mean surface error (mm)",
    "Error of the gap (mm): tibia, patella",
]
GAP_HEADER = "Slices", "Noted as hidden", "Gaps", "Within 0.4 mm", "Median error, mm", "Largest"
WHOLE_LEGS, RANDOM_KNEES = 12, 60
SIMULATED = {
    "Sharp kernel, 0.5 × 0.5 × 0.6 mm, noise of 80 HU": (
        "right",
        {"spacing": (0.5, 0.5, 0.6), "blur": 0.6, "sharpening": 1.5, "noise": 80},
    ),
    "Soft kernel, 0.9 × 0.9 × 1 mm": ("left", {"spacing": (0.9, 0.9, 1), "blur": 1}),
    "Slices of 3 mm": ("right", {"spacing": (0.7, 0.7, 3)}),
    "In a cast, rolled by 40°": ("left", {"cast": True, "turn": (5, -5, 40)}),
    "Bent by 70°": ("right", {"flexion": 70, "turn": (0, 10, -20)}),
    "Cancellous bone of 30 HU, half the cortex": ("left", {"makeup": Makeup(1200, 30, 60, 0.5)}),
}


def leg(person, side):
    folder = data_folder() / "bones" / "vsd-lower-limb"
    return {n: read_mesh(folder / f"{person}_{n.title()}_{side[0].upper()}.ply") for n in BONES}


def surface_error(found, truth, label):
    """The mean distance between the labels' surfaces, both ways, but for the scan's cut ends."""
    meshes = [label_surface(Volume(each == label, truth.affine)) for each in (found, truth.voxels)]
    errors = []
    for mesh, other in meshes, meshes[::-1]:
        indices = transform_points(np.linalg.inv(truth.affine), mesh.vertices[::7])
        within = ((indices > 2) & (indices < np.subtract(found.shape[::-1], 3))).all(axis=1)
        points = mesh.vertices[::7][within]
        distances, nearest = KDTree(other.vertices).query(points)
        across = np.vecdot(points - other.vertices[nearest], vertex_normals(other)[nearest])
        errors.append(np.maximum(np.abs(across), distances - 1).mean())
    return np.mean(errors)


def segmented(ct):
    """The labels, and what the result says of itself."""
    try:
        found = osteoshape.segment("shipped:knee", Picture.of_volume(ct))
    except InputError:
        return np.zeros(ct.voxels.shape, np.uint8), "refused"
    print(found.remark, file=sys.stderr)
    said = [knee.side for knee in found.knees] + ["doubtful"] * bool(found.doubts)
    return found.labels, ", ".join(said + ["hidden gap"] * any(hidden_gaps(found)))


def hidden_gaps(found):
    """Whether the result says that it cannot show the tibia's gap, and the patella's."""
    noted = [bones for knee in found.knees for bones in knee.notes.values()]
    return [["femur", bone] in noted for bone in ("tibia", "patella")]


def row(title, labels, said, truth, surfaces=True):
    scores = dice(labels, truth.voxels)
    listed = ", ".join(f"{scores[n]:.3f}" if n in scores else "–" for n in range(1, 5))
    errors = [f"{surface_error(labels, truth, n):.2f}" for n in scores if surfaces and scores[n]]
    print(title, said, listed, errors, file=sys.stderr)
    if not surfaces:
        return [title, said, listed]
    own, true = (joint_gaps(each, truth.affine) for each in (labels, truth.voxels))
    return [title, said, listed, ", ".join(errors), "{:+.2f}, {:+.2f}".format(*own - true)]


def joint_gaps(labels, affine):
    """The least distances of the tibia and of the patella from the femur."""
    femur, *others = (label_surface(Volume(labels == n, affine)).vertices for n in (1, 2, 3))
    tree = KDTree(femur)
    return np.array([tree.query(each, distance_upper_bound=10)[0].min() for each in others])


def tilted(volume, degrees, order):
    turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    middle = np.array(volume.voxels.shape) / 2
    voxels = ndimage.affine_transform(
        volume.voxels, turn, middle - turn @ middle, order=order, mode="nearest"
    )
    return Volume(voxels, volume.affine)


def real_rows():
    folder = data_folder() / "images" / "visible-human-legs"
    ct, truth, both = (
        read_volume(folder / f"{name}.nrrd")
        for name in ("left-knee", "left-knee-labels", "both-legs")
    )
    units = ct.voxels.astype(np.float32)
    sharp = 2.5 * units - 1.5 * ndimage.gaussian_filter(units, 1)
    noise = np.random.default_rng(0).normal(0, 50, units.shape)
    turn = (25, 10, -12)
    cases = {
        "The left knee": (ct, truth),
        "Mirrored": (mirror(ct), mirror(truth)),
        "Tilted by 29°": (tilted(ct, turn, 1), tilted(truth, turn, 0)),
        "Sharpened": (Volume(sharp, ct.affine), truth),
        "With noise of 50 HU": (Volume(units + noise, ct.affine), truth),
        "All four": (
            tilted(mirror(Volume(sharp + noise, ct.affine)), turn, 1),
            tilted(mirror(truth), turn, 0),
        ),
    }
    for title, (image, labels) in cases.items():
        yield row(title, *segmented(image), labels, surfaces=False)
    labels, said = segmented(both)
    first = np.rint(np.linalg.solve(both.affine, ct.affine[:, 3])[2::-1]).astype(int)
    box = tuple(map(slice, first, first + ct.voxels.shape))
    yield row("Both legs, scored on the left knee", labels[box], said, truth, surfaces=False)


def simulated_rows():
    for name in "gait", "knee-simulated":
        ct, truth = (
            read_volume(data_folder() / "xray" / name / f"{n}.nrrd") for n in ("ct", "bones")
        )
        yield row(f"`xray/{name}`", *segmented(ct), truth)
    for seed, (title, (side, settings)) in enumerate(SIMULATED.items()):
        ct, truth = scan(leg("z027", side), side, seed=seed, **settings)
        yield row(f"{title} ({side})", *segmented(ct), truth)


@cache
def random_knee(number):
    """Its verdict, and for each gap: its error, whether it is noted, whether slices are thin."""
    ct, truth = draw_knee("fresh", number)
    picture = Picture.of_volume(ct)
    found = osteoshape.segment("shipped:knee", picture)
    errors = joint_gaps(found.labels, ct.affine) - joint_gaps(truth.voxels, ct.affine)
    judged = verdict(found.labels, truth.voxels, picture.spacing, found.doubts)
    print(number, judged, errors, found.remark, file=sys.stderr)
    return judged, np.transpose([np.abs(errors), hidden_gaps(found), [ct.affine[2, 2] < 1.5] * 2])


def check_rows():
    yield from verdict_rows([random_knee(number)[0] for number in range(RANDOM_KNEES)])


def gap_rows():
    errors, noted, thin = np.concatenate([random_knee(n)[1] for n in range(RANDOM_KNEES)]).T
    for title, slices in ("0.6 to 1.25 mm", thin == 1), ("1.5 to 3 mm", thin == 0):
        for said, chosen in ("no", slices & (noted == 0)), ("yes", slices & (noted == 1)):
            if len(own := errors[chosen]):
                yield (
                    title,
                    said,
                    len(own),
                    sum(own <= 0.4),
                    f"{np.median(own):.2f}",
                    f"{own.max():.2f}",
                )


def whole_leg_rows():
    """A bone of which the scan holds under 1 cm³ is not scored."""
    results = {"ankle": [], "hip": []}
    for number in range(WHOLE_LEGS):
        ct, truth, side, joint = draw_leg("fresh", number)
        labels, said = segmented(ct)
        volumes = np.bincount(truth.voxels.ravel()) * np.linalg.det(ct.affine)
        scores = {n: score for n, score in dice(labels, truth.voxels).items() if volumes[n] > 1000}
        print(joint, scores, file=sys.stderr)
        least = [scores.get(n, np.nan) for n in range(1, 5)]
        results[joint].append([said.startswith(side), "doubtful" in said, *least])
    for joint, figures in results.items():
        sided, doubted, *scores = np.transpose(figures)
        listed = ", ".join(f"{np.nanmin(each):.3f}" for each in scores)
        yield [f"To the {joint}", len(sided), int(sided.sum()), listed, int(doubted.sum())]


def tracking_rows(home):
    """A trial as it is, and without its models."""
    shutil.copytree(data_folder() / "xray" / "gait", home / "gait", copy_function=shutil.copyfile)
    given = home / "gait" / "late-view" / "trial.toml"
    given.parent.chmod(0o755)
    lines = given.read_text("utf-8").splitlines()
    bare = given.with_name("bare.toml")
    bare.write_text("\n".join(n for n in lines if not n.startswith(("model", "label"))), "utf-8")
    trials = [osteoshape.read_trial(path) for path in (given, bare)]
    true, own = ({(f.bone, f.frame): f for f in osteoshape.track(t).fits} for t in trials)
    for bone in trials[0].bones[1:]:
        errors = []
        for frame in range(trials[0].frame_count):
            fits = [[each["femur", frame], each[bone.name, frame]] for each in (true, own)]
            if all(fit.pose is not None for each in fits for fit in each):
                joints = [np.linalg.inv(femur.pose) @ other.pose for femur, other in fits]
                errors.append(pose_error(*joints, bone.mesh.centre))
        figures = ("{:.2f} mm, {:.2f}°".format(*f(errors, axis=0)) for f in (np.median, np.max))
        yield [f"{bone.name} on femur", *figures]


def cost_rows(home):
    spacing, box = (0.78, 0.78, 1), ((-99.4, -199.2, -199.5), (99.4, 199.2, 199.5))
    ct, truth = map(pair, scan(leg("z027", "left"), spacing=spacing, box=box))
    image = sitk.GetImageFromArray(ct.voxels)
    image.SetSpacing(spacing)
    sitk.WriteImage(image, home / "legs.nrrd")
    cost = command_cost(
        "prior", "segment", "shipped:knee", home / "legs.nrrd", "-o", home / "b.nrrd"
    )
    scores = dice(read_volume(home / "b.nrrd").voxels, truth.voxels)
    size = " × ".join(map(str, image.GetSize()))
    yield [size, f"{cost.cpu_seconds:.1f}", f"{cost.megabytes:.0f}", f"{min(scores.values()):.3f}"]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        legs = ["From the knee", "Scans", "Rightly sided", f"Least {HEADER[2]}", "Doubted"]
        tables = {
            "real": (HEADER[:3], real_rows()),
            "simulated": (HEADER, simulated_rows()),
            "gaps": (GAP_HEADER, gap_rows()),
            "checks": (VERDICT_HEADER, check_rows()),
            "whole-legs": (legs, whole_leg_rows()),
            "tracking": (["Joint", "Median difference", "Largest"], tracking_rows(Path(folder))),
            "cost": (
                ["Both legs", "CPU seconds", "Peak MB", "Least Dice"],
                cost_rows(Path(folder)),
            ),
        }
        for name in sys.argv[1:] or tables:
            table(f"knee-prior-{name}", *tables[name])
