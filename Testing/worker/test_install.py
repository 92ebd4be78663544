import json
import os
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

import numpy as np
import pytest

from osteoshape.io.poses import read_poses
from osteoshape.worker import FunctionJob, WorkerError
from osteoshape.worker.packages import REQUIREMENTS

ROOT = Path(__file__).parents[2]
NOT_IN_SLICER = [
    "av",
    "filelock",
    "imagecodecs",
    "jinja2",
    "matplotlib",
    "numba",
    "openpyxl",
    "scikit-learn",
    "threadpoolctl",
    "tifffile",
]


def test_the_worker_installs_the_projects_dependencies_that_slicer_lacks():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    in_slicer = {"chardet", "numpy", "packaging", "pillow", "pydicom", "scipy", "SimpleITK", "vtk"}
    unneeded = in_slicer | {"rich", "typer"}  # The command line's own.
    needed = {each for each in project["dependencies"] if each.split(">=")[0] not in unneeded}
    assert set(REQUIREMENTS) == {each for each in needed if ";" not in each}


def test_a_failed_install_says_why_and_leaves_nothing(worker, tmp_path):
    offline = {key: value for key, value in os.environ.items() if not key.startswith("PIP_")}
    worker.configure(environment=offline | {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull})
    with pytest.raises(WorkerError, match=r"could not be installed(.|\n)*No matching distribution"):
        worker.install().wait()
    assert not list((tmp_path / "packages").iterdir())


def test_a_cancelled_install_leaves_nothing(worker, until, tmp_path):
    (tmp_path / "pip.py").write_text(
        "import os, sys, time\n"
        "os.makedirs(sys.argv[sys.argv.index('--target') + 1] + '/numba')\n"
        "print('Collecting numba'); time.sleep(600)"
    )
    worker.configure(environment=os.environ | {"PYTHONPATH": str(tmp_path)})
    run = worker.install()
    until(lambda: not run.poll() and run.note == "Installing numba…")
    assert list((tmp_path / "packages").rglob("numba"))
    run.cancel()
    assert (run.finished, run.cancelled, run.error) == (True, True, None)
    assert not list((tmp_path / "packages").iterdir())


def test_libraries_that_have_lost_a_file_are_installed_anew(worker, tmp_path, monkeypatch):
    (tmp_path / "pip.py").write_text(
        "import pathlib, sys\n"
        "target = pathlib.Path(sys.argv[sys.argv.index('--target') + 1])\n"
        f"for name in {NOT_IN_SLICER}:\n"
        "    name = name.replace('-', '_')\n"
        "    (info := target / f'{name}-1.dist-info').mkdir(parents=True)\n"
        "    (info / 'RECORD').write_text(f'{name}.py,sha256=0,0\\n../../bin/tool,sha256=0,0')\n"
        "    (target / f'{name}.py').touch()\n"
        "(target / 'sklearn.py').touch()"
    )
    monkeypatch.setattr("osteoshape.worker.packages.missing_here", lambda: ("numba",))
    worker.configure(environment=os.environ | {"PYTHONPATH": str(tmp_path)})
    worker.install().wait()
    with pytest.raises(WorkerError, match="absent"):
        worker.submit(FunctionJob(exec, "import absent")).wait()
    assert not worker.missing_packages()

    [lost] = (tmp_path / "packages").rglob("numba.py")
    lost.unlink()
    with pytest.raises(WorkerError, match="install them anew"):
        worker.submit(FunctionJob(exec, "import absent")).wait()
    assert worker.missing_packages() == ["numba"]
    worker.install().wait()
    assert lost.exists() and not worker.missing_packages()
    assert list((tmp_path / "packages").iterdir()) == [lost.parent]


def python_like_slicers(folder):
    """A Python with this one's packages, but for those that Slicer lacks."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.lower().startswith(
            (*NOT_IN_SLICER, "llvmlite", "sklearn", "scikit_learn")
        ):
            (site / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


@pytest.mark.skipif(
    not os.environ.get("OSTEOSHAPE_TEST_INSTALL"),
    reason="set OSTEOSHAPE_TEST_INSTALL=1 to download the worker's libraries",
)
def test_a_host_without_numba_tracks_through_a_worker_on_an_older_numpy(
    trial_file, command_line, tmp_path
):
    """Slicer for macOS: NumPy 2.4, and no Numba after 0.62, which needs an older NumPy."""
    (tmp_path / "intel-mac.txt").write_text("numba<0.63")
    environment = os.environ | {
        "PIP_CONSTRAINT": str(tmp_path / "intel-mac.txt"),
        "NUMBA_CACHE_DIR": str(tmp_path / "kernels"),
    }
    host = [python_like_slicers(tmp_path / "slicer"), "-m", "Testing.worker.slicer_like_host"]
    printed = subprocess.check_output([*host, trial_file, tmp_path], cwd=ROOT, env=environment)

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert (seen["missing"], seen["still missing"]) == (NOT_IN_SLICER, [])
    assert (seen["host"][0][:4], seen["host"][1]) == ("2.4.", False)
    assert (seen["worker"][0][:4], seen["worker"][1][:5]) == ("2.3.", "0.62.")
    assert printed.count(b"Compiling") == 1
    assert "femur" in (tmp_path / "report.html").read_text("utf-8")
    fits, expected = (read_poses(folder / "poses.csv") for folder in (tmp_path, command_line))
    assert [fit.status for fit in fits] == [fit.status for fit in expected]
    for fit, other in zip(fits, expected, strict=True):
        if fit.status == "ok":  # Another compiler rounds differently.
            np.testing.assert_allclose(fit.pose, other.pose, atol=0.01)
