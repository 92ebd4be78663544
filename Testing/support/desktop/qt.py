"""The `qt` module: every Qt class in one namespace."""

import os

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

from Testing.support.desktop import pythonqt

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
_application = QtWidgets.QApplication.instance() or QtWidgets.QApplication(["Slicer"])


def __getattr__(name):
    for module in QtCore, QtGui, QtWidgets:
        if name.startswith("Q") and hasattr(module, name):
            return pythonqt.wrap(getattr(module, name))
    raise AttributeError(f"module 'qt' has no attribute {name!r}")


class _Loader(QtUiTools.QUiLoader):
    def __init__(self, classes):
        super().__init__()
        self.classes = classes

    def createWidget(self, kind, parent=None, name=""):
        if kind not in self.classes:
            return super().createWidget(kind, parent, name)
        widget = self.classes[kind](pythonqt.wrap(parent))
        widget.objectName = name
        return pythonqt.unwrap(widget)


def _load_form(path, classes):
    """Build a Designer file, in which `classes` stand for Slicer's Designer plug-ins."""
    form = _Loader(classes).load(str(path))
    vars(form).clear()  # PySide6 alone makes the children attributes of the form.
    return pythonqt.wrap(form)
