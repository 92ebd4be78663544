"""How long the tracking panel's actions take, and how long they keep Slicer from answering.

Times are of the CPU, in Slicer's process and the worker together, so a busy machine hardly matters.
"""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from osteoshape import simulate_trial
from osteoshape.io.images.volumes import read_volume
from osteoshape.io.trial_file import read_trial
from osteoshape.worker import FunctionJob, shared_worker
from Testing.benchmarks.common import table
from Testing.benchmarks.speed import panel_trials
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.support.demo_trial import true_poses
from Testing.support.desktop import application, user
from Testing.support.mrml import Session

NOTICED_SECONDS = 0.1
STEPS = 20


class Stopwatch(user.Desktop):
    """A desktop that notes its longest turn of the event loop."""

    def __init__(self, home, patch):
        session = Session(home / "cache")
        application.install(patch, session, home)
        super().__init__(session, patch)
        self.home, self.cells, self._longest = home, {}, 0

    def settle(self):
        with self.blocked():
            super().settle()

    def click(self, button):
        with self.blocked():
            super().click(button)

    @contextmanager
    def blocked(self):
        began = time.process_time()
        yield
        self._longest = max(self._longest, time.process_time() - began)

    @contextmanager
    def timing(self, what, repeats=1):
        self._longest, began = 0, cpu_seconds()
        yield
        seconds = (cpu_seconds() - began) / repeats
        assert not self.messages, self.messages
        wait = f" ({self._longest:.1f})" if self._longest > NOTICED_SECONDS else ""
        self.cells[what] = f"{seconds:.{2 if seconds < 1 else 1}f}{wait}"


def cpu_seconds():
    [in_worker] = shared_worker().run(FunctionJob(time.process_time))
    return in_worker + time.process_time()


def press(person, what, button, *answers):
    with person.desktop.timing(what):
        person.press(button, *answers)
        person.desktop.settle()  # The refresh that the job's end asks for.


def slide(person, what):
    with person.desktop.timing(what, STEPS):
        for frame in range(STEPS):
            with person.desktop.blocked():
                person.go_to(frame + 1)


def take_results(person, demo):
    frames = panel_trials.true_fits(demo, person.logic.getFrameCount())
    job, bones = person.logic.createJob(), person.logic.getBones()
    person.logic.applyFits(job, [fit for fits in frames for fit in fits if fit.bone in bones])
    person.desktop.settle()
    person.desktop.wait(lambda: not person.panel.placing.warmer.busy)


def correct(person, demo):
    """What is done over and over, in a trial that has been tracked."""
    take_results(person, demo)
    press(person, "Snap, first time", "snap")
    slide(person, "Slider, a step")
    person.press("drag")
    pose = true_poses(demo)[STEPS, "femur"]
    with person.desktop.timing("Drag, a move", STEPS):
        for _ in range(STEPS):
            pose[:3, 3] += 0.05
            with person.desktop.blocked():
                person.drag_to("femur", pose)
    press(person, "Snap", "snap")
    assert person.logic.getFit("femur", STEPS).status == "ok"
    press(person, "Undo", "undo")
    press(person, "Compute joints", "compute")
    person.click(person.ui.jointSpaceCheck)
    slide(person, "Slider, with the joint space painted")


def finish(person):
    home = person.desktop.home
    press(person, "Export poses", "exportPoses", home / "poses.csv")
    press(person, "Compare with poses", "compare", home / "poses.csv")
    (home / "results").mkdir()
    press(person, "Save results", "saveResults", home / "results")
    with person.desktop.timing("Save scene"), person.desktop.blocked():
        assert person.desktop.scene.WriteToMRB(str(home / "trial.mrb"))
    person.desktop.scene.Clear()
    with person.desktop.timing("Reopen scene"), person.desktop.blocked():
        assert person.desktop.scene.ReadFromMRB(str(home / "trial.mrb"))
        person.desktop.settle()
    person.desktop.scene.Clear()
    press(person, "Open results", "openResults", home / "results")


def frames(person, demo, count, size):
    trial = panel_trials.write_trial(demo, person.desktop.home / "trial", count, size)
    press(person, "Open trial", "openTrial", trial)
    correct(person, demo)
    finish(person)


def fine_femur(person, demo, add):
    person.press("openTrial", demo)
    person.logic.removeBone("femur")
    add(person, demo)
    person.ui.boneNameEdit.text = "femur"
    person.ui.bonesGroup.collapsed = False
    press(person, "Add bone", "addBone")
    correct(person, demo)


def choose_mesh(person, demo):
    mesh = panel_trials.fine_mesh(read_trial(demo).bones[0].mesh)
    in_ras = replace(mesh, vertices=mesh.vertices * [-1, -1, 1])
    person.ui.surfaceSelector.setCurrentNode(person.desktop.session.add_model(in_ras))


def choose_ct(person, demo):
    labels, ct = (read_volume(demo.with_name(name)) for name in ("bones.nrrd", "ct.nrrd"))
    session = person.desktop.session
    segmentation = session.add_segmentation(*panel_trials.fine_volume(labels))
    person.ui.surfaceSelector.setCurrentNode(segmentation)
    person.desktop.settle()
    person.ui.ctSelector.setCurrentNode(session.add_volume(*panel_trials.fine_volume(ct)))


CASES = {
    "24 pairs, 768²": (frames, 24, 768),
    "240 pairs, 768²": (frames, 240, 768),
    "3,000 pairs, 256²": (frames, 3000, 256),
    "48 pairs, 2048²": (frames, 48, 2048),
    "2 million triangles": (fine_femur, choose_mesh),
    "512×512×800 CT": (fine_femur, choose_ct),
}


def measure(name, demo):
    case, *arguments = CASES[name]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        desktop = Stopwatch(Path(folder), patch)
        person = PanelUser(desktop)
        patch.setattr("osteoshape.panels.warming._QUIET_MS", 0)  # The tests' desktop stops it.
        case(person, demo, *arguments)
        desktop.close()
    return desktop.cells, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as apart,
    ):
        demo = apart.submit(simulate_trial, Path(folder) / "demo").result()
        columns, peaks = zip(*apart.map(measure, CASES, [demo] * len(CASES)), strict=True)
    actions = dict.fromkeys(what for cells in columns for what in cells)
    rows = [[what, *(cells.get(what, "") for cells in columns)] for what in actions]
    table("panel", ["Seconds", *CASES], [*rows, ["Peak MB", *(f"{peak:.0f}" for peak in peaks)]])


if __name__ == "__main__":
    main()
