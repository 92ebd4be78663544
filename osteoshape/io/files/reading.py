"""What every reader shares: errors that name the file, and a record of the files that were read.

`osteoshape.io.files.atomic` consults that record, so that no result overwrites one of its inputs.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from osteoshape.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20
MAX_SIDE = 8192  # The longest side of an image, in pixels.
# What Notepad and Excel save.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_PLAIN = bytes(range(32, 127)) + b"\t\n\r"

FilePath = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Each open `guarding_inputs` has a set here. Threads share them, since they read frames too.
_inputs: dict[object, set[Path]] = {}


class FileError(InputError):
    """An `InputError` that already names its file."""


@contextmanager
def guarding_inputs(earlier: Iterable[Path] = ()) -> Iterator[set[Path]]:
    """Inside this block, no result may replace a file that was read in it, or `earlier`."""
    key = object()
    _inputs[key] = set(earlier)
    try:
        yield _inputs[key]
    finally:
        del _inputs[key]


def guards_inputs(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a workflow, or a method of its result, so that it cannot overwrite an input.

    The object that it returns remembers the files that were read, and those that the arguments
    remember. So a `save` with this mark spares the files that its result was made from.
    """

    @wraps(function)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        earlier = (getattr(each, "_input_files", ()) for each in (*args, *kwargs.values()))
        with guarding_inputs(path for paths in earlier for path in paths) as inputs:
            result = function(*args, **kwargs)
        if hasattr(result, "__dict__"):
            vars(result)["_input_files"] = inputs  # This works on a frozen dataclass too.
        return result

    return guarded


@contextmanager
def not_as_inputs() -> Iterator[None]:
    """For reading earlier results that the new ones are meant to replace."""
    before = [(paths, paths.copy()) for paths in [*_inputs.values()]]
    try:
        yield
    finally:
        for paths, earlier in before:
            paths &= earlier


def is_input(path: Path) -> bool:
    """Whether this file is guarded. On some drives, names that differ in case are one file."""
    real = Path(os.path.realpath(path))
    name = real.name.casefold()
    guarded = set[Path]().union(*_inputs.values())
    namesakes = [each for each in guarded if each.name.casefold() == name]
    return real in namesakes or (
        real.exists() and any(each.exists() and real.samefile(each) for each in namesakes)
    )


def naming(path: Path) -> AbstractContextManager[None]:
    """Count `path` as an input, and put it in front of errors raised inside."""
    for paths in [*_inputs.values()]:
        paths.add(Path(os.path.realpath(path)))
    return naming_output(path)


@contextmanager
def naming_output(path: Path) -> Iterator[None]:
    """Put `path` in front of errors raised inside, unless they name a file of their own."""
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{path}: {error}") from error
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from error


def require_file(path: Path) -> None:
    """Fail as `open` does, for libraries whose own message would be obscure."""
    path.open("rb").close()


def require_size(path: Path, most: int) -> None:
    if path.stat().st_size > most:
        raise InputError(f"the file is larger than the limit of {most // 2**20} MB")


def read_text(path: Path) -> str:
    require_size(path, MAX_TEXT_BYTES)
    content = path.read_bytes()
    if not content.translate(None, _PLAIN):
        return path.read_text("ascii")
    import chardet  # It takes 0.1 s to load.

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=MAX_TEXT_BYTES)
    if found["encoding"]:
        with suppress(UnicodeError):
            return path.read_text(found["encoding"])
    raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 text")
