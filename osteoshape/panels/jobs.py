"""Runs a panel's long work in the worker, with a progress bar and Cancel."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.util import RenderBlocker

from osteoshape.errors import InputError
from osteoshape.panels.controls import Control
from osteoshape.panels.messages import confirm, show_error, showing_errors
from osteoshape.panels.progress import Progress
from osteoshape.scene.steps import Steps
from osteoshape.worker import Job, JobRun, shared_worker

_POLL_MS = 15
# A short job such as Snap waits for a poll at each frame that it reads. So at first a job is polled
# often, and its progress, the form and the views are not drawn.
_EARLY_POLL_MS, _EARLY_SECONDS = 2, 0.25
_TURN_SECONDS = 0.04
_DOWNLOAD_MB, _DISK_MB = 200, 800  # Of `worker.packages.REQUIREMENTS`, on Linux.
_OVER = object()


@dataclass
class _Work:
    run: JobRun[Any]
    on_result: Callable[[Any], object]
    on_done: Callable[[], object] | None
    total: int | None
    label: str
    retry: Callable[[], object] | None = None
    done: int = 0
    cancelled: bool = False
    results: deque[Any] = field(default_factory=deque)
    steps: Steps[object] | None = None
    began: float = field(default_factory=time.monotonic)
    is_early: bool = True

    @property
    def has_backlog(self) -> bool:
        return bool(self.results or self.steps)


class JobRunner:
    """One job at a time. `on_change` is called after each start, result and end."""

    def __init__(self, form: Control, on_change: Callable[[], None]) -> None:
        self.progress = Progress()
        self.progress.cancel_button.clicked.connect(lambda: self.cancel())
        self._on_change = on_change
        self._work: _Work | None = None
        self._form, self._paused_drawing = form, ExitStack()
        self._resume = qt.QTimer(form)
        self._resume.setSingleShot(True)
        self._resume.timeout.connect(lambda: self._paused_drawing.close())
        # It restarts after each poll, so that a dialog's event loop cannot start a nested one.
        self._timer = qt.QTimer(self.progress.widget)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._poll)
        self._worker = shared_worker()
        self._worker.configure(shutil.which("PythonSlicer"), slicer.util.startupEnvironment())

    @property
    def busy(self) -> bool:
        return self._work is not None

    @property
    def shows_progress(self) -> bool:
        return self._work is not None and not self._work.is_early

    @property
    def has_backlog(self) -> bool:
        """Whether more results have arrived than have been handed over."""
        return self._work is not None and self._work.has_backlog

    def start(
        self,
        job: Job[Any],
        on_result: Callable[[Any], object],
        on_done: Callable[[], object] | None = None,
        total: int | None = None,
        label: str = "",
    ) -> None:
        """Hand each of about `total` results to `on_result`, which may return `Steps`.

        `on_done` follows only a job that neither failed nor was cancelled. It may start the next.
        """
        if self.busy:
            raise InputError(busy_text())

        def submit() -> None:
            self._begin(_Work(self._worker.submit(job), on_result, on_done, total, label))

        def install() -> None:
            run, text = self._worker.install(), _("Installing libraries…")
            self._begin(_Work(run, lambda result: None, submit, None, text, retry=install))

        if not (missing := self._worker.missing_packages()):
            submit()
        elif confirm(_install_question(missing)):
            install()

    def cancel(self) -> None:
        """Stop, and keep the results that are finished."""
        if self._work:
            self._work.cancelled = True
            self._work.run.cancel()
            self._poll()

    def abandon(self, message: str | None = None) -> None:
        """Stop and take no more results, since they have nowhere to go."""
        was_busy = self.busy
        self._end()
        self._paused_drawing.close()
        if was_busy and message:
            # The box waits, since the caller may be in the middle of changing the scene.
            qt.QTimer.singleShot(0, partial(show_error, message))

    def _begin(self, work: _Work) -> None:
        self._work = work
        self.progress.hide()
        self._resume.stop()
        self._paused_drawing.enter_context(RenderBlocker())
        self._form.updatesEnabled = False
        self._paused_drawing.callback(self._form.setUpdatesEnabled, True)
        self._continue(work)
        self._on_change()

    def _continue(self, work: _Work) -> None:
        if work.is_early and time.monotonic() > work.began + _EARLY_SECONDS:
            work.is_early = False
            self._paused_drawing.close()
            self._on_change()
        if not work.is_early:
            self.progress.show(work.run.note or work.label, work.done, work.total)
        self._timer.start(0 if work.has_backlog else _EARLY_POLL_MS if work.is_early else _POLL_MS)

    def _end(self) -> None:
        work, self._work = self._work, None
        if work:
            work.run.cancel()
        self._timer.stop()
        self.progress.hide()
        self._on_change()
        self._resume.start()  # After the panel's refresh, so that the window is drawn only once.

    def _poll(self) -> None:
        if not (work := self._work):
            return
        with showing_errors():
            try:
                with RenderBlocker():
                    self._deliver(work)
            except BaseException:
                self._end()
                raise
            if self._work is not work:
                return
            if work.run.finished and not work.has_backlog:
                self._finish(work)
            else:
                self._continue(work)

    def _deliver(self, work: _Work) -> None:
        """Hand over results for one short turn, or all of them if the job was cancelled."""
        work.results += work.run.poll()
        until = time.monotonic() + _TURN_SECONDS
        while self._work is work and work.has_backlog:
            if work.steps is None:
                outcome = work.on_result(work.results.popleft())
                work.steps = outcome if isinstance(outcome, Generator) else None
                work.done += 1
                self._on_change()
            elif work.cancelled or next(work.steps, _OVER) is _OVER:
                work.steps = None
            if time.monotonic() > until and not work.cancelled:
                return

    def _finish(self, work: _Work) -> None:
        self._end()
        if (error := work.run.error) is not None:
            if not work.retry:
                show_error(error)
            elif confirm(_("{error}\n\nTry again now?").format(error=error)):
                work.retry()
        elif work.cancelled or work.run.cancelled:
            self.progress.tell(_cancelled_text(work))
        elif work.on_done:
            work.on_done()


def _cancelled_text(work: _Work) -> str:
    if not (work.total and work.done):
        return str(_("Cancelled."))
    text: str = _("Cancelled after {done} of {total}.")
    return text.format(done=min(work.done, work.total), total=work.total)


def _install_question(missing: list[str]) -> str:
    question: str = _(
        "This needs Python libraries that Slicer lacks: {names}.\n\n"
        "Download them now? They are about {download} MB to download and {disk} MB on disk. "
        "They are installed once, in a folder of their own, and Slicer's packages are not changed."
    )
    return question.format(names=", ".join(missing), download=_DOWNLOAD_MB, disk=_DISK_MB)


def busy_text() -> str:
    return str(_("Wait for the running job to finish, or cancel it."))
