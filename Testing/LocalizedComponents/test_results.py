import csv
import re
from pathlib import Path

import numpy as np
import pytest

from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.options import ComponentOptions
from Testing.LocalizedComponents.panel_user import FLIP, MOVED, RING, add_points, rings
from Testing.support.mrml import folders_of
from Testing.support.rendering import Screen, render


def curves(chart):
    from osteoshape.scene.storage.tables import read_column

    series = map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes()))
    return {s.GetName(): [read_column(s.GetTableNode(), axis) for axis in "xy"] for s in series}


def test_the_controls_set_the_options_and_automatic_is_none(user):
    assert user.ui.countSpin.text == user.ui.weightSpin.text == "Automatic"
    user.ui.countSpin.value, user.ui.weightSpin.value = 3, 0
    user.choose("outline", "Closed")
    assert user.logic.getOptions() == ComponentOptions(count=3, weight=0, outline="closed")
    user.ui.countSpin.value, user.ui.weightSpin.value = 0, -1
    user.choose("outline", "No")
    assert user.logic.getOptions() == ComponentOptions()


def test_the_plots_and_tables_show_the_planted_difference(analysed):
    logic = analysed.logic
    best = logic.getResults().corrected_p.argmin()
    assert analysed.ui.componentList.currentRow == best and analysed.ui.componentList.visible
    assert folders_of(logic.getTable("tests")) == ["Localized Components", "loca model"]
    assert np.linalg.norm(logic.getShapeModel().components[best], axis=1).argmax() == MOVED
    assert analysed.column("tests", "corrected_p")[1 + best] < 0.01
    chart = analysed.panel.views.layout.plot.GetPlotChartNode()
    scores = analysed.column("scores", f"component_{best + 1}")
    assert curves(chart)["high"][0] == scores[1::2] and curves(chart)["low"][0] == scores[::2]
    analysed.choose("plot", "Locality graph")
    distances, movements = curves(chart)["Points"]
    assert movements[MOVED] == 1 and distances[MOVED] < 0.25
    analysed.choose("plot", "Reconstruction error")
    assert list(curves(chart)) == ["LoCA", "PCA", "ICA", "Sparse PCA"]
    assert curves(chart)["PCA"][1][0] == pytest.approx(100)


def test_a_specimen_of_the_ensemble_projects_onto_its_own_scores(analysed):
    analysed.select("ring3")
    analysed.press("projectNodes")
    assert analysed.column("projected", "specimen") == ["ring3"]
    own = analysed.column("scores", "component_1")[3]
    assert analysed.column("projected", "component_1") == pytest.approx([own], abs=0.01)
    assert "Projected specimens" in curves(analysed.logic.getChart())


def test_a_warped_mesh_follows_its_landmarks(analysed, markups, session):
    faces = np.array([[0, n, n + 1] for n in range(1, 15)])
    analysed.ui.warpMeshSelector.setCurrentNode(session.add_model(Mesh(rings()[0], faces)))
    analysed.ui.warpLandmarksSelector.setCurrentNode(markups[0])
    analysed.press("warp")
    analysed.ui.deviationSlider.value = 2
    model = analysed.logic.getShapeModel()
    deviation = np.std(analysed.column("scores", "component_1"), ddof=1)
    expected = (model.mean + 2 * deviation * model.components[0]) * FLIP
    np.testing.assert_allclose(analysed.shown_points("warp"), expected, atol=1e-4)
    session.scene.RemoveNode(markups[0])
    analysed.ui.deviationSlider.value = 1
    assert analysed.logic.getShownNode("warp") is None


def test_regions_come_from_labelled_points_or_from_segments(analysed, session):
    mean = analysed.logic.getShapeModel().mean * FLIP
    seeds = add_points(session.scene, "sides", [[-50, 0, 0], [50, 0, 0]])
    analysed.ui.regionsSelector.setCurrentNode(seeds)
    analysed.desktop.settle()
    assert (analysed.logic.createJob().regions == (mean[:, 0] > 0)).all()
    analysed.press("analyse")
    assert "Drawn regions: 2." in analysed.ui.analysisSummary.text

    placement = np.eye(4)
    placement[:3, 3] = -10, -60, -60
    box = session.add_segmentation(np.ones((120, 120, 21), np.uint8), placement)
    analysed.ui.regionsSelector.setCurrentNode(box)
    analysed.desktop.settle()
    assert (analysed.logic.createJob().regions == (abs(mean[:, 0]) < 11)).all()


def test_a_reopened_scene_exports_what_it_showed_whatever_was_changed_since(analysed, tmp_path):
    from LocalizedComponentsLib import LocalizedComponentsLogic

    analysed.show_component(1)
    scores = analysed.column("scores", "component_2")
    analysed.choose("method", "PCA")
    analysed.select("ring0", "ring1", "ring2")
    analysed.press("useNodes")
    logic = LocalizedComponentsLogic(analysed.desktop.session.reopen(tmp_path).scene)
    assert logic.getOptions().method == "pca" and logic.getLook().component == 1
    assert (logic.getEnsemble().points == rings()[:3] * FLIP).all()
    assert curves(logic.getChart())["high"][0] == scores[1::2]
    logic.exportResults(tmp_path / "out")
    with (tmp_path / "out/scores.csv").open() as file:
        exported = [float(row["component_2"]) for row in csv.DictReader(file)]
    assert exported == pytest.approx(scores)


def test_export_asks_before_replacing_and_the_model_loads_again(analysed, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    analysed.press("export", tmp_path, False)
    assert (tmp_path / "report.html").read_text() == "mine"
    analysed.press("export", tmp_path, True)
    assert "<html" in (tmp_path / "report.html").read_text()
    analysed.press("saveModel", tmp_path / "rings")
    first, model = analysed.logic.getModelNode(), analysed.logic.getShapeModel()
    analysed.press("loadModel", tmp_path / "rings.npz")
    np.testing.assert_allclose(analysed.logic.getShapeModel().components, model.components, 0, 1e-6)
    assert "no analysis" in analysed.why_not("export")
    analysed.ui.modelSelector.setCurrentNode(first)
    analysed.desktop.settle()
    assert ", p 0." in analysed.rows("component")[0]
    analysed.logic.scene.RemoveNode(first)
    analysed.desktop.settle()
    assert analysed.logic.getShownNode() is None


def test_removing_a_model_takes_its_tables_and_copies_along(analysed):
    scene = analysed.logic.scene
    analysed.press("removeModel", True)
    assert scene.GetNumberOfNodesByClass("vtkMRMLTableNode") == 0
    assert analysed.logic.getShownNode() is None and analysed.rows("component") == []
    assert len(analysed.logic.getEnsemble().points[0]) == len(RING)


def test_the_slider_deforms_a_painted_copy_of_the_demo_and_not_the_model(user, session):
    from LocalizedComponentsLib.shown_shape import Look

    from osteoshape.scene.layouts import ModuleLayout

    view = ModuleLayout(session.scene, "Components").space
    with Screen(session, view) as screen:
        user.press("demo")
        user.press("analyse")
        red, green, _ = screen.picture().astype(int).T
    assert (red > green + 100)[-80:].any()  # The top of the legend.
    assert (red > green + 100)[:-120].sum() > 100  # The epicondyle faces the camera.
    best = user.logic.getResults().corrected_p.argmin()
    mean, rest = user.logic.getShapeModel().mean, user.shown_points()
    user.ui.deviationSlider.value = 2
    moved = np.linalg.norm(user.shown_points() - rest, axis=1)
    assert mean[moved.argmax(), 2] < mean[:, 2].min() + 60  # The epicondyle.
    assert moved.max() == pytest.approx(2 * np.hypot(3, 1.5), rel=0.35)
    assert (user.logic.getShapeModel().mean == mean).all()
    assert user.logic.getLook() == Look(best, 2)
    assert user.logic.getShapeModel().side == "left"
    before = render(session, view)
    user.click(user.ui.arrowsCheck)
    assert (render(session, view) != before).any(axis=2).sum() > 20


def test_the_manuals_example_runs(markups, groups_file, monkeypatch):
    import slicer

    manual = (Path(__file__).parents[2] / "docs/tutorials/components.md").read_text(
        encoding="utf-8"
    )
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(groups_file.parent)
    exec(example, console := {"slicer": slicer})
    component = console["logic"].getShapeModel().components[console["best"]]
    assert np.linalg.norm(component, axis=1).argmax() == MOVED
    assert Path("results/report.html").is_file()
