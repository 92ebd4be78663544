"""`slicer.app`, and the modules that only the desktop application has."""

import os
import sys
from types import ModuleType, SimpleNamespace

import slicer

from Testing.support.desktop import ctk, forms, mrml_widgets, qt, scripted_module
from Testing.support.desktop.custom import Sealed


class ModuleSelector(Sealed, qt.QWidget):
    _signals = ("moduleSelected",)

    def selectModule(self, name):
        self.moduleSelected.emit(name)


class MainWindow(qt.QMainWindow):
    def __init__(self):
        super().__init__()
        self._selector = ModuleSelector()

    def moduleSelector(self):
        return self._selector


class Application:
    """The members of qSlicerApplication that the panels and `slicer.util` use."""

    applicationName = "Slicer"
    render_pauses = 0

    def __init__(self, session, home):
        self._session = session
        self._window = MainWindow()
        self._window.objectName = "qSlicerMainWindow"
        self.temporaryPath = str(home / "temporary")
        self.cachePath = str(home / "cache")
        for folder in "temporary", "cache":
            (home / folder).mkdir(exist_ok=True)

    def applicationLogic(self):
        return self._session.app

    def coreIOManager(self):
        return SimpleNamespace(saveNodes=self._save_scene)

    def layoutManager(self):
        """As when Slicer is started without its main window."""

    def pauseRender(self):
        self.render_pauses += 1

    def resumeRender(self):
        self.render_pauses -= 1

    def processEvents(self):
        qt.QApplication.processEvents()

    def startupEnvironment(self):
        environment = qt.QProcessEnvironment()
        for name, value in os.environ.items():
            environment.insert(name, value)
        environment.remove("PYTEST_CURRENT_TEST")  # A change would restart the worker.
        return environment

    def testingEnabled(self):
        return False

    def topLevelWidgets(self):
        return (self._window,)

    def _save_scene(self, kind, properties, messages):
        assert kind == "SceneFile" and properties["fileName"].endswith(".mrb")
        return self._session.scene.WriteToMRB(properties["fileName"], None, messages)


def install(monkeypatch, session, home):
    """Make this process look like desktop Slicer, until `monkeypatch` is undone."""
    i18n = ModuleType("slicer.i18n")
    i18n.tr = lambda text: text
    i18n.translate = lambda context, text: text
    submodules = {"i18n": i18n, "ScriptedLoadableModule": scripted_module}
    modules = {f"slicer.{name}": module for name, module in submodules.items()}
    for name, module in (modules | {"qt": qt, "ctk": ctk}).items():
        monkeypatch.setitem(sys.modules, name, module)

    logics = {
        name.lower(): SimpleNamespace(logic=lambda logic=logic: logic)
        for name, logic in session.logics.items()
    }
    sequences = logics["sequences"]
    sequences.showSequenceBrowser = lambda browser: setattr(sequences, "in_toolbar", browser)
    widgets = {name: kind for name, kind in vars(mrml_widgets).items() if name.startswith("qMRML")}
    application = {"app": Application(session, home), "modules": SimpleNamespace(**logics)}
    for name, value in (submodules | widgets | application).items():
        monkeypatch.setattr(slicer, name, value, raising=False)
    monkeypatch.setattr(slicer.util, "loadUI", forms.load_ui)
