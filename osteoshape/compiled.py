"""How every inner loop is compiled, and kept for later runs.

Numba's own cache misses edits in other files, can point at an older kernel's code after a kill
or a race, and raises if its folder is full, read-only or damaged. This one takes its place.
"""

import hashlib
import inspect
import logging
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_FAST_MATH = ["reassoc", "contract", "arcp", "nsz"]
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_SEAL_BYTES = 32
_core: Any = numba.core  # Its internals have no type annotations.


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    dispatcher = numba.njit(fastmath=set(_FAST_MATH), **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Cache(caching.NullCache):
    """A file for each signature: a hash of the kernel's sources and machine code, then the code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context):
            with suppress(OSError):
                stored = path.read_bytes()
                seal, code = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
                if seal == self._seal(signature, code):
                    return _core.compiler.CompileResult._rebuild(context, *pickle.loads(code))
        _say_once(logging.INFO, "Compiling for this computer, to keep for later runs.")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            raise TypeError(f"{self._function.__name__} holds an address: pass it as an argument")
        code = _core.serialize.dumps(result._reduce())
        for path in self._paths(signature, result.target_context):
            with suppress(OSError):
                return _store(path, self._seal(signature, code) + code)
        _say_once(
            logging.WARNING,
            "The compiled code cannot be kept, so later runs will compile too. "
            "Set NUMBA_CACHE_DIR to a folder that has room and that you can write to.",
        )

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        """Where Numba would keep it. A read-only install may hold what its owner compiled."""
        locators: list[Any] = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        if _core.config.CACHE_DIR:
            locators = [caching.UserProvidedCacheLocator]
        function, source = self._function, inspect.getfile(self._function)
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        variant = repr((signature, context.codegen().magic_tuple(), versions))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:16]
        name = f"{Path(source).stem}.{function.__name__}.{digest}.nbc"
        return [Path(locator(function, source).get_cache_path(), name) for locator in locators]

    def _seal(self, signature: Any, code: bytes) -> bytes:
        sources = _sources((self._function, tuple(signature)), set())
        return hashlib.sha256(repr([_OPTIONS, _FAST_MATH, *sources]).encode() + code).digest()


def _sources(value: Any, seen: set[object]) -> Iterator[object]:
    """All that Numba builds into the machine code of `value`, without comments or line numbers."""
    value = getattr(value, "py_func", value)
    if inspect.isfunction(value):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            names = dict.fromkeys(_names(value.__code__))
            used = tuple(_used(value.__globals__, names))
            enclosed = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _sources((value.__code__, value.__defaults__, used, enclosed), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _sources(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", ())
        for item in value:
            yield from _sources(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, _core.types.BaseTuple):
        yield from _sources((getattr(value, "fields", ()), tuple(value)), seen)
    elif isinstance(value, EnumType) or hasattr(value, "_fields"):
        yield [getattr(value, name, ()) for name in ("__members__", "_fields", "_field_defaults")]
    else:
        yield getattr(value, "__name__", value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _used(namespace: dict[str, Any], names: dict[str, None]) -> Iterator[object]:
    """The globals that `names` may mean, and the attributes of this package's modules."""
    for value in (namespace[name] for name in names if name in namespace):
        yield value
        if isinstance(value, ModuleType) and value.__name__.startswith(f"{__package__}."):
            yield from _used(vars(value), names)


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def _say_once(level: int, message: str) -> None:
    logging.getLogger(__name__).log(level, message)
