"""Someone at the desktop, who can press only what is enabled and must answer every dialog."""

import time
from pathlib import Path
from types import SimpleNamespace

import slicer

from Testing.support.desktop import ctk, forms, mrml_widgets, qt

_CHECKOUT = Path(__file__).parents[3]
_CONTROLS = (
    *("QAbstractButton", "QAbstractItemView", "QAbstractSlider"),
    *("QAbstractSpinBox", "QComboBox", "QLineEdit"),
)
_CONTAINERS = ("ctkCollapsibleButton", "ctkCollapsibleGroupBox", "qMRMLWidget")


class _ModuleWidget(mrml_widgets.qMRMLWidget):
    isEntered = False


class Desktop:
    """
    Attributes:
        answers: For the next dialogs: True or False to a question, a path or "" to a file dialog,
            and a list to one for several files.
        questions: The text of each question that was asked.
        messages: The text of each message box with only an OK button.
        exceptions: What slots and observers raised. Any left here fail the test.
    """

    def __init__(self, session, monkeypatch):
        self.session = session
        self.scene = session.scene
        self.answers, self.questions, self.messages, self.exceptions = [], [], [], []
        self._panels, self._monkeypatch = [], monkeypatch
        monkeypatch.setattr("sys.excepthook", lambda _, error, __: self.exceptions.append(error))
        monkeypatch.setattr(ctk.ctkMessageBox, "exec_", lambda box: self._read(box), raising=False)
        pickers = ("getOpenFileName", "getSaveFileName", "getExistingDirectory")
        dialog = SimpleNamespace(**dict.fromkeys(pickers, self._pick))
        dialog.getOpenFileNames = lambda _, caption: tuple(map(str, self._answer(caption)))
        monkeypatch.setitem(vars(qt), "QFileDialog", dialog)

    def open(self, widget_class, folder=None):
        """Select a module, whose `Resources` are in `folder` or else in the checkout."""
        name = widget_class.__name__.removesuffix("Widget")
        path = Path(folder or _CHECKOUT / name, f"{name}.py")
        setattr(slicer.modules, name.lower(), SimpleNamespace(path=str(path)))
        # Warming up would prepare every test's bones, whether it tracks them or not.
        self._monkeypatch.setattr("osteoshape.panels.warming._QUIET_MS", 10**9)
        parent = _ModuleWidget()
        qt.QVBoxLayout(parent)
        parent.setMRMLScene(self.scene)
        panel = widget_class(parent)
        panel.setup()
        self._panels.append(panel)
        parent.show()
        self.select(name)
        return panel

    def select(self, name):
        """Go to a module that was opened, or to one of Slicer's own."""
        for panel in self._panels:
            if panel.parent.isEntered:
                panel.parent.isEntered = False
                panel.exit()
        for panel in self._panels:
            if panel.moduleName == name:
                panel.parent.setSizePolicy(qt.QSizePolicy.Minimum, qt.QSizePolicy.Minimum)
                panel.parent.isEntered = True
                panel.enter()
        slicer.util.moduleSelector().selectModule(name)
        self.settle()

    def reload(self, old):
        """Press Reload, which sets up a new Widget in the old one's place and does not enter it."""
        old.cleanup()
        panel = self._panels[self._panels.index(old)] = type(old)(old.parent)
        panel.setup()
        self.settle()
        return panel

    def close(self):
        while self._panels:
            panel = self._panels.pop()
            panel.exit()
            panel.cleanup()
            panel.parent.hide()
        self.settle()

    def click(self, button):
        self.settle()
        _turn_to(button)
        assert button.enabled, f"{button.objectName} is disabled: {button.toolTip}"
        assert button.visible, f"{button.objectName} is hidden"
        button.click()
        self.settle()

    def settle(self):
        """Handle pending events, and raise what a slot or an observer raised."""
        slicer.app.processEvents()
        if self.exceptions:
            raise self.exceptions.pop(0)

    def wait(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"still waiting; messages: {self.messages}"
            time.sleep(0.005)
            self.settle()
        self.settle()

    def without_tooltip(self, widget):
        """The names of the controls in `widget` that have no tooltip."""
        kind = widget.className()
        if widget.inherits("QScrollBar") or widget.inherits("QTabBar"):
            return []
        is_custom = kind in forms.CLASSES and kind not in _CONTAINERS
        if is_custom or any(map(widget.inherits, _CONTROLS)):
            return [] if widget.toolTip else [widget.objectName or kind]
        children = (child for child in widget.children() if child.isWidgetType())
        return [name for child in children for name in self.without_tooltip(child)]

    def _read(self, box):
        buttons = qt.QMessageBox
        if box.standardButtons in (0, buttons.Ok):
            self.messages.append(box.text)
            return buttons.Ok
        self.questions.append(box.text)
        choices = (
            buttons.Ok | buttons.Yes if self._answer(box.text) else buttons.Cancel | buttons.No
        )
        return box.standardButtons & choices

    def _pick(self, _parent=None, caption="", *_):
        return str(self._answer(caption))

    def _answer(self, question):
        assert self.answers, f"the test has no answer to {question!r}"
        return self.answers.pop(0)


def _turn_to(widget):
    """Show the page of each tab widget that holds `widget`."""
    while parent := widget.parentWidget():
        if parent.inherits("QStackedWidget") and parent.parentWidget().inherits("QTabWidget"):
            parent.parentWidget().setCurrentWidget(widget)
        widget = parent
