"""Writing results so that earlier ones survive, and nothing half-written looks whole.

Files are written in a hidden staging folder beside their place, and move once all are complete.
"""

import errno
import os
import platform
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.files import ledger
from osteoshape.io.files.ledger import require_replaceable as require_replaceable
from osteoshape.io.files.reading import FileError, naming_output
from osteoshape.io.files.sharing import locked, patiently

_PREFIX = ".partial-"
_OWN_PREFIX = f"{_PREFIX}{zlib.crc32(platform.node().encode()):08x}-"  # It marks this computer.
_FILES, _LOCK = "new", "lock"
_ABANDONED_SECONDS = 7 * 24 * 3600
_PROBE_BYTES = 2**16
_NO_ROOM = errno.ENOSPC, errno.EDQUOT


@contextmanager
def atomic_folder(folder: Path, *kinds: str, adding: bool = False) -> Iterator[Path]:
    """An empty folder whose files move into `folder` once the block has ended without error.

    Entering creates `folder` and proves that it can be written to.

    Args:
        kinds: What this result is called, then any others whose place it takes. Their earlier
            files are removed, what was made from those moves to `outdated`, and a user's file that
            is in the way gets another name. Without `kinds`, files simply replace their namesakes.
        adding: The files join those that this kind of result already has there.
    """
    publish = partial(ledger.publish, kinds=kinds, adding=adding)
    with _staged(folder, publish if kinds else ledger.replace_namesakes, blamed=folder) as staging:
        yield staging


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A path of the same name to write to, which replaces `path` once the block has ended."""
    require_replaceable(path)
    with (
        _staged(path.parent, ledger.replace_namesakes, blamed=path) as staging,
        naming_output(_final(path)),
    ):
        yield staging / path.name


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8", newline="")


def remove_result(folder: Path, kind: str) -> None:
    """Remove a result's unedited files, and its folder if no others are left."""
    if folder.is_dir():
        with atomic_folder(folder, kind):
            pass  # An empty result takes the place of the earlier one.
        if {path.name for path in folder.iterdir()} <= {ledger.LEDGER, ledger.LEDGER_LOCK}:
            shutil.rmtree(folder, ignore_errors=True)


def outdate_result(folder: Path, kind: str = "", names: Collection[str] = ()) -> None:
    """Move a result's files, and any with these `names`, to `outdated` until they are made anew."""
    with _staged(folder, partial(ledger.outdate, kind=kind, names=names), blamed=folder):
        pass


@contextmanager
def _staged(folder: Path, commit: Callable[[Path, Path], None], blamed: Path) -> Iterator[Path]:
    """`commit` moves the staged files, from the first folder that it is given to the second."""
    if _final(folder) != folder:  # It is part of a larger result, and moves with that.
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
        return
    staging = folder / f"{_OWN_PREFIX}{uuid.uuid4().hex[:8]}"
    with ExitStack() as stack:
        with naming_output(folder):
            if folder.exists() and not folder.is_dir():
                raise InputError("this is a file, and a folder is needed; choose another name")
            _remove_abandoned(folder)
            stack.callback(_remove_staging, staging)
            staging.mkdir(parents=True)
            stack.enter_context(locked(staging / _LOCK))
            (staging / _FILES).mkdir()
        try:
            yield staging / _FILES
        except Exception as error:  # Each library reports a full disk in its own way.
            if _is_full(staging) or getattr(error, "errno", None) in _NO_ROOM:
                raise _no_room(blamed) from error
            raise
        if _is_full(staging):  # ITK's NIfTI writer leaves a short file and says nothing.
            raise _no_room(blamed)
        with naming_output(blamed):
            _flush(staging / _FILES)
            commit(staging / _FILES, folder)


def _flush(source: Path) -> None:
    """Otherwise a power cut could leave an empty file under the new name."""
    for name in ledger.files_in(source):
        with patiently(partial((source / name).open, "ab")) as file:
            os.fsync(file)


def _remove_abandoned(folder: Path) -> None:
    """Remove the staging folders of killed runs. Where no lock tells which they are, age does."""
    for staging in folder.glob(f"{_PREFIX}*"):
        with suppress(ImportError, OSError):  # This includes the timeout on a lock that is held.
            if time.time() - staging.stat().st_mtime > _ABANDONED_SECONDS or _was_killed(staging):
                _remove_staging(staging)


def _remove_staging(staging: Path) -> None:
    """It stays for the next run if it holds part of a result that cannot be put in place."""
    with suppress(OSError):
        ledger.restore(staging / _FILES, staging.parent)
        shutil.rmtree(staging, ignore_errors=True)


def _was_killed(staging: Path) -> bool:
    """A run locks before it makes its files' folder. Other computers' locks may not show here."""
    from filelock import FileLock

    has_locked = (staging / _FILES).exists() and (staging / _LOCK).exists()
    if has_locked and staging.name.startswith(_OWN_PREFIX):
        with FileLock(staging / _LOCK, timeout=0):
            return True
    return False


def _final(path: Path) -> Path:
    """Where a path inside a staging folder will be."""
    for folder in path, *path.parents:
        if folder.name == _FILES and folder.parent.name.startswith(_OWN_PREFIX):
            return folder.parent.parent / path.relative_to(folder)
    return path


def _is_full(staging: Path) -> bool:
    try:
        with (staging / "probe").open("wb") as file:
            file.write(os.urandom(_PROBE_BYTES))
        (staging / "probe").unlink()
    except OSError as error:
        return error.errno in _NO_ROOM
    return False


def _no_room(path: Path) -> FileError:
    return FileError(f"{path}: the disk is full, so nothing was changed; make room and run again")
