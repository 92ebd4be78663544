"""The femur is larger than the mean and of other proportions, with a swelling that no mode has."""

from dataclasses import replace

import numpy as np
import pytest

from osteoshape import track
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import vertex_normals
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.io.models.shape_models import write_shape_model
from osteoshape.io.poses import read_poses
from osteoshape.io.shipped import shipped_bone, shipped_knee, shipped_model
from osteoshape.io.trial_file import read_trial
from osteoshape.io.trial_writer import write_simulated_trial
from osteoshape.registration.tracker import Tracker
from osteoshape.simulation.knee import simulate_knee
from Testing.support.mrml import session  # noqa: F401
from Testing.support.no_ct import motion_errors, rough_start, scanned_femur, surface_rms


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    surfaces = {
        k: Mesh(m.vertices * [1.07, 1.03, 1.04], m.faces) for k, m in shipped_knee().items()
    }
    points = surfaces["femur"].vertices
    swelling = 2 * np.exp(-(((points[:, 2] - points[:, 2].min() - 70) / 20) ** 2))
    swollen = points + swelling[:, None] * vertex_normals(surfaces["femur"])
    surfaces["femur"] = replace(surfaces["femur"], vertices=swollen)
    knee = simulate_knee(surfaces, frames=5, flexion=30, size=512)
    folder = tmp_path_factory.mktemp("no ct")
    write_simulated_trial(folder, knee)
    return knee, scanned_femur(knee), folder


def trial_file(case, model, name="femur", side="left"):
    knee, femur, folder = case
    shipped = shipped_model("femur", side)
    start = rough_start(Mesh(shipped.mean, shipped.faces), femur, knee.poses["femur"][0])
    views = "".join(f'[[view]]\ncalibration = "cam{n}.txt"\nframes = "cam{n}"\n' for n in (1, 2))
    bone = f'[[bone]]\nname = "{name}"\nmodel = "{model}"\nstart = {start.tolist()}\n'
    (folder / "model.toml").write_text(f'side = "{side}"\n{views}{bone}')
    return folder / "model.toml"


def assert_fitted(case, surface, fits):
    knee, femur, _ = case
    assert [fit.status for fit in fits] == ["ok"] * 5
    assert surface_rms(surface, fits[0].pose, femur, knee.poses["femur"][0], knee.cameras) < 0.8
    errors = motion_errors([fit.pose for fit in fits], knee.poses["femur"], femur)
    assert (errors < (0.5, 0.7)).all()


def test_the_command_writes_the_surface_that_the_poses_move_inside_the_folder(case, tmp_path):
    track(trial_file(case, "shipped:femur", "../femur"), tmp_path / "out")
    [surface] = tmp_path.rglob("*.ply")
    assert surface.parent == tmp_path / "out"
    assert_fitted(case, read_mesh(surface), read_poses(tmp_path / "out" / "poses.csv"))


def test_one_view_cannot_fix_the_size_and_is_never_ok(case):
    trial = read_trial(trial_file(case, "shipped:femur"))
    fits = Tracker(replace(trial, views=trial.views[:1])).track()
    assert "ok" not in [fit.status for [fit] in fits]


def test_a_model_of_the_other_side_is_never_ok(case):
    fits = Tracker(read_trial(trial_file(case, "shipped:femur", side="right"))).track([0])
    fits = [fit for [fit] in fits]
    assert {fit.status for fit in fits} == {"doubtful"}
    assert all("mirror image of the shape model fits better" in fit.reason for fit in fits)


def test_with_no_start_a_shape_is_found_in_a_frame_that_shows_it(case):
    trial = read_trial(trial_file(case, "shipped:femur"))
    views = [replace(view, frames=[0 * view.frames[0], *view.frames]) for view in trial.views]
    unplaced = replace(trial, views=views, bones=[replace(trial.bones[0], start=None)])
    blank, *fits = (fit for [fit] in Tracker(unplaced).track())
    assert blank.status == "lost"
    assert_fitted(case, blank.surface, fits)


def test_a_shape_that_matches_no_frame_well_is_never_ok(case):
    trial = read_trial(trial_file(case, "shipped:femur"))
    [femur], tibia = trial.bones, shipped_bone("tibia", "tibia", "left", None)
    upside_down = np.diag([-1.0, 1, -1, 1])
    ends = [bone.mesh.vertices[bone.mesh.vertices[:, 2].argsort()] for bone in (femur, tibia)]
    upside_down[:3, 3] = ends[0][:300].mean(0) - upside_down[:3, :3] @ ends[1][-300:].mean(0)
    on_the_femur = replace(trial, bones=[replace(tibia, start=femur.start @ upside_down)])
    fits = [fit for [fit] in Tracker(on_the_femur).track([0])]
    assert "ok" not in [fit.status for fit in fits]
    assert any("matches no frame well" in fit.reason for fit in fits)


def test_a_model_without_size_is_refused(case):
    model = replace(shipped_model("femur", "left"), size_removed=True)
    write_shape_model(case[2] / "scaled.npz", model)
    with pytest.raises(InputError, match="size removed"):
        read_trial(trial_file(case, "scaled.npz"))


def test_a_scene_keeps_the_fitted_shape_until_results_are_cleared(case, session, tmp_path):  # noqa: F811
    from GMMRegistrationLib import GMMRegistrationLogic

    logic = GMMRegistrationLogic(session.scene)
    logic.loadTrial(trial_file(case, "shipped:femur"))
    logic.track([0, 1])
    logic = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    surface = logic.getTrial().bones[0].mesh
    logic.track([2, 3, 4])
    np.testing.assert_array_equal(logic.getTrial().bones[0].mesh.vertices, surface.vertices)
    assert_fitted(case, surface, logic.getFits())

    logic.clearResults()
    [bone], model = logic.createJob().trial.bones, shipped_model("femur", "left")
    np.testing.assert_allclose(bone.mesh.vertices, model.mean, atol=1e-3)
    assert np.square(bone.modes).sum() == pytest.approx(np.trace(model.covariance), rel=1e-4)
