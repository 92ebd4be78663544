from pathlib import Path

import pytest


@pytest.fixture
def panel(desktop):
    from Testing.panels.example.widget import ExampleWidget

    return desktop.open(ExampleWidget, Path(__file__).parent / "example")
