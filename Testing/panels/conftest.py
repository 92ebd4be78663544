from pathlib import Path

import pytest

from Testing.support.mrml import session  # noqa: F401


@pytest.fixture
def panel(desktop):
    from Testing.panels.example.widget import ExampleWidget

    return desktop.open(ExampleWidget, Path(__file__).parent / "example")
