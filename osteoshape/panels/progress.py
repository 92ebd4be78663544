"""What a panel shows while a job runs."""

import qt
import slicer
from slicer.i18n import tr as _

_NOTICE_MS = 8000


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
        self._notice = qt.QTimer(self.widget)
        self._notice.setSingleShot(True)
        self._notice.timeout.connect(self.hide)

    def show(self, text: str, done: int, total: int | None) -> None:
        """Without a total, or before the first result, the bar only shows that work goes on."""
        if self._shown == (text, done, total):  # Each poll calls this.
            return
        self._shown = text, done, total
        self.bar.maximum = total if total and done else 0
        self.bar.value = min(done, self.bar.maximum)
        self._display(text, with_bar=True)

    def tell(self, text: str) -> None:
        """Say for a few seconds how the work ended."""
        self._shown = text
        self._display(text, with_bar=False)
        self._notice.start(_NOTICE_MS)

    def hide(self) -> None:
        self._notice.stop()
        if self._shown:
            self._shown = None
            self.widget.hide()
            slicer.util.showStatusMessage("")

    def _display(self, text: str, with_bar: bool) -> None:
        self.label.text = text
        self.bar.setVisible(with_bar)
        self.cancel_button.setVisible(with_bar)
        self.widget.show()
        # The bar may be scrolled out of sight, or another module may be shown.
        slicer.util.showStatusMessage(f"{text} {self.bar.text if with_bar else ''}".strip())
