"""What the panel does to the rest of Slicer's window."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from osteoshape.panels.controls import Control
from osteoshape.scene.nodes import Node

_CLICK_PX = 3  # A press that moves further pans the plot.
_BOTTOM_AXIS = 1
_WHEEL_STEPS = {"MouseWheelForwardEvent": -1, "MouseWheelBackwardEvent": 1}


class PanelWindow:
    """`go_to(frame)` is called on a click in the plot, and for the wheel over an X-ray."""

    def __init__(self, go_to: Callable[[int], None]) -> None:
        self._go_to = go_to
        self._browser: Node = None
        self._wheels: dict[Any, list[int]] = {}
        self._cursor: PlotCursor | None = None

    def give_back(self) -> None:
        self._remove_cursor()
        while self._wheels:
            interactor, tags = self._wheels.popitem()
            for tag in tags:
                interactor.RemoveObserver(tag)

    def show_trial(self, browser: Node) -> None:
        self._browser = browser
        slicer.modules.sequences.showSequenceBrowser(browser)
        if slicer.app.layoutManager() is not None:
            # A hidden view keeps its last picture, and Qt shows it only after this call.
            qt.QTimer.singleShot(0, slicer.util.forceRenderAllViews)

    def follow(self, xrays: list[Node], plot: Node, frame: int) -> None:
        if (manager := slicer.app.layoutManager()) is None:
            return
        for widget in filter(None, map(manager.viewWidget, xrays)):
            if (interactor := widget.sliceView().interactor()) not in self._wheels:
                widget.sliceController().sliceOffsetSlider().hide()  # It cannot leave its plane.
                self._wheels[interactor] = [
                    interactor.AddObserver(event, self._on_wheel, 1) for event in _WHEEL_STEPS
                ]
        if (widget := manager.viewWidget(plot)) is not None:
            if self._cursor is None or self._cursor.node is not plot:
                self._remove_cursor()
                self._cursor = PlotCursor(widget.plotView(), plot, self._go_to)
            self._cursor.mark(frame)

    def _on_wheel(self, interactor: Any, event: str) -> None:
        if not interactor.GetControlKey():  # With it, the wheel zooms.
            self._go_to(self._browser.GetSelectedItemNumber() + _WHEEL_STEPS[event])

    def _remove_cursor(self) -> None:
        if self._cursor:
            self._cursor.remove()
        self._cursor = None


class PlotCursor:
    """A line over the plot view at the current frame. Moving it does not redraw the plot."""

    def __init__(self, view: Control, node: Node, go_to: Callable[[int], None]) -> None:
        self.node, self._view, self._go_to, self._frame = node, view, go_to, 0
        self._chart, self._pressed = view.chart(), (0, 0)
        self._chart.SetRenderEmpty(True)  # Otherwise the view is black until there are poses.
        self._line = qt.QWidget(view)
        self._line.setAttribute(qt.Qt.WA_TransparentForMouseEvents)
        self._line.styleSheet = "background: #b0000000"
        self._gone = False
        view.destroyed.connect(self._on_destroyed)
        self._timer = qt.QTimer(view)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._place)
        window = view.renderWindow()
        interactor = window.GetInteractor()
        self._tags = [
            (window, window.AddObserver("EndEvent", self._on_drawn)),
            (interactor, interactor.AddObserver("LeftButtonPressEvent", self._on_press, 1)),
            (interactor, interactor.AddObserver("LeftButtonReleaseEvent", self._on_release, 1)),
        ]

    def mark(self, frame: int) -> None:
        self._frame = frame
        self._place()

    def remove(self) -> None:
        for subject, tag in self._tags:
            subject.RemoveObserver(tag)
        if not self._gone:
            self._timer.stop()
            self._line.hide()
            self._line.deleteLater()
        self._gone = True

    def _place(self) -> None:
        if self._gone:
            return
        (left, bottom), (right, top) = self._chart.GetPoint1(), self._chart.GetPoint2()
        low, high = self._frames_shown
        shown = self.node.GetPlotChartNode() is not None and low <= self._frame <= high > low
        self._line.setVisible(shown)
        if shown:
            ratio = self._view.devicePixelRatioF()
            x = (left + (right - left) * (self._frame - low) / (high - low)) / ratio
            y = self._view.height - top / ratio
            self._line.setGeometry(round(x) - 1, round(y), 2, round((top - bottom) / ratio))

    @property
    def _frames_shown(self) -> tuple[float, float]:
        axis = self._chart.GetAxis(_BOTTOM_AXIS)
        return axis.GetMinimum(), axis.GetMaximum()

    def _on_destroyed(self) -> None:
        self._gone = True

    def _on_drawn(self, *_event: object) -> None:
        if not self._gone:
            self._timer.start()  # No widget may move while Qt paints.

    def _on_press(self, interactor: Any, _event: str) -> None:
        self._pressed = interactor.GetEventPosition()

    def _on_release(self, interactor: Any, _event: str) -> None:
        (x, y), (low, high) = interactor.GetEventPosition(), self._frames_shown
        left, right = self._chart.GetPoint1()[0], self._chart.GetPoint2()[0]
        if abs(x - self._pressed[0]) + abs(y - self._pressed[1]) <= _CLICK_PX and left < right:
            self._go_to(round(low + (high - low) * (x - left) / (right - left)))
