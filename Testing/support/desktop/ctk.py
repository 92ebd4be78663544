"""The `ctk` module. Python reaches only the properties, slots and signals in CTK's headers."""

from Testing.support.desktop import qt
from Testing.support.desktop.custom import Sealed, lay_out, shared_property, stored_property


class ctkCollapsibleGroupBox(Sealed, qt.QGroupBox):
    collapsed = stored_property("collapsed", False, "_fold")
    collapsedHeight = stored_property("collapsedHeight", 14, "_fold")

    def _fold(self):
        # Clipping leaves alone what the panel itself has shown or hidden.
        self.setMaximumHeight(self.fontMetrics().height() + 4 if self.collapsed else 2**24 - 1)


class ctkCollapsibleButton(ctkCollapsibleGroupBox):
    text = property(lambda self: self.title, lambda self, text: self.setTitle(text))

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setSizePolicy(qt.QSizePolicy.Minimum, qt.QSizePolicy.Preferred)


class ctkPathLineEdit(Sealed, qt.QWidget):
    _signals = ("currentPathChanged",)
    Dirs, Files, Drives, NoDot, NoDotDot = 0x1, 0x2, 0x4, 0x2000, 0x4000
    Readable, Writable, Executable, AllDirs = 0x10, 0x20, 0x40, 0x400
    ShowDirsOnly = 0x1
    label = settingKey = ""
    nameFilters = ()
    filters = options = 0
    showHistoryButton = True
    currentPath = shared_property("text", "_edit")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._edit = qt.QLineEdit()
        self._edit.textChanged.connect(self.currentPathChanged.emit)
        browse = qt.QToolButton()
        browse.text = "..."
        lay_out(qt.QHBoxLayout(self), self._edit, browse)

    def setCurrentPath(self, path):
        self.currentPath = path

    def addCurrentPathToHistory(self):
        """The history shows only in CTK's own drop-down list."""


class ctkSliderWidget(Sealed, qt.QWidget):
    _signals = ("valueChanged",)
    pageStep = 10.0
    tracking = True
    decimals = shared_property("decimals", "_box")
    singleStep = shared_property("singleStep", "_box")
    minimum = property(lambda self: self._box.minimum, lambda self, n: self._limit("minimum", n))
    maximum = property(lambda self: self._box.maximum, lambda self, n: self._limit("maximum", n))
    value = shared_property("value", "_box")
    suffix = shared_property("suffix", "_box")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._box = qt.QDoubleSpinBox()
        self._slider = qt.QSlider(qt.Qt.Horizontal)
        self._box.valueChanged.connect(self._changed)
        lay_out(qt.QHBoxLayout(self), self._slider, self._box)

    def setValue(self, value):
        self.value = value

    def _limit(self, end, number):
        setattr(self._box, end, number)
        self._slider.setRange(int(self.minimum), int(self.maximum))

    def _changed(self):
        self._slider.value = int(self.value)
        self.valueChanged.emit(self.value)


class ctkRangeWidget(Sealed, qt.QWidget):
    _signals = ("valuesChanged",)
    decimals = shared_property("decimals", "_low", "_high")
    singleStep = shared_property("singleStep", "_low", "_high")
    minimum = shared_property("minimum", "_low", "_high")
    maximum = shared_property("maximum", "_low", "_high")
    minimumValue = shared_property("value", "_low")
    maximumValue = shared_property("value", "_high")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._low, self._high = qt.QDoubleSpinBox(), qt.QDoubleSpinBox()
        self._high.value = self.maximum
        self._low.valueChanged.connect(lambda low: self._changed(self._high, max, low))
        self._high.valueChanged.connect(lambda high: self._changed(self._low, min, high))
        lay_out(qt.QHBoxLayout(self), self._low, qt.QSlider(qt.Qt.Horizontal), self._high)

    def setRange(self, minimum, maximum):
        self.minimum, self.maximum = minimum, maximum

    def setValues(self, low, high):
        self.minimumValue, self.maximumValue = sorted((low, high))

    def _changed(self, other, bound, value):
        other.value = bound(other.value, value)
        self.valuesChanged.emit(self.minimumValue, self.maximumValue)


class ctkMessageBox(qt.QMessageBox):
    """What `slicer.util`'s dialogs show. The fixture gives it an `exec_` that does not block."""
