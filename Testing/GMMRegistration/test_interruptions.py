"""What is left when the user, or a crash, gets in the way of the panel's work."""

import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer

from osteoshape.io.poses import read_poses
from osteoshape.registration.trial import Bone, Trial, View
from Testing.GMMRegistration.canned_job import CannedJob
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import MESH, camera, frames


@pytest.fixture
def user(small, desktop):
    return PanelUser(desktop)


def track_a_little(user, **changes):
    user.panel.tracking.start([CannedJob(**vars(user.logic.createJob()), **changes)])
    user.desktop.wait(user.results)
    assert user.panel.jobs.busy
    return user.results()


def node_of(logic, owner, role):
    owners = {
        "trial": logic.getParameterNode(),
        "view": logic.getViews()["front"].node,
        "bone": logic.getBones()["femur"].node,
    }
    return owners[owner].GetNodeReference(role) if role else owners[owner]


@pytest.mark.parametrize(
    "part",
    [
        *("trial:", "trial:browser", "view:", "view:sequence", "view:volume"),
        *("bone:", "bone:model", "bone:transform", "bone:sequence", "bone:looks", "bone:table"),
    ],
)
def test_deleting_a_node_stops_the_run_and_keeps_what_it_can(session, user, part, tmp_path):
    finished = track_a_little(user)
    session.scene.RemoveNode(node_of(user.logic, *part.split(":")))
    user.finish()
    [message] = user.desktop.messages
    assert "deleted" in message or "closed" in message
    if part not in ("trial:", "bone:", "bone:table"):
        user.press("exportPoses", tmp_path / "poses.csv")
        assert [fit.frame for fit in read_poses(tmp_path / "poses.csv")] == [r[0] for r in finished]
    if part != "trial:":
        user.press("closeTrial", True)
        assert not user.logic.getViews() and len(user.desktop.messages) == 1


def stretch_model(logic):
    model = logic.getBones()["femur"].model
    slicer.util.arrayFromModelPoints(model)[:] *= 2
    slicer.util.arrayFromModelPointsModified(model)


def drop_a_frame(logic):
    for view in logic.getViews().values():
        view.sequence.RemoveDataNodeAtValue("4")


@pytest.mark.parametrize(("edit", "word"), [(stretch_model, "edited"), (drop_a_frame, "removed")])
def test_results_of_inputs_that_were_edited_meanwhile_are_refused(user, edit, word):
    finished = track_a_little(user)
    edit(user.logic)
    user.finish()
    [message] = user.desktop.messages
    assert word in message and user.results() == finished


def test_the_next_job_gets_a_frame_that_was_filtered_in_its_sequence(small):
    before = small.createJob().trial.views[0].frames
    assert small.createJob().trial.views[0].frames is before
    volume = small.getViews()["front"].sequence.GetNthDataNode(2)
    slicer.util.updateVolumeFromArray(volume, np.full((1, *before[2].shape), 7, np.float32))
    assert (small.createJob().trial.views[0].frames[2] == 7).all()


def test_a_scene_saved_in_a_run_and_a_crashed_worker_both_keep_their_frames(
    session, user, tmp_path
):
    from GMMRegistrationLib import GMMRegistrationLogic

    finished = track_a_little(user, crash_at=4)
    assert session.scene.WriteToMRB(str(tmp_path / "early.mrb"))
    user.finish()
    assert "stopped unexpectedly" in user.desktop.messages.pop()
    assert [row[0] for row in user.results()] == [0, 1, 2, 3]
    session.scene.Clear()
    assert session.scene.ReadFromMRB(str(tmp_path / "early.mrb"))
    assert user.results() == finished
    track_a_little(user)
    user.finish()
    assert len(GMMRegistrationLogic(session.scene).getFits()) == 6


def test_cancel_while_frames_are_copied_into_the_scene_leaves_no_node(session, user, monkeypatch):
    from Testing.panels.example.jobs import Count

    monkeypatch.setattr("osteoshape.panels.jobs._TURN_SECONDS", 0)
    monkeypatch.setattr("osteoshape.panels.jobs._EARLY_SECONDS", -1)
    count, begun = session.scene.GetNumberOfNodes(), []

    def add(_result):
        begun.append(True)
        return user.logic.addTrialInSteps(Trial([View(camera(), frames(99))], [Bone("a", MESH)]))

    user.panel.jobs.start(Count(1), add)
    user.desktop.wait(lambda: begun)
    user.desktop.click(user.panel.jobs.progress.cancel_button)
    assert not user.panel.jobs.busy and session.scene.GetNumberOfNodes() == count
