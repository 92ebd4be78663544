"""What a shape study needs: its specimens kept, local differences found, and landmarks carried."""

import csv
from dataclasses import replace
from itertools import compress

import numpy as np

from osteoshape import ComponentOptions, carry_landmarks, project_specimens, read_specimens
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import vertex_normals
from osteoshape.io.meshes.specimens import read_surfaces
from osteoshape.io.output.shape_meshes import as_they_lay
from osteoshape.shapes.correspondence.surfaces.topology import vertex_areas
from osteoshape.shapes.decompose import decompose
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.options import DesignOptions
from osteoshape.shapes.procrustes import generalised_procrustes
from osteoshape.shapes.screening.repair import with_specimens
from osteoshape.shapes.statistics.design import find_designs
from osteoshape.shapes.statistics.effect_maps import effect_maps
from osteoshape.shapes.statistics.group_tests import compare_groups
from osteoshape.shapes.statistics.linear_model import LinearModel
from osteoshape.shapes.statistics.pca import count_reaching, principal_axes, principal_model
from Testing.benchmarks.common import data_folder, table
from Testing.support.bones import cut, distances


def marks(file):
    """By specimen, an array (placings, landmarks, 3)."""
    found = {}
    with (data_folder() / "bones" / "tables" / file).open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows):
            point = [float(row[axis]) for axis in "xyz"]
            found.setdefault(row["specimen"], {}).setdefault(row["landmark"], []).append(point)
    return {
        name: np.swapaxes([each[key] for key in sorted(each)], 0, 1) for name, each in found.items()
    }


def rated_femurs():
    meshes = read_surfaces([data_folder() / "bones" / "vsd-femurs"])
    return {name: meshes[name] for name in marks("vsd-femurs-landmarks.csv")}


def smooth_femurs():
    known = np.load(data_folder() / "bones" / "llp26" / "femur_left.npz")
    points = known["training_shapes"].astype(float)
    return Ensemble([f"s{at}" for at in range(len(points))], points, faces=known["faces"])


def carried(ensemble, placings):
    """The mean error from all the other specimens, and from each one alone."""
    names = list(ensemble.names)
    truth = np.array([placings[name].mean(axis=0) for name in names])

    def errors(sources):
        placed = Ensemble(list(compress(names, sources)), truth[sources])
        found = carry_landmarks(ensemble, placed).landmarks.points
        return np.linalg.norm(found - truth, axis=2)[~sources].mean()

    each = np.eye(len(names), dtype=bool)
    return [f"{np.mean(list(map(errors, sources))):.2f} mm" for sources in (~each, each)]


def one_rater(placings, trials=4):
    """A single placing, against the mean of the other raters."""
    errors = []
    for each in placings.values():
        raters = each.reshape(-1, trials, *each.shape[1:])
        for at, own in enumerate(raters):
            errors.append(np.linalg.norm(own - np.delete(raters, at, 0).mean(axis=(0, 1)), axis=2))
    return f"{np.mean(errors):.2f} mm"


def landmarks(femurs, vertebrae):
    placings = marks("vsd-femurs-landmarks.csv")
    yield f"22 on {len(femurs.names)} femurs", *carried(femurs, placings), one_rater(placings)
    yield (
        f"10 on {len(vertebrae.names)} vertebrae",
        *carried(vertebrae, marks("verse-l1-landmarks.csv")),
        "–",
    )


def bump(mesh, centre, height=4):
    """Moves along the normals, with σ = 8 mm."""
    squares = np.sum((mesh.vertices - centre) ** 2, axis=1, keepdims=True)
    return height * np.exp(-squares / 128) * vertex_normals(mesh)


def design(ensemble, columns, **options):
    cells = {title: list(map(str, values)) for title, values in columns.items()}
    return find_designs(replace(ensemble, covariates=cells), DesignOptions(**options))[0][0]


def is_placed(ensemble, group, vertex):
    """For the local and the overall map, whether its peak is significant and within 20 mm."""
    aligned = generalised_procrustes(ensemble.points, True)
    model = LinearModel(design(ensemble, {"kind": group}, group="kind"))
    far = np.linalg.norm(aligned.mean(axis=0) - aligned.mean(axis=0)[vertex], axis=1)
    maps = effect_maps([model], aligned, ensemble.faces, 499, 0)
    return [each.corrected_p[each.peak] <= 0.05 and far[each.peak] < 20 for each in maps]


def bumps_on_points(ensemble, tries):
    rng, count = np.random.default_rng(1), len(ensemble.names)
    meshes = [Mesh(points, ensemble.faces) for points in ensemble.points]
    areas = vertex_areas(meshes[0])
    for vertex in rng.choice(len(areas), tries, p=areas / areas.sum()):
        group = rng.permutation(count) < count // 2
        points = [
            m.vertices + g * bump(m, m.vertices[vertex]) for m, g in zip(meshes, group, strict=True)
        ]
        yield is_placed(replace(ensemble, points=np.array(points)), group, vertex)


def bumps_on_meshes(femurs, meshes, tries):
    """Each bump is on its own half of the meshes, which are then put in correspondence anew."""
    rng, count = np.random.default_rng(2), len(meshes)
    sites = []
    for vertex in rng.permutation(femurs.points.shape[1]):
        gaps = np.linalg.norm(femurs.points[0, sites] - femurs.points[0, vertex], axis=1)
        sites += [vertex] * bool(len(sites) < tries and (gaps > 45).all())
    groups = np.array([rng.permutation(count) < count // 2 for _ in sites])
    bumped, centres = {}, [fit.vertices[sites] for fit in as_they_lay(femurs)]
    for (name, mesh), places, has in zip(meshes.items(), centres, groups.T, strict=True):
        bumped[name] = Mesh(mesh.vertices + sum(bump(mesh, at) for at in places[has]), mesh.faces)
    again = read_specimens(bumped)
    fits = list(as_they_lay(again))
    for at, group in enumerate(groups):
        plain = group.argmin()
        yield is_placed(
            again, group, np.linalg.norm(fits[plain].vertices - centres[plain][at], axis=1).argmin()
        )


def power(femurs, meshes):
    cases = {
        "13 of 26 smooth femurs": bumps_on_points(smooth_femurs(), 60),
        "9 of 19 CT femurs": bumps_on_points(femurs, 30),
        "9 of 19 CT femurs, before correspondence": bumps_on_meshes(femurs, meshes, 10),
    }
    for title, tries in cases.items():
        found = np.array(list(tries))
        yield title, *(f"{each} of {len(found)}" for each in found.sum(axis=0))


def false_findings(tries=1000):
    """Age raises a bump and bends the bone. The groups differ in age, and in nothing else."""
    rng, femurs = np.random.default_rng(3), smooth_femurs()
    plain = generalised_procrustes(femurs.points, True)
    mean = Mesh(plain.mean(axis=0), femurs.faces)
    ageing = bump(mean, mean.vertices[700]) + 100 * principal_axes(plain).axes[1]

    def least_p(adjust, seed):
        """Of each family, for five groupings of one draw of ages."""
        age = rng.normal(size=26)
        aligned = plain + age[:, None, None] * ageing
        scores = np.tensordot(aligned, principal_axes(aligned).axes, ((1, 2),) * 2)
        groups = np.argsort(np.argsort(age + rng.normal(size=(5, 26)))) < 13
        designs = [
            design(femurs, {"kind": g, "age": age}, group="kind", adjust=adjust) for g in groups
        ]
        maps = effect_maps(list(map(LinearModel, designs)), aligned, femurs.faces, 199, seed)
        for each, local, overall in zip(designs, maps[::2], maps[1::2], strict=True):
            tests = compare_groups(each, scores, scores, 199, seed)
            least = min(component.corrected_p for component in tests.components)
            yield local.corrected_p.min(), overall.corrected_p.min(), tests.whole.p, least

    for title, adjust, count in (
        ("Adjusted for age", "age", tries),
        ("Not adjusted", (), tries // 10),
    ):
        p = np.array([row for seed in range(count // 5) for row in least_p(adjust, seed)])
        yield title, count, *(f"{share:.1%}" for share in np.mean(p <= 0.05, axis=0))


def locality(sets):
    for title, ensemble in sets.items():
        aligned = replace(ensemble, points=generalised_procrustes(ensemble.points, True))
        for method in "pca", "loca", "oblique", "patches":
            found = decompose(aligned, ComponentOptions(method, resamples=5))
            share, stability = map(found.typical, (found.surface_share, found.stability))
            count = count_reaching(found.model.variance_ratio, 0.9)
            yield title, f"`{method}`", count, f"{share:.0%}", f"{stability:.2f}"


def completion(femurs, meshes, step=3):
    """Each femur is cut, and predicted by the model of the other 18."""
    for title, share, end in ("distal", 0.71, -1), ("proximal", 0.71, 1), ("distal", 0.35, -1):
        gaps, errors, expected = [], [], []
        for at in range(0, len(meshes), step):
            name, fit = femurs.names[at], list(as_they_lay(femurs))[at]
            others = with_specimens(femurs, np.arange(len(meshes)) != at).points
            model = principal_model(
                generalised_procrustes(others, False), femurs.faces, femurs.side
            )
            part = cut(meshes[name], share * np.ptp(fit.vertices[:, 2]), normal=(0, 0, end))
            found = project_specimens(model, {name: part})
            [whole], absent = as_they_lay(found.specimens), found.uncertainty[0] > 0
            gaps.append(distances(whole.vertices[absent][::5], meshes[name]).mean())
            errors.extend(np.linalg.norm(whole.vertices - fit.vertices, axis=1)[absent])
            expected.extend(found.uncertainty[0, absent])
        figures = np.mean(gaps), *np.sqrt(np.mean(np.square([errors, expected]), axis=1))
        within = np.mean(np.array(errors) < 2 * np.array(expected))
        yield f"The {title} {share:.0%}", *(f"{each:.1f} mm" for each in figures), f"{within:.0%}"


def main():
    meshes = rated_femurs()
    femurs, vertebrae = read_specimens(meshes), read_specimens(data_folder() / "bones" / "verse-l1")
    titles = "Landmarks", "From all the others", "From one specimen", "One rater"
    table("studies-landmarks", titles, landmarks(femurs, vertebrae))
    table("studies-power", ["A 4 mm bump on", "Local map", "Overall map"], power(femurs, meshes))
    titles = "Groups", "Tries", "Local map", "Overall map", "Whole shape", "Components"
    table("studies-false", titles, false_findings())
    sets = {"19 CT femurs": femurs, "10 vertebrae": vertebrae}
    table("studies-locality", ["Set", "Method", "k90", "Surface", "Stability"], locality(sets))
    titles = "Given", "From the surface", "RMS error", "Expected", "Within twice that"
    table("studies-completion", titles, completion(femurs, meshes))


if __name__ == "__main__":
    main()
