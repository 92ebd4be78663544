"""Writing results so that earlier ones survive a failed or interrupted run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from osteoshape.errors import InputError
from osteoshape.io.reading import naming


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """An empty folder whose files move into `folder` once the block has ended without error.

    Entering creates `folder` and proves that it can be written to. Its other files are kept.
    """
    with naming(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file, and a folder is needed")
        folder.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(prefix=".partial-", dir=folder)
    with staging as name:
        yield Path(name)
        moves = {written: folder / written.name for written in Path(name).iterdir()}
        for target in moves.values():
            _require_replaceable(target)
        for written, target in moves.items():
            with naming(target):
                written.replace(target)


def _require_replaceable(target: Path) -> None:
    """Fail before anything has moved, as on a table that a spreadsheet holds open on Windows."""
    with naming(target):
        if target.exists():
            target.open("ab").close()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A path of the same name to write to, which replaces `path` once the block has ended."""
    with atomic_folder(path.parent) as staging, naming(path):
        yield staging / path.name


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8", newline="")
