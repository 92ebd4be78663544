"""The host's side. It uses no thread, since in Slicer one would stall while Qt is idle."""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import osteoshape
from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.registration.trial import Bone, View
from osteoshape.worker import packages
from osteoshape.worker.frame_proxy import reduce_to_proxy
from osteoshape.worker.mailbox import Reducers
from osteoshape.worker.messages import (
    CANCEL,
    GRACE_SECONDS,
    CacheKeys,
    FrameRequest,
    JobEnd,
    JobNote,
    JobResult,
    JobStart,
)
from osteoshape.worker.process import WorkerProcess
from osteoshape.worker.run import Job, JobRun, Value, WorkerError

_POLL_SECONDS = 0.02
_DAMAGED = "Some files of the installed libraries are missing. Try again to install them anew."


@dataclass(eq=False)
class _Task:
    job: Job[Any]
    run: JobRun[Any]
    frames: list[Sequence[Array]] = field(default_factory=list)
    deadline: float = float("inf")


class Worker:
    """Runs jobs one after another in a child process, which starts on demand and stays warm.

    The process looks for modules in `path`, or by default among the libraries that `install` adds.
    """

    def __init__(self, path: Sequence[str] = ()) -> None:
        self._python = sys.executable
        self._environment: Mapping[str, str] | None = None
        self._path = path
        self._process: WorkerProcess | None = None
        self._queue: deque[_Task] = deque()
        self._current: _Task | None = None
        self._damaged: Path | None = None

    @cached_property
    def _packages(self) -> Path:
        return packages.library_in(packages.default_folder())

    def configure(
        self,
        python: str | PathLike[str] | None = None,
        environment: Mapping[str, str] | None = None,
        packages_folder: str | PathLike[str] | None = None,
    ) -> None:
        """Change the given settings. A new value ends the process and cancels its runs."""
        before = self._python, self._environment, self._packages
        if python is not None:
            self._python = str(python)
        if environment is not None:
            self._environment = dict(environment)
        if packages_folder is not None:
            self._packages = packages.library_in(Path(packages_folder).absolute())
        if before != (self._python, self._environment, self._packages):
            self.close()

    def missing_packages(self) -> list[str]:
        """What `install` would add. The worker's Python is taken to have the host's packages."""
        is_usable = self._packages.is_dir() and self._packages != self._damaged
        return [] if is_usable else list(packages.missing_here())

    @property
    def is_idle(self) -> bool:
        return not (self._current or self._queue)

    def install(self) -> JobRun[None]:
        return self.submit(packages.InstallJob(self._packages))

    def submit(self, job: Job[Value]) -> JobRun[Value]:
        run: JobRun[Value] = JobRun(self._advance, self._cancel)
        run.note = self._current.run.note if self._current else ""
        self._queue.append(_Task(job, run))
        self._advance()
        return run

    def run(self, job: Job[Value]) -> Iterator[Value]:
        """The blocking form of `submit`."""
        yield from self.submit(job)

    def interrupt(self) -> None:
        """Stop the running job as Ctrl+C would, without waiting. Call `close` next."""
        if self._process:
            self._process.interrupt()

    def close(self) -> None:
        """Cancel every run and end the process. A later job starts a new one."""
        tasks = [*self._queue, *filter(None, [self._current])]
        self.interrupt()
        if self._process:
            self._process.wait()
        self._discard_process()
        for task in tasks:
            task.run.cancel()

    def _advance(self) -> None:
        self._collect(time.monotonic() + _POLL_SECONDS)
        while self._queue and not self._current:
            self._start(self._queue.popleft())

    def _start(self, task: _Task) -> None:
        if self._process and not self._process.alive:
            self._discard_process()
        self._current, task.run.note = task, ""
        try:
            source = Path(osteoshape.__file__).parents[1]
            library = [] if self._packages == self._damaged else [str(self._packages)]
            path = self._path or [*library, str(source)]
            self._process = self._process or WorkerProcess(self._python, self._environment, path)
            bones = self._process.bones
            self._process.send(CacheKeys(bones.live_keys()), {})
            reducers: Reducers = {View: partial(reduce_to_proxy, task.frames), Bone: bones.reduce}
            self._process.send(JobStart(task.job), reducers)
        except BaseException as error:
            self._abandon(task, "The worker process could not be started", error)

    def _collect(self, until: float) -> None:
        task, process = self._current, self._process
        if not task or not process:
            return
        alive = process.alive  # Asked first, so that its last messages are not missed.
        try:
            while self._current and process.inbox.has_mail():
                if time.monotonic() > until:
                    return
                self._handle(task, process, process.inbox.receive())
        except BaseException as error:
            self._abandon(task, "Data could not be exchanged with the worker process", error)
        if self._current and (not alive or time.monotonic() > task.deadline):
            self._end(task, WorkerError(process.describe_crash()))
            self._discard_process()

    def _handle(self, task: _Task, process: WorkerProcess, message: object) -> None:
        match message:
            case JobResult(value):
                task.run.add(value)
            case JobNote(text) if not task.run.cancelled:
                for waiting in task, *self._queue:
                    waiting.run.note = text
            case FrameRequest(view, frame) if task.frames:
                process.send(task.frames[view][frame], {})
            case JobEnd(error):
                for details in getattr(error, "__notes__", []):
                    logging.getLogger(__name__).error(details)
                self._end(task, error)
                self._current = None

    def _end(self, task: _Task, error: Exception | None) -> None:
        if isinstance(task.job, packages.InstallJob):
            self._damaged = self._damaged if error or task.run.cancelled else None
            self._discard_process()  # A new process must load the installed NumPy.
        # Looking at every file takes too long to do before each job.
        elif isinstance(error, WorkerError) and packages.is_damaged(self._packages):
            self._damaged, error = self._packages, WorkerError(f"{error}\n\n{_DAMAGED}")
            self._discard_process()
        task.run.end(error)

    def _cancel(self, run: JobRun[Any]) -> None:
        self._queue = deque(task for task in self._queue if task.run is not run)
        task = self._current
        if not task or not self._process or task.run is not run:
            return
        run.cancelled = True
        task.frames.clear()
        task.deadline = time.monotonic() + 2 * GRACE_SECONDS
        self._process.signal(CANCEL)
        self._collect(task.deadline)
        if isinstance(task.job, packages.InstallJob):
            self._discard_process()

    def _abandon(self, task: _Task, what: str, error: BaseException) -> None:
        """End the process too, since a half-finished exchange leaves it out of step."""
        task.run.end(error if isinstance(error, InputError) else WorkerError(f"{what}: {error}"))
        self._discard_process()
        if not isinstance(error, Exception):
            raise error

    def _discard_process(self) -> None:
        if self._process:
            self._process.close()
        if self._current and isinstance(self._current.job, packages.InstallJob):
            self._current.job.clean_up()
        self._process = self._current = None
