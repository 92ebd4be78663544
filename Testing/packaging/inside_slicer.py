"""Run by `test_installed.py`, in a Python that knows only the module's folder, as Slicer does."""

# ruff: noqa: F811

import importlib.util
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import slicer

from Testing.support.desktop.fixture import desktop, slicer_home  # noqa: F401
from Testing.support.mrml import session  # noqa: F401

SCRIPT = Path(os.environ["MODULE_SCRIPT"])
NAME = SCRIPT.stem
NOT_IN_SLICER = {
    "filelock",
    "imagecodecs",
    "jinja2",
    "matplotlib",
    "numba",
    "rich",
    "sklearn",
    "threadpoolctl",
    "tifffile",
    "typer",
}


@pytest.fixture
def loaded(desktop, monkeypatch):
    """The module after Slicer's start, loaded as `qSlicerScriptedLoadableModule` does."""
    samples, panels = [], {}
    logic = SimpleNamespace(registerCustomSampleDataSource=lambda **source: samples.append(source))
    monkeypatch.setitem(sys.modules, "SampleData", SimpleNamespace(SampleDataLogic=logic))
    monkeypatch.syspath_prepend(SCRIPT.parent)
    spec = importlib.util.spec_from_file_location(NAME, SCRIPT)
    script = sys.modules[NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    module = getattr(script, NAME)(SimpleNamespace(path=str(SCRIPT)))
    module.setup()

    def select(name):
        if name not in panels:
            panels[name] = desktop.open(getattr(script, f"{name}Widget"), SCRIPT.parent)

    monkeypatch.setattr(slicer.util, "selectModule", select)
    monkeypatch.setattr(slicer.util, "getModuleWidget", panels.__getitem__)
    [sample] = samples
    yield SimpleNamespace(script=script, module=module, sample=sample, panels=panels)

    ours = [each for name, each in sys.modules.items() if name.startswith(("osteoshape", NAME))]
    assert all(Path(each.__file__).is_relative_to(SCRIPT.parents[1]) for each in ours)


@pytest.fixture
def without_libraries(monkeypatch):
    for name in NOT_IN_SLICER:
        monkeypatch.setitem(sys.modules, name, None)


def test_it_starts_without_the_libraries(without_libraries, loaded):
    assert getattr(loaded.script, f"{NAME}Logic").__name__ == f"{NAME}Logic"
    assert loaded.module.parent.categories == ["OsteoShape"]
    assert "SampleData" in loaded.module.parent.dependencies
    assert Path(loaded.sample["thumbnailFileName"]).is_file()
    assert loaded.sample["uris"] == loaded.sample["fileNames"] == []


def test_nothing_is_installed_or_passed_if_the_user_declines(without_libraries, loaded, desktop):
    desktop.answers += [False, False]
    loaded.sample["customDownloader"](loaded.sample)
    assert "numba" in desktop.questions[0] and "MB to download" in desktop.questions[0]
    assert not loaded.panels[NAME].jobs.busy
    with pytest.raises(AssertionError, match="lacks its libraries"):
        loaded.module.runTest()


def test_the_self_test_passes(loaded, desktop):
    loaded.module.runTest()
    assert not desktop.messages
    assert not NOT_IN_SLICER & sys.modules.keys()


def test_sample_data_starts_the_demo_in_the_panel_and_only_once(loaded, desktop):
    loaded.sample["customDownloader"](loaded.sample)
    jobs = loaded.panels[NAME].jobs
    assert jobs.busy
    assert not desktop.messages
    loaded.sample["customDownloader"](loaded.sample)
    assert desktop.messages == ["Wait for the running job to finish, or cancel it."]
    jobs.progress.cancel_button.click()  # At once, since a small demo is soon done.
    desktop.wait(lambda: not jobs.busy)
