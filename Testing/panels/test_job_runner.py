from pathlib import Path

import pytest

from osteoshape.errors import InputError
from osteoshape.worker import shared_worker
from Testing.panels.example.jobs import Count


@pytest.fixture(autouse=True)
def importable_jobs(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.fixture
def seen():
    return []


@pytest.fixture
def start(panel, seen):
    def start(job, **options):
        panel.jobs.start(job, seen.append, lambda: seen.append("done"), **options)

    return start


@pytest.fixture
def finish(desktop, panel):
    return lambda: desktop.wait(lambda: not panel.jobs.busy)


@pytest.fixture
def lacking_numba(monkeypatch):
    """Returns a function that sets the job to run in the place of pip."""
    worker = shared_worker()
    monkeypatch.setattr(worker, "missing_packages", lambda: ["numba"])
    return lambda job: monkeypatch.setattr(worker, "install", lambda: worker.submit(job))


def test_results_arrive_in_order_before_the_end(panel, start, finish, seen):
    start(Count(3))
    finish()
    assert seen == [0, 1, 2, "done"]
    assert not panel.jobs.progress.widget.visible
    assert panel.ui.applyButton.enabled


def test_the_bar_only_moves_while_there_is_nothing_to_count(panel, start, finish, monkeypatch):
    monkeypatch.setattr("osteoshape.panels.jobs._EARLY_SECONDS", -1)
    start(Count(2), total=2)
    assert panel.jobs.progress.bar.maximum == 0
    finish()


def test_progress_shows_until_cancel_which_keeps_results(desktop, panel, start, seen):
    start(Count(2, "never"), total=10_000, label="Counting")
    assert not panel.jobs.progress.widget.visible  # A short job would only make it flash.
    desktop.wait(lambda: panel.jobs.progress.widget.visible)
    desktop.wait(lambda: len(seen) >= 2)
    progress = panel.jobs.progress
    assert (progress.label.text, progress.bar.value) == ("Counting", len(seen))
    assert not panel.ui.applyButton.enabled
    desktop.click(progress.cancel_button)
    assert not panel.jobs.busy
    assert seen[:2] == [0, 1]
    assert "done" not in seen
    assert not desktop.messages
    assert progress.label.visible and not progress.cancel_button.visible
    assert progress.label.text == f"Cancelled after {len(seen)} of 10000."
    start(Count(1))
    assert not progress.label.visible


@pytest.mark.parametrize(("ending", "words"), [("refuse", "is blank"), ("crash", "stopped")])
def test_a_failure_is_told_once_and_keeps_results(desktop, start, finish, seen, ending, words):
    start(Count(2, ending))
    finish()
    assert seen == [0, 1]
    (message,) = desktop.messages
    assert words in message


def test_a_result_that_the_scene_refuses_ends_the_job(desktop, panel, finish):
    def refuse(_result):
        raise InputError("the bone was removed")

    panel.jobs.start(Count(5, "never"), refuse)
    finish()
    assert desktop.messages == ["the bone was removed"]


def test_closing_the_scene_stops_the_job_and_says_so(desktop, panel, start, seen):
    start(Count(1, "never"))
    desktop.wait(lambda: seen)
    before = list(seen)
    desktop.scene.Clear()
    assert not panel.jobs.busy
    desktop.wait(lambda: desktop.messages)
    assert "scene was closed" in desktop.messages[0]
    assert seen == before


def test_a_job_goes_on_in_the_status_bar_while_another_module_is_shown(
    panel, start, finish, seen, monkeypatch
):
    import slicer

    monkeypatch.setattr("osteoshape.panels.jobs._EARLY_SECONDS", -1)
    status = slicer.util.mainWindow().statusBar()
    start(Count(1), total=1, label="Counting")
    panel.exit()
    assert status.currentMessage() == "Counting"
    finish()
    assert seen == [0, "done"]
    assert status.currentMessage() == ""


def test_a_second_job_is_refused_until_the_first_is_done(panel, start, finish, seen):
    panel.jobs.start(Count(2), seen.append, lambda: start(Count(1)))
    with pytest.raises(InputError, match="running job"):
        start(Count(9))
    finish()
    assert seen == [0, 1, 0, "done"]


def test_the_job_follows_an_agreed_install(desktop, lacking_numba, start, finish, seen):
    lacking_numba(Count(5))
    desktop.answers.append(True)
    start(Count(1))
    finish()
    assert "numba" in desktop.questions[0]
    assert seen == [0, "done"]


@pytest.mark.parametrize("agreed", [False, True])
def test_no_job_follows_a_declined_or_failed_install(
    desktop, lacking_numba, start, finish, seen, agreed
):
    lacking_numba(Count(0, "refuse"))
    desktop.answers += [True, False] if agreed else [False]
    start(Count(1))
    finish()
    assert seen == [] and not desktop.answers


def test_a_failed_install_is_offered_again(desktop, lacking_numba, start, finish, seen):
    lacking_numba(Count(0, "refuse"))
    desktop.answers += [True, True]
    start(Count(1))
    lacking_numba(Count(0))
    finish()
    assert "is blank" in desktop.questions[1] and "again" in desktop.questions[1]
    assert seen == [0, "done"]
