"""How every inner loop is compiled, and kept for later runs.

Numba's cache notices an edit only in a kernel's own file, although the machine code also holds
kernels, constants and named tuples from other files. So the cache's folder is named by a hash of
every source file that mentions this module. A file that only supplies such a constant or tuple
must mention it in a comment, and a test checks that it does.
"""

import hashlib
import logging
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": _FAST_MATH,
}
_UNUSED_SECONDS = 30 * 24 * 3600
_NOT_KEPT = (
    "The compiled code cannot be kept, so later runs will compile too. "
    "Set NUMBA_CACHE_DIR to a folder that has room and that you can write to."
)
_config: Any = numba.config  # Numba sets its attributes at run time.


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    return _compiled(function, _OPTIONS | {"nogil": True})


def brief_kernel(function: Function) -> Function:
    """A kernel of a few microseconds. It keeps the GIL, which would take longer to get back."""
    return _compiled(function, _OPTIONS)


def _compiled(function: Function, options: dict[str, Any]) -> Function:
    usual = _config.CACHE_DIR
    try:
        folder = _cache_folder()
        # Numba files a kernel under its source's path. With a copy, equal installs share a cache.
        source = folder / f"{function.__module__}.py"
        if not source.exists():
            shutil.copyfile(function.__code__.co_filename, source)
        function.__code__ = function.__code__.replace(co_filename=str(source))
        _config.CACHE_DIR = str(folder)  # Numba reads this only while it decorates.
        dispatcher: Any = numba.njit(**options)(function)
        dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
    except (OSError, RuntimeError):  # The second means that there is no home folder.
        _say_once(logging.WARNING, _NOT_KEPT)
        dispatcher = numba.njit(**options)(function)
    finally:
        _config.CACHE_DIR = usual
    dispatcher.compile = _heeding_ctrl_c()(dispatcher.compile)
    return cast(Function, dispatcher)


class _Cache(FunctionCache):
    """What `cache=True` gives a kernel, made safe against signals and a full disk."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """LLVM asks Python for the machine code. If that raises, the kernel crashes when called."""
        with _postponing_signals():
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except OSError:
            _say_once(logging.WARNING, _NOT_KEPT)


@contextmanager
def _postponing_signals() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as postponed, ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM) if is_main else ():
            if callable(usual := signal.getsignal(number)):
                handlers.callback(signal.signal, number, usual)
                signal.signal(number, lambda n, _: postponed.callback(signal.raise_signal, n))
        yield


@contextmanager
def _heeding_ctrl_c() -> Iterator[None]:
    """LLVM calls back into Python as it compiles, and what is raised there is dropped."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual, dropped = sys.unraisablehook, []
    sys.unraisablehook = lambda each: (
        dropped.append(each) if each.exc_type is KeyboardInterrupt else usual(each)
    )
    try:
        yield
    finally:
        sys.unraisablehook = usual
        if dropped:
            raise KeyboardInterrupt


def kernel_sources() -> list[Path]:
    """The files that can affect the compiled code."""
    files = sorted(Path(__file__).parent.rglob("[!.]*.py"))
    return [Path(__file__), *(file for file in files if __name__.encode() in file.read_bytes())]


def cache_root() -> Path:
    """NUMBA_CACHE_DIR, or else the user's cache folder."""
    users = os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME")
    return Path(_config.CACHE_DIR or users or Path.home() / ".cache").absolute()


@cache
def _cache_folder() -> Path:
    """The folder for these sources. Folders that no run has used for a month are removed."""
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for file in kernel_sources():
        digest.update(file.relative_to(Path(__file__).parent).as_posix().encode())
        digest.update(file.read_bytes())
    folder = cache_root() / "osteoshape" / f"kernels-{digest.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)  # This dates its last use, and fails if it cannot be written to.
    for other in folder.parent.glob("kernels-*"):
        if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
    return folder


class _CompilingNotice(event.Listener):
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith(f"{__package__}."):
            _say_once(logging.INFO, "Compiling for this computer, to keep for later runs.")

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _say_once(level: int, message: str) -> None:
    logging.getLogger(__name__).log(level, message)


event.register("numba:compile", _CompilingNotice())  # type: ignore[no-untyped-call]
