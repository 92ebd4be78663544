"""Work that the worker does unasked, so that the user's next job is quick."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import qt

from osteoshape.errors import InputError
from osteoshape.worker import Job, JobRun, shared_worker

_QUIET_MS, _POLL_MS = 300, 15


class Warmer:
    """Runs a job out of sight. It installs nothing, and leaves errors to the job that follows."""

    def __init__(self, parent: Any, make_job: Callable[[], Job[Any]]) -> None:
        self._make_job = make_job
        self._wanted: object = None
        self._warmed: object = None
        self._run: JobRun[Any] | None = None
        self._timer = qt.QTimer(parent)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._advance)

    @property
    def busy(self) -> bool:
        return self._run is not None or self._wanted not in (None, self._warmed)

    def warm(self, key: object) -> None:
        """Run the job once for this key, when the worker is idle. None asks for nothing."""
        self._wanted = key
        if self.busy and not self._run:
            self._timer.start(_QUIET_MS)

    def _advance(self) -> None:
        worker = shared_worker()
        if self._run:
            self._run.poll()
            if self._run.finished:
                self._run = None
        elif self.busy and worker.is_idle and not worker.missing_packages():
            self._warmed = self._wanted
            with suppress(InputError):
                self._run = worker.submit(self._make_job())
        else:
            return
        self._timer.start(_POLL_MS)
