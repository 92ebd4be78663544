import os
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from osteoshape import TrackingResult
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.poses import read_poses, write_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Outline
from osteoshape.scene.jobs.tracking import (
    TrackingJob,
    load_plain_view,
    load_trial,
)
from osteoshape.worker import FunctionJob, Worker
from osteoshape.workflows.record import Record
from osteoshape.workflows.simulation import simulate_trial


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    worker = Worker()
    worker.configure(packages_folder=tmp_path_factory.mktemp("packages"))
    yield worker
    worker.close()


class Watched(list):
    def __init__(self, frames):
        super().__init__(frames)
        self.read = []

    def __getitem__(self, frame):
        self.read.append(frame)
        return super().__getitem__(frame)


def job(trial, frames=range(4), revision="one", bones=None):
    return TrackingJob(trial, TrackingOptions(), frames, {}, {}, revision, bones)


def fits(results):
    return [fit for frame in results for fit in frame]


def summary(results):
    return [(f.bone, f.status, f.reason, np.asarray(f.pose).tolist()) for f in fits(results)]


def test_poses_and_report_equal_the_command_lines_each_time(
    worker, trial_file, command_line, tmp_path
):
    (trial,) = worker.run(FunctionJob(load_trial, trial_file))
    for _ in range(2):
        frames = list(worker.run(job(trial)))
        tracked = fits(frames)
        write_poses(tmp_path / "poses.csv", tracked, trial.bones)
        assert (tmp_path / "poses.csv").read_text() == (command_line / "poses.csv").read_text()
    report = tmp_path / "report.html"
    record = Record(asdict(TrackingOptions()), frames[-1].decisions)
    result = TrackingResult(trial, tracked, "trial / trial.toml", record)
    list(worker.run(FunctionJob(result.save_report, report)))
    same = report.read_bytes() == (command_line / "report.html").read_bytes()
    assert same  # A difference is too long to print.


def test_a_second_snap_reads_only_its_own_frame(worker, trial_file):
    trial = read_trial(trial_file)
    trial = replace(trial, views=[replace(v, frames=Watched(v.frames)) for v in trial.views])
    truth = {(f.frame, f.bone): f.pose for f in read_poses(trial_file.parent / "reference.csv")}
    snap = replace(job(trial, [2], "watched", ["femur"]), starts={"femur": truth[2, "femur"]})
    list(worker.run(snap))
    assert sorted(trial.views[0].frames.read) == [0, 1, 2, 3]
    assert [(fit.frame, fit.bone) for fit in fits(worker.run(snap))] == [(2, "femur")]
    assert trial.views[0].frames.read[4:] == [2]


def with_outline(trial):
    outlines = {"femur": {0: Outline(curves=[np.array([[150.0, 100], [160, 200]])])}}
    return replace(trial, views=[replace(view, outlines=outlines) for view in trial.views])


def with_moved_models(trial):
    bones = [replace(b, mesh=Mesh(b.mesh.vertices + 2, b.mesh.faces)) for b in trial.bones]
    return replace(trial, bones=bones)


def with_metal(trial):
    return replace(trial, bones=[replace(bone, material="metal") for bone in trial.bones])


@pytest.mark.parametrize("change", [with_outline, with_moved_models, with_metal])
def test_a_change_between_jobs_gives_what_a_new_tracker_gives(worker, trial_file, change):
    trial = read_trial(trial_file)
    trial = replace(trial, bones=trial.bones[:1])
    before = summary(worker.run(job(trial, [0])))
    after = summary(worker.run(job(change(trial), [0])))
    assert before != after == summary(Tracker(change(trial)).track([0]))


def test_frames_arrive_as_a_list_that_outlives_the_worker(worker, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 4096, (3, 5, 7), np.uint16)
    for index, frame in enumerate(pixels):
        Image.fromarray(frame).save(tmp_path / f"{index}.png")
    (view,) = worker.run(FunctionJob(load_plain_view, tmp_path, None))
    worker.close()
    assert isinstance(view.frames, list)
    np.testing.assert_array_equal(view.frames, pixels, strict=True)


def test_a_damaged_first_frame_is_named_and_the_next_job_works(worker, trial_file, tmp_path):
    shutil.copytree(trial_file.parent, tmp_path, dirs_exist_ok=True)
    damaged = read_trial(tmp_path / "trial.toml").views[1].frames.files[0]
    os.truncate(damaged, 200)
    with pytest.raises(InputError, match=damaged.name):
        list(worker.run(FunctionJob(load_trial, tmp_path / "trial.toml")))
    (trial,) = worker.run(FunctionJob(load_trial, trial_file))
    np.testing.assert_array_equal(
        trial.views[1].frames, list(read_trial(trial_file).views[1].frames)
    )


def test_the_demo_is_not_written_over_a_users_files(worker, tmp_path):
    (tmp_path / "trial.toml").write_text("mine")
    with pytest.raises(InputError, match=tmp_path.name):
        list(worker.run(FunctionJob(simulate_trial, tmp_path)))
    assert (tmp_path / "trial.toml").read_text() == "mine"
