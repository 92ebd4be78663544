import base64
import csv
import json
import re

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from osteoshape.cli.app import app
from osteoshape.errors import InputError

COUNT, POINTS = 24, 40
SICK = "=</script><b>$x^$"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def components(inputs, output, *options):
    run("components", inputs, "-o", output, "--compare", "pca", *options)


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def scores(path):
    rows = table(path)
    return np.array([[float(v) for k, v in row.items() if "component" in k] for row in rows])


def drawing(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'id="shape">(.*?)</script>', page)[1])


def unpack(text, kind):
    return np.frombuffer(base64.b64decode(text), kind).reshape(-1, 3).astype(float)


def write_tps(path, shapes):
    keyword = "LM" if shapes.shape[2] == 2 else "LM3"
    blocks = [
        "\n".join([f"{keyword}={len(shape)}", *(" ".join(map(str, p)) for p in shape), f"ID=s{i}"])
        for i, shape in enumerate(shapes)
    ]
    path.write_text("\n".join(blocks) + "\n")
    return path


def write_obj(path, vertices, faces):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [f"f {a} {b} {c}" for a, b, c in faces + 1]
    path.write_text("\n".join(lines) + "\n")
    return path


def outlines():
    """Eggs with three bumps of random height. Every other egg has more of the one at point 11."""
    rng = np.random.default_rng(0)
    angles = np.arange(POINTS) * 2 * np.pi / POINTS
    bumps = np.exp(-(((np.arange(POINTS) - np.array([[10], [22], [33]])) / 2) ** 2))
    heights = rng.normal(size=(COUNT, 3)) + np.outer(np.arange(COUNT) % 2, [4, 0, 0])
    radii = 30 + 6 * np.cos(2 * angles) + 3 * np.sin(3 * angles + 1) + heights @ bumps
    shapes = radii[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return shapes + rng.normal(0, 0.02, shapes.shape)


def lumps(points):
    """Lopsided solids with corresponding vertices, and their triangles."""
    rng = np.random.default_rng(1)
    ball = rng.normal(size=(points, 3))
    ball /= np.linalg.norm(ball, axis=1, keepdims=True)
    bumps = np.exp(-np.sum((ball - ball[:4, None]) ** 2, axis=2) / 0.3)
    radii = 1 + rng.normal([0.5, 0.3, 0.2, 0.4], 0.03, (10, 4)) @ bumps
    return radii[..., None] * ball * [40, 25, 15], ConvexHull(ball).simplices


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rows = [f"s{i},{SICK if i % 2 else 'well'}" for i in reversed(range(COUNT))]
    (folder / "who.csv").write_text("\n".join(["name,state", *rows]))
    options = "--outline", "closed", "--covariates", folder / "who.csv", "--group", "state"
    eggs = write_tps(folder / "eggs.tps", outlines())
    run("components", eggs, "-o", folder / "out", "--method", "oblique", "--count", 3, *options)
    return folder


def test_the_groups_differ_most_where_the_difference_was_planted(study):
    whole, *tests = table(study / "out/group_tests.csv")
    best = max(tests, key=lambda row: float(row["f"]))
    component = np.load(study / "out/model.npz")["components"][tests.index(best)]
    assert np.linalg.norm(component, axis=1).argmax() == 10
    assert float(whole["p"]) == float(best["corrected_p"]) == 1 / 2000


def test_the_summary_names_the_stable_components_and_no_others(study, tmp_path):
    said = run("components", study / "eggs.tps", "-o", tmp_path, "--method", "pca", "--count", 12)
    stability = [float(row["stability"]) for row in table(tmp_path / "components.csv")]
    [named] = re.findall(r"stability of 0.9 or more: ([^.]*)", said)
    stable = [at for at, each in enumerate(stability, 1) if each >= 0.9]
    assert list(map(int, named.split(","))) == stable and len(stable) < len(stability)


def test_users_words_stay_text_in_the_table_and_the_page(study):
    assert [row["state"] for row in table(study / "out/scores.csv")[:2]] == ["well", "'" + SICK]
    page = (study / "out/report.html").read_text(encoding="utf-8")
    assert "=&lt;/script&gt;&lt;b&gt;$x^$" in page and SICK not in page


def test_the_page_draws_each_method_and_fetches_nothing(study):
    page = (study / "out/report.html").read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith(("data:", "#")) for source in sources)
    chart = next(source for source in sources if source.startswith("data:"))
    text = base64.b64decode(chart.split(",")[1]).decode()
    assert all(f">{name}<" in text for name in ("Oblique", "PCA", "ICA", "Sparse PCA"))


def test_the_slider_moves_points_by_the_spread_of_the_scores(study):
    shown = drawing(study / "out")["components"][0]
    moved = np.linalg.norm(unpack(shown["field"], "<i2")) * shown["step"]
    assert moved == pytest.approx(scores(study / "out/scores.csv")[:, 0].std(ddof=1), rel=1e-3)


def test_moved_turned_and_enlarged_specimens_project_to_their_own_scores(study, tmp_path):
    moved = write_tps(tmp_path / "new.tps", 3 * outlines()[:5] @ [[0.6, 0.8], [-0.8, 0.6]] + 70)
    run("project", study / "out/model.npz", moved, "-o", tmp_path / "new.csv")
    assert scores(tmp_path / "new.csv") == pytest.approx(scores(study / "out/scores.csv")[:5])


def test_projection_doubts_a_mirror_image_and_a_stray_point(study, tmp_path):
    shapes = outlines()[:3]
    shapes[1, :, 0] *= -1
    shapes[2, 7] += 60
    new = write_tps(tmp_path / "new.tps", shapes)
    run("project", study / "out/model.npz", new, "-o", tmp_path / "new.csv")
    sound, mirrored, stray = (row["doubt"] for row in table(tmp_path / "new.csv"))
    assert not sound and "mirror" in mirrored and "as far from the mean" in stray


def test_a_missing_point_stops_both_commands_and_earlier_results_survive(study, tmp_path):
    shapes = outlines()
    shapes[3, 6] = np.nan
    gappy = write_tps(tmp_path / "gappy.tps", shapes)
    before = (study / "out/scores.csv").read_bytes()
    with pytest.raises(InputError, match=r"(?s)s3: point 7 missing.*--missing"):
        components(gappy, study / "out")
    with pytest.raises(InputError, match=r"s3 \(point 7\)"):
        run("project", study / "out/model.npz", gappy, "-o", study / "out/scores.csv")
    assert (study / "out/scores.csv").read_bytes() == before


def test_regions_keep_the_numbers_of_the_files_when_points_are_excluded(tmp_path):
    shapes = outlines()
    shapes[3, :4] = np.nan
    (tmp_path / "parts.csv").write_text("point,part\n" + "".join(f"{p},a\n" for p in range(8, 15)))
    options = "--missing", "exclude-points", "--regions", tmp_path / "parts.csv"
    components(write_tps(tmp_path / "e.tps", shapes), tmp_path, "--method", "oblique", *options)
    first = np.load(tmp_path / "model.npz")["components"][0]
    assert (np.flatnonzero(first.any(axis=1)) + 4 + 1).tolist() == list(range(8, 15))
    assert "s3: points 1, 2, 3, 4 missing" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_meshes_give_a_surface_model_on_which_the_other_side_projects_alike(tmp_path):
    shapes, faces = lumps(300)
    (tmp_path / "in").mkdir()
    for index, shape in enumerate(shapes):
        write_obj(tmp_path / f"in/{index}.obj", shape, faces)
    components(tmp_path / "in", tmp_path, "--method", "pca", "--no-scale")
    assert len(np.load(tmp_path / "model.npz")["faces"]) == len(faces)
    other = write_obj(tmp_path / "other.obj", shapes[0] * [1, -1, 1], faces)
    run("project", tmp_path / "model.npz", other, "-o", tmp_path / "new.csv")
    expected = scores(tmp_path / "scores.csv")[0]
    assert scores(tmp_path / "new.csv")[0] == pytest.approx(expected, abs=1e-3)


def test_a_mesh_to_warp_may_be_ras_but_must_carry_its_landmarks(tmp_path):
    shapes, faces = lumps(300)
    placed = Rotation.from_rotvec([0.3, 1, 0]).apply(shapes[0]) + np.array([90, 20, 0])
    marks = write_tps(tmp_path / "marks.tps", placed[None, :30])
    specimens = write_tps(tmp_path / "all.tps", shapes[:, :30])

    def warped(vertices):
        mesh = write_obj(tmp_path / "mesh.obj", vertices, faces)
        components(specimens, tmp_path, "--method", "pca", "--warp", mesh, marks)
        return unpack(drawing(tmp_path)["mean"], "<f4")

    lps = warped(placed)
    assert len(lps) == 300
    assert warped(placed * [-1, -1, 1]) == pytest.approx(lps, abs=1e-3)
    with pytest.raises(InputError, match=r"marks\.tps: the landmarks do not lie on the mesh"):
        warped(placed + 50)


def test_surfaces_and_landmarks_together_are_refused(study, tmp_path):
    mesh = write_obj(tmp_path / "a.obj", np.eye(3), np.array([[0, 1, 2]]))
    with pytest.raises(InputError, match="both surfaces"):
        run("components", study / "eggs.tps", mesh, "-o", tmp_path)


def test_projection_names_two_swapped_points_in_a_shape_that_stays_near_the_mean(tmp_path):
    rng = np.random.default_rng(0)
    shapes = rng.uniform(-50, 50, (60, 3)) + rng.normal(0, 1, (22, 60, 3))
    shapes[:, 9] = shapes[:, 4] + 12 + rng.normal(0, 0.1, (22, 3))
    components(write_tps(tmp_path / "old.tps", shapes[2:]), tmp_path / "out", "--method", "pca")
    shapes[1, [4, 9]] = shapes[1, [9, 4]]
    new = write_tps(tmp_path / "new.tps", shapes[:2])
    run("project", tmp_path / "out/model.npz", new, "-o", tmp_path / "new.csv")
    sound, swapped = table(tmp_path / "new.csv")
    assert (sound["doubt"], swapped["doubt"]) == ("", "has points 5, 10 in one another's places")
    size = np.linalg.norm(shapes[0] - shapes[0].mean(axis=0))
    assert float(sound["centroid_size"]) == pytest.approx(size)


def test_a_late_component_that_parts_the_groups_is_pictured_and_its_peak_named(tmp_path):
    rng = np.random.default_rng(0)
    shapes = rng.uniform(-500, 500, (40, 2)) + rng.normal(0, 1e-3, (120, 40, 2))
    shapes[:, :22] += rng.normal(0, 1, (120, 22, 2))
    shapes[::2, 30] += 0.2
    groups = tmp_path / "groups.csv"
    groups.write_text("id,kind\n" + "".join(f"s{i},{'ab'[i % 2]}\n" for i in range(120)))
    options = "--method", "pca", "--covariates", groups, "--group", "kind"
    components(write_tps(tmp_path / "a.tps", shapes), tmp_path, *options)
    assert table(tmp_path / "components.csv")[44]["peak_point"] == "31"
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    choice = int(re.search(r'data-choice="(\d+)">\s*<div class="ends"><h3>45<', page)[1])
    assert f'value="{choice}">Component 45<' in page
    field = unpack(drawing(tmp_path)["components"][choice]["field"], "<i2")
    assert np.linalg.norm(field, axis=1).argmax() == 30
