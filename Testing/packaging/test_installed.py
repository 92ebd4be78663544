"""Each module, run by a Python that cannot import this checkout. The worker cannot either."""

import os
import shutil
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from osteoshape.compiled import cache_root

TESTING = Path(__file__).parents[1]


@pytest.fixture
def run_inside_slicer(tmp_path):
    pytest.importorskip("slicer")
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    home = tmp_path / "python"
    venv.create(home, symlinks=os.name != "nt")
    folders = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    # Python does not follow the .pth files of these folders, where an editable install lives.
    Path(folders["purelib"], "libraries.pth").write_text("\n".join(site.getsitepackages()))
    python = shutil.which("python", path=folders["scripts"])

    tests = tmp_path / "tests"
    shutil.copytree(TESTING / "support", tests / "Testing/support")
    shutil.copy(TESTING / "packaging/inside_slicer.py", tests)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= dict.fromkeys(["HOME", "LOCALAPPDATA"], str(tmp_path))
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    environment.pop("PYTEST_ADDOPTS", None)
    environment["NUMBA_CACHE_DIR"] = str(cache_root())  # This saves compiling again.

    def run(script, selection):
        done = subprocess.run(
            [python, "-m", "pytest", "inside_slicer.py", "-q", "-k", selection],
            cwd=tests,
            env=environment | {"MODULE_SCRIPT": str(script)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "skipped" not in done.stdout

    return run


@pytest.fixture
def installed(checkout, tmp_path):
    """The modules' folder of the archive, unpacked by Slicer's own reader."""
    slicer = pytest.importorskip("slicer")
    [archive] = checkout.archives()
    assert slicer.vtkArchive.UnZip(str(archive), str(tmp_path))
    shutil.rmtree(checkout.root)
    return tmp_path / "OsteoShape/lib/Slicer-5.12/qt-scripted-modules"


def test_a_module_loads_from_a_checkout_and_asks_to_install(checkout, module, run_inside_slicer):
    run_inside_slicer(checkout.root / module / f"{module}.py", "without_the_libraries or declines")


def test_a_module_passes_its_self_test_and_starts_its_demo_from_the_archive(
    installed, module, run_inside_slicer
):
    run_inside_slicer(installed / f"{module}.py", "self_test or sample_data")
