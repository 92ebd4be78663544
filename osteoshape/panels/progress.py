"""What a panel shows while a job runs."""

import qt
import slicer
from slicer.i18n import tr as _


class Progress:
    def __init__(self) -> None:
        self.label = qt.QLabel()
        self.label.textFormat = qt.Qt.PlainText
        self.label.wordWrap = True
        self.bar = qt.QProgressBar()
        self.bar.format = "%v / %m"
        self.cancel_button = qt.QPushButton(_("Cancel"))
        self.cancel_button.objectName = "cancelButton"
        self.cancel_button.toolTip = _("Stop the work. Results that are finished are kept.")
        self.widget = qt.QWidget()
        layout = qt.QGridLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.label, 0, 0, 1, 2)
        layout.addWidget(self.bar, 1, 0)
        layout.addWidget(self.cancel_button, 1, 1)
        self.widget.hide()
        self._shown: object = None

    def show(self, text: str, done: int, total: int | None) -> None:
        """Without a total, or before the first result, the bar only shows that work goes on."""
        if self._shown == (text, done, total):  # Each poll calls this.
            return
        self._shown = text, done, total
        self.label.text = text
        self.bar.maximum = total if total and done else 0
        self.bar.value = min(done, self.bar.maximum)
        self.widget.show()
        # The bar may be scrolled out of sight, or another module may be shown.
        slicer.util.showStatusMessage(f"{text} {self.bar.text}".strip())

    def hide(self) -> None:
        if self._shown:
            self._shown = None
            self.widget.hide()
            slicer.util.showStatusMessage("")
