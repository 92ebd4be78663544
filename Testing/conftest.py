"""Fixtures for every suite, and the rule that nothing skips in CI."""

import gc
import os
from pathlib import Path

import pytest

from Testing.support.desktop.fixture import desktop, slicer_home  # noqa: F401
from Testing.support.memo import costly_steps_run_once  # noqa: F401
from Testing.support.mrml import session  # noqa: F401

# The libraries' objects are many and live to the end, so frequent collections find little.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def data():
    """The folder of real X-rays and bones, which is not distributed with the project."""
    if not os.environ.get("OSTEOSHAPE_DATA"):
        pytest.skip("set OSTEOSHAPE_DATA to the folder of real data")
    return Path(os.environ["OSTEOSHAPE_DATA"])


@pytest.fixture
def rough_classifier(monkeypatch):
    """For a test that learns a prior and does not look at how well its borders are placed."""
    monkeypatch.setattr("osteoshape.segmentation.learnt.classifier._PASSES", 3)


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
