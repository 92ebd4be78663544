"""Files written by earlier releases open whole. Never regenerate them."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from osteoshape import read_results
from osteoshape.geometry.fingerprint import Fingerprint
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.io.models.priors import read_prior
from osteoshape.io.models.shape_models import read_shape_model
from osteoshape.io.poses import read_fingerprints, read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.picture import Picture
from osteoshape.workflows.study.batch import update_cohort
from Testing.GibbsShapePrior.discs import discs
from Testing.GMMRegistration import small_trial
from Testing.support.mrml import session  # noqa: F401

VERSION_1 = Path(__file__).parent / "version1"


def assert_is_the_trial(trial):
    [view], [bone] = trial.views, trial.bones
    assert (trial.side, bone.name) == ("left", "femur")
    np.testing.assert_array_equal(list(view.frames), small_trial.frames(3))
    np.testing.assert_allclose(view.camera.projection, small_trial.camera().projection, atol=1e-4)
    np.testing.assert_allclose(bone.mesh.vertices, small_trial.MESH.vertices, atol=1e-4)
    np.testing.assert_allclose(bone.start, small_trial.pose(0), atol=1e-6)


def assert_are_the_fits(fits):
    assert [(f.status, f.reason) for f in fits] == [("ok", ""), ("doubtful", "faint"), ("lost", "")]
    np.testing.assert_allclose(fits[1].pose, small_trial.pose(1), atol=1e-6)
    np.testing.assert_allclose(fits[0].covariance, np.eye(6) / 4)


def assert_is_of_the_femur(models):
    assert models["femur"].reaches is not None
    assert not models["femur"].difference(Fingerprint.of(small_trial.MESH))


def assert_is_the_model_of_rings(model):
    assert model.components.shape == (3, 12, 2)
    np.testing.assert_allclose(
        np.linalg.norm(model.mean - model.mean.mean(0), axis=1), 10, atol=0.3
    )


def assert_is_the_right_sided_surface(model):
    assert model.side == "right"
    np.testing.assert_array_equal(model.faces, small_trial.MESH.faces)
    np.testing.assert_allclose(model.mean, small_trial.MESH.vertices)


def assert_knows_its_points(model):
    assert (model.point_names, model.excluded_points) == (("tip", "crête", "base"), {1: "inion"})


def assert_knows_the_size_of_discs(prior):
    assert prior.sizes is not None
    assert_finds_discs(prior)


def assert_knows_how_it_was_learnt(prior):
    assert '"step": "learn"' in prior.history[0]
    assert_finds_discs(prior)


def assert_finds_discs(prior):
    image, mask = discs(1)
    found = segment(prior, Picture(image, (1, 1)), SegmentOptions()).labels > 0
    assert 2 * (found & (mask > 0)).sum() / (found.sum() + (mask > 0).sum()) > 0.9


@pytest.mark.parametrize(
    ("name", "read", "check"),
    [
        ("trial.toml", read_trial, assert_is_the_trial),
        ("poses.csv", read_poses, assert_are_the_fits),
        ("poses-with-fingerprints.csv", read_poses, assert_are_the_fits),
        ("poses-with-fingerprints.csv", read_fingerprints, assert_is_of_the_femur),
        ("model.npz", read_shape_model, assert_is_the_model_of_rings),
        ("surface-model.npz", read_shape_model, assert_is_the_right_sided_surface),
        ("model-with-names.npz", read_shape_model, assert_knows_its_points),
        ("prior.npz", read_prior, assert_finds_discs),
        ("prior-with-sizes.npz", read_prior, assert_knows_the_size_of_discs),
        ("prior-with-history.npz", read_prior, assert_knows_how_it_was_learnt),
    ],
)
def test_a_file_of_version_1_opens(name, read, check):
    check(read(VERSION_1 / name))


def test_a_scene_of_version_1_opens_in_all_three_modules(session):  # noqa: F811
    from GibbsShapePriorLib import GibbsShapePriorLogic
    from GMMRegistrationLib import GMMRegistrationLogic
    from LocalizedComponentsLib import LocalizedComponentsLogic

    assert session.scene.ReadFromMRB(str(VERSION_1 / "scene.mrb"))
    tracking = GMMRegistrationLogic(session.scene)
    assert_is_the_trial(tracking.getTrial())
    assert_are_the_fits(tracking.getFits())
    assert (tracking.getPinnedFrames("femur"), tracking.getOptions().search_mm) == ([1], 12)
    components = LocalizedComponentsLogic(session.scene)
    assert_is_the_model_of_rings(components.getShapeModel())
    assert components.getEnsemble().names[9] == "ring9"
    assert_finds_discs(GibbsShapePriorLogic(session.scene).getPrior())


def assert_is_the_reviewed_walk(result):
    assert result.status["lower"].tolist() == ["ok"] * 3
    assert [(fit.frame, fit.reason) for fit in result.fits if fit.review] == [(1, "faint")]
    assert result.poses["lower"][:, 2, 3].tolist() == [10, 11, 12]
    assert {fit.rig_sd_mm for fit in result.fits} == {0.25}
    assert result.events == {"heel_strike": [0, 2], "toe_off": [1]}
    assert result.record.options["search_mm"] == 12
    assert result.record.decisions.materials == {"upper": "metal"}
    assert result.record.decisions.corrections[0].offset_mm == 0.25
    [joint] = result.kinematics().joints
    np.testing.assert_allclose(joint.curves["band_length_mm"].values, [10, 11, 12], atol=0.01)


def test_a_folder_of_results_opens_with_its_trial_its_record_and_its_review():
    assert_is_the_reviewed_walk(read_results(VERSION_1 / "study/trials/walk"))


def test_a_study_is_summarised_again_from_its_files(tmp_path):
    study = shutil.copytree(VERSION_1 / "study", tmp_path / "study")
    update_cohort(study)
    rows = csv.DictReader((study / "curves-by-subject.csv").read_text("utf-8").splitlines())
    [middle] = (row for row in rows if (row["curve"], row["x"]) == ("band_length_mm", "50"))
    assert (middle["group"], middle["subject"], float(middle["value"])) == ("control", "s1", 11)


def test_a_scene_keeps_its_review_its_events_and_its_record(session):  # noqa: F811
    from GMMRegistrationLib import GMMRegistrationLogic

    assert session.scene.ReadFromMRB(str(VERSION_1 / "scene-with-review.mrb"))
    assert_is_the_reviewed_walk(GMMRegistrationLogic(session.scene).getResult())
