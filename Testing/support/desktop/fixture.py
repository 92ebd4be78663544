"""The `desktop` fixture. Import panels inside a test or fixture that uses it: they need `qt`."""

import os
import shlex
import sys

import pytest


@pytest.fixture(scope="session")
def slicer_home(tmp_path_factory):
    """Slicer's folders and its `PythonSlicer`. Tests share them, and so one worker."""
    home = tmp_path_factory.mktemp("slicer")
    if os.name == "nt":
        (home / "PythonSlicer.bat").write_text(f'@"{sys.executable}" %*\n')
    else:
        (home / "PythonSlicer").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (home / "PythonSlicer").chmod(0o755)
    return home


@pytest.fixture
def desktop(session, slicer_home, monkeypatch):
    """A `user.Desktop` on a fresh scene. An exception in a slot or an observer fails the test."""
    pytest.importorskip("Testing.support.desktop.qt", exc_type=ImportError)
    from Testing.support.desktop import application, user

    monkeypatch.setenv("PATH", str(slicer_home), prepend=os.pathsep)
    application.install(monkeypatch, session, slicer_home)
    desktop = user.Desktop(session, monkeypatch)
    yield desktop
    desktop.close()
    assert not desktop.answers, "a dialog that the test expected never opened"
    assert not application.slicer.app.render_pauses, "the views were left paused"
