from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from vtkmodules.vtkFiltersModeling import vtkLoopSubdivisionFilter

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.shapes.correspondence import CorrespondenceOptions, correspond
from osteoshape.shapes.correspondence.fitting.nonrigid import fit_coarse
from osteoshape.shapes.correspondence.fitting.sides import choose_sides
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.remeshing import remesh
from osteoshape.shapes.correspondence.surfaces.sampling import outer_shell, sample_surface
from osteoshape.shapes.names import named_side
from Testing.support.bones import cut, distances, folds, mirrored_names, people, scrambled
from Testing.support.shapes import ball, joined

QUICK = CorrespondenceOptions(vertices=1500)
FEMURS = people("femur", 3)


def named(meshes):
    return dict(zip("abcdef", meshes, strict=False))


def test_femurs_in_any_pose_and_of_either_side_regain_their_known_correspondence():
    random = np.random.default_rng(0)
    moved = [scrambled(mesh, random, mirror=index == 1) for index, mesh in enumerate(FEMURS)]
    ensemble = correspond(named(mesh for mesh, _ in moved), QUICK)
    assert mirrored_names(ensemble) == ["b"]
    ensemble.points[1, :, 0] *= -1
    fits = np.array([back(fit) for fit, (_, back) in zip(ensemble.points, moved, strict=True)])
    truth = np.array([mesh.vertices for mesh in FEMURS])
    errors = fits[:, KDTree(fits[0]).query(truth[0])[1]] - truth
    assert np.linalg.norm(errors - errors.mean(axis=0), axis=2).mean() < 2.5
    for fit, femur in zip(fits, FEMURS, strict=True):
        assert distances(fit, femur).mean() < 0.3
        assert folds(Mesh(fit, ensemble.faces)) == 0


def test_cut_shafts_are_trimmed_to_the_shortest_and_not_stretched_at_any_thread_count():
    meshes = named([cut(FEMURS[0], 160), cut(FEMURS[0], 100, capped=False), FEMURS[0]])
    one, two = (correspond(meshes, CorrespondenceOptions(1500, threads=n)) for n in (1, 2))
    assert np.ptp(one.points[..., 2], axis=1) == pytest.approx([95] * 3, abs=5)
    assert np.linalg.norm(one.points - one.points[0], axis=2).mean() < 1
    assert np.array_equal(one.points, two.points)


def test_another_bone_and_a_fragment_are_named_and_left_out():
    meshes = named([people("tibia", 1)[0], *FEMURS, cut(FEMURS[0], 45)])
    ensemble = correspond(meshes, CorrespondenceOptions(1500, skip_misfits=True))
    assert ensemble.names == ["b", "c", "d"]
    assert "a is not shaped like" in " ".join(ensemble.notes)
    assert "e has only" in " ".join(ensemble.notes)


@pytest.mark.parametrize(
    ("misfit", "cause"),
    [
        (Mesh(FEMURS[0].vertices / 10, FEMURS[0].faces), "other units"),
        (joined(FEMURS[0], people("tibia", 1)[0]), "several large pieces"),
        (cut(cut(FEMURS[0], 300), 200, normal=(0, 0, 1)), "cut at both ends"),
    ],
)
def test_a_misfit_stops_the_run_by_default(misfit, cause):
    with pytest.raises(InputError, match=f"^d .*{cause}"):
        correspond(named([*FEMURS, misfit]), QUICK)


def test_meshes_with_the_same_triangles_keep_their_vertices_and_take_the_first_side():
    right = Mesh(FEMURS[1].vertices * (-1, 1, 1), FEMURS[1].faces[:, ::-1])
    meshes = named([FEMURS[0], right, FEMURS[2]])
    left = np.array([mesh.vertices for mesh in FEMURS])
    assert np.array_equal(correspond(meshes).points, left)
    opposite = correspond(meshes, CorrespondenceOptions(opposite_side=True))
    assert np.array_equal(opposite.points, left * (-1, 1, 1))
    assert mirrored_names(opposite) == ["a", "c"]
    assert np.linalg.det(opposite.points[0][opposite.faces]).sum() > 0


def test_a_nearly_symmetric_bone_is_mirrored_only_on_the_word_of_its_name():
    evidence = {"a_L": -1.0, "b": 0.05, "cRight": -0.05, "d": 1.0}
    flips, notes = choose_sides(evidence, {name: named_side(name) for name in evidence})
    assert flips == {"a_L": False, "cRight": True, "d": True}
    assert [note.rpartition(": ")[2] for note in notes] == ["cRight."]


def test_a_bone_that_fits_in_two_poses_is_refused_until_its_pose_is_vouched_for():
    """Ellipsoids are the same after a half turn."""
    round_ = [ball(20, resolution=size) for size in (24, 26)]
    meshes = {
        name: Mesh(mesh.vertices * (1, height, 0.5), mesh.faces)
        for name, mesh, height in zip("ab", round_, (0.7, 0.75), strict=True)
    }
    options = CorrespondenceOptions(500, mirror=False)
    with pytest.raises(InputError, match="fits as well turned another way"):
        correspond(meshes, options)
    a, b = correspond(meshes, replace(options, same_pose=True)).points
    assert np.linalg.norm(a * (1, 0.75 / 0.7, 1) - b, axis=1).max() < 2


def midline_bone(height, horn=0.0):
    """A lump with one mirror plane, x = 0."""
    round_ = ball(1, resolution=24 + int(10 * height))
    x, y, z = round_.vertices.T
    top = np.exp(-((y - 0.5) ** 2) / 0.05) * z.clip(min=0)
    points = x * (1 + height * y), y, z + y**2 + (0.5 + horn) * top
    return Mesh(np.column_stack(points) * (16, 45, 8), round_.faces)


def test_symmetric_bones_are_not_mirrored_and_a_distinct_form_is_kept_and_flagged():
    bones = [*map(midline_bone, (0.5, 0.6, 0.7)), midline_bone(0.8, horn=3)]
    ensemble = correspond(named(bones), CorrespondenceOptions(600))
    assert not any(ensemble.mirrored())
    assert [fit.status for fit in ensemble.fits] == ["good"] * 3 + ["unusual"]


def test_a_flat_facet_leaves_no_hole():
    heights = [np.ptp(femur.vertices[:, 2]) for femur in FEMURS]
    worn = [cut(femur, height - 6) for femur, height in zip(FEMURS[:2], heights, strict=False)]
    assert all(sample_surface(outer_shell(femur), facets=True).cuts == [] for femur in worn)
    ensemble = correspond(named(worn), CorrespondenceOptions(600))
    assert len(ensemble.faces) == 2 * ensemble.points.shape[1] - 4


def test_the_user_may_keep_a_misfit_or_leave_out_a_sound_specimen():
    meshes = named([*FEMURS, Mesh(FEMURS[0].vertices * 4, FEMURS[0].faces)])
    ensemble = correspond(meshes, CorrespondenceOptions(keep=["d"], leave_out=["b"]))
    assert [fit.status for fit in ensemble.fits] == ["good", "left out", "good", "unusual"]
    assert ensemble.names == ["a", "c", "d"]
    with pytest.raises(InputError, match="no specimen is named e"):
        correspond(meshes, CorrespondenceOptions(keep=["e"]))


def test_a_bone_that_is_not_in_the_pose_vouched_for_is_a_misfit():
    template = Template(FEMURS[0])
    upright, inverted = (
        sample_surface(Mesh(FEMURS[1].vertices * signs, FEMURS[1].faces))
        for signs in (1, (1, -1, -1))
    )
    assert not fit_coarse(template, upright, same_pose=True).ambiguous
    assert fit_coarse(template, inverted, same_pose=True).ambiguous


def test_a_very_fine_mesh_gives_a_closed_template_of_the_size_asked_for():
    shell = outer_shell(
        from_polydata(
            run_filter(vtkLoopSubdivisionFilter(number_of_subdivisions=2), to_polydata(FEMURS[0]))
        )
    )
    template = remesh(shell, sample_surface(shell), 1000)
    assert len(template.vertices) == pytest.approx(1000, rel=0.01)
    assert len(template.faces) == 2 * len(template.vertices) - 4  # Euler, for a sphere.
    assert distances(template.vertices, shell).mean() < 0.5


def test_too_many_points_in_all_are_refused_before_any_fitting():
    meshes = {f"s{index}": ball(20, resolution=5 + index % 2) for index in range(1001)}
    with pytest.raises(InputError, match="limit of 20,000,000 points"):
        correspond(meshes, CorrespondenceOptions(20_000))
