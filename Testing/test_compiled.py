"""The kernel cache. Importing a package afresh stands for a later run."""

import importlib
import logging
import sys

import pytest
from numba.core import config

from osteoshape import compiled

INNER = """
from typing import NamedTuple
from osteoshape.compiled import kernel
from made.constants import FACTOR
class Pair(NamedTuple):
    first: int; second: int
@kernel
def scaled(x):
    return FACTOR * x + 0
"""
OUTER = """
from osteoshape.compiled import kernel
from made.inner import Pair, scaled
@kernel
def outer(pair):
    return scaled(pair.first)
"""


@pytest.fixture
def package(tmp_path, monkeypatch, caplog):
    folder = tmp_path / "made"
    folder.mkdir()
    for name, text in {"constants": "FACTOR = 2", "inner": INNER, "outer": OUTER}.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    caplog.set_level(logging.INFO, compiled.__name__)
    return folder


@pytest.fixture
def run(package, caplog):
    def run():
        """The result, and the levels of what the user is told."""
        caplog.clear()
        compiled._say_once.cache_clear()
        try:
            module = importlib.import_module("made.outer")
            value = module.outer(module.Pair(first=5, second=7))
        finally:
            for name in [name for name in sys.modules if name.split(".")[0] == "made"]:
                del sys.modules[name]
        return value, [record.levelname for record in caplog.records]

    return run


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_only_an_edit_that_reaches_a_kernel_compiles_it_again(package, run):
    assert run() == (10, ["INFO"])
    edit(package / "inner.py", "@kernel", "UNUSED = 1\n# A comment.\n@kernel")
    assert run() == (10, [])
    edit(package / "constants.py", "2", "3")
    assert run() == (15, ["INFO"])
    edit(package / "inner.py", "+ 0", "+ 1")
    assert run() == (16, ["INFO"])
    assert len(list(package.glob("__pycache__/*"))) == 2


def test_fields_in_another_order_are_not_read_by_their_old_places(package, run):
    run()
    edit(package / "inner.py", "first: int; second: int", "second: int; first: int")
    assert run()[0] == 10


def test_a_file_cut_short_is_replaced(package, run):
    run()
    for file in package.glob("__pycache__/*"):
        file.write_bytes(file.read_bytes()[:-100])
    assert [run(), run()] == [(10, ["INFO"]), (10, [])]


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache cannot be moved")
def test_without_room_beside_the_package_it_goes_home_or_else_the_user_is_told(package, run):
    for blocked in package / "__pycache__", package.parent / "home":
        blocked.touch()
    assert run() == (10, ["INFO", "WARNING"])
    (package.parent / "home").unlink()
    assert [run(), run()] == [(10, ["INFO"]), (10, [])]
